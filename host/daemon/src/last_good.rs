//! The policy files as they last loaded. A broken edit falls back on these, after a restart too.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use unwedge_engine::Origin;
use unwedge_input::{Diagnostic, write_whole};
use unwedge_loader::{Bundle, Document, Loader, Manifests, Registries, manifest_files, namespace_of, no_policy};
use unwedge_registry::Digest;
use unwedge_sandbox::Limits;

const INDEX: &str = "index.json";
const POLICIES_PER_TENANT: usize = 20;

/// For each policy file, the files that it needs and the names of their copies in the folder.
type Index = BTreeMap<PathBuf, BTreeMap<PathBuf, String>>;

pub struct LastGoodPolicies {
    folder: PathBuf,
    loader: Loader,
    paths: Vec<PathBuf>,
    good: BTreeMap<PathBuf, Bundle>,
    /// A plugin with the same bytes may be signed by another key, which also counts as a change.
    origins: Vec<Origin>,
    has_run: bool,
}

pub struct Reload {
    /// `None` if they are the ones that are running.
    pub manifests: Option<Manifests>,
    pub problems: Vec<Diagnostic>,
    /// Every path that bears on them.
    pub paths: Vec<PathBuf>,
}

struct LoadedFile {
    file: PathBuf,
    bundle: Bundle,
    documents: Vec<Document>,
    is_edited: bool,
}

impl LastGoodPolicies {
    pub fn open(folder: PathBuf, loader: Loader, paths: Vec<PathBuf>) -> Self {
        let index = std::fs::read(folder.join(INDEX)).ok().and_then(|json| serde_json::from_slice::<Index>(&json).ok());
        let bundle = |(file, names): (PathBuf, BTreeMap<PathBuf, String>)| {
            let read = |(path, name): (PathBuf, String)| {
                Some((path, std::fs::read(folder.join(&name)).ok().filter(|bytes| digest(bytes) == name)?.into()))
            };
            Some((file, Bundle(names.into_iter().map(read).collect::<Option<_>>()?)))
        };
        let good = index.unwrap_or_default().into_iter().filter_map(bundle).collect();
        Self { folder, loader, paths, good, origins: Vec::new(), has_run: false }
    }

    /// Reads and compiles everything, which may take long.
    /// `objects` is `None` while those cannot be listed.
    pub fn reload(&mut self, limits: Limits, registries: Arc<dyn Registries>, objects: Option<Bundle>) -> Reload {
        self.loader.plugins.registries = Some(registries);
        let mut is_new = self.loader.plugins.set_limits(limits) | !std::mem::replace(&mut self.has_run, true);
        let mut problems = Vec::new();
        let mut paths = self.paths.clone();
        let objects = objects.unwrap_or_else(|| self.last_good_objects());
        let objects = objects.0.into_iter().map(|(path, bytes)| (path.clone(), Bundle([(path, bytes)].into())));
        let mut files: Vec<_> =
            self.files(&mut problems).into_iter().map(|file| (file, Bundle::default())).chain(objects).collect();
        self.limit_tenants(&mut files, &mut problems);
        let earlier = files.iter().filter_map(|(file, _)| Some((&**file, self.good.get(file)?.clone())));
        self.loader.scan_mapping_providers(files.iter().map(|(file, bundle)| (&**file, bundle.clone())).chain(earlier));
        let mut loaded = Vec::new();
        for (file, mut bundle) in files {
            let fresh = self.load(&file, &mut bundle);
            paths.extend(bundle.files().cloned());
            let is_edited = self.good.get(&file) != Some(&bundle);
            match fresh {
                Ok(documents) => loaded.push(LoadedFile { file, bundle, documents, is_edited }),
                Err(problem) => {
                    problems.push(problem);
                    loaded.extend(self.load_last_good(file));
                }
            }
        }
        let mut manifests = Manifests::default();
        let mut good = BTreeMap::new();
        // Unedited files go first, so that a running policy keeps its name against a newcomer.
        loaded.sort_by_key(|loaded| (loaded.documents.iter().any(Document::goes_last), loaded.is_edited));
        for LoadedFile { file, bundle, documents, .. } in loaded {
            let is_ungranted = documents.iter().any(Document::goes_last);
            match manifests.add_all(documents) {
                Ok(()) => _ = good.insert(file, bundle),
                Err(problem) => {
                    problems.push(problem);
                    // A grant that has been taken away must not come back with the last good version.
                    if let Some(earlier) = self.load_last_good(file)
                        && (!is_ungranted || earlier.documents.iter().any(Document::goes_last))
                        && manifests.add_all(earlier.documents).is_ok()
                    {
                        good.insert(earlier.file, earlier.bundle);
                    }
                }
            }
        }
        problems.extend(self.loader.add_builtins(&mut manifests.policies));
        let has_changed = std::mem::replace(&mut self.good, good) != self.good;
        if has_changed && let Err(error) = self.store() {
            tracing::warn!(folder = ?self.folder, "cannot keep the last good policies for a restart: {error}");
        }
        self.loader.plugins.sweep();
        let origins = manifests.policies.iter().filter_map(|policy| policy.manifest().origin.clone()).collect();
        is_new |= std::mem::replace(&mut self.origins, origins) != self.origins;
        Reload { manifests: (is_new || has_changed).then_some(manifests), problems, paths }
    }

