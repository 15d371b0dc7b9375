//! A stand-in registry, for the referrers API, tokens, redirects and wrong answers.

use std::collections::HashMap;

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{PASSWORD, Registry, Team, wedge};
use crate::support::stand_in::{StandIn, header, status_of};

#[derive(Default)]
struct Content {
    /// By the last part of the path.
    answers: HashMap<String, Vec<u8>>,
    referrers: Option<Value>,
    challenge: Option<String>,
    /// Where blobs are redirected to.
    blobs_at: Option<String>,
    logins: Vec<String>,
    written: Vec<String>,
}

fn answer(content: &mut Content, request: &Parts, _: &str) -> Response {
    let (path, login) = (request.uri.path(), header(&request.headers, "authorization"));
    let name = path.rsplit('/').next().unwrap();
    content.logins.extend((!login.is_empty()).then(|| login.to_owned()));
    match (&content.challenge, &content.blobs_at, request.method.as_str()) {
        _ if name == "token" => json!({"token": "for-a-while"}).to_string().into_response(),
        (Some(challenge), ..) if login != "Bearer for-a-while" => {
            (status_of(401), [("WWW-Authenticate", challenge.clone())]).into_response()
        }
        (.., "HEAD") => ().into_response(),
        (.., "PUT") => {
            content.written.push(name.into());
            (status_of(201), [("OCI-Subject", "noted")]).into_response()
        }
        (_, Some(other), _) if path.contains("/blobs/") => {
            (status_of(307), [("Location", format!("http://{other}{path}"))]).into_response()
        }
        _ if path.contains("/referrers/") => {
            content.referrers.as_ref().map_or(status_of(404).into_response(), |it| it.to_string().into_response())
        }
        _ => content.answers.get(name).map_or(status_of(404).into_response(), |it| it.clone().into_response()),
    }
}

