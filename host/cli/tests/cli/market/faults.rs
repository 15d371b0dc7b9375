//! A stand-in registry, for the referrers API, tokens, redirects and wrong answers.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{PASSWORD, Registry, Team, wedge};
use crate::fixtures::manifest;
use crate::support::stand_in::{StandIn, header, status_of};

#[derive(Default)]
struct Content {
    /// By the last part of the path.
    answers: HashMap<String, Vec<u8>>,
    referrers: Option<Value>,
    challenge: Option<String>,
    /// Where blobs are redirected to.
    blobs_at: Option<String>,
    /// Whether it answers 403 for what it lacks, as Artifactory can.
    hides_absence: bool,
    logins: Vec<String>,
    /// The forms that were posted for a token.
    grants: Vec<String>,
    written: Vec<String>,
}

fn answer(content: &mut Content, request: &Parts, body: &str) -> Response {
    let (path, login) = (request.uri.path(), header(&request.headers, "authorization"));
    let name = path.rsplit('/').next().unwrap();
    content.logins.extend((!login.is_empty()).then(|| login.to_owned()));
    if name == "token" && !body.is_empty() {
        content.grants.push(body.into());
    }
    let absent = status_of(if content.hides_absence { 403 } else { 404 }).into_response();
    match (&content.challenge, &content.blobs_at, request.method.as_str()) {
        _ if name == "token" => json!({"token": "for-a-while"}).to_string().into_response(),
        (Some(challenge), ..) if login != "Bearer for-a-while" => {
            (status_of(401), [("WWW-Authenticate", challenge.clone())]).into_response()
        }
        (.., "HEAD") if content.hides_absence && !content.answers.contains_key(name) => absent,
        (.., "HEAD") => ().into_response(),
        (.., "POST") => (status_of(202), [("Location", "/upload")]).into_response(),
        (.., "PUT") if content.hides_absence => {
            content.answers.insert(name.into(), body.into());
            status_of(201).into_response()
        }
        (.., "PUT") => {
            content.written.push(name.into());
            (status_of(201), [("OCI-Subject", "noted")]).into_response()
        }
        (_, Some(other), _) if path.contains("/blobs/") => {
            (status_of(307), [("Location", format!("http://{other}{path}"))]).into_response()
        }
        _ if path.contains("/referrers/") => {
            content.referrers.as_ref().map_or(absent, |it| it.to_string().into_response())
        }
        _ => content.answers.get(name).map_or(absent, |it| it.clone().into_response()),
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

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_403_for_what_is_missing_is_reported_only_if_no_signature_holds() {
    let (team, server, _) = served();
    let pull = "pull HOST/acme/wedge:0.1.0";
    server.script().state.hides_absence = true;
    team.run(pull).exits(0).prints(&["signed by acme.pub"]);
    team.run(&format!("{pull} --key other.pub")).complains("by no key that is trusted").complains("403");
    team.refuses("pull HOST/acme/wedge:0.9.0", "check its name and its tag");

    server.script().state.referrers = None;
    team.refuses(pull, "403 at a request for signatures");
    team.configure("trust: [{repositories: HOST/*, unsigned: true}]").run(pull).exits(0).prints(&["unsigned"]);

    // `push` asks for the tag, the signatures and a new blob, and all are missing.
    server.script().state.answers.remove("0.1.0");
    let digest = team.push("0.1.0", "HOST/acme/wedge --key acme.key");
    assert!(["0.1.0", &digest.replace(':', "-")].iter().all(|tag| server.script().state.answers.contains_key(*tag)));
    server.script().outage = Some(("0.1.0", (403, "", "")));
    team.refuses("push plugin.wasm HOST/acme/wedge", "needs a login");
}

/// Makes a registry ask for a token, and gives the service that hands it out.
fn with_tokens(registry: &StandIn<Content>) -> StandIn<Content> {
    let tokens = StandIn::new(answer);
    registry.script().state.challenge = Some(format!(r#"Bearer realm="http://{}/token""#, tokens.serve(None)));
    tokens
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn credential_helpers_are_asked_in_dockers_order_and_a_public_repository_needs_none() {
    let (team, server, _) = served();
    let tokens = with_tokens(&server);
    let pull = "pull HOST/acme/wedge:0.1.0 -vvv";
    let gives = |user: &str, secret: &str| format!("echo '{}'", json!({"Username": user, "Secret": secret}));
    for (name, script) in [
        ("own", gives("own", PASSWORD)),
        ("store", gives("store", PASSWORD)),
        ("token", gives("<token>", PASSWORD)),
        ("blank", gives("", "")),
        ("none", "echo credentials not found in native keychain; exit 1".into()),
        ("broken", format!("echo {PASSWORD}; echo {PASSWORD} >&2")),
    ] {
        let path = format!("bin/docker-credential-{name}");
        team.write(&path, &format!("#!/bin/sh\n[ \"$1 $(cat)\" = 'get HOST' ] || exit 1\necho >> asked\n{script}\n"));
        std::fs::set_permissions(team.workdir.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let configure = |config: Value| team.write("home/.docker/config.json", &config.to_string());
    let basic = |user: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{PASSWORD}")));
    let auths = json!({"HOST": {"username": "file", "password": PASSWORD}});

    configure(json!({"credsStore": "token"})).run(pull).exits(0);
    let grants = std::mem::take(&mut tokens.script().state.grants);
    assert!(matches!(&grants[..], [form] if form.contains(&format!("refresh_token={PASSWORD}"))), "{grants:?}");
    assert_eq!(team.workdir.read("asked").lines().count(), 1);

    for (config, user) in [
        (json!({"credHelpers": {"HOST": "own"}, "credsStore": "store", "auths": auths}), Some("own")),
        (json!({"credHelpers": {"other.localhost": "own"}, "credsStore": "store", "auths": auths}), Some("store")),
        (json!({"credsStore": "store", "auths": {"HOST": {"auth": ""}}}), Some("store")),
        (json!({"credHelpers": {"HOST": ""}, "credsStore": "store", "auths": auths}), Some("file")),
        (json!({"credsStore": "none", "auths": auths}), Some("file")),
        (json!({"credsStore": "none", "auths": {"HOST": {}}}), None),
        (json!({"credsStore": "blank"}), None),
        (json!({"credsStore": "broken"}), None),
        (json!({"credsStore": "uninstalled"}), None),
    ] {
        configure(config.clone()).run(pull).exits(0);
        assert_eq!(std::mem::take(&mut tokens.script().state.logins), Vec::from_iter(user.map(basic)), "{config}");
    }

    tokens.script().outage = Some(("token", (401, "", "")));
    for (helper, why) in [
        ("none", "docker-credential-none gave none"),
        ("broken", "docker-credential-broken gave none"),
        ("uninstalled", "cannot be run (docker-credential-uninstalled)"),
        ("store", "is refused to the login"),
    ] {
        configure(json!({"credsStore": helper})).refuses(pull, why);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_short_rate_limit_is_waited_out_and_a_long_one_is_named_and_ends_the_requests() {
    let (team, server, _) = served();
    let tokens = with_tokens(&server);
    let pull = "pull HOST/acme/wedge:0.1.0";
    let date_in = |seconds| &*httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(seconds)).leak();
    for (host, ending) in [(&server, ".sig"), (&tokens, "token")] {
        host.script().requests.clear();
        host.script().mishaps.push_back((ending, (429, "1", "")));
        team.run(pull).exits(0);
        assert!(matches!(host.asked(ending)[..], [first, second] if second - first >= Duration::from_secs(1)));
    }
    for (host, ending) in [(&server, "0.1.0"), (&tokens, "token")] {
        for (retry_after, why, requests) in [
            ("120", "try again in 120 seconds", 1),
            (date_in(3599), "try again in 35", 1),
            ("", "try again in a few minutes", 3),
        ] {
            host.script().requests.clear();
            host.script().outage = Some((ending, (429, retry_after, "")));
            team.run(pull).complains("429").complains(why);
            assert_eq!(host.asked(ending).len(), requests, "{retry_after} at {ending}");
        }
        host.script().outage = None;
    }

    // A limit at a signature is not taken for a missing signature.
    server.script().outage = Some((".sig", (429, "120", "")));
    team.refuses(pull, "429");
    assert!(server.script().requests.last().unwrap().1.ends_with(".sig"));

    server.script().requests.clear();
    server.script().outage = Some(("", (429, "120", "")));
    for name in ["a", "b", "c"] {
        team.write(&format!("policies/{name}.yaml"), &manifest(name, &format!("oci://HOST/acme/{name}:1"), ""));
    }
    team.check().complains("429");
    assert_eq!(server.script().requests.len(), 1);
}
