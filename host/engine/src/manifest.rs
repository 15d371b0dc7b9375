use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;
use unwedge_guard::Mode;
use unwedge_input::{Diagnostic, Field, InputText, documents};
use unwedge_model::{Kind, Match, Signer, TenantScope, Verb};

/// Where a plugin comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PluginRef {
    /// `builtin:NAME`.
    Builtin(String),
    /// A component, relative to the manifest.
    File(PathBuf),
    /// `oci://…`, as it is written.
    Remote(String),
}

/// What was found out about a plugin from a registry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// Its reference, with the digest of its manifest.
    pub reference: String,
    /// The trusted key that signed it. `None` where the operator asks for none.
    pub signer: Option<Signer>,
}

/// A `Policy` document.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The policy's name in findings.
    pub name: Arc<str>,
    /// Its plugin.
    pub plugin: PluginRef,
    /// Set when a remote plugin is loaded.
    pub origin: Option<Origin>,
    /// What it narrows the plugin's own match to.
    pub matches: Match,
    /// Set for a Policy object outside the daemon's own namespace.
    pub fence: Option<TenantScope>,
    /// Its settings, as written.
    pub settings: Value,
    /// Its mode.
    pub mode: Mode,
    /// The verbs that it may have executed.
    pub allow: Vec<Verb>,
    /// The file that it came from.
    pub file: String,
    /// Whether it is one of the built-in policies, and not a manifest that binds a built-in plugin.
    pub is_default: bool,
    /// Whether it is a Policy object, which anyone with the right to create one may have written.
    pub is_object: bool,
    /// By JSON Pointer, for problems that show only once the plugin is loaded.
    lines: BTreeMap<String, u32>,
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
            fence: None,
            matches: Match::default(),
            settings: serde_json::Map::new().into(),
            mode: Mode::Observe,
            allow: Vec::new(),
            file,
            is_default: false,
            is_object: false,
            lines: BTreeMap::new(),
            states_mode: false,
            states_allow: false,
        }
    }

    /// Reads one document of a file.
    pub fn from_document(file: &str, document: Field<'_>, providers: &[&str]) -> Result<Self, Diagnostic> {
        let (metadata, spec) = document.manifest("Policy", &["plugin", "match", "settings", "mode", "allow"])?;
        let name = metadata.name("name")?;
        let plugin = match spec.required("plugin")?.split_once(':') {
            Some((scheme, name)) if scheme.eq_ignore_ascii_case("builtin") => {
                PluginRef::Builtin(name.trim().to_lowercase())
            }
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("oci") => {
                PluginRef::Remote(spec.required("plugin")?.into())
            }
            Some((_, rest)) if rest.starts_with("//") => {
                let fix = "download the component and give its path, or name it in a registry with oci://";
                return Err(spec.get("plugin").problem("is a URL", fix));
            }
            _ => PluginRef::File(spec.required("plugin")?.into()),
        };
        let mut manifest = Self::implied(name, plugin, file.to_owned());
        manifest.matches = read_match(spec.get("match"), providers)?;
        manifest.allow = read_verbs(spec.get("allow"))?;
        manifest.mode = read_mode(spec.get("mode"))?.unwrap_or_default();
        (manifest.states_mode, manifest.states_allow) = (spec.get("mode").is_present(), spec.has("allow"));
        let settings =
            spec.get("settings").entries()?.into_iter().map(|(key, value)| (key.to_owned(), value.to_json()));
        manifest.settings = Value::Object(settings.collect());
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

    /// A problem at a JSON Pointer, on the line of the nearest thing to it that was written.
    pub(crate) fn problem(&self, pointer: &str, message: impl Display, fix: impl Into<String>) -> Diagnostic {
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

/// Reads a `mode`.
pub fn read_mode(field: Field<'_>) -> Result<Option<Mode>, Diagnostic> {
    Ok(field.one_of(&["observe", "approve", "enforce"])?.map(|name| match name {
        "approve" => Mode::Approve,
        "enforce" => Mode::Enforce,
        _ => Mode::Observe,
    }))
}

/// Reads an `allow`.
pub fn read_verbs(field: Field<'_>) -> Result<Vec<Verb>, Diagnostic> {
    Ok(field.words(Some(&Verb::ALL.map(Verb::name)))?.iter().filter_map(|name| Verb::named(name)).collect())
}

pub(crate) fn read_match(field: Field<'_>, providers: &[&str]) -> Result<Match, Diagnostic> {
    field.only(&["providers", "kinds", "regions", "clusters", "namespaces", "labels"])?;
    Ok(Match {
        providers: field.get("providers").words(Some(providers))?,
        kinds: field.get("kinds").words(Some(&Kind::ALL.map(Kind::name)))?,
        regions: field.get("regions").words(None)?,
        clusters: field.get("clusters").words(None)?,
        namespaces: field.get("namespaces").words(None)?,
        labels: field.get("labels").pairs()?.into_iter().collect(),
    })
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
