//! `unwedge push`: publishes a package or a plugin.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, is_data};
use unwedge_loader::{Bundle, Document, Loader, Manifests, Parts, Resolved, manifest_files};
use unwedge_model::Package;
use unwedge_registry::{Component, Publication, Reference, SigningKey};
use unwedge_report::plugin::about;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::authoring::project::PLUGIN;
use crate::commands::test;
use crate::flags::Format;
use crate::loading::registry_client;
use crate::market::describe;
use crate::market::folder::read_package;

#[derive(clap::Args)]
pub struct Push {
    /// A folder with a policy.yaml, Mappings or Catalogs, or a .wasm alone
    #[arg(value_name = "FOLDER")]
    pub file: PathBuf,

    /// Where to, as in registry.example/team/policy:1.0.0. With no tag, its component's version is the tag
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

fn plugin(path: &Path, loader: &mut Loader) -> Result<Publication, Diagnostic> {
    let wasm = Bundle::default().read(path).map_err(|error| Diagnostic::unreadable(path.display(), error))?;
    let plugin = loader.plugins.component(path, &wasm)?;
    let (imports, exports) = (plugin.imports(), plugin.exports());
    Ok(Publication::of_component(Component { wasm: &wasm, about: about(&plugin), imports, exports }))
}

/// The package, if it loads and its tests pass.
fn package(folder: &Path, to: &Reference, loader: &mut Loader) -> anyhow::Result<Package> {
    let resolved = read_package(folder, to.tag(), loader)?;
    describe::about(&resolved)?;
    let Resolved::Package(parts, _) = resolved else { anyhow::bail!("{} is no package", folder.display()) };
    if parts.package.version.is_empty() {
        let fix = "give the reference a tag, as in `:1.0.0`";
        return Err(Diagnostic::new(folder.display(), "has no component to take a version from", fix).into());
    }
    let Parts { package, mappings, catalogs, .. } = *parts;
    let mappings = mappings.into_iter().map(|mapping| Document::Mapping(mapping.into()));
    Manifests::default()
        .add_all(mappings.chain(catalogs.into_iter().map(|one| Document::Catalog(one.into()))).collect())?;

    let (cases, mut problems) = test::find(&[folder.to_owned()]);
    let outcomes = test::play_all(&cases, loader, &mut problems);
    if !problems.is_empty() || !outcomes.iter().all(test::Outcome::has_passed) {
        test::write(&outcomes, &mut anstream::stderr())?;
        print_problems(&problems);
        let fix = format!("make `unwedge test {}` pass. Nothing was pushed", folder.display());
        return Err(Diagnostic::new(folder.display(), "has tests that fail", fix).into());
    }
    let files = Vec::from_iter(package.files.keys().map(String::as_str)).join(", ");
    let tests =
        if outcomes.is_empty() { "It has no tests".into() } else { format!("Tests passed: {}", outcomes.len()) };
    writeln!(
        anstream::stderr(),
        "{}",
        inert(&format!("{tests}. Its name is {}, and its files are {files}.", package.name))
    )?;
    Ok(package)
}

pub fn run(args: &Push, config: &Config) -> anyhow::Result<Exit> {
    let to: Reference = args.reference.parse()?;
    let mut loader = crate::loading::loader(config)?;
    let path = &args.file;
    let publication = if !path.is_dir() {
        if is_data(path) {
            return Err(
                Diagnostic::new(path.display(), "is a manifest", "name its folder, which is the package").into()
            );
        }
        plugin(path, &mut loader)?
    } else if manifest_files(path).is_empty() && path.join(PLUGIN).exists() {
        plugin(&path.join(PLUGIN), &mut loader)?
    } else {
        Publication::of_package(&package(path, &to, &mut loader)?)
            .map_err(|error| Diagnostic::new(path.display(), error, "rename or remove what it does not need"))?
    };
    let key = args.key.as_deref().map(signing_key).transpose()?;
    let pushed = registry_client(config).push(publication, &to, key.as_ref(), args.force)?;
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
