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

/// By policy file, the name on the shelf of each file that it needs.
type Index = BTreeMap<PathBuf, BTreeMap<PathBuf, String>>;

pub struct LastGoodPolicies {
    folder: PathBuf,
    loader: Loader,
    paths: Vec<PathBuf>,
    good: BTreeMap<PathBuf, Bundle>,
    /// The same bytes may come to rest on another key.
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

impl LastGoodPolicies {
    pub fn open(folder: PathBuf, loader: Loader, paths: Vec<PathBuf>) -> Self {
        let index = std::fs::read(folder.join(INDEX)).ok().and_then(|json| serde_json::from_slice::<Index>(&json).ok());
        let bundle = |(file, names): (PathBuf, BTreeMap<PathBuf, String>)| {
            let read = |(path, name): (PathBuf, String)| {
                Some((path, std::fs::read(folder.join(&name)).ok().filter(|it| digest(it) == name)?.into()))
            };
            Some((file, Bundle(names.into_iter().map(read).collect::<Option<_>>()?)))
        };
        let good = index.unwrap_or_default().into_iter().filter_map(bundle).collect();
        Self { folder, loader, paths, good, origins: Vec::new(), has_run: false }
    }

    /// Reads and compiles everything, which may take long.
    /// `objects` is `None` while those cannot be listed.
    pub fn reload(&mut self, limits: Limits, registries: Arc<dyn Registries>, objects: Option<Bundle>) -> Reload {
        self.loader.registries = Some(registries);
        let mut is_new = self.loader.set_limits(limits) | !std::mem::replace(&mut self.has_run, true);
        let (mut problems, mut paths, mut good, mut loaded) =
            (Vec::new(), self.paths.clone(), BTreeMap::new(), Vec::new());
        let last_good = || {
            self.good
                .iter()
                .filter_map(|(path, it)| namespace_of(path).and(Some((path.clone(), it.0.get(path)?.clone()))))
                .collect()
        };
        let objects = objects
            .map_or_else(last_good, |it| it.0)
            .into_iter()
            .map(|(path, bytes)| (path.clone(), Bundle([(path, bytes)].into())));
        let mut files: Vec<_> =
            self.files(&mut problems).into_iter().map(|file| (file, Bundle::default())).chain(objects).collect();
        self.limit_tenants(&mut files, &mut problems);
        let earlier = files.iter().filter_map(|(file, _)| Some((&**file, self.good.get(file)?.clone())));
        self.loader.scan_mapping_providers(files.iter().map(|(file, bundle)| (&**file, bundle.clone())).chain(earlier));
        for (file, mut bundle) in files {
            let fresh = self.load(&file, &mut bundle);
            paths.extend(bundle.files().cloned());
            let is_edited = self.good.get(&file) != Some(&bundle);
            let kept = fresh
                .map_err(|problem| problems.push(problem))
                .ok()
                .map(|policies| (is_edited, policies, bundle))
                .or_else(|| {
                    let mut bundle = self.good.get(&file)?.clone();
                    Some((false, self.load(&file, &mut bundle).ok()?, bundle))
                });
            loaded.extend(kept.map(|(is_edited, policies, bundle)| (is_edited, file, policies, bundle)));
        }
        let mut manifests = Manifests::default();
        // A running policy keeps its name against a newcomer.
        loaded.sort_by_key(|(is_edited, ..)| *is_edited);
        for (_, file, own, bundle) in loaded {
            let kept = match manifests.add_all(own) {
                Ok(()) => Some(bundle),
                Err(problem) => {
                    problems.push(problem);
                    let mut earlier = self.good.get(&file).cloned();
                    earlier.take_if(|bundle| self.load(&file, bundle).and_then(|own| manifests.add_all(own)).is_ok())
                }
            };
            good.extend(kept.map(|bundle| (file, bundle)));
        }
        problems.extend(self.loader.add_builtins(&mut manifests.policies));
        let has_changed = std::mem::replace(&mut self.good, good) != self.good;
        if let Some(Err(error)) = has_changed.then(|| self.store()) {
            tracing::warn!(folder = ?self.folder, "cannot keep the last good policies for a restart: {error}");
        }
        self.loader.sweep();
        let origins = manifests.policies.iter().filter_map(|policy| policy.manifest().origin.clone()).collect();
        is_new |= std::mem::replace(&mut self.origins, origins) != self.origins;
        Reload { manifests: (is_new || has_changed).then_some(manifests), problems, paths }
    }

    /// Puts the operator's own first, and leaves out a tenant's objects beyond its share. Those that run keep their places.
    fn limit_tenants(&self, files: &mut Vec<(PathBuf, Bundle)>, problems: &mut Vec<Diagnostic>) {
        let home = self.loader.object_scope.as_ref().map(|it| &*it.namespace);
        let tenant = |file: &Path| namespace_of(file).filter(|it| Some(*it) != home).map(str::to_owned);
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
            problems.extend(found.is_empty().then(|| no_policy(path)));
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
        for (file, path, bytes) in
            self.good.iter().flat_map(|(file, bundle)| bundle.0.iter().map(move |(path, bytes)| (file, path, bytes)))
        {
            let name = digest(bytes);
            if !self.folder.join(&name).exists() {
                write(&name, bytes)?;
            }
            index.entry(file.clone()).or_default().insert(path.clone(), name);
        }
        write(INDEX, &serde_json::to_vec_pretty(&index)?)?;
        let is_used = |name: &str| name == INDEX || index.values().flat_map(BTreeMap::values).any(|used| used == name);
        let mut unused =
            self.folder.read_dir()?.flatten().filter(|entry| !is_used(&entry.file_name().to_string_lossy()));
        unused.try_for_each(|entry| std::fs::remove_file(entry.path()))
    }
}

fn digest(bytes: &[u8]) -> String {
    Digest::of(bytes).hex().into()
}
