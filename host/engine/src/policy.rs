use std::sync::Arc;

use jiff::Timestamp;
use unwedge_guard::{PolicyGrants, Proposal};
use unwedge_input::Diagnostic;
use unwedge_model::{Basis, Finding, Match, ObjectPaths, Subject, SubjectGraph, SubjectIndex};
use unwedge_sandbox::{Binding, Instance, LoadError, Plugin, Times, Trace};

use crate::manifest::Manifest;
use crate::outcome::{failed, qualified};
use crate::{paths, settings};

/// A plugin bound by a manifest. It holds no instance, so a clone is cheap and any thread can use one.
#[derive(Clone)]
pub struct Policy {
    manifest: Arc<Manifest>,
    author: Arc<PolicyGrants>,
    plugin: Plugin,
    binding: Arc<Binding>,
    /// For a built-in policy, the manifests that take over the subjects that they match.
    overrides: Arc<[Arc<Binding>]>,
}

/// Two are equal if they say the same of every subject, and may do the same.
impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        let overridden = |policy: &Self| {
            Vec::from_iter(policy.overrides.iter().map(|binding| (binding.scope.clone(), binding.tenant.clone())))
        };
        (&self.author, &self.binding, self.plugin.limits()) == (&other.author, &other.binding, other.plugin.limits())
            && overridden(self) == overridden(other)
    }
}

impl Policy {
    /// Checks the settings against the plugin's schema, then lets the plugin check them.
    pub fn new(manifest: Manifest, plugin: &Plugin) -> Result<Self, Diagnostic> {
        let description = plugin.description();
        let mut binding = Binding {
            name: manifest.name.to_string(),
            settings: settings::check(&manifest, description.settings.as_ref())?.to_string(),
            scope: [&description.matches, &manifest.package_matches, &manifest.matches]
                .into_iter()
                .filter(|part| **part != Match::default())
                .cloned()
                .collect(),
            tenant: manifest.fence.clone(),
            ..Binding::default()
        };
        let mut instance = plugin.start(binding.clone()).map_err(|error| match &error {
            LoadError::Settings(refusal) => manifest.setting_problem(&refusal.pointer, &error, error.fix()),
            _ => manifest.plugin_problem(&error, error.fix()),
        })?;
        binding.paths = paths::allowed(&manifest, description, instance.take_declarations())?;
        let author = PolicyGrants {
            policy: manifest.name.to_string(),
            digest: plugin.digest().into(),
            mode: manifest.mode,
            allow: manifest.allow.clone(),
            declared: description.verbs.clone(),
            tenant: manifest.fence.clone(),
            is_object: manifest.is_object,
        };
        Ok(Self {
            manifest: manifest.into(),
            author: author.into(),
            plugin: plugin.clone(),
            binding: binding.into(),
            overrides: Arc::default(),
        })
    }

    /// This built-in policy as it runs below `others`. `None` if they take over every subject.
    pub(crate) fn below(mut self, others: &[&Self]) -> Option<Self> {
        let (overrides, rest): (Vec<&Self>, Vec<&Self>) =
            others.iter().partition(|other| other.manifest.plugin == self.manifest.plugin);
        let is_total = |other: &&Self| other.manifest.fence.is_none() && other.manifest.matches == Default::default();
        if overrides.iter().any(is_total) {
            return None;
        }
        self.overrides = overrides.iter().map(|other| other.binding.clone()).collect();
        // An override may share the name, since no subject is judged by both. Another plugin may not.
        if rest.iter().any(|other| other.manifest.name == self.manifest.name) {
            let name = format!("builtin:{}", self.manifest.name);
            Arc::make_mut(&mut self.manifest).name = name.as_str().into();
            Arc::make_mut(&mut self.author).policy = name;
        }
        Some(self)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// What the guard knows of it.
    pub fn author(&self) -> &Arc<PolicyGrants> {
        &self.author
    }

    pub fn plugin(&self) -> &Plugin {
        &self.plugin
    }

    /// That of its package, or else that of its plugin.
    pub fn version(&self) -> &str {
        self.manifest.package_version.as_ref().unwrap_or(&self.plugin.description().version)
    }

    /// The paths of objects that it reads or matches by.
    pub fn paths(&self) -> &ObjectPaths {
        &self.binding.paths
    }

    /// The same policy, for manifests that were never applied.
    pub fn linting(mut self) -> Self {
        Arc::make_mut(&mut self.binding).is_linting = true;
        self
    }

    /// An instance that has judged nothing.
    pub fn instance(&self) -> Instance {
        Instance::lazy(self.plugin.clone(), self.binding.clone())
    }

    /// Whether a subject is within its match, and no other policy has taken that over.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.binding.covers(subject) && !self.overrides.iter().any(|binding| binding.covers(subject))
    }

    /// Whether its match can take in subjects of this provider and kind.
    pub fn may_cover(&self, provider: &str, kind: &str) -> bool {
        self.binding.scope.iter().all(|part| part.takes_provider(provider) && part.takes_kind(kind))
    }

    /// Why it does not cover a subject.
    pub fn mismatch_reason(&self, subject: &Subject) -> Option<String> {
        if let Some(fence) = self.manifest.fence.as_ref().filter(|fence| !fence.holds(subject)) {
            return Some(format!("it sees only its own namespace, {}", fence.namespace));
        }
        let matches = [
            ("plugin", &self.plugin.description().matches),
            ("package", &self.manifest.package_matches),
            ("manifest", &self.manifest.matches),
        ];
        for (whose, wanted) in matches {
            if let Some(reason) = wanted.mismatch_reason(subject) {
                return Some(format!("its {whose} {reason}"));
            }
        }
        let other = self.overrides.iter().find(|binding| binding.covers(subject))?;
        Some(format!("it is built in, and the manifest {} takes over from it here", other.name))
    }

    /// Its settings as its plugin gets them, with the defaults that its schema names.
    pub fn settings(&self) -> serde_json::Value {
        let given = serde_json::from_str(&self.binding.settings).unwrap_or_default();
        settings::with_defaults(given, self.plugin.description().settings.as_ref())
    }

    /// What it says about a subject that it covers, and how it comes to that.
    pub fn explain(&self, graph: &Arc<SubjectGraph>, index: SubjectIndex, now: Timestamp) -> (Option<Finding>, Trace) {
        let mut instance = self.instance();
        match instance.explain(graph, index, now) {
            (Ok(finding), trace) => (qualified(finding, &instance.take_reads(), graph, index), trace),
            (Err(failure), trace) => (Some(failed(&failure)), trace),
        }
    }

    /// Whether an instance that has judged nothing, and is shown no assumed time, proposes the same.
    pub(crate) fn confirms(
        &self,
        proposal: &Proposal,
        graph: &Arc<SubjectGraph>,
        now: Timestamp,
        within: std::time::Duration,
    ) -> bool {
        if *self.author != proposal.author {
            return false;
        }
        let Some(index) = graph.find(&proposal.subject.id) else { return false };
        let mut instance = self.instance();
        instance.shorten_timeout(within);
        let finding = instance.evaluate_on(Times::Proven, graph, index, now).ok().flatten();
        finding.is_some_and(|finding| {
            finding.verdict == proposal.verdict
                && finding.code == proposal.code
                && !is_assumed(&finding)
                && proposal.is_in(&finding)
        })
    }
}

pub(crate) fn is_assumed(finding: &Finding) -> bool {
    finding.since.is_some_and(|since| since.basis == Basis::Assumed)
}
