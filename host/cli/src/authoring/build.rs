use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use unwedge_loader::{Loader, is_foreign, manifest_files};
use unwedge_sources::Watcher;

use super::{OWN_FOLDER, PLUGIN, inspect, kit, schema, toolchain};
use crate::args::{Build, Document, Language};
use unwedge_daemon::Config;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, complain_of, fail, print_text};

pub fn build(args: &Build, config: &Config) -> anyhow::Result<Exit> {
    let (folder, language) = (&args.folder, Language::of(&args.folder)?);
    if !args.watch {
        return once(folder, language, config);
    }
    crate::runtime::block_on(async {
        let (mut watcher, mut built) = (Watcher::default(), None);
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

/// The files that a component is built from, each with when it was last saved.
pub fn sources(folder: &Path) -> Vec<(PathBuf, Option<SystemTime>)> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with(['.', '#']) || is_foreign(&name))
    };
    let is_source = |path: &Path| {
        path.ends_with("requirements.txt")
            || path.extension().is_some_and(|it| ["rs", "toml", "py", "js", "mjs"].iter().any(|known| it == *known))
    };
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_own).flatten();
    let stamped =
        |entry: walkdir::DirEntry| (entry.path().to_owned(), entry.metadata().ok().and_then(|it| it.modified().ok()));
    entries.filter(|entry| is_source(entry.path())).map(stamped).collect()
}

/// The new component replaces the old only once it has loaded, and all at once. That also leaves it compiled in the
/// cache, where a daemon finds it.
fn once(folder: &Path, language: Language, config: &Config) -> anyhow::Result<Exit> {
    let component = toolchain::compile(folder, language)?;
    let (path, mut loader) = (folder.join(PLUGIN), Loader::new(config.limits)?);
    let plugin = loader.component(&path, &component)?;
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
    if language == Language::Rust && inspect::imports_sockets(&plugin) {
        tracing::warn!("{}", inspect::SOCKETS);
    }
    let problems = if manifest_files(folder).is_empty() { Vec::new() } else { loader.load(&[folder.to_owned()]).1 };
    complain_of(&problems);
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
