//! Reads an author's folder as a package.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use unwedge_engine::PluginRef;
use unwedge_input::{Diagnostic, is_data};
use unwedge_loader::{Bundle, Loader, Parts, Resolved, is_foreign, is_manifest, summary_of};
use unwedge_model::{Content, Package};
use unwedge_registry::{is_listed_name, version_of};

/// Source code and whatever else lies in the folder, such as a key, is not published.
fn is_published(path: &str) -> bool {
    let is_test = path.split('/').any(|part| part == "tests") && is_data(path.as_ref());
    let is_prose = ["README", "LICENSE", "LICENCE", "NOTICE"].iter().any(|name| path.starts_with(name));
    is_manifest(path) || is_test || (is_prose && !path.contains('/'))
}

/// A link could publish a file from anywhere on the author's machine.
fn read(folder: &Path, path: &str) -> Result<Arc<[u8]>, Diagnostic> {
    let mut above = Path::new(path).ancestors().filter(|part| *part != "").map(|part| folder.join(part));
    if let Some(link) = above.find(|part| part.is_symlink()) {
        return Err(Diagnostic::new(
            link.display(),
            "is a link, which a package cannot hold",
            "put a copy in its place",
        ));
    }
    let path = folder.join(path);
    Bundle::default().read(&path).map_err(|error| Diagnostic::unreadable(path.display(), error))
}

fn files(folder: &Path) -> Result<BTreeMap<String, Arc<[u8]>>, Diagnostic> {
    let is_own = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || is_foreign(&name))
    };
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_own) {
        let entry = match entry {
            Ok(entry) => entry,
            // Such as the lock of an editor, which is a link to nowhere.
            Err(error) if error.path().is_some_and(|path| path.is_symlink() && !path.exists()) => continue,
            Err(error) => return Err(Diagnostic::unreadable(error.path().unwrap_or(folder).display(), &error)),
        };
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_string_lossy().into_owned();
        if entry.file_type().is_file() && is_published(&path) {
            files.insert(path.clone(), read(folder, &path)?);
        }
    }
    Ok(files)
}

/// A component gives the package its name, version and summary. Without one, `tag` is its version.
pub fn read_package(folder: &Path, tag: Option<&str>, loader: &mut Loader) -> Result<Resolved, Diagnostic> {
    let place = folder.display().to_string();
    let parts = Parts::read(Package { files: files(folder)?, ..Package::default() }, &place)?;
    let mut package = parts.package;
    let mut own = None;
    if let Some(policy) = &parts.policy
        && let PluginRef::File(path) = &policy.plugin
    {
        let path = path.to_string_lossy().into_owned();
        let unbuilt = |problem: Diagnostic| Diagnostic { fix: format!("run `unwedge build {place}`"), ..problem };
        let wasm = read(folder, &path);
        let wasm = if folder.join(&path).exists() { wasm? } else { wasm.map_err(unbuilt)? };
        own = Some(loader.plugins.component(&folder.join(&path), &wasm)?.description().clone());
        package.files.insert(path, wasm);
    }
    let named = |kind: &str| parts.specs.iter().find(|spec| spec.kind == kind).map(|spec| &*spec.name);
    let first = ["policy", "mapping", "catalog"].into_iter().find_map(named);
    let names: Vec<_> = parts.specs.iter().map(|spec| format!("the {} {}", spec.kind, spec.name)).collect();
    (package.name, package.version, package.summary) = match own {
        Some(own) => (own.name, own.version, own.summary),
        None => (
            first.unwrap_or_default().into(),
            tag.map(|tag| version_of(tag).map_or(tag.into(), |version| version.to_string())).unwrap_or_default(),
            summary_of(&package.files).unwrap_or_else(|| format!("It has {}.", names.join(", "))),
        ),
    };
    package.name.make_ascii_lowercase();
    if !is_listed_name(&package.name) {
        let fix = "use up to 63 letters, digits and `-`, with a letter or a digit at each end";
        return Err(Diagnostic::new(place, format_args!("would be published under the name {}", package.name), fix));
    }
    loader.plugins.open(Content::Package(package), &place)
}
