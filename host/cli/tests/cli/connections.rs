//! No number of clients, and no way of stalling, keeps a probe or a pause out.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Resource, Rlimit, prlimit};
use serde_json::json;

use crate::daemon::with_pool;
use crate::fixtures::*;
use crate::support::command::Check;
use crate::support::daemon::{Daemon, client, send, until};

pub fn open(daemon: &Daemon, request: &str) -> TcpStream {
    let mut socket = TcpStream::connect(daemon.url.trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(150))).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    socket
}

fn post(daemon: &Daemon, path: &str, body: String) -> (u16, String) {
    let request = client(None).post(format!("{}{path}", daemon.url));
    send(request.bearer_auth(daemon.read("state/token").trim()).body(body)).unwrap()
}

#[track_caller]
fn still_serves(daemon: &Daemon) {
    assert_eq!(["/healthz", "/readyz", "/v1/findings", "/metrics"].map(|path| daemon.get(path).0), [200; 4]);
    daemon.ask(["pause", "--reason", "a flood"]).exits(0);
}

#[test]
fn more_idle_clients_than_descriptors_and_stalled_uploads_hold_up_nobody() {
    let mut daemon = with_pool(90);
    daemon.start("--files in");
    prlimit(Some(daemon.pid()), Resource::Nofile, Rlimit { current: Some(400), maximum: Some(400) }).unwrap();
    let upload = format!(
        "POST /v1/check HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: 9\r\n\r\n",
        daemon.read("state/token").trim()
    );
    for request in ["", "GET /v1/changes HTTP/1.1\r\nHost: localhost\r\n\r\n", &upload] {
        let mut clients = Vec::from_iter((0..500).map(|_| open(&daemon, request)));
        still_serves(&daemon);
        // The oldest has made room.
        let end = clients[0].read_to_end(&mut Vec::new()).map_err(|error| error.kind());
        assert!(matches!(end, Ok(_) | Err(std::io::ErrorKind::ConnectionReset)), "{end:?}");
    }
    daemon.write("in/n.json", spot_node("n", "p", 0).to_string()).reaches("wedge", "p", "ok ready");
}

#[test]
fn a_flood_of_costly_checks_is_turned_away_while_probes_and_a_pause_get_through() {
    let mut daemon = with_pool(90);
    daemon
        .write("m.wasm", unwedge_dev::test_plugin("misbehaves"))
        .write("p.yaml", manifest("slow", "m.wasm", "how: slow"));
    daemon.start("--files in --policies p.yaml");
    let pools = json!(Vec::from_iter((0..100).map(|at| spot_pool(&format!("p{at}"), "cs", 1, 1, 0)))).to_string();
    let [is_refused, is_over] = [(); 2].map(|()| AtomicBool::new(false));
    std::thread::scope(|scope| {
        for _ in 0..80 {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    let (status, body) = post(&daemon, "/v1/check", pools.clone());
                    is_refused.fetch_or(status == 429 && body.contains("Fix: try again"), Ordering::Relaxed);
                    std::thread::sleep(std::time::Duration::from_millis(500));
                }
            });
        }
        let outcome = scope.spawn(|| {
            until("a refusal", || is_refused.load(Ordering::Relaxed).then_some(()).ok_or("only answers".into()));
            still_serves(&daemon);
        });
        let outcome = outcome.join();
        is_over.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
}

#[test]
fn a_check_that_is_too_large_is_refused_with_its_limit() {
    let mut daemon = with_pool(90);
    daemon.start("--files in");
    let (status, body) = post(&daemon, "/v1/check", "#".repeat((2 << 20) + 1));
    assert!(status == 413 && body.contains("2 MiB. Fix:"), "{body}");
    let pools = json!(Vec::from_iter((0..501).map(|at| spot_pool(&format!("p{at}"), "cs", 1, 1, 0))));
    let (status, body) = post(&daemon, "/v1/check", pools.to_string());
    assert!(status == 413 && body.contains("500"), "{body}");
}

#[test]
fn a_command_sends_no_token_to_another_machine_in_the_clear() {
    // It is refused before any name is looked up.
    let status = || Check::command(["status", "--server", "http://daemon.invalid"]);
    status().env("UNWEDGE_TOKEN", CANARY).text().complains("in the clear");
    status()
        .file("t", CANARY)
        .file("c.yaml", config("api: {token: {file: t}}"))
        .args(["--config", "c.yaml"])
        .text()
        .complains("in the clear");
}
