//! Finds manifests and their plugins, and binds those that load.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use etcetera::BaseStrategy;
use unwedge_engine::{Manifest, PluginRef, Policies, Policy};
use unwedge_input::{Problem, Source, did_you_mean, files};
use unwedge_providers::provider_names;
use unwedge_sandbox::{Cache, CacheError, Limits, LoadError, Plugin, Sandbox};

/// Ten times a Python policy.
const LARGEST_FILE: u64 = 256 << 20;

macro_rules! builtins {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../assets/", $name, ".wasm")), include_str!(concat!("../assets/", $name, ".yaml")))),*]
    };
}

/// Name, component and manifest. `cargo assets` generates the files.
const BUILTINS: [(&str, &[u8], &str); 3] = builtins!["disk-type", "stale-secret", "wedge"];

type Bytes = Arc<[u8]>;

pub type Loaded = Vec<Result<Policy, Problem>>;

/// The bytes of a policy file and of the plugins that it names. What it lacks is read from disk, and kept.
#[derive(Clone, Default, PartialEq)]
pub struct Bundle(pub BTreeMap<PathBuf, Bytes>);

impl Bundle {
    fn read(&mut self, path: &Path) -> io::Result<Bytes> {
        if let Some(bytes) = self.0.get(path) {
            return Ok(bytes.clone());
        }
        let mut bytes = Vec::new();
        if File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            return Err(io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20)));
        }
        Ok(self.0.entry(path.to_owned()).or_insert(bytes.into()).clone())
    }
}

/// The policies at `paths` or, with none, the built-in set.
pub fn load(paths: &[PathBuf], limits: Limits) -> Result<(Policies, Vec<Problem>), LoadError> {
    let mut loader = Loader::new(limits)?;
    let mut loaded = if paths.is_empty() { loader.builtins() } else { Vec::new() };
    for path in paths {
        let mut load = |file: Result<PathBuf, Problem>| {
            file.map_or_else(|no| vec![Err(no)], |file| loader.file(&file, &mut Bundle::default()))
        };
        let found: Vec<_> = files(path).into_iter().flat_map(&mut load).collect();
        loaded.extend(found.is_empty().then(|| Err(no_policy(path))));
        loaded.extend(found);
    }
    let mut policies = Policies::default();
    let problems =
        loaded.into_iter().filter_map(|policy| policy.and_then(|policy| policies.add(policy)).err()).collect();
    Ok((policies, problems))
}

pub fn no_policy(path: &Path) -> Problem {
    Problem::new(path.display(), "holds no policy", "name a manifest, or a folder with some")
}

fn cache() -> Option<Cache> {
    let usual = || etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("unwedge"));
    let folder =
        std::env::var_os("UNWEDGE_CACHE_DIR").filter(|path| !path.is_empty()).map(PathBuf::from).or_else(usual)?;
    let refuse = |error: &CacheError| match error {
        CacheError::Shared(_) => tracing::warn!("{error}"),
        // A read-only home is usual in a container, and costs only time.
        CacheError::Unusable(..) => tracing::info!("{error}"),
    };
    Cache::open(&folder).inspect_err(refuse).ok()
}

pub struct Loader {
    sandbox: Sandbox,
    limits: Limits,
    /// Policies that name one plugin share its code. Each entry has the bytes of a file that it was made from.
    plugins: HashMap<PluginRef, (Option<Bytes>, Plugin)>,
}

impl Loader {
    pub fn new(limits: Limits) -> Result<Self, LoadError> {
        Ok(Self { sandbox: Sandbox::new(cache())?, limits, plugins: HashMap::new() })
    }

    /// True if these are other limits than before.
    pub fn set_limits(&mut self, limits: Limits) -> bool {
        let changed = std::mem::replace(&mut self.limits, limits) != limits;
        self.plugins.retain(|_, _| !changed);
        changed
    }

    /// Lets go of the plugins whose files are no longer named.
    pub fn keep_files(&mut self, is_named: impl Fn(&Path) -> bool) {
        self.plugins.retain(|reference, _| !matches!(reference, PluginRef::File(path) if !is_named(path)));
    }

    pub fn builtins(&mut self) -> Loaded {
        let sources = BUILTINS.map(|(name, _, manifest)| Source::new(format!("builtin:{name}"), manifest));
        sources.iter().flat_map(|source| self.manifests(source, Path::new(""), &mut Bundle::default())).collect()
    }

    /// The policies of one manifest file or component.
    pub fn file(&mut self, path: &Path, bundle: &mut Bundle) -> Loaded {
        if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) {
            let mut manifest = Manifest::implied("", PluginRef::File(path.to_owned()), path.display().to_string());
            return vec![self.plugin(&manifest, Path::new(""), bundle).and_then(|plugin| {
                manifest.name = plugin.description().name.as_str().into();
                Policy::new(manifest, &plugin)
            })];
        }
        let bytes = bundle.read(path).map_err(|error| Problem::unreadable(path.display(), error));
        match bytes.and_then(|bytes| Source::read(path.display().to_string(), &*bytes)) {
            Ok(source) => self.manifests(&source, path.parent().unwrap_or(Path::new("")), bundle),
            Err(problem) => vec![Err(problem)],
        }
    }

    fn manifests(&mut self, source: &Source, folder: &Path, bundle: &mut Bundle) -> Loaded {
        let bind = |manifest: Result<Manifest, Problem>| {
            let manifest = manifest?;
            let plugin = self.plugin(&manifest, folder, bundle)?;
            Policy::new(manifest, &plugin)
        };
        Manifest::read(source, &provider_names()).into_iter().map(bind).collect()
    }

    fn plugin(&mut self, manifest: &Manifest, folder: &Path, bundle: &mut Bundle) -> Result<Plugin, Problem> {
        let (reference, builtin, file) = match &manifest.plugin {
            PluginRef::Builtin(name) => {
                let unknown = || {
                    manifest.plugin_problem("is not a built-in plugin", did_you_mean(name, &BUILTINS.map(|it| it.0)))
                };
                (manifest.plugin.clone(), BUILTINS.iter().find(|it| it.0 == name).ok_or_else(unknown)?.1, None)
            }
            PluginRef::File(path) => {
                let path = folder.join(path);
                let bytes = bundle.read(&path).map_err(|error| {
                    // Noted as empty, so that its arrival is watched for.
                    bundle.0.insert(path.clone(), Arc::default());
                    let fix = "build the plugin, and give its path from the manifest's folder, or `builtin:NAME`";
                    manifest.plugin_problem(format_args!("cannot read {}: {error}", path.display()), fix)
                })?;
                (PluginRef::File(path), &[][..], Some(bytes))
            }
        };
        if let Some((_, plugin)) = self.plugins.get(&reference).filter(|(known, _)| *known == file) {
            return Ok(plugin.clone());
        }
        let plugin = self.sandbox.load(file.as_deref().unwrap_or(builtin), self.limits);
        let plugin = plugin.map_err(|error| manifest.plugin_problem(&error, error.fix()))?;
        tracing::debug!(policy = &*manifest.name, digest = plugin.digest(), "loaded");
        self.plugins.insert(reference, (file, plugin.clone()));
        Ok(plugin)
    }
}
