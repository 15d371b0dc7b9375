//! `unwedge pull`: fetches and verifies a plugin.

use std::path::PathBuf;

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_input::write_whole;
use unwedge_registry::{Reference, RegistryClient};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, print_data, print_text};

use crate::flags::Format;
use crate::market::fetch::{Keys, open_with};

#[derive(clap::Args)]
pub struct Pull {
    /// What to fetch, as in ghcr.io/team/policy:1.0.0
    #[arg(value_name = "REF")]
    pub reference: String,

    /// Where to write the component [default: only into the cache]
    pub file: Option<PathBuf>,

    /// Also add the plugin and its signatures to this folder, for a site with no network
    #[arg(long, value_name = "DIR")]
    pub export: Option<PathBuf>,

    /// Read such a folder, and ask no registry
    #[arg(long, value_name = "DIR")]
    pub from: Option<PathBuf>,

    #[command(flatten)]
    pub keys: Keys,

    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Pull, config: &Config) -> anyhow::Result<Exit> {
    let registry = open_with(&args.keys, config)?;
    let reference = args.reference.parse::<Reference>()?;
    let verified = match &args.from {
        Some(folder) => registry.import(&reference, folder)?,
        None if reference.digest().is_some() && args.export.is_none() => registry.get(&reference)?,
        None => registry.download(&reference)?,
    };
    match registry.keep(&verified) {
        Err(problem) if args.file.is_some() || args.export.is_some() => tracing::warn!("{problem}"),
        kept => kept?,
    }
    if let Some(path) = &args.file {
        write_whole(path, verified.wasm())?;
    }
    if let Some(folder) = &args.export {
        RegistryClient::export(&verified, folder)?;
    }
    match args.format.output {
        Output::Json | Output::Yaml => print_data(
            args.format.output,
            &json!({"reference": verified.reference, "digest": verified.digest(), "signer": verified.signer}),
        ),
        Output::Text => print_text(|out| {
            let signed = verified
                .signer
                .as_ref()
                .map_or("unsigned, as the config allows".into(), |signer| format!("signed by {signer}"));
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
