//! Each language's way from source to a component. Their own messages go straight to stderr.

use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};
use sha2::{Digest, Sha256};
use unwedge_loader::cache_folder;
use unwedge_sandbox::Cache;

use super::kit::{Language, write, write_sdk};
use super::project::OWN_FOLDER;

const TARGET: &str = "wasm32-wasip2";
const GET_RUST: &str = "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- --target wasm32-wasip2";
const GET_PYTHON: &str = "sudo apt-get install python3 python3-venv` or `brew install python";
const GET_NODE: &str = "sudo apt-get install nodejs npm` or `brew install node";

/// Builds the project in `folder`, and gives the component.
pub fn compile(folder: &Path, language: Language) -> anyhow::Result<Vec<u8>> {
    let output = match language {
        Language::Rust => rust(folder)?,
        Language::Python => python(folder)?,
        Language::Js => js(folder)?,
    };
    std::fs::read(&output).with_context(|| format!("cannot read {}", output.display()))
}

/// What it prints, or `None` if it fails.
fn run(command: &mut Command, install: &str) -> anyhow::Result<Option<String>> {
    let program = command.get_program().to_string_lossy().into_owned();
    match command.stdin(Stdio::null()).output() {
        Ok(output) => Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("{program} is not on the PATH. Fix: run `{install}`")
        }
        Err(error) => Err(error).with_context(|| format!("cannot run {program}")),
    }
}

fn command(program: impl AsRef<OsStr>, folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(args).stderr(Stdio::inherit());
    command
}

fn broken(folder: &Path) -> anyhow::Error {
    anyhow!("{}: does not build. Fix: correct what is shown above", folder.display())
}

/// Programs are run from there, so it has to be as private as the compile cache.
fn cache() -> anyhow::Result<PathBuf> {
    let folder = cache_folder().context("there is no home folder. Fix: set UNWEDGE_CACHE_DIR")?;
    Cache::open(&folder)?;
    Ok(std::path::absolute(folder)?)
}

