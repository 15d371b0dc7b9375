use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};

use crate::root;

/// A fresh instance has to clear its stack, and the default is a mebibyte.
const STACK: usize = 64 << 10;

/// What a plugin is built for.
#[derive(Clone, Copy)]
pub enum Target {
    /// `wasm32-unknown-unknown`: it imports nothing but the contract.
    Bare,
    /// `wasm32-wasip2`.
    Wasi,
}

pub(crate) fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds one package of the workspace into a component that holds no path of this machine.
pub fn build(package: &str, target: Target) -> Result<Vec<u8>> {
    // Another build of the same package would replace the file while it is read.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    let triple = match target {
        Target::Bare => "wasm32-unknown-unknown",
        Target::Wasi => "wasm32-wasip2",
    };
    let mut command = cargo();
    command.args(["build", "--locked", "--profile=plugin", "--message-format=json-render-diagnostics"]);
    command.args(["--package", package, "--target", triple]).env("CARGO_ENCODED_RUSTFLAGS", flags()?.join("\x1f"));
    let messages =
        output(&mut command).with_context(|| format!("if the target is missing: rustup target add {triple}"))?;
    let files = messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut files = files.filter_map(|message| message["filenames"][0].as_str().map(PathBuf::from));
    let path = files.rfind(|path| path.extension().is_some_and(|ending| ending == "wasm"));
    Ok(std::fs::read(path.context("cargo built no .wasm")?)?)
}

fn flags() -> Result<Vec<String>> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    // This linker makes a component of the module. It comes with the compiler, and is the default for WASI alone.
    let mut flags = vec!["-Clinker=wasm-component-ld".into(), format!("-Clink-arg=-zstack-size={STACK}")];
    let mut remap = |from: PathBuf, to: &str| flags.push(format!("--remap-path-prefix={}={to}", from.display()));
    remap(root(), "unwedge");
    // Each registry has a folder of its own, named after its host.
    for registry in home.context("no home folder")?.join("registry/src").read_dir()? {
        remap(registry?.path(), "crates");
    }
    // With rust-src installed, the compiler names the local copy of the standard library in place of this.
    let sysroot = output(Command::new("rustc").args(["--print", "sysroot"]))?;
    let version = output(Command::new("rustc").arg("-vV"))?;
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or_default();
    remap(PathBuf::from(sysroot.trim()).join("lib/rustlib/src/rust"), &format!("/rustc/{commit}"));
    Ok(flags)
}

/// A component from `plugins/testing`.
///
/// # Panics
/// If it does not build.
pub fn test_plugin(name: &str) -> Vec<u8> {
    let target = if name.starts_with("uses-wasi") { Target::Wasi } else { Target::Bare };
    build(name, target).unwrap_or_else(|error| panic!("{error:#}"))
}

/// The test plugin `proposes`, with `restart` struck from the verbs that it declares.
pub fn proposes_without_restart() -> Vec<u8> {
    let mut bytes = test_plugin("proposes");
    while let Some(at) = bytes.windows(7).position(|word| word == b"restart") {
        // A word of the same length leaves the component valid.
        bytes[at..at + 7].copy_from_slice(b"suggest");
    }
    bytes
}
