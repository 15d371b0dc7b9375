use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Finding, Kind, Subject, Time};

/// A rule. The type's fields are its settings, and their schema lets the host refuse a wrong one at load.
pub trait Policy: DeserializeOwned + JsonSchema + 'static {
    /// What it does, which subjects it wants and which verbs it may propose.
    const ABOUT: About;

    /// Refuses settings that a schema cannot, such as two that contradict each other.
    fn validate(&self) -> Result<(), Refusal> {
        Ok(())
    }

    /// Judges one subject. `None` says nothing about it.
    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding>;
}

/// A plugin's description of itself.
#[derive(Clone, Copy, Debug)]
pub struct About {
    pub(crate) summary: &'static str,
    pub(crate) providers: &'static [&'static str],
    pub(crate) kinds: &'static [Kind],
    pub(crate) verbs: &'static [&'static str],
    pub(crate) paths: &'static [&'static str],
    pub(crate) lints: bool,
}

impl About {
    /// A plugin that sees every subject and proposes nothing.
    pub const fn new(summary: &'static str) -> Self {
        Self { summary, providers: &[], kinds: &[], verbs: &[], paths: &[], lints: false }
    }

    /// Sees only these providers.
    pub const fn providers(self, providers: &'static [&'static str]) -> Self {
        Self { providers, ..self }
    }

    /// Sees only these kinds.
    pub const fn kinds(self, kinds: &'static [Kind]) -> Self {
        Self { kinds, ..self }
    }

    /// Reads these paths of [`Subject::object`], such as `spec.limits` or `metadata.annotations["a.io/b"]`.
    pub const fn paths(self, paths: &'static [&'static str]) -> Self {
        Self { paths, ..self }
    }

    /// Says that it judges specs, so that `unwedge lint` reports all its findings and not only a `reject`.
    pub const fn lints(self) -> Self {
        Self { lints: true, ..self }
    }

    /// May propose these verbs.
    pub const fn verbs(self, verbs: &'static [&'static str]) -> Self {
        Self { verbs, ..self }
    }
}

/// Why settings cannot be used. The host adds the manifest's file and line.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub(crate) pointer: String,
    pub(crate) message: String,
    pub(crate) fix: String,
}

impl Refusal {
    /// Refuses the setting at `path`, such as `["regions", "eu-de"]`.
    pub fn new(path: &[&str], message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { pointer: pointer(path), message: message.into(), fix: fix.into() }
    }
}

/// Tells `unwedge explain` the value of a setting for this subject, after the policy's own overrides.
pub fn in_force(name: &str, value: impl std::fmt::Display) {
    if crate::host::is_explaining() {
        crate::host::in_force(name, &value.to_string());
    }
}

fn pointer(path: &[&str]) -> String {
    path.iter().map(|key| format!("/{}", key.replace('~', "~0").replace('/', "~1"))).collect()
}

/// Asks for a path of [`Subject::object`] that the setting at `setting` needs. Call it from [`Policy::validate`].
pub fn declare(path: &[String], setting: &[&str]) {
    crate::host::declare(path, &pointer(setting));
}

/// Says that the subject cannot be judged, and why. Its verdict is then `error`.
pub fn fail(message: &str) {
    crate::host::fail(message);
}

/// Whether the subjects are manifests that were never applied, and so have no status or history.
pub fn is_linting() -> bool {
    crate::host::is_linting()
}
