//! The policies in a folder.

use std::path::{Path, PathBuf};

use unwedge_engine::Manifest;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_loader::{Bundle, Document, Loader, Manifests, manifest_files};

#[derive(clap::Args)]
pub struct Folder {
    /// The folder of manifests, as `run --policies` takes it
    #[arg(id = "policies", long = "policies", value_name = "DIR", default_value = crate::flags::ADDED)]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub struct Named {
    /// A policy, as `list` shows it
    pub name: String,

    #[command(flatten)]
    pub folder: Folder,
}

pub fn folder_of(manifest: &Manifest) -> &Path {
    Path::new(&manifest.file).parent().unwrap_or(Path::new(""))
}

/// The manifests that can be read, and the problems of the others.
pub fn all(folder: &Folder, loader: &mut Loader) -> Result<(Vec<Manifest>, Vec<Diagnostic>), Diagnostic> {
    if !folder.path.exists() {
        return Err(Diagnostic::new(
            folder.path.display(),
            "does not exist",
            "name a folder with --policies, or begin one with `unwedge add`",
        ));
    }
    let mut problems = Vec::new();
    let mut read = Vec::new();
    for manifest in loader.manifests_at(&folder.path) {
        match manifest {
            Ok(manifest) => read.push(manifest),
            Err(problem) => problems.push(problem),
        }
    }
    Ok((read, problems))
}

pub fn one(name: &str, folder: &Folder, loader: &mut Loader) -> Result<Manifest, Diagnostic> {
    let (all, problems) = all(folder, loader)?;
    let own = name.rsplit('/').next().unwrap_or(name);
    let unknown = || {
        let fix = if all.is_empty() {
            "check --policies".into()
        } else {
            did_you_mean(own, &Vec::from_iter(all.iter().map(|manifest| &*manifest.name)))
        };
        Diagnostic::new(folder.path.display(), format_args!("has no policy named {own}"), fix)
    };
    // It may be in the file that is broken.
    all.iter()
        .find(|manifest| *manifest.name == *own)
        .cloned()
        .ok_or_else(|| problems.into_iter().next().unwrap_or_else(unknown))
}

/// Why an edited or new `file` would not load beside the Mappings and Catalogs of the folder.
pub fn problem_with(folder: &Path, file: &Path, edits: &Bundle, loader: &mut Loader) -> Option<Diagnostic> {
    let loaded = loader.file(file, &mut edits.clone()).into_iter().collect::<Result<Vec<_>, _>>();
    let documents = match loaded {
        Ok(documents) if documents.iter().all(|document| matches!(document, Document::Policy(_))) => return None,
        Ok(documents) => documents,
        Err(problem) => return Some(problem),
    };
    let others = manifest_files(folder).into_iter().flatten().filter(|other| other != file && other.is_file());
    let mut manifests = Manifests::default();
    manifests.add_each(others.flat_map(|other| loader.file(&other, &mut Bundle::default())).collect());
    manifests.add_all(documents).err()
}
