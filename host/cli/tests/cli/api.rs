use serde_json::{Value, json};

use crate::daemon::with_pool;
use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, RUNTIME, client, made, send, until};

fn serving() -> Daemon {
    let mut daemon = with_pool(90);
    let west = [cloudspace("far", "west"), spot_pool("q", "far", 1, 1, 9), spot_node("n", "q", 5).with(made(5))];
    daemon.write(
        "in/more.json",
        stream(&west) + &rancher(json!({"rootVolumeType": "SATA"})).with(failing(CONFLICT)).to_string(),
    );
    daemon.start("--files in");
    daemon
}

/// The document's objects are open for later keys. Here they are closed, so that none goes undescribed.
fn close(schema: &mut Value) {
    if schema.get("required").is_some_and(Value::is_array) && schema.get("additionalProperties").is_none() {
        schema["additionalProperties"] = false.into();
    }
    match schema {
        Value::Object(map) => map.values_mut().for_each(close),
        Value::Array(items) => items.iter_mut().for_each(close),
        _ => {}
    }
}

#[test]
fn every_route_is_described_and_answers_as_described() {
    let daemon = serving();
    let mut document = daemon.json("/openapi.json");
    close(&mut document);
    let paths = document["paths"].as_object().unwrap();
    assert_eq!(paths.len(), include_str!("../../../daemon/src/api/routes.rs").matches("Route::").count());
    let (plan, mut silence) = (daemon.plan("recycle", "refused")["plan"].take(), Value::Null);
    let token = daemon.read("state/token");
    for (path, item) in paths.iter().filter(|(path, _)| *path != "/v1/changes") {
        let (method, operation) = item.as_object().unwrap().iter().next().unwrap();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let url = path
            .replace("{subject}", "c-ab12c")
            .replace("{plan}", &text(&plan))
            .replace("{silence}", &text(&silence["id"]));
        let body = if path == "/v1/silences" {
            json!({"reason": "r", "subject": "p", "for": "1h"})
        } else {
            json!({"reason": "r"})
        };
        let request =
            || client(None).request(method.to_uppercase().parse().unwrap(), format!("{}{url}", daemon.url)).json(&body);
        // On loopback too, all that changes anything needs the token.
        assert_eq!(send(request()).unwrap().0 == 401, method != "get", "{path}");
        let (status, body) = send(request().bearer_auth(token.trim())).unwrap();
        // The shipped manifests only observe, so there is nothing to approve.
        assert_eq!(status, if path.ends_with("approve") { 409 } else { 200 }, "{path}: {body}");
        if let Some(schema) = operation.pointer(&format!("/responses/{status}/content/application~1json/schema")) {
            let (schema, answer) =
                (schema.clone().with(json!({"components": document["components"]})), body.parse::<Value>().unwrap());
            jsonschema::validate(&schema, &answer).unwrap_or_else(|error| panic!("{path}: {error}"));
            silence = if path == "/v1/silences" { answer } else { silence };
        }
    }
}

#[test]
fn findings_are_filtered_and_paged_and_a_typo_is_no_empty_answer() {
    let daemon = serving();
    let names = |page: &Value| {
        page["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["subject"]["name"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(&daemon.json("/v1/findings?verdict=wedged,reject&provider=rackspace-spot")), ["cs", "p"]);
    assert_eq!(names(&daemon.json("/v1/findings?region=WEST&kind=pool")), ["q"]);
    assert_eq!(names(&daemon.json("/v1/findings?code=not-registered&kind=pool&verdict=wedged")), ["p"]);
    assert_eq!(daemon.json("/v1/subjects?code=other")["subjects"], json!([]));
    let (mut paged, mut page) = (Vec::new(), daemon.json("/v1/findings?limit=2"));
    while let Some(next) = page["next"].as_str() {
        paged.extend(names(&page));
        page = daemon.json(&format!("/v1/findings?limit=2&after={next}"));
    }
    assert!(!paged.is_empty());
    assert_eq!([paged, names(&page)].concat(), names(&daemon.json("/v1/findings")));
    for (query, wanted) in
        [("verdict=wedgd", "did you mean `wedged`?"), ("verdit=wedged", "unknown field"), ("limit=0", "from 1 to")]
    {
        let (status, body) = daemon.get(&format!("/v1/findings?{query}"));
        assert!(status == 400 && body.contains(wanted) && body.contains("Fix: "), "{body}");
    }
}

#[test]
fn changes_are_streamed() {
    let daemon = serving();
    let mut response =
        RUNTIME.block_on(async { client(None).get(format!("{}/v1/changes", daemon.url)).send().await }).unwrap();
    let mut text = String::new();
    let mut read_until = |wanted: &str| {
        while !text.contains(wanted) {
            text += str::from_utf8(&RUNTIME.block_on(response.chunk()).unwrap().unwrap()).unwrap();
        }
        text.clone()
    };
    daemon.write("in/n.json", spot_node("late", "p", 1).to_string());
    read_until("\"code\":\"ready\"");
    std::fs::remove_file(daemon.path("in/p.json")).unwrap();
    assert!(read_until("event: gone").contains("event: finding\ndata: {\"at\":"));
}

#[test]
fn status_shows_where_to_go_instead() {
    let daemon = serving();
    let status = daemon.ask(["status"]);
    let words = status.exits(1).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for wanted in [
        "REJECT cluster c-ab12c",
        "WEDGED pool p (east, cluster cs, namespace org, began 90m ago, policy wedge)",
        "east 1 of 1 (100%)",
        "west 0 of 1 (0%)",
        "fresh files",
        "wedge (wedge",
    ] {
        assert!(words.contains(wanted), "`{wanted}` in {}", status.stdout);
    }
    assert_eq!(daemon.metric("unwedge_findings{policy=\"disk-type\",verdict=\"reject\",source=\"files\"}"), 1);
}

#[test]
fn wait_has_a_status_for_each_outcome() {
    let daemon = serving();
    assert!(daemon.ask(["wait", "q"]).exits(0).stdout.contains("pool q is ready"));
    assert!(daemon.ask(["wait", "rackspace-spot/files/pool/org/p"]).exits(1).stdout.contains("Stuck at stage"));
    assert!(daemon.ask(["wait", "later", "--timeout", "300ms"]).exits(3).stdout.contains("no subject named later"));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| daemon.ask(["wait", "later", "--timeout", "3m"]));
        daemon.write("in/later.json", spot_pool("later", "far", 1, 1, 0).with(made(0)).to_string()).reaches(
            "wedge",
            "later",
            "waiting not-registered",
        );
        assert!(!waiting.is_finished());
        daemon.write("in/its.json", spot_node("its", "later", 0).to_string());
        waiting.join().unwrap().exits(0);
    });
    daemon
        .write("in/twin.json", cloudspace("q", "r").to_string())
        .expect("/v1/subjects/q", |it| it["error"].is_string());
    daemon.ask(["wait", "q"]).complains("several subjects have this name");
    let url = daemon.url.clone();
    drop(daemon);
    Check::command(["wait", "q", "--server", &url]).text().complains("cannot reach a daemon");
}

