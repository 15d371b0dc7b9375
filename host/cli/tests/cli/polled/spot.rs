use axum::Json;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, made};
use crate::support::stand_in::{StandIn, header, status_of};

const WEDGED: &str = "wedged not-registered";

#[derive(Default)]
pub struct Spot {
    refresh_token: &'static str,
    /// Raised to expire the id token.
    generation: u32,
    pub objects: Vec<Value>,
    /// The sizes that it was asked for and accepted, and one that it refuses.
    pub scaled: Vec<u64>,
    pub refuses: Option<u64>,
}

impl Spot {
    fn id_token(&self) -> String {
        format!(
            "eyJhbGciOiJSUzI1NiJ9.{}.signed{}",
            BASE64_URL_SAFE_NO_PAD.encode(r#"{"org_id":"org_AbC"}"#),
            self.generation
        )
    }
}

fn answer(spot: &mut Spot, request: &Parts, body: &str) -> Response {
    let path = request.uri.path();
    if path == "/oauth/token" {
        let fields = [
            "grant_type=refresh_token".into(),
            "client_id=mwG3".into(),
            format!("refresh_token={}", spot.refresh_token),
        ];
        return match fields.iter().all(|field: &String| body.contains(field)) {
            true => Json(json!({"access_token": "of-no-use", "id_token": spot.id_token(), "expires_in": 86400}))
                .into_response(),
            false => (status_of(403), format!("invalid_grant: {body}")).into_response(),
        };
    }
    if header(&request.headers, "authorization") != format!("Bearer {}", spot.id_token()) {
        return status_of(401).into_response();
    }
    let name = path.strip_prefix("/apis/ngpc.rxt.io/v1/namespaces/org/").and_then(|rest| rest.split_once('/'));
    if let Some((_, name)) = name {
        return super::recycle::one_object(spot, request, name, body);
    }
    assert_eq!(request.method, "GET", "{path}");
    let kind = match path.trim_start_matches("/apis/ngpc.rxt.io/v1/") {
        "namespaces/org-abc/cloudspaces" => "CloudSpace",
        "namespaces/org-abc/spotnodepools" => "SpotNodePool",
        "namespaces/org-abc/ondemandnodepools" => "OnDemandNodePool",
        "serverclasses" => "ServerClass",
        "/api/v1/nodes" => "Node",
        _ => return status_of(403).into_response(),
    };
    // One item on each page, and null for none, as Go writes it.
    let at: usize =
        request.uri.query().and_then(|query| query.strip_prefix("continue=at%2F")).map_or(0, |at| at.parse().unwrap());
    let items: Vec<_> = spot.objects.iter().filter(|it| it["kind"] == kind).collect();
    let next = if at + 1 < items.len() { format!("at/{}", at + 1) } else { String::new() };
    Json(json!({"kind": format!("{kind}List"), "metadata": {"continue": next}, "items": items.get(at).map(|it| [it])}))
        .into_response()
}

/// `p` is wedged, `q` has its node, and `r` is in a cloudspace that has no API server yet.
pub fn set_up(nodes: &str) -> (StandIn<Spot>, Daemon) {
    let (spot, daemon) = (StandIn::new(answer), Daemon::new());
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (api, endpoint) = (spot.serve(None), spot.serve(Some(&own)));
    let pool = |name, home| spot_pool(name, home, 1, 1, 0).with(made(90));
    let serving = cloudspace("cs", "east").with(json!({"status": {"APIServerEndpoint": endpoint}}));
    let objects = vec![
        serving,
        cloudspace("new", "east"),
        pool("p", "cs"),
        pool("q", "cs"),
        pool("r", "new"),
        spot_node("n", "q", 9),
    ];
    spot.script().state = Spot { refresh_token: CANARY, objects, ..Spot::default() };
    let source = format!(
        "{{refreshToken: {{file: refresh}}, endpoint: 'http://{api}', login: 'http://{api}', nodes: {{{nodes}}}}}"
    );
    daemon
        .write("config.yaml", config(&format!("sources: [{{name: spot, interval: 100ms, rackspaceSpot: {source}}}]")));
    daemon.write("refresh", CANARY).write("ca.pem", own.cert.pem());
    (spot, daemon)
}

#[test]
fn it_logs_in_pages_and_outlasts_an_expired_token_and_brief_errors() {
    let (spot, mut daemon) = set_up("caFile: ca.pem");
    daemon.start("--config config.yaml").reaches("wedge", "p", WEDGED);
    daemon.reaches("wedge", "r", WEDGED);
    let events = daemon.metric("unwedge_events_total");
    spot.script().state.generation += 1;
    spot.polled_again("/cloudspaces");
    spot.script().requests.clear();
    spot.script()
        .mishaps
        .extend([("/serverclasses", (429, "2", "slow down")), ("/nodes", (502, "", "<html>Bad Gateway</html>"))]);
    spot.polled_again("/serverclasses");
    let asked = spot.asked("/serverclasses");
    assert!(asked.windows(2).any(|pair| (pair[1] - pair[0]).as_secs() >= 2), "Retry-After is respected");
    assert_eq!((daemon.verdicts("wedge", "q"), daemon.metric("unwedge_events_total")), (vec!["ok".to_owned()], events));

    spot.script().state.objects.retain(|it| it["metadata"]["name"] != "p" && it["metadata"]["name"] != "new");
    daemon.reaches("wedge", "p", "none none");
    daemon.expect("/v1/sources", |it| !it.to_string().contains("Node in new"));
    daemon.agrees_with_its_replay(&[]);
    daemon.hides(&[CANARY, ".signed"]);
}

#[test]
fn what_cannot_be_listed_is_stale_and_never_empty() {
    let (spot, mut daemon) = set_up("caFile: ca.pem");
    daemon.start("--config config.yaml");
    for (ending, mishap, wanted, state) in [
        ("/nodes", (200, "", "<html>Sign in</html>"), "unknown source-stale", "partial"),
        ("/nodes", (200, "", "{}"), "unknown source-stale", "partial"),
        ("/spotnodepools", (403, "", ""), "unknown source-stale", "partial"),
        ("/cloudspaces", (500, "", "oops"), "unknown source-stale", "stale"),
    ] {
        spot.script().outage = Some((ending, mishap));
        daemon.reaches("wedge", "q", wanted);
        assert_eq!(daemon.json("/v1/sources")["sources"][0]["state"], state);
        spot.script().outage = None;
        daemon.reaches("wedge", "q", "ok ready");
    }
    assert_eq!(daemon.verdicts("wedge", "q"), ["ok", "unknown"].repeat(5)[..9]);
    daemon.agrees_with_its_replay(&[]);
}

#[test]
fn the_token_goes_to_no_unverified_server_unless_the_operator_says_so() {
    let (spot, mut daemon) = set_up("");
    daemon.start("--config config.yaml").reaches("wedge", "p", "unknown source-stale");
    let config = daemon.path("config.yaml");
    let doctor = Check::command(["doctor", "--config", config.to_str().unwrap()]).text();
    assert!(doctor.exits(1).stdout.contains("kube-root-ca.crt"), "{}", doctor.stdout);
    assert!(spot.asked("/nodes").is_empty());
    daemon
        .write("config.yaml", daemon.read("config.yaml").replace("nodes: {}", "nodes: {insecureSkipTlsVerify: true}"));
    daemon.reaches("wedge", "p", WEDGED);
    assert!(daemon.read("log").contains("TLS is not verified"));
    Check::command(["check", "--config", config.to_str().unwrap()]).json().exits(1).says("wedge", "q", "ok ready", &[]);
}

#[test]
fn a_new_refresh_token_is_used_at_once() {
    let (spot, mut daemon) = set_up("caFile: ca.pem");
    spot.script().state.refresh_token = "the-new-one";
    daemon
        .start("--config config.yaml")
        .expect("/v1/sources", |it| it.to_string().contains("supply a current refresh token"));
    assert_eq!(daemon.json("/v1/findings")["staleSources"], json!(["spot"]));
    daemon.write("refresh", "the-new-one\n").reaches("wedge", "p", WEDGED);
    daemon.hides(&[CANARY, "the-new-one"]);
}

#[test]
fn a_config_cannot_hold_a_secret_or_send_one_in_the_clear() {
    for (source, wanted) in [
        (format!("refreshToken: {CANARY}"), "rackspaceSpot.refreshToken: must say where the value is kept"),
        (
            "refreshToken: {env: T}, endpoint: 'http://spot.example'".into(),
            "rackspaceSpot.endpoint: must be an https URL",
        ),
    ] {
        let outcome =
            Check::command(["doctor"]).config(&format!("sources: [{{name: s, rackspaceSpot: {{{source}}}}}]")).text();
        assert!(!outcome.complains(wanted).stderr.contains(CANARY));
    }
}