    fn last_good_objects(&self) -> Bundle {
        let objects = self.good.iter().filter(|(path, _)| namespace_of(path).is_some());
        Bundle(objects.filter_map(|(path, bundle)| Some((path.clone(), bundle.0.get(path)?.clone()))).collect())
    }

    fn load_last_good(&mut self, file: PathBuf) -> Option<LoadedFile> {
        let mut bundle = self.good.get(&file)?.clone();
        let documents = self.load(&file, &mut bundle).ok()?;
        Some(LoadedFile { file, bundle, documents, is_edited: false })
    }

    /// Puts the operator's own first, and leaves out a tenant's objects beyond its share. Those that are running
    /// go before new ones.
    fn limit_tenants(&self, files: &mut Vec<(PathBuf, Bundle)>, problems: &mut Vec<Diagnostic>) {
        let home = self.loader.object_scope.as_ref().map(|scope| &*scope.namespace);
        let tenant = |file: &Path| namespace_of(file).filter(|namespace| Some(*namespace) != home).map(str::to_owned);
        files.sort_by_cached_key(|(file, _)| tenant(file).map(|_| !self.good.contains_key(file)));
        let mut counts = BTreeMap::<String, usize>::new();
        files.retain(|(file, _)| {
            let Some(namespace) = tenant(file) else { return true };
            let count = counts.entry(namespace).or_default();
            *count += 1;
            if *count > POLICIES_PER_TENANT {
                let message = format!("is beyond the {POLICIES_PER_TENANT} policies that a namespace may have");
                problems.push(Diagnostic::new(file.display(), message, "delete another, or merge some"));
            }
            *count <= POLICIES_PER_TENANT
        });
    }

    /// The files that are there, and those that were under a path that cannot be read now.
    fn files(&self, problems: &mut Vec<Diagnostic>) -> Vec<PathBuf> {
        let mut all = Vec::new();
        for path in &self.paths {
            let found = manifest_files(path);
            if found.is_empty() {
                problems.push(no_policy(path));
            }
            for file in found {
                match file {
                    Ok(file) if file.exists() => all.push(file),
                    lost => {
                        let problem = lost.map_or_else(
                            |problem| problem,
                            |file| Diagnostic::unreadable(file.display(), "it is gone"),
                        );
                        all.extend(self.good.keys().filter(|file| file.starts_with(&problem.file)).cloned());
                        problems.push(problem);
                    }
                }
            }
        }
        all.sort();
        all.dedup();
        all
    }

    /// A file loads whole or not at all, and one with nothing in it is taken as half written.
    fn load(&mut self, file: &Path, bundle: &mut Bundle) -> Result<Vec<Document>, Diagnostic> {
        let policies = self.loader.file(file, bundle).into_iter().collect::<Result<Vec<_>, _>>()?;
        let empty = || Diagnostic::new(file.display(), "holds no policy", "write one, or delete the file");
        if policies.is_empty() { Err(empty()) } else { Ok(policies) }
    }

    fn store(&self) -> io::Result<()> {
        let write = |name: &str, bytes: &[u8]| write_whole(&self.folder.join(name), bytes).map_err(io::Error::other);
        let mut index = Index::new();
        for (file, bundle) in &self.good {
            for (path, bytes) in &bundle.0 {
                let name = digest(bytes);
                if !self.folder.join(&name).exists() {
                    write(&name, bytes)?;
                }
                index.entry(file.clone()).or_default().insert(path.clone(), name);
            }
        }
        write(INDEX, &serde_json::to_vec_pretty(&index)?)?;
        let is_used = |name: &str| name == INDEX || index.values().flat_map(BTreeMap::values).any(|used| used == name);
        for entry in self.folder.read_dir()?.flatten() {
            if !is_used(&entry.file_name().to_string_lossy()) {
                std::fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

fn digest(bytes: &[u8]) -> String {
    Digest::of(bytes).hex().into()
}
