//! Reads manifests, and binds each to its plugin or package.

use std::path::{Path, PathBuf};

use unwedge_engine::{Manifest, PluginRef, Policies, Policy};
use unwedge_input::{Diagnostic, Field, InputText, documents};
use unwedge_providers::{Catalog, Mapping};
use unwedge_sandbox::Limits;

use crate::builtins::DEFAULTS;
use crate::bundle::{Bundle, is_component};
use crate::manifests::{Document, Loaded, Manifests, provider_of, providers_with};
use crate::objects::{PolicyObjectScope, namespace_of};
use crate::paths::manifest_files;
use crate::plugins::{Plugins, Resolved};

pub fn no_policy(path: &Path) -> Diagnostic {
    Diagnostic::new(
        path.display(),
        if path.exists() { "holds no policy" } else { "does not exist" },
        "name a manifest, or a folder with some",
    )
}

pub struct Loader {
    pub plugins: Plugins,
    /// The providers of mappings, which a match may name too.
    mapped: Vec<String>,
    pub object_scope: Option<PolicyObjectScope>,
    /// Whether the built-in policies are the bottom layer.
    pub has_builtins: bool,
}

impl Loader {
    pub fn new(limits: Limits) -> Result<Self, Diagnostic> {
        Ok(Self { plugins: Plugins::new(limits)?, mapped: Vec::new(), object_scope: None, has_builtins: true })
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
            files.iter().flat_map(|(_, files)| files.iter().flatten()).map(|file| (&**file, edits.clone())),
        );
        let mut loaded = Vec::new();
        for (path, files) in files {
            let load = |file: Result<PathBuf, _>| {
                file.map_or_else(|problem| vec![Err(problem)], |file| self.file(&file, &mut edits.clone()))
            };
            let found: Vec<_> = files.into_iter().flat_map(load).collect();
            loaded.extend(if found.is_empty() { vec![Err(no_policy(path))] } else { found });
        }
        let mut manifests = Manifests::default();
        let problems = manifests.add_each(loaded);
        (manifests, problems)
    }

    /// Learns the providers that these files' mappings bring, whichever file a policy that names one is in.
    pub fn scan_mapping_providers<'a>(&mut self, files: impl Iterator<Item = (&'a Path, Bundle)>) {
        // A pipe can be read only once.
        let mut sources: Vec<_> = files
            .filter(|(path, _)| !is_component(path) && (path.is_file() || namespace_of(path).is_some()))
            .filter_map(|(path, mut bundle)| Some((path, bundle.source(path).ok()?, bundle)))
            .collect();
        let mapped = sources.iter().flat_map(|(_, source, _)| documents(source, provider_of).unwrap_or_default());
        self.mapped = mapped.flatten().collect();

        // Packages are opened here only if a manifest does not read without them, since that may take a download.
        let providers = providers_with(&self.mapped);
        let is_unread = |document: Field<'_>| {
            document.is_kind("Policy") && Manifest::from_document("", document, &providers).is_err()
        };
        if !sources.iter().any(|(_, source, _)| documents(source, is_unread).is_ok_and(|all| all.contains(&true))) {
            return;
        }
        for (path, source, bundle) in &mut sources {
            let object = self.object_scope.as_ref().zip(namespace_of(path));
            if object.is_some_and(|(scope, namespace)| scope.namespace != namespace) {
                continue;
            }
            let folder = object.map_or(path.parent().unwrap_or(Path::new("")), |(scope, _)| &scope.locks);
            let implied = |document: Field<'_>| {
                let plugin = document.get("spec").get("plugin").read().ok()?;
                let name = document.get("metadata").required("name").ok()?;
                (!matches!(plugin, PluginRef::File(_))).then(|| Manifest::implied(name, plugin, String::new()))
            };
            for mut manifest in documents(source, implied).unwrap_or_default().into_iter().flatten() {
                if let Ok(Resolved::Package(parts, _)) = self.plugins.resolve(&mut manifest, folder, bundle) {
                    self.mapped.extend(parts.mappings.into_iter().map(|mapping| mapping.provider));
                }
            }
        }
    }

    /// The policies' manifests at a path, with their plugins not loaded.
    pub fn manifests_at(&mut self, path: &Path) -> Vec<Result<Manifest, Diagnostic>> {
        let files = manifest_files(path);
        self.scan_mapping_providers(files.iter().flatten().map(|file| (&**file, Bundle::default())));
        let providers = providers_with(&self.mapped);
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
        self.plugins.compile_defaults();
        let mut defaults = Vec::new();
        let mut problems = Vec::new();
        for manifest in DEFAULTS.iter().cloned() {
            for document in self.bind(manifest, Path::new(""), &mut Bundle::default()) {
                match document {
                    Ok(Document::Policy(policy)) => defaults.push(*policy),
                    other => problems.extend(other.err()),
                }
            }
        }
        policies.add_defaults(defaults);
        problems
    }

    /// The policies of one manifest file or component.
    pub fn file(&mut self, path: &Path, bundle: &mut Bundle) -> Loaded {
        if is_component(path) {
            let manifest = Manifest::implied("", PluginRef::File(path.to_owned()), path.display().to_string());
            return self.bind(manifest, Path::new(""), bundle);
        }
        match bundle.source(path) {
            Ok(source) => self.manifests(&source, path.parent().unwrap_or(Path::new("")), bundle),
            Err(problem) => vec![Err(problem)],
        }
    }

    fn manifests(&mut self, source: &InputText, folder: &Path, bundle: &mut Bundle) -> Loaded {
        let mapped = self.mapped.clone();
        let providers = providers_with(&mapped);
        let object = self.object_scope.clone().zip(namespace_of(Path::new(source.name())));
        let folder = object.as_ref().map_or(folder, |(scope, _)| &scope.locks);
        let load = |document: Field<'_>| {
            if document.is_kind("Mapping") {
                if let Some((scope, namespace)) = &object {
                    scope.admit_shared("Mapping", namespace, document)?;
                }
                return Ok(vec![Mapping::read(document).map(|mapping| Document::Mapping(mapping.into()))]);
            }
            if document.is_kind("Catalog") {
                if let Some((scope, namespace)) = &object {
                    scope.admit_shared("Catalog", namespace, document)?;
                }
                return Ok(vec![Catalog::read(document).map(|catalog| Document::Catalog(catalog.into()))]);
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
            Ok(self.bind(manifest, folder, bundle))
        };
        let all = documents(source, load).unwrap_or_else(|problem| vec![Err(problem)]);
        all.into_iter().flat_map(|loaded| loaded.unwrap_or_else(|problem| vec![Err(problem)])).collect()
    }

    /// Gives a manifest of a built-in plugin what it does not state itself.
    pub fn inherit(&self, manifest: &mut Manifest) {
        if let Some(default) = DEFAULTS.iter().find(|own| self.has_builtins && own.plugin == manifest.plugin) {
            manifest.inherit(default);
        }
    }

    /// A manifest's policy, with the Mappings and Catalogs of its package. It gives all of those or none.
    fn bind(&mut self, mut manifest: Manifest, folder: &Path, bundle: &mut Bundle) -> Loaded {
        let bound = self.plugins.resolve(&mut manifest, folder, bundle).and_then(|resolved| {
            let (mut all, plugin) = match resolved {
                Resolved::Plugin(plugin) => (Vec::new(), Some(plugin)),
                Resolved::Package(parts, plugin) => {
                    manifest.package_name = Some(parts.package.name.clone());
                    manifest.package_version = Some(parts.package.version.clone());
                    if let Some(packaged) = &parts.policy {
                        manifest.adopt(packaged);
                    }
                    (parts.into_documents(&manifest)?, plugin)
                }
            };
            if let Some(plugin) = plugin {
                if manifest.name.is_empty() {
                    manifest.name = plugin.description().name.as_str().into();
                }
                all.push(Document::Policy(Policy::new(manifest, &plugin)?.into()));
            }
            Ok(all)
        });
        bound.map_or_else(|problem| vec![Err(problem)], |all| all.into_iter().map(Ok).collect())
    }
}
