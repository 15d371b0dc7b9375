//! The manifests in a package, and what they become under the manifest that names the package.

use std::path::{Component, Path};
use std::sync::Arc;

use serde_json::Value;
use unwedge_engine::{Grant, Manifest, PluginRef};
use unwedge_input::{Diagnostic, Field, InputText, documents, is_data};
use unwedge_model::{Match, Package};
use unwedge_providers::{Catalog, Mapping};

use crate::builtins::DEFAULTS;
use crate::manifests::{Document, provider_of, providers_with};
use crate::paths::holds_no_manifests;

/// A package that has been read.
pub struct Parts {
    pub package: Package,
    pub policy: Option<Manifest>,
    pub mappings: Vec<Mapping>,
    pub catalogs: Vec<Catalog>,
    /// The `spec` of each of those, as it is written.
    pub specs: Vec<Spec>,
}

pub struct Spec {
    pub kind: String,
    pub name: String,
    pub value: Value,
}

/// Whether `--policies` would read this file of a folder.
pub fn is_manifest(path: &str) -> bool {
    is_data(path.as_ref()) && !path.split('/').any(holds_no_manifests)
}

/// A path from one of a package's manifests, as a path in the package. `None` if it leads outside.
fn path_within(manifest: &str, path: &Path) -> Option<String> {
    let mut parts: Vec<_> = manifest.split('/').collect();
    parts.pop();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = parts.pop()?,
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

impl Parts {
    /// `place` is how messages name the package. A component that its policy names gets its path within the package.
    pub fn read(package: Package, place: &str) -> Result<Self, Diagnostic> {
        let open = |(path, bytes): (&String, &Arc<[u8]>)| {
            Ok((path.clone(), InputText::decode(format!("{}/{path}", place.trim_end_matches('/')), bytes.to_vec())?))
        };
        let manifests = package.files.iter().filter(|(path, _)| is_manifest(path));
        let sources = manifests.map(open).collect::<Result<Vec<_>, Diagnostic>>()?;
        let mapped = sources.iter().flat_map(|(_, source)| documents(source, provider_of).unwrap_or_default());
        let mapped: Vec<_> = mapped.flatten().collect();
        let providers = providers_with(&mapped);
        let mut parts = Self { package, policy: None, mappings: Vec::new(), catalogs: Vec::new(), specs: Vec::new() };
        for (path, source) in &sources {
            let added = documents(source, |document| parts.add(path, source.name(), document, &providers))?;
            added.into_iter().collect::<Result<(), _>>()?;
        }
        if parts.specs.is_empty() {
            return Err(Diagnostic::new(place, "holds no Policy, Mapping or Catalog", "write one in policy.yaml"));
        }
        Ok(parts)
    }

    fn add(&mut self, path: &str, file: &str, document: Field<'_>, providers: &[&str]) -> Result<(), Diagnostic> {
        let (kind, name) = if document.is_kind("Mapping") {
            ("mapping", self.mappings.push_mut(Mapping::read(document)?).name.clone())
        } else if document.is_kind("Catalog") {
            ("catalog", self.catalogs.push_mut(Catalog::read(document)?).name.clone())
        } else {
            let mut policy = Manifest::from_document(file, document, providers)?;
            if let Some(other) = &self.policy {
                let message = format!("is a second Policy, after {} in {}", other.name, other.file);
                return Err(document.problem(message, "give each a folder of its own, or merge their rules"));
            }
            let outside = |fix| policy.plugin_problem("is not within the package", fix);
            match &policy.plugin {
                PluginRef::Remote(_) => return Err(outside("`unwedge pull` it into the folder, and give its path")),
                PluginRef::File(component) => {
                    let within = path_within(path, component).ok_or_else(|| outside("move it into the folder"))?;
                    policy.plugin = PluginRef::File(within.into());
                }
                PluginRef::Builtin(_) => {}
            }
            if let Some(default) = DEFAULTS.iter().find(|default| default.plugin == policy.plugin) {
                policy.inherit(default);
            }
            ("policy", self.policy.insert(policy).name.to_string())
        };
        self.specs.push(Spec { kind: kind.into(), name, value: document.get("spec").to_json() });
        Ok(())
    }

    /// Its Mappings and Catalogs, as far as `manifest` lets them count.
    pub(crate) fn into_documents(self, manifest: &Manifest) -> Result<Vec<Document>, Diagnostic> {
        if manifest.fence.is_some() && !(self.mappings.is_empty() && self.catalogs.is_empty()) {
            let message = "is a package with a Mapping or a Catalog, and those affect every namespace";
            return Err(manifest.plugin_problem(message, "move this Policy to the daemon's namespace"));
        }
        let has_settings = manifest.settings.as_object().is_some_and(|settings| !settings.is_empty());
        for (key, is_set) in [
            ("match", manifest.matches != Match::default()),
            ("settings", has_settings),
            ("allow", !manifest.allow.is_empty()),
        ] {
            if is_set && self.policy.is_none() {
                let message = "would have no effect, since its package has only Mappings or Catalogs";
                return Err(manifest.problem(&format!("/spec/{key}"), message, "remove it"));
            }
        }
        // The guard knows a package's own policy by this name.
        if self.policy.is_none() && DEFAULTS.iter().any(|default| default.name == manifest.name) {
            let fix = "give it another, with `unwedge add --as NAME` or in its manifest";
            return Err(manifest.problem("/metadata/name", "is the name of a built-in policy", fix));
        }
        let added_by = |grant| (!manifest.grant.contains(&grant)).then(|| unwedge_model::text(&manifest.name));
        let mut all = Vec::new();
        for mut mapping in self.mappings {
            mapping.file.clone_from(&manifest.file);
            mapping.added_by = added_by(Grant::Mappings);
            all.push(Document::Mapping(mapping.into()));
        }
        for mut catalog in self.catalogs {
            // No other name has a slash, so a package cannot take the name of another catalog.
            catalog.name = format!("{}/{}", manifest.name, catalog.name);
            catalog.file.clone_from(&manifest.file);
            catalog.added_by = added_by(Grant::Catalogs);
            all.push(Document::Catalog(catalog.into()));
        }
        Ok(all)
    }
}

/// The comment at the top of `policy.yaml`, or else the first paragraph of the README.
pub fn summary_of(files: &std::collections::BTreeMap<String, Arc<[u8]>>) -> Option<String> {
    let text = |name: &str| InputText::decode(name.to_owned(), files.get(name)?.to_vec()).ok();
    let comment = text("policy.yaml").map(|manifest| {
        let comments = manifest.lines().map_while(|line| line.strip_prefix('#')).map(str::trim);
        Vec::from_iter(comments.filter(|line| !line.starts_with("yaml-language-server"))).join(" ")
    });
    let paragraph = || {
        let readme = text("README.md")?;
        let is_prose = |line: &&str| line.starts_with(|first: char| first.is_alphanumeric() || first == '`');
        let lines = readme.lines().map(str::trim).skip_while(|line| !is_prose(line));
        Some(Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" "))
    };
    let summary = comment.filter(|comment| !comment.is_empty()).or_else(paragraph)?;
    Some(summary.chars().take(300).collect()).filter(|summary: &String| !summary.is_empty())
}
