//! Answers a registry's challenge with the login that Docker keeps for it.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use docker_credential::DockerCredential as Login;
use reqwest::header::HeaderValue;
use unwedge_input::Diagnostic;

use crate::docker::Found;
use crate::http::Http;
use crate::reference::Reference;

/// The `key="value"` pairs of a challenge. A quoted value may hold commas.
fn parameters(mut rest: &str) -> HashMap<String, &str> {
    let mut all = HashMap::new();
    while let Some((key, after)) = rest.split_once('=') {
        let (text, end) = after.strip_prefix('"').map_or((after, ','), |quoted| (quoted, '"'));
        let (value, after) = text.split_once(end).unwrap_or((text, ""));
        all.insert(key.trim_matches([',', ' ']).to_lowercase(), value);
        rest = after;
    }
    all
}

pub fn refused(reference: &Reference, login: &Found) -> Diagnostic {
    let message = match login {
        Ok(_) => "is refused to the login that Docker keeps for it (401 or 403)".into(),
        Err(missing) => format!("needs a login (401 or 403), and {missing}"),
    };
    reference.problem(
        message,
        format!("check its name and its tag, and run `docker login {0}` or `oras login {0}`", reference.host),
    )
}

/// The `Authorization` that a challenge asks for. `actions` are `pull` or `pull,push`.
pub fn answer(
    http: &Http,
    reference: &Reference,
    found: &Found,
    challenge: &str,
    actions: &str,
) -> Result<HeaderValue, Diagnostic> {
    let (scheme, rest) = challenge.split_once(' ').unwrap_or((challenge, ""));
    let login = found.as_ref().ok();
    let asked = parameters(rest);
    let value = match (scheme.to_lowercase().as_str(), asked.get("realm"), login) {
        ("basic", _, Some(Login::UsernamePassword(user, password))) => {
            Some(format!("Basic {}", BASE64.encode(format!("{user}:{password}"))))
        }
        ("bearer", Some(realm), _) => {
            let realm = http.next(&http.home, realm)?;
            let scope = format!("repository:{}:{actions}", reference.path);
            let wanted = [("service", asked.get("service").copied().unwrap_or_default()), ("scope", &scope)];
            let response = http.send(realm.clone(), |client, url| match login {
                // The registry named the token service, but not the host that it redirects to, so that gets no login.
                _ if url.origin() != realm.origin() => client.get(url),
                Some(Login::IdentityToken(token)) => {
                    let grant = [("grant_type", "refresh_token"), ("client_id", "unwedge"), ("refresh_token", token)];
                    client.post(url).form(&[&wanted[..], &grant].concat())
                }
                Some(Login::UsernamePassword(user, password)) => {
                    client.get(url).query(&wanted).basic_auth(user, Some(password))
                }
                None => client.get(url).query(&wanted),
            })?;
            if matches!(response.status().as_u16(), 400..=403) {
                return Err(refused(reference, found));
            }
            let body: serde_json::Value =
                serde_json::from_slice(&http.body(http.expect(response)?, 1 << 20, None)?).unwrap_or_default();
            body["token"].as_str().or(body["access_token"].as_str()).map(|token| format!("Bearer {token}"))
        }
        _ => None,
    };
    let mut value =
        value.and_then(|value| HeaderValue::try_from(value).ok()).ok_or_else(|| refused(reference, found))?;
    value.set_sensitive(true);
    Ok(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comma_in_quotes_ends_no_parameter() {
        let all = super::parameters(r#"scope="repository:a:pull,push", Realm="https://a.example/t?x=1",service=a"#);
        assert_eq!(
            [all["scope"], all["realm"], all["service"]],
            ["repository:a:pull,push", "https://a.example/t?x=1", "a"]
        );
    }
}