/// The folder of a language's pinned tools. They are installed once, whatever else is being built meanwhile.
fn tools(language: Language, what: &str, install: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<PathBuf> {
    let pins = &language.kit().tools;
    let hash = hex::encode(&Sha256::digest(serde_json::to_vec(pins)?)[..6]);
    let folder = cache()?.join("tools").join(format!("{what}-{hash}"));
    pins.iter().try_for_each(|(path, text)| write(&folder.join(path), text))?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    if !folder.join("ready").exists() {
        eprintln!("Fetching {what}, once, into {}", folder.display());
        install(&folder)?;
        write(&folder.join("ready"), "")?;
    }
    Ok(folder)
}

fn rust(folder: &Path) -> anyhow::Result<PathBuf> {
    let libraries = run(&mut command("rustc", folder, &["--print", "target-libdir", "--target", TARGET]), GET_RUST)?;
    ensure!(
        libraries.is_some_and(|path| Path::new(path.trim()).is_dir()),
        "Rust's target {TARGET} is not installed. Fix: run `rustup target add {TARGET}`"
    );
    let args = ["build", "--release", "--lib", "--target", TARGET, "--message-format=json-render-diagnostics"];
    let mut cargo = command("cargo", folder, &args);
    let flags = path_remapping(folder)?;
    // Cargo adds these to a config file's flags for the target, and passes over all of them if the environment has any.
    cargo.arg("--config").arg(format!("target.{TARGET}.rustflags={}", serde_json::json!(flags)));
    let spaced = || std::env::var("RUSTFLAGS").map(|own| Vec::from_iter(own.split_whitespace()).join("\x1f"));
    if let Ok(own) = std::env::var("CARGO_ENCODED_RUSTFLAGS").or_else(|_| spaced()) {
        let all: Vec<_> = own.split_terminator('\x1f').chain(flags.iter().map(String::as_str)).collect();
        cargo.env("CARGO_ENCODED_RUSTFLAGS", all.join("\x1f"));
    }
    if std::fs::read_to_string(folder.join("Cargo.toml"))?.contains(OWN_FOLDER) {
        write_sdk(folder, Language::Rust)?;
        // Shared, so that a second policy builds in seconds, and outside a folder that a daemon watches.
        if std::env::var_os("CARGO_TARGET_DIR").is_none() {
            cargo.env("CARGO_TARGET_DIR", cache()?.join("cargo"));
        }
    }
    let messages = run(&mut cargo, GET_RUST)?.ok_or_else(|| broken(folder))?;
    let messages = messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let files = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let built =
        files.filter_map(|file| file.as_str().filter(|path| path.ends_with(".wasm")).map(PathBuf::from)).next_back();
    built.with_context(|| {
        format!("{}/Cargo.toml: builds no .wasm. Fix: add `crate-type = [\"cdylib\"]` under [lib]", folder.display())
    })
}

/// A panic's message names its source file, and the libraries' sources are below the author's home folder.
fn path_remapping(folder: &Path) -> anyhow::Result<Vec<String>> {
    let ask = |args: &[&str]| run(&mut command("rustc", folder, args), GET_RUST).map(Option::unwrap_or_default);
    let version = ask(&["-vV"])?;
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or_default();
    let standard_library = Path::new(ask(&["--print", "sysroot"])?.trim()).join("lib/rustlib/src/rust");
    let home = std::env::home_dir();
    let cargo_home =
        std::env::var_os("CARGO_HOME").map(PathBuf::from).or(home.as_ref().map(|home| home.join(".cargo")));
    // Each registry's folder is named after its host, which may be a company's own.
    let registries = cargo_home.iter().flat_map(|home| home.join("registry/src").read_dir()).flatten().flatten();
    let mut registries: Vec<_> = registries.map(|entry| (entry.path(), "crates".to_owned())).collect();
    registries.sort();
    // The last one that fits wins.
    let mut all = Vec::from_iter(home.map(|home| (home, "home".to_owned())));
    all.extend(cargo_home.map(|home| (home, "cargo".into())));
    all.extend(registries);
    all.push((standard_library, format!("/rustc/{commit}")));
    Ok(all.into_iter().map(|(from, to)| format!("--remap-path-prefix={}={to}", from.display())).collect())
}

fn python(folder: &Path) -> anyhow::Result<PathBuf> {
    let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", "requirements.txt"];
    let tools = tools(Language::Python, "componentize-py", |tools| {
        let venv = run(&mut command("python3", tools, &["-m", "venv", "--clear", "venv"]), GET_PYTHON)?;
        venv.with_context(|| format!("python3 cannot make a virtual environment. Fix: run `{GET_PYTHON}`"))?;
        let installed = run(&mut command(tools.join("venv/bin/python"), tools, &pip), GET_PYTHON)?;
        installed.map(drop).context("pip cannot install componentize-py. Fix: see that it reaches its index")
    })?;
    write_sdk(folder, Language::Python)?;
    let packages = folder.join(".unwedge/packages");
    let fetched = folder.join(".unwedge/requirements.txt");
    let wanted = std::fs::read_to_string(folder.join("requirements.txt")).unwrap_or_default();
    if !packages.is_dir() || std::fs::read_to_string(&fetched).ok().as_ref() != Some(&wanted) {
        // It may not be there yet.
        let _ = std::fs::remove_dir_all(&packages);
        std::fs::create_dir(&packages)?;
        if !wanted.trim().is_empty() {
            let mut install = command(tools.join("venv/bin/python"), folder, &pip);
            run(install.args(["--target", ".unwedge/packages"]), GET_PYTHON)?.ok_or_else(|| broken(folder))?;
        }
        write(&fetched, &wanted)?;
    }
    // The project comes first, which is how the SDK tells its frames from others.
    let paths = ["-p", ".", "-p", ".unwedge/sdk", "-p", ".unwedge/packages"];
    let mut build =
        command(tools.join("venv/bin/componentize-py"), folder, &["-q", "-d", ".unwedge/policy.wit", "-w", "policy"]);
    build
        .arg("componentize")
        .args(paths)
        .args(["unwedge_app", "-o", ".unwedge/built.wasm"])
        .env("VIRTUAL_ENV", tools.join("venv"))
        .env_remove("RUST_BACKTRACE");
    run(&mut build, GET_PYTHON)?.map(|_| folder.join(".unwedge/built.wasm")).ok_or_else(|| broken(folder))
}

fn js(folder: &Path) -> anyhow::Result<PathBuf> {
    let version = run(&mut command("node", folder, &["--version"]), GET_NODE)?.unwrap_or_default();
    let major = version.trim_start_matches('v').split('.').next().and_then(|major| major.parse::<u32>().ok());
    ensure!(
        major >= Some(20),
        "Node.js is at {}, and 20 is needed. Fix: run `nvm install --lts` or `brew install node`",
        version.trim()
    );
    let tools = tools(Language::Js, "componentize-js", |tools| {
        let args = ["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
        let installed = run(&mut command("npm", tools, &args), GET_NODE)?;
        installed.map(drop).context("npm cannot install componentize-js. Fix: see that it reaches its registry")
    })?;
    write_sdk(folder, Language::Js)?;
    let mut build = command("node", folder, &[]);
    build.arg(tools.join("node_modules/@bytecodealliance/componentize-js/src/cli.js"));
    build.args([
        ".unwedge/app.js",
        "--wit",
        ".unwedge/policy.wit",
        "--world-name",
        "policy",
        "-o",
        ".unwedge/built.wasm",
    ]);
    build.args(["--disable", "stdio", "http", "fetch-event"]);
    run(&mut build, GET_NODE)?.map(|_| folder.join(".unwedge/built.wasm")).ok_or_else(|| broken(folder))
}
