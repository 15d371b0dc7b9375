use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use unwedge_guard::Mode;
use unwedge_input::{
    Diagnostic, Field, InputText, Invalid, ManifestOf, OneOrMany, documents, even_if_null, expect_type,
};
use unwedge_model::{Match, Signer, TenantScope, Verb};

use crate::grants::{mode_schema, verbs_schema};
use unwedge_guard::MatchFields;

/// A Policy manifest, which binds a plugin to its settings and grants.
pub type PolicyDocument = ManifestOf<PolicySpec>;

// Doc comments here and on the types of these fields become descriptions in the Policy CRD.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicySpec {
    /// builtin:NAME, oci://HOST/PATH:TAG, or the path of a component from this file
    #[schemars(with = "String")]
    plugin: PluginRef,
    #[serde(default, rename = "match")]
    matches: MatchFields,
    /// What `unwedge inspect` lists for the plugin
    #[serde(default)]
    settings: Map<String, Value>,
    #[serde(default)]
    #[schemars(schema_with = "mode_schema")]
    mode: Option<Mode>,
    #[serde(default, deserialize_with = "even_if_null")]
    #[schemars(schema_with = "verbs_schema")]
    allow: Option<OneOrMany<Verb>>,
    /// Lets a package's `catalogs` or `mappings` count as your own do, for every policy
    #[serde(default)]
    #[schemars(schema_with = "grant_schema")]
    grant: OneOrMany<Grant>,
}

/// A part of a package that can change what other policies find and do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    Catalogs,
    Mappings,
}

fn grant_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    let names = [Grant::Catalogs, Grant::Mappings];
    schemars::json_schema!({"anyOf": [{"enum": names}, {"type": "array", "items": {"enum": names}}]})
}

/// Where a plugin comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum PluginRef {
    /// `builtin:NAME`.
    Builtin(String),
    /// A component, relative to the manifest.
    File(PathBuf),
    /// `oci://…`, as it is written.
    Remote(String),
}

impl TryFrom<String> for PluginRef {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        match text.split_once(':') {
            Some((scheme, name)) if scheme.eq_ignore_ascii_case("builtin") => {
                Ok(Self::Builtin(name.trim().to_lowercase()))
            }
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("oci") => Ok(Self::Remote(text)),
            Some((_, rest)) if rest.starts_with("//") => {
                let fix = "download the component and give its path, or name it in a registry with oci://";
                Err(Invalid::new("is a URL", fix))
            }
            _ => Ok(Self::File(text.into())),
        }
    }
}

/// Where a plugin from a registry was found, and who signed it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its reference, with the digest of its manifest.
    pub reference: String,
    /// The trusted key that signed it. `None` where the operator asks for none.
    pub signer: Option<Signer>,
}

/// A Policy manifest that has been read and checked.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The policy's name in findings.
    pub name: Arc<str>,
    pub plugin: PluginRef,
    /// Set when a remote plugin is loaded.
    pub origin: Option<Origin>,
    /// Narrows the plugin's own match.
    pub matches: Match,
    /// The match of the policy in its package, which narrows the plugin's too.
    pub package_matches: Match,
    /// Both are set when its plugin turns out to be a package.
    pub package_version: Option<String>,
    pub package_name: Option<String>,
    pub grant: Vec<Grant>,
    /// Set for a Policy object outside the daemon's own namespace.
    pub fence: Option<TenantScope>,
    /// Its settings, as written.
    pub settings: Value,
    pub mode: Mode,
    /// The verbs that it may have executed.
    pub allow: Vec<Verb>,
    /// The file that it came from.
    pub file: String,
    /// Whether it is one of the built-in policies, and not a manifest that binds a built-in plugin.
    pub is_default: bool,
    /// Whether it is a Policy object, which anyone with the right to create one may have written.
    pub is_object: bool,
    /// The line of each value by its JSON Pointer, for errors that show only once the plugin is loaded.
    lines: BTreeMap<String, u32>,
    /// The settings that are written with no value. Inheriting takes them out of `settings`.
    pub(crate) blank_settings: Vec<String>,
    states_mode: bool,
    states_allow: bool,
}

impl Manifest {
    /// Reads every manifest in a file. `providers` are the names that a match may use.
    pub fn read(source: &InputText, providers: &[&str]) -> Vec<Result<Self, Diagnostic>> {
        documents(source, |document| Self::from_document(source.name(), document, providers))
            .unwrap_or_else(|problem| vec![Err(problem)])
    }

