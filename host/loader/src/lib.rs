//! Finds manifests and their plugins, and binds those that load.

mod objects;
mod places;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use unwedge_engine::{Manifest, Origin, PluginRef, Policies, Policy};
use unwedge_input::{Diagnostic, Field, InputText, did_you_mean, documents};
use unwedge_providers::{Catalog, Catalogs, Mapping, Mappings, Options, provider_names};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

pub use crate::objects::{PolicyObjectScope, namespace_of, object_path};
use crate::places::cache;
pub use crate::places::{cache_folder, is_foreign, manifest_files};

/// Ten times a Python policy.
const LARGEST_FILE: u64 = 256 << 20;

/// No path has this character.
const REMOTE: char = '\0';

macro_rules! builtins {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../assets/", $name, ".wasm")), include_str!(concat!("../assets/", $name, ".yaml")))),*]
    };
}

/// Name, component and manifest. `cargo assets` generates the files.
const BUILTINS: [(&str, &[u8], &str); 6] =
    builtins!["capacity", "disk-type", "retry-loop", "stale-secret", "stuck-deletion", "wedge"];

static DEFAULTS: LazyLock<Vec<Manifest>> = LazyLock::new(|| {
    let read = |(name, text)| Manifest::read(&InputText::new(format!("builtin:{name}"), text), &provider_names());
    let mut all: Vec<_> = builtin_manifests().into_iter().flat_map(read).flatten().collect();
    all.iter_mut().for_each(|manifest| manifest.is_default = true);
    all
});

pub fn builtin_names() -> [&'static str; BUILTINS.len()] {
    BUILTINS.map(|it| it.0)
}

pub fn builtin_manifests() -> [(&'static str, &'static str); BUILTINS.len()] {
    BUILTINS.map(|it| (it.0, it.2))
}

type Bytes = Arc<[u8]>;

pub type Loaded = Vec<Result<Document, Diagnostic>>;

pub enum Document {
    Policy(Box<Policy>),
    Mapping(Box<Mapping>),
    Catalog(Box<Catalog>),
}

/// All that `--policies` stands for.
#[derive(Default)]
pub struct Manifests {
    pub policies: Policies,
    pub mappings: Mappings,
    pub catalogs: Catalogs,
}

impl Manifests {
    /// These options, with its mappings and catalogs.
    pub fn options(&self, base: &Options) -> Options {
        Options { mappings: self.mappings.clone(), catalogs: self.catalogs.clone(), ..base.clone() }
    }

    /// Adds all of these or, if one clashes, none.
    pub fn add_all(&mut self, pieces: Vec<Document>) -> Result<(), Diagnostic> {
        let (mut policies, mut mappings, mut catalogs) = (Vec::new(), self.mappings.clone(), self.catalogs.clone());
        for piece in pieces {
            match piece {
                Document::Policy(policy) => policies.push(*policy),
                Document::Mapping(mapping) => mappings.add(*mapping)?,
                Document::Catalog(catalog) => catalogs.add(*catalog)?,
            }
        }
        self.policies.add_all(policies).map(|()| (self.mappings, self.catalogs) = (mappings, catalogs))
    }

    /// Adds those that have loaded and do not clash, and gives the problems of the others.
    pub fn add_each(&mut self, loaded: Loaded) -> Vec<Diagnostic> {
        loaded.into_iter().filter_map(|piece| piece.and_then(|piece| self.add_all(vec![piece])).err()).collect()
    }
}

/// The bytes of a policy file and of the plugins that it names. What it lacks is read from disk, and kept.
#[derive(Clone, Default, PartialEq)]
pub struct Bundle(pub BTreeMap<PathBuf, Bytes>);

fn is_component(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("wasm")) && namespace_of(path).is_none()
}

impl Bundle {
    /// What stands for a path, where a policy's plugin is a parcel.
    pub fn remote_key(policy: &str, reference: &str) -> PathBuf {
        format!("{REMOTE}{policy} {reference}").into()
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys().filter(|key| !key.to_string_lossy().starts_with(REMOTE) && namespace_of(key).is_none())
    }

    fn source(&mut self, path: &Path) -> Result<InputText, Diagnostic> {
        let bytes = self.read(path).map_err(|error| Diagnostic::of_io(path.display(), &error))?;
        let name = path.display().to_string();
        if namespace_of(path).is_some() {
            InputText::decode(name, bytes.to_vec())
        } else {
            InputText::read(name, &*bytes)
        }
    }

