//! Follows a manifest's `plugin` to a compiled component, a package, or both.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use unwedge_engine::{Manifest, Origin, PluginRef};
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_model::{Content, Package};
use unwedge_sandbox::{Limits, Plugin, Sandbox};

use crate::builtins::{BUILTINS, builtin_package, package_names, plugins};
use crate::bundle::{Bundle, Bytes};
use crate::package::Parts;
use crate::paths::cache;

/// Plugins and packages in registries. An artifact is one with its signatures, and is verified each time it is opened.
pub trait Registries: Send + Sync {
    /// The artifact for a policy whose manifest is in `folder`. A policy with no name is pinned nowhere.
    fn fetch(&self, policy: &str, reference: &str, folder: &Path) -> Result<Vec<u8>, Diagnostic>;

    fn open(&self, reference: &str, artifact: &[u8]) -> Result<(Content, Origin), Diagnostic>;
}

/// What a `plugin` stands for.
pub enum Resolved {
    Plugin(Plugin),
    /// It has a plugin if it has a policy.
    Package(Box<Parts>, Option<Plugin>),
}

impl Resolved {
    pub fn plugin(&self) -> Option<&Plugin> {
        match self {
            Self::Plugin(plugin) => Some(plugin),
            Self::Package(_, plugin) => plugin.as_ref(),
        }
    }
}

struct Compiled {
    /// The bytes that it was compiled from, if it is a file, which may change.
    file: Option<Bytes>,
    plugin: Plugin,
}

pub struct Plugins {
    sandbox: Sandbox,
    limits: Limits,
    /// Policies that name one plugin share its code.
    compiled: HashMap<PluginRef, Compiled>,
    used: HashSet<PluginRef>,
    pub registries: Option<Arc<dyn Registries>>,
}

impl Plugins {
    pub(crate) fn new(limits: Limits) -> Result<Self, Diagnostic> {
        let sandbox = Sandbox::new(cache()).map_err(|error| Diagnostic::new("the sandbox", &error, error.fix()))?;
        Ok(Self { sandbox, limits, compiled: HashMap::new(), used: HashSet::new(), registries: None })
    }

    /// True if these are other limits than before.
    pub fn set_limits(&mut self, limits: Limits) -> bool {
        let changed = std::mem::replace(&mut self.limits, limits) != limits;
        if changed {
            self.compiled.clear();
        }
        changed
    }

    /// Lets go of the plugins that were not asked for since the last call.
    pub fn sweep(&mut self) {
        let used = std::mem::take(&mut self.used);
        self.compiled.retain(|reference, _| used.contains(reference));
    }

    /// Compiles those of the built-in policies in parallel. One that fails does so again when it is asked for.
    pub(crate) fn compile_defaults(&mut self) {
        let reference = |name: &str| PluginRef::Builtin(name.into());
        let lacking: Vec<_> =
            BUILTINS.iter().filter(|builtin| !self.compiled.contains_key(&reference(builtin.name))).collect();
        let compiled = lacking.par_iter().filter_map(|builtin| {
            let plugin = self.sandbox.load(builtin.wasm, self.limits).ok()?;
            Some((reference(builtin.name), Compiled { file: None, plugin }))
        });
        self.compiled.par_extend(compiled);
    }

    /// What a manifest names. If that is remote, the manifest gets its origin.
    pub fn resolve(
        &mut self,
        manifest: &mut Manifest,
        folder: &Path,
        bundle: &mut Bundle,
    ) -> Result<Resolved, Diagnostic> {
        let resolved = match manifest.plugin.clone() {
            PluginRef::Remote(reference) => self
                .remote(&manifest.name, &reference, folder, bundle)
                .and_then(|(content, origin)| self.open(content, &manifest.origin.insert(origin).reference)),
            PluginRef::Builtin(name) => match builtin_package(&name) {
                Some(package) => self.package(package, &format!("builtin:{name}")),
                None => return self.builtin(&name, manifest).map(Resolved::Plugin),
            },
            PluginRef::File(path) => return self.file(&folder.join(path), manifest, bundle).map(Resolved::Plugin),
        };
        resolved.map_err(|problem| {
            if manifest.name.is_empty() {
                return problem;
            }
            let field = problem.field.map(|field| format!(" {field}")).unwrap_or_default();
            manifest.plugin_problem(format_args!("{}{field} {}", problem.file, problem.message), problem.fix)
        })
    }

