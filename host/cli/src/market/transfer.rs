//! `push` and `pull`.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::json;
use unwedge_input::{Diagnostic, InputText, write_whole};
use unwedge_loader::Bundle;
use unwedge_registry::{Component, Reference, RegistryClient, SigningKey};

use crate::args::{Pull, Push};
use crate::authoring::PLUGIN;
use crate::loading::registry_client;
use unwedge_daemon::Config;
use unwedge_report::plugin::about;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, print_json, print_text};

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
    let asked = || std::io::stdin().is_terminal().then(|| rpassword::prompt_password("Password for the key: ").ok())?;
    SigningKey::read(&source, || std::env::var("COSIGN_PASSWORD").ok().or_else(asked).unwrap_or_default())
}

pub fn push(args: &Push, config: &Config) -> anyhow::Result<Exit> {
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
    match (args.format.output, signer.as_ref().map(|it| &it.fingerprint)) {
        (Output::Json, _) => print_json(&json!({"reference": pushed, "digest": pushed.digest(), "signer": signer})),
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

pub fn pull(args: &Pull, config: &Config) -> anyhow::Result<Exit> {
    let (market, reference) = (super::open_with(&args.keys, config)?, args.reference.parse::<Reference>()?);
    let verified = match &args.from {
        Some(folder) => market.import(&reference, folder)?,
        None if reference.digest().is_some() && args.export.is_none() => market.get(&reference)?,
        None => market.download(&reference)?,
    };
    match market.keep(&verified) {
        Err(problem) if args.file.is_some() || args.export.is_some() => tracing::warn!("{problem}"),
        kept => kept?,
    }
    args.file.iter().try_for_each(|path| write_whole(path, verified.wasm()))?;
    args.export.iter().try_for_each(|folder| RegistryClient::export(&verified, folder))?;
    match args.format.output {
        Output::Json => print_json(
            &json!({"reference": verified.reference, "digest": verified.digest(), "signer": verified.signer}),
        ),
        Output::Text => print_text(|out| {
            let signed = verified
                .signer
                .as_ref()
                .map_or("unsigned, as the config allows".into(), |it| format!("signed by {it}"));
            let places =
                [&args.file, &args.export].into_iter().flatten().map(|path| format!(" and in {}", path.display()));
            writeln!(
                out,
                "Pulled {}\n{}",
                verified.reference,
                inert(&format!("It is {signed}, and is in the cache{}.", String::from_iter(places)))
            )
        }),
    }?;
    Ok(Exit::Clean)
}