    /// The manifest that a component alone stands for: its default settings, in `observe` mode, with no grants.
    pub fn implied(name: &str, plugin: PluginRef, file: String) -> Self {
        Self {
            name: name.into(),
            plugin,
            origin: None,
            package_matches: Match::default(),
            package_version: None,
            package_name: None,
            grant: Vec::new(),
            fence: None,
            matches: Match::default(),
            settings: Map::new().into(),
            mode: Mode::Observe,
            allow: Vec::new(),
            file,
            is_default: false,
            is_object: false,
            lines: BTreeMap::new(),
            blank_settings: Vec::new(),
            states_mode: false,
            states_allow: false,
        }
    }

    /// Reads one document of a file.
    pub fn from_document(file: &str, document: Field<'_>, providers: &[&str]) -> Result<Self, Diagnostic> {
        expect_type(document, "Policy")?;
        let PolicyDocument { metadata, spec, .. } = document.read()?;
        let matches = spec.matches.into_match(providers);
        let mut manifest = Self {
            matches: matches.map_err(|invalid| document.get("spec").get("match").locate(invalid))?,
            blank_settings: spec
                .settings
                .iter()
                .filter(|(_, value)| value.is_null())
                .map(|(key, _)| key.clone())
                .collect(),
            settings: spec.settings.into(),
            states_mode: spec.mode.is_some(),
            mode: spec.mode.unwrap_or_default(),
            states_allow: spec.allow.is_some(),
            allow: spec.allow.unwrap_or_default().into_vec(),
            grant: spec.grant.into_vec(),
            ..Self::implied(&metadata.name.0, spec.plugin, file.to_owned())
        };
        note_lines(document, String::new(), &mut manifest.lines);
        Ok(manifest)
    }

    /// Takes from a built-in policy the settings, mode and grants that this manifest does not state.
    pub fn inherit(&mut self, default: &Self) {
        self.settings = merged(default.settings.clone(), self.settings.take());
        if !self.states_mode {
            self.mode = default.mode;
        }
        if !self.states_allow {
            self.allow.clone_from(&default.allow);
        }
    }

    /// Takes the match and the settings of the policy in its package, and never that policy's mode or grants.
    pub fn adopt(&mut self, packaged: &Self) {
        self.settings = merged(packaged.settings.clone(), self.settings.take());
        self.package_matches = packaged.matches.clone();
    }

    /// A problem at a JSON Pointer, on the line of the nearest thing to it that was written.
    pub fn problem(&self, pointer: &str, message: impl Display, fix: impl Into<String>) -> Diagnostic {
        let mut ancestors = std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0));
        let line = ancestors.find_map(|pointer| self.lines.get(pointer)).copied();
        let field = pointer.trim_start_matches('/').replace('/', ".").replace("~1", "/").replace("~0", "~");
        Diagnostic { line, field: line.map(|_| field), ..Diagnostic::new(&self.file, message, fix) }
    }

    pub(crate) fn setting_problem(&self, pointer: &str, message: impl Display, fix: impl Into<String>) -> Diagnostic {
        let problem = self.problem(&format!("/spec/settings{pointer}"), message, fix);
        match problem.field {
            Some(_) => problem,
            None => Diagnostic {
                field: Some(format!("settings{}", pointer.replace('/', "."))),
                fix: "write a Policy manifest that gives the plugin its settings".into(),
                ..problem
            },
        }
    }

    /// A problem with the plugin that it names.
    pub fn plugin_problem(&self, message: impl Display, fix: impl Into<String>) -> Diagnostic {
        self.problem("/spec/plugin", message, fix)
    }
}

/// Maps merge by key, and null removes a key. A null with nothing to remove stays, for the schema to judge.
fn merged(below: Value, above: Value) -> Value {
    let (mut map, changes) = match (below, above) {
        (Value::Object(map), Value::Object(changes)) => (map, changes),
        (_, above) => return above,
    };
    for (key, change) in changes {
        match map.remove(&key) {
            Some(_) if change.is_null() => {}
            old => _ = map.insert(key, merged(old.unwrap_or_default(), change)),
        }
    }
    map.into()
}

pub(crate) fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn note_lines(field: Field<'_>, pointer: String, lines: &mut BTreeMap<String, u32>) {
    for (key, value) in field.entries().unwrap_or_default() {
        note_lines(value, pointer.clone() + &pointer_step(key), lines);
    }
    for (index, item) in field.items().into_iter().flatten().enumerate() {
        note_lines(item, format!("{pointer}/{index}"), lines);
    }
    lines.insert(pointer, field.line());
}
