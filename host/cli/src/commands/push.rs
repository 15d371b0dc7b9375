//! `unwedge push`: publishes a plugin.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText};
use unwedge_loader::Bundle;
use unwedge_registry::{Component, Reference, SigningKey};
use unwedge_report::plugin::about;
use unwedge_report::{Exit, Output, print_data, print_text};

use crate::authoring::project::PLUGIN;
use crate::flags::Format;
use crate::loading::registry_client;

#[derive(clap::Args)]
pub struct Push {
    /// A .wasm, or a folder with a plugin.wasm
    pub file: PathBuf,

    /// Where to, as in ghcr.io/team/policy:1.0.0. With no tag, the plugin's version is the tag
    #[arg(value_name = "REF")]
    pub reference: String,

    /// Sign with this cosign key, or with the one in a variable as env://NAME. Its password is in COSIGN_PASSWORD
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,

    /// Set a version's tag although it is on other content, or is not the plugin's own version
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub format: Format,
}

fn signing_key(path: &Path) -> Result<SigningKey, Diagnostic> {
    let text = path.to_string_lossy();
    let source = match text.strip_prefix("env://") {
        Some(name) => InputText::new(
            &*text,
            std::env::var(name).map_err(|_| Diagnostic::new(&text, "is not set", "set it to the key"))?,
        ),
        // An error about a missing file would print it.
        None if text.contains("-----") => {
            return Err(Diagnostic::new("--key", "is the key itself", "give its file, or env://NAME"));
        }
        None => InputText::open(path)?,
    };
    let asked = || {
        if std::io::stdin().is_terminal() { rpassword::prompt_password("Password for the key: ").ok() } else { None }
    };
    SigningKey::read(&source, || std::env::var("COSIGN_PASSWORD").ok().or_else(asked).unwrap_or_default())
}

pub fn run(args: &Push, config: &Config) -> anyhow::Result<Exit> {
    let to: Reference = args.reference.parse()?;
    let path = if args.file.is_dir() { args.file.join(PLUGIN) } else { args.file.clone() };
    let wasm = Bundle::default().read(&path).map_err(|error| Diagnostic::unreadable(path.display(), error))?;
    let plugin = crate::loading::loader(config)?.component(&path, &wasm)?;
    let key = args.key.as_deref().map(signing_key).transpose()?;
    let component =
        Component { wasm: &wasm, about: about(&plugin), imports: plugin.imports(), exports: plugin.exports() };
    let pushed = registry_client(config).push(&component, &to, key.as_ref(), args.force)?;
    let name = args.key.as_deref().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    let signer = key.map(|key| key.public().signer(&name));
    match (args.format.output, signer.as_ref().map(|signer| &signer.fingerprint)) {
        (Output::Json | Output::Yaml, _) => {
            print_data(args.format.output, &json!({"reference": pushed, "digest": pushed.digest(), "signer": signer}))
        }
        (_, Some(key)) => print_text(|out| writeln!(out, "Pushed {pushed}\nIt is signed with the key {key}.")),
        _ => print_text(|out| {
            writeln!(
                out,
                "Pushed {pushed}\nThis added no signature, and users need one: give --key, or run `cosign sign`."
            )
        }),
    }?;
    Ok(Exit::Clean)
}