    pub fn read(&mut self, path: &Path) -> io::Result<Bytes> {
        if let Some(bytes) = self.0.get(path) {
            return Ok(bytes.clone());
        }
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        let too_large = || {
            io::Error::new(
                io::ErrorKind::FileTooLarge,
                format!("it is larger than the limit of {} MiB", LARGEST_FILE >> 20),
            )
        };
        if file.metadata()?.len() > LARGEST_FILE
            || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE
        {
            return Err(too_large());
        }
        Ok(self.0.entry(path.to_owned()).or_insert(bytes.into()).clone())
    }
}

/// Plugins in registries. A parcel is a plugin with its signatures, and is verified each time that it is opened.
pub trait Registries: Send + Sync {
    /// The parcel for a policy whose manifest is in `folder`. A policy with no name is pinned nowhere.
    fn fetch(&self, policy: &str, reference: &str, folder: &Path) -> Result<Vec<u8>, Diagnostic>;

    /// The component in a parcel.
    fn open(&self, reference: &str, artifact: &[u8]) -> Result<(Vec<u8>, Origin), Diagnostic>;
}

pub fn no_policy(path: &Path) -> Diagnostic {
    Diagnostic::new(
        path.display(),
        if path.exists() { "holds no policy" } else { "does not exist" },
        "name a manifest, or a folder with some",
    )
}

fn providers(mapped: &[String]) -> Vec<&str> {
    provider_names().into_iter().chain(mapped.iter().map(String::as_str)).collect()
}

pub struct Loader {
    sandbox: Sandbox,
    limits: Limits,
    /// The providers of mappings, which a match may name too.
    mapped: Vec<String>,
    /// Policies that name one plugin share its code. Each entry has the bytes of a file that it was made from.
    plugins: HashMap<PluginRef, (Option<Bytes>, Plugin)>,
    used: HashSet<PluginRef>,
    pub registries: Option<Arc<dyn Registries>>,
    pub object_scope: Option<PolicyObjectScope>,
    /// Whether the built-in policies are the bottom layer.
    pub has_builtins: bool,
}

impl Loader {
    pub fn new(limits: Limits) -> Result<Self, Diagnostic> {
        let sandbox = Sandbox::new(cache()).map_err(|error| Diagnostic::new("the sandbox", &error, error.fix()))?;
        Ok(Self {
            sandbox,
            limits,
            mapped: Vec::new(),
            plugins: HashMap::new(),
            used: HashSet::new(),
            registries: None,
            object_scope: None,
            has_builtins: true,
        })
    }

    pub fn load(&mut self, paths: &[PathBuf]) -> (Manifests, Vec<Diagnostic>) {
        let (mut manifests, mut problems) = self.load_only(paths, &Bundle::default());
        problems.extend(self.add_builtins(&mut manifests.policies));
        (manifests, problems)
    }

    /// What is at these paths, without the built-in policies below it. `edits` stand in for what is on disk.
    pub fn load_only(&mut self, paths: &[PathBuf], edits: &Bundle) -> (Manifests, Vec<Diagnostic>) {
        let files: Vec<_> = paths.iter().map(|path| (path, manifest_files(path))).collect();
        self.scan_mapping_providers(
            files.iter().flat_map(|(_, files)| files.iter().flatten()).map(|file| (&**file, Bundle::default())),
        );
        let (mut manifests, mut problems) = (Manifests::default(), Vec::new());
        for (path, files) in files {
            let load = |file: Result<PathBuf, _>| {
                file.map_or_else(|no| vec![Err(no)], |file| self.file(&file, &mut edits.clone()))
            };
            let found: Vec<_> = files.into_iter().flat_map(load).collect();
            problems.extend(found.is_empty().then(|| no_policy(path)));
            problems.extend(manifests.add_each(found));
        }
        (manifests, problems)
    }

