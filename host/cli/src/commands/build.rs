//! `unwedge build`: compiles a project into a component.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use unwedge_daemon::Config;
use unwedge_loader::{Loader, manifest_files};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, fail, print_problems, print_text};
use unwedge_sandbox::Plugin;
use unwedge_sources::Watcher;

use crate::authoring::kit::{self, Language};
use crate::authoring::project::{OWN_FOLDER, PLUGIN, sources};
use crate::authoring::schema::{self, Document};
use crate::authoring::toolchain;
use crate::commands::inspect;

#[derive(clap::Args)]
pub struct Build {
    /// A folder with a Cargo.toml, a policy.py or a policy.js
    #[arg(value_name = "DIR", default_value = ".")]
    pub folder: PathBuf,

    /// Build again whenever a source file changes
    #[arg(long)]
    pub watch: bool,
}

pub fn run(args: &Build, config: &Config) -> anyhow::Result<Exit> {
    let folder = &args.folder;
    let Some(language) = Language::of(folder)? else {
        return nothing_to_build(folder);
    };
    if !args.watch {
        return once(folder, language, config);
    }
    crate::runtime::block_on(async {
        let mut watcher = Watcher::default();
        let mut built = None;
        loop {
            watcher.watch(std::slice::from_ref(folder));
            // Taken first, so that a save during the build is built too.
            let sources = Some(sources(folder));
            if std::mem::replace(&mut built, sources) != built {
                once(folder, language, config).unwrap_or_else(|error| fail(&error));
                eprintln!("Watching for changes.");
            } else {
                watcher.changed().await;
            }
        }
    })
}

fn nothing_to_build(folder: &Path) -> anyhow::Result<Exit> {
    // The schemas are not committed, so a fresh clone of a project that refers to them has none.
    if std::fs::read_to_string(folder.join("policy.yaml")).is_ok_and(|text| text.contains(OWN_FOLDER)) {
        kit::write_schemas(folder)?;
    }
    let shown = inert(&folder.display().to_string()).into_owned();
    print_text(|out| {
        writeln!(out, "There is nothing to build in {shown}, because its rules are in CEL. Next:\n")?;
        writeln!(out, "  unwedge test {shown}")
    })?;
    Ok(Exit::Clean)
}

/// The new component replaces the old only once it has loaded, and all at once. That also leaves it compiled in the
/// cache, where a daemon finds it.
fn once(folder: &Path, language: Language, config: &Config) -> anyhow::Result<Exit> {
    let component = toolchain::compile(folder, language)?;
    let path = folder.join(PLUGIN);
    let mut loader = Loader::new(config.limits)?;
    let plugin = loader.plugins.component(&path, &component)?;
    let save = || {
        let mut file =
            tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o644)).tempfile_in(folder)?;
        file.write_all(&component)?;
        file.persist(&path).map_err(|failed| failed.error)
    };
    save().with_context(|| format!("cannot write {}", path.display()))?;
    let about = plugin.description();
    if folder.join(OWN_FOLDER).is_dir() {
        kit::write(&folder.join(OWN_FOLDER).join("policy.schema.json"), &schema::text(Document::Policy, Some(about)))?;
    }
    let built =
        format!("Built {}: {} {}, {}.", path.display(), about.name, about.version, inspect::size(component.len()));
    print_text(|out| writeln!(out, "{}", inert(&built)))?;
    // An interpreter imports sockets whatever its program does.
    if language == Language::Rust && imports_sockets(&plugin) {
        tracing::warn!("{}", SOCKETS);
    }
    let problems = if manifest_files(folder).is_empty() { Vec::new() } else { loader.load(&[folder.to_owned()]).1 };
    print_problems(&problems);
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}

const SOCKETS: &str = "the plugin imports wasi:sockets, and a policy gets no network, so any use of it is an error. \
                           Fix: remove the code or dependency that needs it, and pass such facts in as settings";

fn imports_sockets(plugin: &Plugin) -> bool {
    plugin.imports().iter().any(|name| name.starts_with("wasi:sockets/"))
}