/// A team, and a stand-in with the signed `acme/wedge:0.1.0` that lists signatures only through the API.
fn served() -> (Team, StandIn<Content>, Value) {
    let (registry, server) = (Registry::new(), StandIn::new(answer));
    let maker = Team::new(&registry.host);
    let digest = maker.push("0.1.0", "HOST/acme/wedge --key acme.key");
    maker.run("pull HOST/acme/wedge:0.1.0 --export out").exits(0);
    let mut script = server.script();
    let content = &mut script.state;
    content.answers.extend(
        maker
            .files("out/blobs")
            .into_iter()
            .map(|(path, bytes)| (format!("sha256:{}", path.file_name().unwrap().display()), bytes)),
    );
    content.answers.insert("0.1.0".into(), content.answers[&digest].clone());
    let mut list: Value = serde_json::from_str(&maker.workdir.read("out/index.json")).unwrap();
    list["manifests"].as_array_mut().unwrap().remove(0);
    // As ghcr.io has it.
    list["manifests"][0]["artifactType"] = json!("application/vnd.oci.empty.v1+json");
    content.referrers = Some(list);
    let manifest = serde_json::from_slice(&content.answers[&digest]).unwrap();
    drop(script);
    (Team::new(&server.serve(None)), server, manifest)
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn signatures_are_found_and_left_through_the_referrers_api() {
    let (team, server, _) = served();
    // One that lacks its blob spoils no other.
    let lost = json!({"mediaType": "application/vnd.dev.cosign.simplesigning.v1+json", "digest": format!("sha256:{}", "0".repeat(64)), "size": 1});
    let digest = team.run("pull HOST/acme/wedge:0.1.0 -o json").report()["digest"].as_str().unwrap().replace(':', "-");
    server.script().state.answers.insert(digest + ".sig", json!({"layers": [lost]}).to_string().into());
    team.run("pull HOST/acme/wedge:0.1.0").exits(0).prints(&["signed by acme.pub"]);
    team.push("0.1.0", "HOST/acme/wedge --key other.key");
    let written = std::mem::take(&mut server.script().state.written);
    assert!(
        matches!(&written[..], [_, signature, tag] if signature.starts_with("sha256:") && tag == "0.1.0"),
        "{written:?}"
    );
    server.script().state.referrers = None;
    team.refuses("pull HOST/acme/wedge:0.1.0", "lacks its part");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_login_goes_to_its_registry_and_its_token_service_and_follows_no_redirect() {
    let (team, server, _) = served();
    let (storage, tokens) = (StandIn::new(answer), StandIn::new(answer));
    let challenge = format!(r#"Bearer realm="http://{}/token",service="s""#, tokens.serve(None));
    storage.script().state.answers = server.script().state.answers.clone();
    server.script().state.blobs_at = Some(storage.serve(None));
    server.script().state.challenge = Some(challenge.clone());
    team.write(
        "home/.docker/config.json",
        &json!({"auths": {"HOST": {"username": "me", "password": PASSWORD}}}).to_string(),
    );
    team.run("pull HOST/acme/wedge:0.1.0 -vvv").exits(0);
    assert!(matches!(&tokens.script().state.logins[..], [login] if login.starts_with("Basic ")));

    // Nor can the place that it redirects to ask for one.
    storage.script().state.challenge = Some(challenge);
    team.refuses("pull HOST/acme/wedge:0.1.0", "was answered with 401");
    assert!(storage.script().requests.len() > 2 && storage.script().state.logins.is_empty());
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_wrong_answer_is_named_and_leaves_cache_lock_and_running_policy_alone() {
    let (mut team, server, manifest) = served();
    let (layer, whole) = (manifest["layers"][0]["digest"].as_str().unwrap(), wedge("0.1.0"));
    let serve = |name: &str, bytes: &[u8]| server.script().state.answers.insert(name.into(), bytes.into());
    let add = "add HOST/acme/wedge:0.1.0";
    for (bytes, why) in [
        (&whole[..999], "was cut short"),
        (&whole.repeat(2), "came with more than"),
        (&wedge("0.2.0"), "has been altered"),
    ] {
        serve(layer, bytes);
        team.refuses(add, why);
    }
    serve(layer, &whole);
    server.script().mishaps.push_back(("0.1.0", (429, "0", "")));
    team.run(add).exits(0);
    team.start();
    let running = team.runs(&["0.1.0"]);

    let update = "update wedge --to next";
    let with = |pointer: &str, value: Value| {
        let mut wrong = manifest.clone();
        *wrong.pointer_mut(pointer).unwrap() = value;
        wrong.to_string()
    };
    team.configure("trust: [{repositories: HOST/*, keys: acme.pub}, {repositories: HOST/acme/wedge, unsigned: true}]");
    for (text, why) in [
        (with("/layers/0/size", json!(1u64 << 40)), "and the limit is"),
        (with("/layers/0/mediaType", json!("application/vnd.wasm.content.layer.v1+wasm")), "has a layer of type"),
        (with("/config/mediaType", json!("application/vnd.oci.image.config.v1+json")), "has a config of type"),
        (with("/layers/0/digest", json!("sha256:../../etc")), "has no manifest that can be read"),
        (with("/layers/0/digest", json!(format!("sha256:{}", "0".repeat(64)))), "lacks its part"),
        ("x".repeat(5 << 20), "came with more than"),
    ] {
        serve("next", text.as_bytes());
        team.refuses(update, why);
    }
    for (mishap, why) in
        [((401, "", ""), "needs a login"), ((429, "3600", ""), "try again in 3600 seconds"), ((500, "", ""), "500")]
    {
        server.script().outage = Some(("next", mishap));
        team.refuses(update, why);
    }
    let other = format!("sha256:{}", "1".repeat(64));
    serve(&other, manifest.to_string().as_bytes());
    team.refuses(&format!("pull HOST/acme/wedge@{other}"), "has been altered");
    assert_eq!(team.workdir.json("/v1/policies"), running);
}
