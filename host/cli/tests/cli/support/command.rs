use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::fixtures::{NOW, config, manifest, stream};

/// One `unwedge check`, in a folder of its own.
pub struct Check {
    folder: tempfile::TempDir,
    pub command: Command,
    stdin: Vec<u8>,
}

pub struct Outcome {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Judges the objects, from stdin, with the built-in policies.
pub fn check(objects: &[Value]) -> Outcome {
    Check::of(objects).json()
}

/// The binary, with no environment but a cache that all tests share.
pub fn unwedge(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_unwedge"));
    command
        .current_dir(folder)
        .env_clear()
        .env("UNWEDGE_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled"));
    command
}

impl Check {
    pub fn new() -> Self {
        Self::command(["check", "--now", NOW])
    }

    /// Any other command.
    pub fn command<const N: usize>(args: [&str; N]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { command: unwedge(folder.path()), folder, stdin: Vec::new() }.args(args)
    }

    pub fn of(objects: &[Value]) -> Self {
        Self::new().input(objects).args(["-"])
    }

    pub fn input(self, objects: &[Value]) -> Self {
        Self { stdin: stream(objects).into(), ..self }
    }

    pub fn args<const N: usize>(mut self, args: [&str; N]) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn file(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    /// Runs a plugin under a manifest with these settings.
    pub fn policy(self, name: &str, plugin: &str, settings: &str) -> Self {
        let file = format!("{name}.yaml");
        self.file(&file, manifest(name, plugin, settings)).args(["--policies", &file])
    }

    pub fn builtin(self, name: &str, settings: &str) -> Self {
        self.policy(name, &format!("builtin:{name}"), settings)
    }

    pub fn config(self, text: &str) -> Self {
        self.file("config.yaml", config(text)).args(["--config", "config.yaml"])
    }

    pub fn json(self) -> Outcome {
        self.args(["-o", "json"]).text()
    }

    pub fn text(mut self) -> Outcome {
        let mut child =
            self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // It may refuse its arguments and exit without reading.
        let _ = child.stdin.take().unwrap().write_all(&self.stdin);
        child.wait_with_output().unwrap().into()
    }
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { exit: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    pub fn report(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }

    /// What a policy says about a subject, or null.
    pub fn finding(&self, policy: &str, name: &str) -> Value {
        let report = self.report();
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings.find(|it| it["policy"] == policy && it["subject"]["name"] == name).cloned().unwrap_or_default()
    }

    /// Asserts a verdict and code, as in `wedged not-registered`, and parts of the message. `!` excludes a part.
    #[track_caller]
    pub fn says(&self, policy: &str, name: &str, wanted: &str, parts: &[&str]) -> &Self {
        let finding = self.finding(policy, name);
        let text = |key: &str| finding[key].as_str().unwrap_or("none");
        assert_eq!(format!("{} {}", text("verdict"), text("code")), wanted, "{finding:#}\n{}", self.stderr);
        for part in parts {
            let (absent, part) = part.strip_prefix('!').map_or((false, *part), |part| (true, part));
            assert_ne!(text("message").contains(part), absent, "`{part}` in: {}", text("message"));
        }
        self
    }

    /// Its proposals other than `notify`, each with the end of its target or the value that it suggests.
    pub fn proposals(&self, policy: &str, name: &str) -> Vec<String> {
        let describe = |action: &Value| {
            let parts = ["verb", "target", "field", "to"].into_iter().filter_map(|key| action[key].as_str());
            parts.map(|part| part.rsplit('/').next().unwrap()).collect::<Vec<_>>().join(" ")
        };
        self.finding(policy, name)["actions"]
            .as_array()
            .unwrap()
            .iter()
            .map(describe)
            .filter(|it| it != "notify")
            .collect()
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.exit, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(&self, wanted: &[&str]) -> &Self {
        wanted
            .iter()
            .for_each(|part| assert!(self.stdout.contains(part), "`{part}` in: {}{}", self.stdout, self.stderr));
        self
    }

    #[track_caller]
    pub fn complains(&self, wanted: &str) -> &Self {
        assert!(self.stderr.contains(wanted), "`{wanted}` in: {}", self.stderr);
        self.exits(2)
    }
}
