//! The marketplace, with a real registry, cosign and oras. `faults` scripts what that registry cannot do.

mod archives;
mod authority;
mod faults;
mod grants;
mod indexes;
mod journey;
mod keyless;
mod library;
pub mod packages;
mod signatures;
mod updates;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::fixtures::{NOW, config, empty_pool, stream};
use crate::kubernetes::server::{free_port, spawn};
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::{Daemon, Process, until};

const PASSWORD: &str = "hunter2-canary";
/// The user `me`, with that password.
const HTPASSWD: &str = "me:$2b$04$IhI9JAXBrPCWdDyOFwR/oOa8S.3zICTbwQ8YOWkuAtWF/ROvL4NrC";
const OFFLINE: &str = "--use-signing-config=false --tlog-upload=false --allow-http-registry --yes";

pub struct Registry {
    pub host: String,
    process: Option<Process>,
    folder: tempfile::TempDir,
}

impl Registry {
    pub fn new() -> Self {
        Self::with("")
    }

    fn with(more: &str) -> Self {
        let (folder, host) = (tempfile::tempdir().unwrap(), format!("127.0.0.1:{}", free_port()));
        let config =
            format!("version: 0.1\nstorage: {{filesystem: {{rootdirectory: data}}}}\nhttp: {{addr: '{host}'}}\n{more}");
        std::fs::write(folder.path().join("config.yml"), config).unwrap();
        std::fs::write(folder.path().join("htpasswd"), HTPASSWD).unwrap();
        let mut registry = Self { host, process: None, folder };
        registry.start();
        registry
    }

    fn start(&mut self) {
        self.process = Some(spawn("docker-registry", "serve config.yml", &self.folder));
        until("the registry", || std::net::TcpStream::connect(&self.host).map_err(|error| error.to_string()));
    }

    fn stop(&mut self) {
        self.process = None;
    }
}

/// The built-in `wedge` under another version. From 0.3.0 on it asks for `restart` in place of `recycle`.
fn wedge(version: &str) -> Vec<u8> {
    let mut wasm = std::fs::read(unwedge_dev::root().join("host/loader/assets/wedge.wasm")).unwrap();
    let verbs = if version < "0.3.0" { "replacerecycle" } else { "replacerestart" };
    for (old, new) in
        [(concat!("version", env!("CARGO_PKG_VERSION")), &*format!("version{version}")), ("replacerecycle", verbs)]
    {
        let at = wasm.windows(old.len()).position(|it| it == old.as_bytes()).unwrap();
        wasm[at..at + old.len()].copy_from_slice(new.as_bytes());
    }
    wasm
}

/// A folder with a home and a cache of its own, both empty. `HOST` in what it is given stands for its registry.
pub struct Team {
    pub workdir: Daemon,
    host: String,
    shares_cache: bool,
}

impl Team {
    /// It has the key pairs `acme` and `other`, and trusts the first.
    pub fn new(host: &str) -> Self {
        static KEYS: LazyLock<BTreeMap<PathBuf, Vec<u8>>> = LazyLock::new(|| {
            let maker = Team { workdir: Daemon::new(), host: String::new(), shares_cache: false };
            ["acme", "other"].iter().for_each(|name| {
                _ = maker.tool(&format!("cosign generate-key-pair --output-key-prefix {name}")).exits(0)
            });
            maker.files("")
        });
        let team = Self { workdir: Daemon::new(), host: host.into(), shares_cache: false };
        KEYS.iter().for_each(|(name, bytes)| _ = team.workdir.write(name.to_str().unwrap(), bytes));
        team.workdir.write("in/pools.json", stream(&empty_pool(90)));
        team.configure("");
        team
    }

    pub fn write(&self, name: &str, text: &str) -> &Self {
        self.workdir.write(name, text.replace("HOST", &self.host));
        self
    }

    fn configure(&self, text: &str) -> &Self {
        let trust = if text.contains("trust:") { "" } else { "trust: [{repositories: HOST/*, keys: acme.pub}]\n" };
        self.write("config.yaml", &config(&format!("{trust}{text}")))
    }

    fn at_home(&self, mut command: Command) -> Command {
        let path = format!("{}:{}", self.workdir.path("bin").display(), std::env::var("PATH").unwrap());
        command.current_dir(self.workdir.path("")).env("HOME", self.workdir.path("home"));
        if !self.shares_cache {
            command.env_remove("UNWEDGE_CACHE_DIR");
        }
        command.env("PATH", path).env("UNWEDGE_CONFIG", "config.yaml").env("COSIGN_PASSWORD", PASSWORD);
        command
    }

    fn command(&self, args: &str) -> Command {
        let mut command = self.at_home(unwedge(&self.workdir.path("")));
        command.args(args.replace("HOST", &self.host).split(' '));
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        let outcome = Outcome::from(self.command(args).output().unwrap());
        assert!(!outcome.stdout.contains(PASSWORD) && !outcome.stderr.contains(PASSWORD));
        outcome
    }

    fn tool(&self, line: &str) -> Outcome {
        let line = line.replace("HOST", &self.host);
        let (program, args) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command.env_clear().args(args.split(' '));
        self.at_home(command)
            .output()
            .unwrap_or_else(|error| panic!("{program}: {error}. Run the tests with scripts/test"))
            .into()
    }

    /// Pushes a version of [`wedge`], and gives its digest.
    pub fn push(&self, version: &str, args: &str) -> String {
        self.workdir.write("plugin.wasm", wedge(version));
        self.run(&format!("push plugin.wasm {args} -o json")).exits(0).report()["digest"].as_str().unwrap().into()
    }

    fn check(&self) -> Outcome {
        self.run(&format!("check in --now {NOW} --policies policies -o json"))
    }

    fn start(&mut self) -> &mut Daemon {
        let command = self.at_home(self.workdir.command("--files in --policies policies --no-builtins"));
        self.workdir.spawn(command).ready()
    }

    /// Waits until its daemon runs exactly these versions.
    #[track_caller]
    fn runs(&self, versions: &[&str]) -> serde_json::Value {
        self.workdir.expect("/v1/policies", |it| {
            it["policies"].as_array().unwrap().iter().map(|it| &it["version"]).eq(versions)
        })
    }

    fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let all =
            walkdir::WalkDir::new(self.workdir.path(folder)).into_iter().flatten().filter(|it| it.path().is_file());
        all.map(|it| (it.path().strip_prefix(self.workdir.path("")).unwrap().into(), std::fs::read(it.path()).unwrap()))
            .collect()
    }

    /// Asserts a refusal that leaves manifests, lock and cached plugins as they were.
    #[track_caller]
    fn refuses(&self, args: &str, why: &str) {
        let state = || ["policies", "home/.cache/unwedge/oci"].map(|folder| self.files(folder));
        let before = state();
        self.run(args).complains(why);
        assert!(before == state(), "`{args}` changed a file");
    }
}