    /// Learns the providers that these files' mappings bring, whichever file a policy that names one is in.
    pub fn scan_mapping_providers<'a>(&mut self, files: impl Iterator<Item = (&'a Path, Bundle)>) {
        let provider =
            |it: Field<'_>| it.get("spec").get("provider").lowercase().ok().flatten().filter(|_| it.is_kind("Mapping"));
        // A pipe can be read only once.
        let sources = files
            .filter(|(path, _)| !is_component(path) && (path.is_file() || namespace_of(path).is_some()))
            .filter_map(|(path, mut bundle)| bundle.source(path).ok());
        self.mapped = sources.flat_map(|source| documents(&source, provider).unwrap_or_default()).flatten().collect();
    }

    /// True if these are other limits than before.
    pub fn set_limits(&mut self, limits: Limits) -> bool {
        let changed = std::mem::replace(&mut self.limits, limits) != limits;
        self.plugins.retain(|_, _| !changed);
        changed
    }

    /// Lets go of the plugins that were not asked for since the last call.
    pub fn sweep(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.plugins.retain(|reference, _| used.contains(reference));
    }

    /// The policies' manifests at a path, with their plugins not loaded.
    pub fn manifests_at(&mut self, path: &Path) -> Vec<Result<Manifest, Diagnostic>> {
        let files = manifest_files(path);
        self.scan_mapping_providers(files.iter().flatten().map(|file| (&**file, Bundle::default())));
        let providers = providers(&self.mapped);
        let read = |file: Result<PathBuf, Diagnostic>| {
            let source = InputText::open(&file?)?;
            documents(&source, |it| {
                (!it.is_kind("Mapping") && !it.is_kind("Catalog"))
                    .then(|| Manifest::from_document(source.name(), it, &providers))
            })
        };
        files
            .into_iter()
            .flat_map(|file| read(file).unwrap_or_else(|problem| vec![Some(Err(problem))]))
            .flatten()
            .collect()
    }

    /// Puts the built-in policies below the others, unless they are switched off.
    pub fn add_builtins(&mut self, policies: &mut Policies) -> Vec<Diagnostic> {
        if !self.has_builtins {
            return Vec::new();
        }
        let reference = |name: &str| PluginRef::Builtin(name.into());
        let lacking = Vec::from_iter(BUILTINS.iter().filter(|it| !self.plugins.contains_key(&reference(it.0))));
        let (sandbox, limits) = (&self.sandbox, self.limits);
        // On every core. One that fails is tried again below, which words its error.
        let loaded =
            lacking.par_iter().filter_map(|it| Some((reference(it.0), (None, sandbox.load(it.1, limits).ok()?))));
        self.plugins.par_extend(loaded);
        let (mut defaults, mut problems) = (Vec::new(), Vec::new());
        for mut manifest in DEFAULTS.iter().cloned() {
            let plugin = self.plugin(&mut manifest, Path::new(""), &mut Bundle::default());
            match plugin.and_then(|plugin| Policy::new(manifest, &plugin)) {
                Ok(policy) => defaults.push(policy),
                Err(problem) => problems.push(problem),
            }
        }
        policies.add_defaults(defaults);
        problems
    }

    fn inherit(&self, manifest: &mut Manifest) {
        if let Some(default) = DEFAULTS.iter().find(|it| self.has_builtins && it.plugin == manifest.plugin) {
            manifest.inherit(default);
        }
    }

    /// The policies of one manifest file or component.
    pub fn file(&mut self, path: &Path, bundle: &mut Bundle) -> Loaded {
        if is_component(path) {
            let mut manifest = Manifest::implied("", PluginRef::File(path.to_owned()), path.display().to_string());
            return vec![self.plugin(&mut manifest, Path::new(""), bundle).and_then(|plugin| {
                manifest.name = plugin.description().name.as_str().into();
                Policy::new(manifest, &plugin).map(|policy| Document::Policy(policy.into()))
            })];
        }
        match bundle.source(path) {
            Ok(source) => self.manifests(&source, path.parent().unwrap_or(Path::new("")), bundle),
            Err(problem) => vec![Err(problem)],
        }
    }

    fn manifests(&mut self, source: &InputText, folder: &Path, bundle: &mut Bundle) -> Loaded {
        let mapped = self.mapped.clone();
        let providers = providers(&mapped);
        let object = self.object_scope.clone().zip(namespace_of(Path::new(source.name())));
        let folder = object.as_ref().map_or(folder, |(home, _)| &home.locks);
        let bind = |document: Field<'_>| {
            if document.is_kind("Mapping") {
                object.iter().try_for_each(|(home, namespace)| home.admit_shared("Mapping", namespace, document))?;
                return Mapping::read(document).map(|mapping| Document::Mapping(mapping.into()));
            }
            if document.is_kind("Catalog") {
                object.iter().try_for_each(|(home, namespace)| home.admit_shared("Catalog", namespace, document))?;
                return Catalog::read(document).map(|catalog| Document::Catalog(catalog.into()));
            }
            if document.is_kind("Test") {
                return Err(document
                    .get("kind")
                    .problem("is a Test, among manifests", "move it into a folder named tests"));
            }
            let mut manifest = Manifest::from_document(source.name(), document, &providers)?;
            object.iter().try_for_each(|(home, namespace)| home.admit(namespace, &mut manifest))?;
            self.inherit(&mut manifest);
            let plugin = self.plugin(&mut manifest, folder, bundle)?;
            Policy::new(manifest, &plugin).map(|policy| Document::Policy(policy.into()))
        };
        documents(source, bind).unwrap_or_else(|problem| vec![Err(problem)])
    }

    /// A component that is not at its path yet.
    pub fn component(&mut self, path: &Path, bytes: &[u8]) -> Result<Plugin, Diagnostic> {
        let mut manifest = Manifest::implied("", PluginRef::File(path.to_owned()), path.display().to_string());
        self.plugin(&mut manifest, Path::new(""), &mut Bundle([(path.to_owned(), bytes.into())].into()))
    }

    fn remote(
        &self,
        policy: &str,
        reference: &str,
        folder: &Path,
        bundle: &mut Bundle,
    ) -> Result<(Vec<u8>, Origin), Diagnostic> {
        let none = || {
            Diagnostic::new(reference, "is in a registry, and this library asks none", "`unwedge pull` it to a file")
        };
        let (registries, key) = (self.registries.as_ref().ok_or_else(none)?, Bundle::remote_key(policy, reference));
        if !bundle.0.contains_key(&key) {
            bundle.0.insert(key.clone(), registries.fetch(policy, reference, folder)?.into());
        }
        registries.open(reference, &bundle.0[&key])
    }

    /// The plugin that a manifest names. If that is remote, the manifest gets its origin.
    pub fn plugin(
        &mut self,
        manifest: &mut Manifest,
        folder: &Path,
        bundle: &mut Bundle,
    ) -> Result<Plugin, Diagnostic> {
        let verified;
        let (reference, wasm, file) = match &manifest.plugin {
            PluginRef::Remote(reference) => {
                verified =
                    self.remote(&manifest.name, reference, folder, bundle).map_err(|it| match &*manifest.name {
                        "" => it,
                        _ => manifest.plugin_problem(format_args!("{} {}", it.file, it.message), it.fix),
                    })?;
                manifest.origin = Some(verified.1.clone());
                (PluginRef::Remote(verified.1.reference), &verified.0[..], None)
            }
            PluginRef::Builtin(name) => {
                let unknown =
                    || manifest.plugin_problem("is not a built-in plugin", did_you_mean(name, &builtin_names()));
                (manifest.plugin.clone(), BUILTINS.iter().find(|it| it.0 == name).ok_or_else(unknown)?.1, None)
            }
            PluginRef::File(path) => {
                let path = folder.join(path);
                let bytes = bundle.read(&path).map_err(|error| {
                    // Noted as empty, so that its arrival is watched for.
                    bundle.0.insert(path.clone(), Arc::default());
                    let fix = "run `unwedge build`, and give its path from the manifest's folder, or `builtin:NAME` or `oci://…`";
                    manifest.plugin_problem(format_args!("cannot read {}: {error}", path.display()), fix)
                })?;
                (PluginRef::File(path), &[][..], Some(bytes))
            }
        };
        self.used.insert(reference.clone());
        if let Some((known, plugin)) = self.plugins.get_mut(&reference).filter(|(known, _)| *known == file) {
            // The caller may keep these bytes, and one copy is enough.
            *known = file;
            return Ok(plugin.clone());
        }
        let plugin = self.sandbox.load(file.as_deref().unwrap_or(wasm), self.limits);
        let plugin = plugin.map_err(|error| manifest.plugin_problem(&error, error.fix()))?;
        tracing::debug!(policy = &*manifest.name, digest = plugin.digest(), "loaded");
        self.plugins.insert(reference, (file, plugin.clone()));
        Ok(plugin)
    }
}
