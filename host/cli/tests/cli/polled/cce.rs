use axum::Json;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, made};
use crate::support::stand_in::{StandIn, header, status_of};

#[derive(Default)]
struct Cce {
    /// Raised to expire the token.
    generation: u32,
}

/// Checks a signature from the request as it arrived, over whichever headers it names.
fn is_signed(request: &Parts) -> Option<bool> {
    let mac = |key: Vec<u8>, text: &str| {
        Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(text).finalize().into_bytes().to_vec()
    };
    let rest = header(&request.headers, "authorization").strip_prefix("SDK-HMAC-SHA256 Credential=the-access-key/")?;
    let (scope, rest) = rest.split_once(", SignedHeaders=")?;
    let (names, signature) = rest.split_once(", Signature=")?;
    let lines: String = names.split(';').map(|name| format!("{name}:{}\n", header(&request.headers, name))).collect();
    let canonical = [
        request.method.as_str(),
        &format!("{}/", request.uri.path()),
        "",
        &lines,
        names,
        &hex::encode(Sha256::digest("")),
    ]
    .join("\n");
    let text =
        ["SDK-HMAC-SHA256", header(&request.headers, "x-sdk-date"), scope, &hex::encode(Sha256::digest(canonical))]
            .join("\n");
    let key = scope.split('/').fold(format!("SDK{CANARY}").into_bytes(), mac);
    Some(hex::encode(mac(key, &text)) == signature && header(&request.headers, "x-project-id") == "proj")
}

fn answer(state: &mut Cce, request: &Parts, body: &str) -> Response {
    let token = format!("issued-token-{}", state.generation);
    if request.uri.path() == "/v3/auth/tokens" {
        let auth = &serde_json::from_str::<Value>(body).unwrap()["auth"];
        let user = json!({"name": "me", "password": CANARY, "domain": {"name": "corp"}});
        let is_right = auth["identity"]["password"]["user"] == user && auth["scope"]["project"]["id"] == "proj";
        return (status_of(if is_right { 201 } else { 401 }), [("X-Subject-Token", token)], "{}").into_response();
    }
    let is_known = header(&request.headers, "x-auth-token") == token || is_signed(request) == Some(true);
    if !is_known || header(&request.headers, "content-type") != "application/json" {
        return (status_of(401), Json(json!({"errorCode": "CCE.01401001"}))).into_response();
    }
    let cluster = |name| cce("Cluster", name, 99).with(json!({"status": {"phase": "Available"}}));
    let pool = |uid: &str, current| cce_pool(1, current, 0).with(made(90)).with(json!({"metadata": {"uid": uid}}));
    let node = cce_node("n", "Active", 9).with(
        json!({"apiVersion": null, "apiversion": "v3", "spec": {"login": {"userPassword": {"password": CANARY}}}}),
    );
    // Two clusters, each with a pool of the same name.
    let (kind, items) = match request.uri.path().trim_start_matches("/api/v3/projects/proj/clusters") {
        "" => ("Cluster", json!([cluster("a"), cluster("b")])),
        "/0a-a/nodepools" => ("List", json!([pool("0a-p", 1)])),
        "/0a-a/nodes" => ("List", json!([node])),
        "/0a-b/nodepools" => ("List", json!([pool("0b-p", 0)])),
        "/0a-b/nodes" => ("List", json!(null)),
        _ => return status_of(404).into_response(),
    };
    Json(json!({"kind": kind, "apiVersion": "v3", "items": items})).into_response()
}

fn sources(address: &str, login: &str) -> String {
    format!(
        "sources: [{{name: otc, interval: 100ms, otcCce: {{endpoint: 'http://{address}', projectId: proj, {login}}}}}]"
    )
}

fn by_password(address: &str) -> String {
    sources(address, &format!("iam: 'http://{address}/v3', domain: corp, username: me, password: {{env: SECRET}}"))
}

#[test]
fn a_password_gives_a_token_that_is_renewed_and_each_pool_knows_its_cluster() {
    let (cce, mut daemon) = (StandIn::new(answer), Daemon::new());
    daemon.write("config.yaml", config(&by_password(&cce.serve(None))));
    let mut command = daemon.command("--config config.yaml");
    command.env("SECRET", CANARY);
    daemon.spawn(command).reaches("wedge", "a", "ok provisioned");
    assert_eq!(daemon.reaches("wedge", "b", "wedged not-launched")["subject"]["region"], "eu-ch2");

    cce.script().state.generation += 1;
    cce.script().mishaps.extend([("/nodes", (429, "1", "")), ("/clusters", (503, "", "<html>"))]);
    cce.polled_again("/clusters");
    assert_eq!((daemon.verdicts("wedge", "n"), cce.asked("/tokens").len()), (vec!["ok".to_owned()], 2));
    cce.script().outage = Some(("/0a-a/nodes", (200, "", "maintenance")));
    daemon.reaches("wedge", "n", "unknown source-stale");
    daemon.reaches("wedge", "b", "wedged not-launched");
    daemon.agrees_with_its_replay(&[]);
    daemon.hides(&[CANARY, "issued-token"]);
}

#[test]
fn requests_are_signed_with_an_access_key_and_a_wrong_credential_is_named() {
    let cce = StandIn::new(answer);
    let address = cce.serve(None);
    let by_keys = sources(&address, "accessKey: {env: ACCESS}, secretKey: {env: SECRET}");
    let look = |sources: &str, secret| {
        Check::command(["check"]).config(sources).env("ACCESS", "the-access-key").env("SECRET", secret).json()
    };
    look(&by_keys, CANARY).exits(1).says("wedge", "n", "ok ready", &[]);
    look(&by_keys, "wrong").complains("source otc: answered 401");
    look(&by_keys, "").complains("the environment variable SECRET is empty");
    look(&by_password(&address), "wrong").complains("its login answered 401");
    assert_eq!(cce.asked("/tokens").len(), 1, "a refused password is not tried again");
}
