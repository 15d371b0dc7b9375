//! Finds manifests and their plugins, and makes an engine of those that load.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use unwedge_engine::{Engine, Manifest, PluginRef, Policy};
use unwedge_input::{Problem, Source, did_you_mean, files};
use unwedge_providers::provider_names;
use unwedge_sandbox::{Cache, CacheError, Limits, LoadError, Plugin, Sandbox};

/// Ten times a Python policy.
const LARGEST_PLUGIN: u64 = 256 << 20;

macro_rules! builtins {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../assets/", $name, ".wasm")), include_str!(concat!("../assets/", $name, ".yaml")))),*]
    };
}

/// Name, component and manifest. `cargo assets` generates the files.
const BUILTINS: [(&str, &[u8], &str); 3] = builtins!["disk-type", "stale-secret", "wedge"];

/// The policies at `paths` or, with none, the built-in set.
pub fn load(paths: &[PathBuf], limits: Limits) -> Result<(Engine, Vec<Problem>), LoadError> {
    let sandbox = Sandbox::new(cache())?;
    let mut loader = Loader { sandbox, limits, plugins: HashMap::new() };
    let mut loaded = Vec::new();
    if paths.is_empty() {
        for (name, _, manifest) in BUILTINS {
            loaded.extend(loader.manifests(&Source::new(format!("builtin:{name}"), manifest), Path::new("")));
        }
    }
    for path in paths {
        let found: Vec<_> = files(path).into_iter().flat_map(|file| loader.file(file)).collect();
        if found.is_empty() {
            loaded.push(Err(Problem::new(path.display(), "holds no policy", "name a manifest, or a folder with some")));
        }
        loaded.extend(found);
    }
    let mut engine = Engine::default();
    let problems = loaded.into_iter().filter_map(|policy| policy.and_then(|policy| engine.add(policy)).err()).collect();
    Ok((engine, problems))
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

struct Loader {
    sandbox: Sandbox,
    limits: Limits,
    /// Policies that name one plugin share its code.
    plugins: HashMap<PluginRef, Plugin>,
}

impl Loader {
    fn file(&mut self, path: Result<PathBuf, Problem>) -> Vec<Result<Policy, Problem>> {
        let policies = path.and_then(|path| {
            if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) {
                let mut manifest = Manifest::implied("", PluginRef::File(path.clone()), path.display().to_string());
                let plugin = self.plugin(&manifest, Path::new(""))?;
                manifest.name = plugin.description().name.as_str().into();
                return Ok(vec![Policy::new(manifest, &plugin)]);
            }
            Ok(self.manifests(&Source::open(&path)?, path.parent().unwrap_or(Path::new(""))))
        });
        policies.unwrap_or_else(|problem| vec![Err(problem)])
    }

    fn manifests(&mut self, source: &Source, folder: &Path) -> Vec<Result<Policy, Problem>> {
        let bind = |manifest: Result<Manifest, Problem>| {
            let manifest = manifest?;
            let plugin = self.plugin(&manifest, folder)?;
            Policy::new(manifest, &plugin)
        };
        Manifest::read(source, &provider_names()).into_iter().map(bind).collect()
    }

    fn plugin(&mut self, manifest: &Manifest, folder: &Path) -> Result<Plugin, Problem> {
        let reference = match &manifest.plugin {
            PluginRef::File(path) => PluginRef::File(folder.join(path)),
            builtin => builtin.clone(),
        };
        if let Some(plugin) = self.plugins.get(&reference) {
            return Ok(plugin.clone());
        }
        let plugin = match &reference {
            PluginRef::Builtin(name) => {
                let unknown = || {
                    manifest.plugin_problem("is not a built-in plugin", did_you_mean(name, &BUILTINS.map(|it| it.0)))
                };
                self.sandbox.load(BUILTINS.iter().find(|it| it.0 == name).ok_or_else(unknown)?.1, self.limits)
            }
            PluginRef::File(path) => {
                let fix = "build the plugin, and give its path from the manifest's folder, or `builtin:NAME`";
                let unreadable =
                    |error| manifest.plugin_problem(format_args!("cannot read {}: {error}", path.display()), fix);
                self.sandbox.load(&read(path).map_err(unreadable)?, self.limits)
            }
        };
        let plugin = plugin.map_err(|error| manifest.plugin_problem(&error, error.fix()))?;
        tracing::debug!(policy = &*manifest.name, digest = plugin.digest(), "loaded");
        Ok(self.plugins.entry(reference).or_insert(plugin).clone())
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut wasm = Vec::new();
    if File::open(path)?.take(LARGEST_PLUGIN + 1).read_to_end(&mut wasm)? as u64 > LARGEST_PLUGIN {
        return Err(std::io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST_PLUGIN >> 20)));
    }
    Ok(wasm)
}
