//! Reads manifests, compiles their plugins and binds the two.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use unwedge_engine::{Manifest, Origin, PluginRef, Policies, Policy};
use unwedge_input::{Diagnostic, Field, InputText, did_you_mean, documents};
use unwedge_providers::{Catalog, Mapping, provider_names};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

use crate::builtins::{BUILTINS, DEFAULTS, plugins};
use crate::bundle::{Bundle, Bytes, is_component};
use crate::manifests::{Document, Loaded, Manifests};
use crate::objects::{PolicyObjectScope, namespace_of};
use crate::paths::{cache, manifest_files};

/// Plugins in registries. An artifact is a plugin with its signatures, and is verified each time it is opened.
pub trait Registries: Send + Sync {
    /// The artifact for a policy whose manifest is in `folder`. A policy with no name is pinned nowhere.
    fn fetch(&self, policy: &str, reference: &str, folder: &Path) -> Result<Vec<u8>, Diagnostic>;

    /// The component in an artifact.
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

struct Compiled {
    /// The bytes that it was compiled from, if it is a file, which may change.
    file: Option<Bytes>,
    plugin: Plugin,
}

pub struct Loader {
    sandbox: Sandbox,
    limits: Limits,
    /// The providers of mappings, which a match may name too.
    mapped: Vec<String>,
    /// Policies that name one plugin share its code.
    plugins: HashMap<PluginRef, Compiled>,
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
        let mut manifests = Manifests::default();
        let mut problems = Vec::new();
        for (path, files) in files {
            let load = |file: Result<PathBuf, _>| {
                file.map_or_else(|problem| vec![Err(problem)], |file| self.file(&file, &mut edits.clone()))
            };
            let found: Vec<_> = files.into_iter().flat_map(load).collect();
            if found.is_empty() {
                problems.push(no_policy(path));
            }
            problems.extend(manifests.add_each(found));
        }
        (manifests, problems)
    }

    /// Learns the providers that these files' mappings bring, whichever file a policy that names one is in.
    pub fn scan_mapping_providers<'a>(&mut self, files: impl Iterator<Item = (&'a Path, Bundle)>) {
        let provider = |document: Field<'_>| {
            document.get("spec").get("provider").lowercase().ok().flatten().filter(|_| document.is_kind("Mapping"))
        };
        // A pipe can be read only once.
        let sources = files
            .filter(|(path, _)| !is_component(path) && (path.is_file() || namespace_of(path).is_some()))
            .filter_map(|(path, mut bundle)| bundle.source(path).ok());
        self.mapped = sources.flat_map(|source| documents(&source, provider).unwrap_or_default()).flatten().collect();
    }

    /// True if these are other limits than before.
    pub fn set_limits(&mut self, limits: Limits) -> bool {
        let changed = std::mem::replace(&mut self.limits, limits) != limits;
        if changed {
            self.plugins.clear();
        }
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
            documents(&source, |document| {
                (!document.is_kind("Mapping") && !document.is_kind("Catalog"))
                    .then(|| Manifest::from_document(source.name(), document, &providers))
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
        let lacking: Vec<_> =
            BUILTINS.iter().filter(|builtin| !self.plugins.contains_key(&reference(builtin.name))).collect();
        // They compile in parallel. One that fails is tried again below, where its error is reported.
        let compiled = lacking.par_iter().filter_map(|builtin| {
            let plugin = self.sandbox.load(builtin.wasm, self.limits).ok()?;
            Some((reference(builtin.name), Compiled { file: None, plugin }))
        });
        self.plugins.par_extend(compiled);
        let mut defaults = Vec::new();
        let mut problems = Vec::new();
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
        if let Some(default) = DEFAULTS.iter().find(|default| self.has_builtins && default.plugin == manifest.plugin) {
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
        let folder = object.as_ref().map_or(folder, |(scope, _)| &scope.locks);
        let bind = |document: Field<'_>| {
            if document.is_kind("Mapping") {
                if let Some((scope, namespace)) = &object {
                    scope.admit_shared("Mapping", namespace, document)?;
                }
                return Mapping::read(document).map(|mapping| Document::Mapping(mapping.into()));
            }
            if document.is_kind("Catalog") {
                if let Some((scope, namespace)) = &object {
                    scope.admit_shared("Catalog", namespace, document)?;
                }
                return Catalog::read(document).map(|catalog| Document::Catalog(catalog.into()));
            }
            if document.is_kind("Test") {
                return Err(document
                    .get("kind")
                    .problem("is a Test, among manifests", "move it into a folder named tests"));
            }
            let mut manifest = Manifest::from_document(source.name(), document, &providers)?;
            if let Some((scope, namespace)) = &object {
                scope.admit(namespace, &mut manifest)?;
            }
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
        let registries = self.registries.as_ref().ok_or_else(none)?;
        let key = Bundle::remote_key(policy, reference);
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
        let component;
        let (reference, wasm, file) = match &manifest.plugin {
            PluginRef::Remote(reference) => {
                let origin;
                (component, origin) = self.remote(&manifest.name, reference, folder, bundle).map_err(|problem| {
                    if manifest.name.is_empty() {
                        return problem;
                    }
                    manifest.plugin_problem(format_args!("{} {}", problem.file, problem.message), problem.fix)
                })?;
                manifest.origin = Some(origin.clone());
                (PluginRef::Remote(origin.reference), &component[..], None)
            }
            PluginRef::Builtin(name) => {
                let Some((_, wasm)) = plugins().find(|(own, _)| own == name) else {
                    let known: Vec<_> = plugins().map(|(own, _)| own).collect();
                    return Err(manifest.plugin_problem("is not a built-in plugin", did_you_mean(name, &known)));
                };
                (manifest.plugin.clone(), wasm, None)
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
        if let Some(compiled) = self.plugins.get_mut(&reference).filter(|compiled| compiled.file == file) {
            // The caller may keep these bytes, and one copy is enough.
            compiled.file = file;
            return Ok(compiled.plugin.clone());
        }
        let plugin = self.sandbox.load(file.as_deref().unwrap_or(wasm), self.limits);
        let plugin = plugin.map_err(|error| manifest.plugin_problem(&error, error.fix()))?;
        tracing::debug!(policy = &*manifest.name, digest = plugin.digest(), "loaded");
        self.plugins.insert(reference, Compiled { file, plugin: plugin.clone() });
        Ok(plugin)
    }
}