    /// Content that no manifest has to name. `place` stands for it in messages, and for no other content.
    pub fn open(&mut self, content: Content, place: &str) -> Result<Resolved, Diagnostic> {
        match content {
            Content::Package(package) => self.package(package, place),
            Content::Component(wasm) => {
                let manifest = Manifest::implied("", PluginRef::Remote(place.into()), place.into());
                self.compile(manifest.plugin.clone(), &wasm, None, &manifest).map(Resolved::Plugin)
            }
        }
    }

    /// A component that is not at its path yet.
    pub fn component(&mut self, path: &Path, bytes: &[u8]) -> Result<Plugin, Diagnostic> {
        let manifest = Manifest::implied("", PluginRef::File(path.to_owned()), path.display().to_string());
        self.compile(manifest.plugin.clone(), bytes, Some(bytes.into()), &manifest)
    }

    fn package(&mut self, package: Package, place: &str) -> Result<Resolved, Diagnostic> {
        let parts = Parts::read(package, place)?;
        let plugin = parts.policy.as_ref().map(|policy| match &policy.plugin {
            PluginRef::Builtin(name) => self.builtin(name, policy),
            own => {
                let path = if let PluginRef::File(path) = own { path.to_str() } else { None };
                let missing = || policy.plugin_problem("is not among the package's files", "run `unwedge build`");
                let wasm = path.and_then(|path| parts.package.files.get(path)).ok_or_else(missing)?;
                self.compile(PluginRef::Remote(place.into()), wasm, None, policy)
            }
        });
        let plugin = plugin.transpose()?;
        Ok(Resolved::Package(parts.into(), plugin))
    }

    fn remote(
        &self,
        policy: &str,
        reference: &str,
        folder: &Path,
        bundle: &mut Bundle,
    ) -> Result<(Content, Origin), Diagnostic> {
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

    fn builtin(&mut self, name: &str, manifest: &Manifest) -> Result<Plugin, Diagnostic> {
        let Some((_, wasm)) = plugins().find(|(own, _)| *own == name) else {
            let known: Vec<_> = plugins().map(|(own, _)| own).chain(package_names()).collect();
            return Err(manifest.plugin_problem("is not a built-in plugin", did_you_mean(name, &known)));
        };
        self.compile(PluginRef::Builtin(name.into()), wasm, None, manifest)
    }

    fn file(&mut self, path: &Path, manifest: &Manifest, bundle: &mut Bundle) -> Result<Plugin, Diagnostic> {
        let bytes = bundle.read(path).map_err(|error| {
            // Noted as empty, so that its arrival is watched for.
            bundle.0.insert(path.to_owned(), Arc::default());
            let fix =
                "run `unwedge build`, and give its path from the manifest's folder, or `builtin:NAME` or `oci://…`";
            manifest.plugin_problem(format_args!("cannot read {}: {error}", path.display()), fix)
        })?;
        self.compile(PluginRef::File(path.to_owned()), &bytes, Some(bytes.clone()), manifest)
    }

    fn compile(
        &mut self,
        key: PluginRef,
        wasm: &[u8],
        file: Option<Bytes>,
        manifest: &Manifest,
    ) -> Result<Plugin, Diagnostic> {
        self.used.insert(key.clone());
        if let Some(compiled) = self.compiled.get_mut(&key).filter(|compiled| compiled.file == file) {
            // The caller may keep these bytes, and one copy is enough.
            compiled.file = file;
            return Ok(compiled.plugin.clone());
        }
        let plugin = self.sandbox.load(wasm, self.limits);
        let plugin = plugin.map_err(|error| manifest.plugin_problem(&error, error.fix()))?;
        tracing::debug!(policy = &*manifest.name, digest = plugin.digest(), "loaded");
        self.compiled.insert(key, Compiled { file, plugin: plugin.clone() });
        Ok(plugin)
    }
}
