//! A daemon in a folder of its own, and the means to ask it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::command::{Check, Outcome, unwedge};

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| {
    unwedge_net::init_tls();
    tokio::runtime::Runtime::new().unwrap()
});

/// Waits for a condition. The bound is only there to end a test that would hang, and `UNWEDGE_PATIENCE` sets its seconds.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    let patience = Duration::from_secs(std::env::var("UNWEDGE_PATIENCE").map_or(150, |it| it.parse().unwrap()));
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => {
                assert!(start.elapsed() < patience, "waited in vain for {what}; last saw {seen}")
            }
        }
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// A creation time for objects that live on the real clock.
pub fn made(minutes_ago: i64) -> Value {
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes_ago);
    serde_json::json!({"metadata": {"creationTimestamp": format!("{time:.0}")}})
}

pub fn client(ca: Option<&str>) -> reqwest::Client {
    LazyLock::force(&RUNTIME);
    let roots = ca.map(|pem| reqwest::Certificate::from_pem_bundle(pem.as_bytes()).unwrap()).unwrap_or_default();
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only(roots)
        .pool_max_idle_per_host(0)
        .timeout(Duration::from_secs(60))
        .build()
        .unwrap()
}

pub fn send(request: reqwest::RequestBuilder) -> Result<(u16, String), String> {
    let answer = async {
        request.send().await.map(|response| async { Ok((response.status().as_u16(), response.text().await?)) })?.await
    };
    RUNTIME.block_on(answer).map_err(|error: reqwest::Error| format!("{error:?}"))
}

/// A child that ends with the test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Daemon {
    process: Option<Process>,
    folder: tempfile::TempDir,
    pub url: String,
    /// Its `api.token`, if it has one.
    pub token: String,
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let (true, Ok(log)) = (std::thread::panicking(), std::fs::read_to_string(self.path("log"))) {
            let last = Vec::from_iter(log.lines().rev().take(15));
            last.iter().rev().for_each(|line| println!("log: {line}"));
        }
    }
}

impl Daemon {
    pub fn new() -> Self {
        Self { process: None, folder: tempfile::tempdir().unwrap(), url: String::new(), token: String::new() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Saves by rename, as editors do.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let hidden = path.with_file_name(".saving");
        std::fs::write(&hidden, bytes).unwrap();
        std::fs::rename(hidden, path).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = unwedge(self.folder.path());
        command.args("run --state state --record record.jsonl --log-format json -vv".split(' ')).args(args.split(' '));
        command.args(["--listen", "127.0.0.1:0"].iter().filter(|_| !args.contains("--listen")));
        command
    }

    /// The same, with a wall clock that is off by what the file `clock` says, as in `+2y`.
    pub fn with_clock(&self, args: &str) -> Command {
        let mut command = self.command(args);
        // The loader fills in `$LIB`.
        command
            .env("LD_PRELOAD", "/usr/$LIB/faketime/libfaketimeMT.so.1")
            .env("FAKETIME_TIMESTAMP_FILE", self.path("clock"));
        command.envs(["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"].map(|name| (name, "1")));
        command
    }

    pub fn start(&mut self, args: &str) -> &mut Self {
        self.spawn(self.command(args)).ready()
    }

    pub fn spawn(&mut self, mut command: Command) -> &mut Self {
        let log = std::fs::File::create(self.path("log")).unwrap();
        self.process = Some(Process(command.stdin(Stdio::null()).stderr(log).spawn().unwrap()));
        self.url = until("the address", || {
            let log = self.read("log");
            assert!(self.process.as_mut().unwrap().0.try_wait().unwrap().is_none(), "it ended: {log}");
            let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            lines.find_map(|line| line["url"].as_str().map(str::to_owned)).ok_or(log.clone())
        });
        self
    }

    /// What it says when it will not start.
    pub fn refusal(&self, args: &str) -> String {
        let log = std::fs::File::create(self.path("refusal")).unwrap();
        let mut process = Process(self.command(args).stderr(log).spawn().unwrap());
        assert_eq!(until("its exit", || process.0.try_wait().unwrap().ok_or("it running".into())).code(), Some(2));
        self.read("refusal")
    }

    pub fn ready(&mut self) -> &mut Self {
        self.expect("/v1/status", |status| status["ready"] == true);
        self
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process.as_ref().unwrap().0)
    }

    pub fn end(&mut self, signal: Signal) -> Option<i32> {
        self.signal(signal);
        self.process.take().unwrap().0.wait().unwrap().code()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.try_get(path).unwrap()
    }