#[test]
fn a_report_outlives_its_subject_and_its_text_is_no_markup() {
    let daemon = serving();
    let odd =
        spot_pool("odd", "cs", 1, 1, 0).with(made(90)).with(json!({"status": {"bidStatus": "[x](y) | <b> @all\nz"}}));
    daemon.write("in/odd.json", odd.to_string()).reaches("wedge", "odd", "wedged not-registered");
    std::fs::remove_file(daemon.path("in/odd.json")).unwrap();
    daemon.reaches("wedge", "odd", "none none");
    let report = daemon.ask(["report", "odd"]);
    for wanted in [
        "# pool odd",
        "| UID | uid-odd |",
        "WEDGED by wedge",
        "granted 1, registered 0",
        r"\[x\](y) \| \<b\> \@all z",
        "| Deleted |\n",
    ] {
        assert!(report.exits(0).stdout.contains(wanted), "`{wanted}` in {}", report.stdout);
    }
    daemon.ask(["report", "never"]).complains("no subject has this name");
}

#[test]
fn any_address_but_loopback_needs_a_token() {
    assert!(
        with_pool(0).refusal("--files in --listen 0.0.0.0:0").contains("api.token: is needed to listen on 0.0.0.0")
    );
}

#[test]
fn tls_the_token_and_the_host_are_checked_and_the_token_reloads() {
    let mut daemon = with_pool(90);
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    daemon
        .write("tls.crt", own.cert.pem())
        .write("tls.key", own.signing_key.serialize_pem())
        .write("token", "first-token\n");
    daemon.write(
        "config.yaml",
        config("api: {token: {file: token}, tls: {certFile: tls.crt, keyFile: tls.key}, hosts: [Unwedge.example]}"),
    );
    daemon.spawn(daemon.command("--files in --config config.yaml"));
    let status = |path: &str, token: &str, host: &str| {
        send(client(Some(&own.cert.pem())).get(format!("{}{path}", daemon.url)).bearer_auth(token).header("Host", host))
            .unwrap()
            .0
    };
    let becomes = |path, token, wanted| {
        until(path, || Some(status(path, token, "localhost")).filter(|it| *it == wanted).ok_or("another status".into()))
    };
    becomes("/readyz", "", 200);
    assert_eq!(["", "first", "first-token"].map(|token| status("/metrics", token, "localhost:1")), [401, 401, 200]);
    assert_eq!(
        ["unwedge.example", "[::1]:80", "rebound.example"].map(|host| status("/v1/findings", "first-token", host)),
        [200, 200, 403]
    );

    let ask = |token| {
        Check::command(["wait", "p", "--server", &daemon.url, "--ca-file", daemon.path("tls.crt").to_str().unwrap()])
            .env("UNWEDGE_TOKEN", token)
            .text()
    };
    ask("first-token").exits(1);
    daemon.write("token", "second-token");
    becomes("/metrics", "second-token", 200);
    ask("first-token").complains("the bearer token is missing or wrong");
    assert!(!daemon.read("log").contains("-token"));
}
