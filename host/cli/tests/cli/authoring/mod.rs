//! The commands for those who write policies. Builds use the machine's real toolchains.

mod builds;
mod debugging;
mod mappings;
mod schemas;
mod sdks;
mod tests;
mod tutorial;

use std::path::Path;
use std::process::Command;

use crate::support::command::{Outcome, unwedge};

/// A folder outside the repository, in which the binary has the environment that toolchains need.
pub struct Workdir(tempfile::TempDir);

impl Workdir {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path().join(name)).unwrap()
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = unwedge(self.path());
        command.args(args.split(' ')).envs(toolchains());
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.command(args).output().unwrap().into()
    }
}

/// The environment, less what would steer the binary or send a build into this repository's target folder.
fn toolchains() -> impl Iterator<Item = (String, String)> {
    let steers = ["UNWEDGE_", "KUBE", "RUST_LOG", "CLICOLOR", "CARGO_TARGET_DIR", "CARGO_MAKEFLAGS"];
    std::env::vars().filter(move |(name, _)| !steers.iter().any(|start| name.starts_with(start)))
}

/// The fenced blocks of a page of the manual, each with the rest of its first line.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(unwedge_dev::root().join("docs").join(page)).unwrap();
    let inside = text.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    inside.map(|(info, body)| (info.to_owned(), format!("{body}\n"))).collect()
}
