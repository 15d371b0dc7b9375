//! Finds the login that Docker keeps for a registry.

use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError as Failure, DockerCredential as Login, get_credential_from_reader};
use serde_json::{Value, json};

/// The key under which `docker login` keeps Docker Hub's login.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub type Found = Result<Login, Missing>;

/// A credential helper's output may hold a secret, so none of these repeats it.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Missing {
    #[error("Docker's config.json is missing or unreadable")]
    Config,
    #[error("Docker's config has none for it")]
    Entry,
    #[error("the one in Docker's config is damaged")]
    Damaged,
    #[error("the credential helper that Docker's config names cannot be run (docker-credential-{0})")]
    Helper(String),
    #[error("the credential helper docker-credential-{0} gave none")]
    Answer(String),
}

pub fn find(host: &str) -> Found {
    let named = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".docker"))).ok_or(Missing::Config)?;
    let config = unwedge_input::InputText::open(&folder.join("config.json")).map_err(|_| Missing::Config)?;
    find_in(&serde_json::from_str(&config.lines().collect::<String>()).map_err(|_| Missing::Config)?, host)
}

/// Docker asks a helper before it reads `auths`. The crate reads `auths` first, so it is shown one of them at a time.
fn find_in(config: &Value, host: &str) -> Found {
    let is_hub = matches!(host, "docker.io" | "index.docker.io" | "registry-1.docker.io");
    let server = if is_hub { DOCKER_HUB } else { host };
    let names = [&config["credHelpers"][server], &config["credHelpers"][host], &config["credsStore"]];
    match names.into_iter().find_map(Value::as_str).filter(|name| !name.is_empty()) {
        Some(helper) => from_helper(helper, server).or_else(|missing| from_auths(config, server).or(Err(missing))),
        None => from_auths(config, server),
    }
}

fn from_helper(helper: &str, server: &str) -> Found {
    match get_credential_from_reader(json!({"credsStore": helper}).to_string().as_bytes(), server) {
        Err(Failure::HelperCommunicationError) => Err(Missing::Helper(helper.into())),
        // Some helpers answer with empty fields for a registry that they do not know.
        answer => answer.ok().filter(has_secret).ok_or_else(|| Missing::Answer(helper.into())),
    }
}

fn from_auths(config: &Value, server: &str) -> Found {
    let mut auths = config["auths"].as_object().cloned().unwrap_or_default();
    // Docker takes an empty field as absent.
    for entry in auths.values_mut().filter_map(Value::as_object_mut) {
        entry.retain(|_, value| value != "");
    }
    get_credential_from_reader(json!({"auths": auths}).to_string().as_bytes(), server).map_err(
        |failure| match failure {
            Failure::NoCredentialConfigured => Missing::Entry,
            _ => Missing::Damaged,
        },
    )
}

fn has_secret(login: &Login) -> bool {
    let (Login::IdentityToken(secret) | Login::UsernamePassword(_, secret)) = login;
    !secret.is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docker_hub_is_found_under_the_key_that_docker_writes() {
        let stored = json!({"auths": {DOCKER_HUB: {"auth": "bWU6cHc=", "identitytoken": ""}}, "credsStore": ""});
        let helped = json!({"credHelpers": {DOCKER_HUB: "absent-hub"}, "credsStore": "absent-store"});
        for host in ["docker.io", "index.docker.io", "registry-1.docker.io"] {
            assert_eq!(find_in(&stored, host), Ok(Login::UsernamePassword("me".into(), "pw".into())));
            assert_eq!(find_in(&helped, host), Err(Missing::Helper("absent-hub".into())));
        }
        assert_eq!(find_in(&stored, "a.example"), Err(Missing::Entry));
        assert_eq!(find_in(&helped, "a.example"), Err(Missing::Helper("absent-store".into())));
    }
}