    pub fn try_get(&self, path: &str) -> Result<(u16, String), String> {
        send(client(None).get(format!("{}{path}", self.url)).bearer_auth(&self.token))
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.get(path).1).unwrap()
    }

    #[track_caller]
    pub fn expect(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        // It may be starting again.
        until(path, || {
            let (status, body) = self.try_get(path)?;
            let page = serde_json::from_str(&body).ok().filter(|it| status != 503 && holds(it));
            page.ok_or_else(|| format!("{body} and {:?}", self.try_get("/v1/sources")))
        })
    }

    /// Waits for a verdict and code, as in `wedged not-registered`, and gives the finding.
    #[track_caller]
    pub fn reaches(&self, policy: &str, name: &str, wanted: &str) -> Value {
        let says = |finding: &Value| ["verdict", "code"].map(|key| finding[key].as_str().unwrap_or("none")).join(" ");
        self.expect(&format!("/v1/findings?policy={policy}&subject={name}"), |page| {
            says(&page["findings"][0]) == wanted
        })["findings"]
            .get(0)
            .cloned()
            .unwrap_or_default()
    }

    /// Every verdict that a policy has given about a subject, without repeats.
    pub fn verdicts(&self, policy: &str, name: &str) -> Vec<String> {
        let history = self.json(&format!("/v1/subjects/{name}"))["history"].take();
        let own = history.as_array().unwrap().iter().filter(|past| past["policy"] == policy);
        let mut verdicts: Vec<_> = own.map(|past| past["verdict"].as_str().unwrap().to_owned()).collect();
        verdicts.dedup();
        verdicts
    }

    /// What `/v1/policies` says of a policy, or null.
    pub fn policy(&self, name: &str) -> Value {
        let all = self.json("/v1/policies")["policies"].take();
        all.as_array().into_iter().flatten().find(|it| it["name"] == name).cloned().unwrap_or_default()
    }

    pub fn metric(&self, name: &str) -> u64 {
        self.get("/metrics").1.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
    }

    /// A command that asks this daemon.
    pub fn ask<const N: usize>(&self, args: [&str; N]) -> Outcome {
        let state = self.path("state");
        Check::command(args)
            .env("UNWEDGE_SERVER", &self.url)
            .env("UNWEDGE_STATE", state.to_str().unwrap())
            .env("UNWEDGE_TOKEN", &self.token)
            .env("USER", "tester")
            .text()
    }

    /// Asserts that the replay of its recording changes each verdict when it did, and that a rotation would lose nothing.
    #[track_caller]
    pub fn agrees_with_its_replay(&self, policies: &[&str]) {
        crate::recordings::opening::could_be_rotated_anywhere(&self.read("record.jsonl"));
        let now = self.json("/v1/status")["now"].as_str().unwrap().to_owned();
        let time = |value: &Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        let mut replay = unwedge(self.folder.path());
        let output =
            replay.args(["replay", "record.jsonl", "-o", "json", "--until", &now]).args(policies).output().unwrap();
        let replayed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(replayed["errors"], serde_json::json!([]));
        let gist = |it: &Value| ["at", "policy", "verdict", "code", "message", "since"].map(|key| it[key].clone());
        let mut ids: Vec<_> =
            replayed["findings"].as_array().unwrap().iter().map(|it| it["subject"]["id"].as_str().unwrap()).collect();
        let living = self.json("/v1/findings");
        ids.extend(living["findings"].as_array().unwrap().iter().map(|it| it["subject"]["id"].as_str().unwrap()));
        assert!(!ids.is_empty());
        for id in std::collections::BTreeSet::from_iter(ids) {
            let history = self.json(&format!("/v1/subjects/{id}"))["history"].take();
            let live = history
                .as_array()
                .unwrap()
                .iter()
                .filter(|past| past["type"] == "verdict" && time(&past["at"]) <= now.parse().unwrap());
            let again = replayed["findings"].as_array().unwrap().iter().filter(|it| it["subject"]["id"] == id);
            assert_eq!(live.map(gist).collect::<Vec<_>>(), again.map(gist).collect::<Vec<_>>(), "{id}");
        }
    }

    /// Asserts that no secret is in anything that it has written or serves.
    #[track_caller]
    pub fn hides(&self, secrets: &[&str]) {
        let state = walkdir::WalkDir::new(self.path("state")).into_iter().flatten().map(|it| it.into_path());
        let read = |path: PathBuf| Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into_owned());
        let files: Vec<_> = state.chain(["log", "record.jsonl"].map(|name| self.path(name))).filter_map(read).collect();
        let (routes, subjects) =
            (self.json("/openapi.json")["paths"].take(), self.json("/v1/subjects")["subjects"].take());
        let mut pages = Vec::new();
        for (path, _) in
            routes.as_object().unwrap().iter().filter(|(path, it)| it["get"].is_object() && *path != "/v1/changes")
        {
            let ids = subjects.as_array().unwrap().iter().map(|it| it["subject"]["id"].as_str().unwrap());
            let paths =
                std::collections::BTreeSet::from_iter(ids.chain(["none"]).map(|id| path.replace("{subject}", id)));
            pages.extend(paths.iter().map(|path| self.get(path).1));
        }
        assert!(files.len() > 3 && pages.len() > 15);
        for (text, secret) in
            files.iter().chain(&pages).flat_map(|text| secrets.iter().map(move |secret| (text, secret)))
        {
            assert!(!text.contains(secret), "{secret} in {:?}", text.lines().find(|line| line.contains(secret)));
        }
    }
}
