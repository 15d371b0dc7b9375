//! `unwedge pull`: fetches and verifies a plugin or a package.

use std::path::{Path, PathBuf};

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_engine::PluginRef;
use unwedge_input::{Diagnostic, did_you_mean, write_whole};
use unwedge_loader::{Parts, builtin_package, package_names};
use unwedge_model::Content;
use unwedge_registry::{Reference, RegistryClient};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, print_data, print_text};

use crate::flags::Format;
use crate::market::fetch::{Keys, open_with};

#[derive(clap::Args)]
pub struct Pull {
    /// What to fetch, as in registry.example/team/policy:1.0.0, or builtin:NAME for a rule of the library
    #[arg(value_name = "REF")]
    pub reference: String,

    /// A new folder for a package, or a .wasm file for its component [default: only into the cache]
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

/// A package goes into a folder, unless the name is that of a component.
fn write(content: &Content, path: &Path, place: &str) -> Result<(), Diagnostic> {
    let package = match content {
        Content::Component(wasm) => return write_whole(path, wasm),
        Content::Package(package) => package,
    };
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) {
        let plugin = Parts::read(package.clone(), place)?.policy.map(|policy| policy.plugin);
        let wasm =
            if let Some(PluginRef::File(own)) = plugin { package.files.get(&*own.to_string_lossy()) } else { None };
        let none = || Diagnostic::new(place, "is a package with no component", "name a folder for its files");
        return write_whole(path, wasm.ok_or_else(none)?);
    }
    // In a folder that has files, one could be overwritten, or be a link that leads elsewhere.
    if path.symlink_metadata().is_ok() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Diagnostic::new(path.display(), "is there already", "name a new or an empty folder"));
    }
    package.files.iter().try_for_each(|(name, bytes)| write_whole(&path.join(name), bytes))
}

fn copy_builtin(name: &str, args: &Pull) -> anyhow::Result<Exit> {
    let known: Vec<_> = package_names().collect();
    let unknown = || Diagnostic::new(&args.reference, "is not in the library", did_you_mean(name, &known));
    let package = builtin_package(name).ok_or_else(unknown)?;
    let path = args.file.as_deref().unwrap_or(name.as_ref());
    write(&Content::Package(package), path, &args.reference)?;
    match args.format.output {
        Output::Json | Output::Yaml => print_data(args.format.output, &json!({"reference": args.reference})),
        Output::Text => {
            let file = path.join("policy.yaml");
            print_text(|out| {
                writeln!(out, "Wrote {}. Name it with --policies to run it.", inert(&file.to_string_lossy()))
            })
        }
    }?;
    Ok(Exit::Clean)
}

pub fn run(args: &Pull, config: &Config) -> anyhow::Result<Exit> {
    if let Some(name) = args.reference.strip_prefix("builtin:").or(args.reference.strip_prefix("builtin/")) {
        return copy_builtin(name, args);
    }
    let registry = open_with(&args.keys, config)?;
    let reference = args.reference.parse::<Reference>()?;
    let verified = match &args.from {
        Some(folder) => registry.import(&reference, folder)?,
        None if reference.digest().is_some() && args.export.is_none() => registry.get(&reference)?,
        None => registry.download(&reference)?,
    };
    match registry.keep(&verified) {
        Err(problem) if args.file.is_some() || args.export.is_some() => tracing::warn!("{problem}"),
        Ok(cache) if args.from.is_some() => cache.mark_imported(verified.digest())?,
        kept => _ = kept?,
    }
    if let Some(path) = &args.file {
        write(&verified.content, path, &reference.to_string())?;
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
