use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Something that the host can do. A plugin names one as text, which may be none of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    /// Sends the finding to the operator's sinks.
    Notify,
    /// Records a spec change for a person.
    Suggest,
    /// Lets a `reject` refuse an admission request.
    Deny,
    /// Changes an annotation, so that a controller reconciles.
    Nudge,
    /// Rolls the controller that produces a prerequisite.
    Restart,
    /// Deletes a derived secret and wakes its producer.
    Regenerate,
    /// Deletes one machine that its owner will recreate.
    Replace,
    /// Scales a pool to zero and back.
    Recycle,
}

/// What carrying out a verb does. The guard's rules follow from this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It tells a person something.
    Informs,
    /// It refuses a request that someone else has made.
    Refuses,
    /// It writes to a provider, and leaves every machine running.
    Writes,
    /// It writes to a provider, and takes machines away.
    RemovesMachines,
}

impl Verb {
    /// Every verb, the mildest first.
    pub const ALL: [Self; 8] = [
        Self::Notify,
        Self::Suggest,
        Self::Deny,
        Self::Nudge,
        Self::Restart,
        Self::Regenerate,
        Self::Replace,
        Self::Recycle,
    ];

    #[deny(clippy::wildcard_enum_match_arm, reason = "a new verb has to state its effect")]
    const fn describe(self) -> (&'static str, Effect) {
        match self {
            Self::Notify => ("notify", Effect::Informs),
            Self::Suggest => ("suggest", Effect::Informs),
            Self::Deny => ("deny", Effect::Refuses),
            Self::Nudge => ("nudge", Effect::Writes),
            Self::Restart => ("restart", Effect::Writes),
            Self::Regenerate => ("regenerate", Effect::Writes),
            Self::Replace => ("replace", Effect::RemovesMachines),
            Self::Recycle => ("recycle", Effect::RemovesMachines),
        }
    }

    /// The name in manifests, output and the plugin contract.
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    pub fn effect(self) -> Effect {
        self.describe().1
    }

    /// The verb with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|verb| verb.name() == name)
    }

    /// Whether it writes to a provider.
    pub fn changes(self) -> bool {
        match self.effect() {
            Effect::Informs | Effect::Refuses => false,
            Effect::Writes | Effect::RemovesMachines => true,
        }
    }
}

/// How a plan ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// What it waited for came.
    Helped,
    /// Its steps ran, and what it waited for did not come.
    DidNotHelp,
    /// A step could not run, or its result could not be seen.
    Failed,
}

impl Outcome {
    /// The name in output and the plugin contract.
    pub fn name(self) -> &'static str {
        match self {
            Self::Helped => "helped",
            Self::DidNotHelp => "did-not-help",
            Self::Failed => "failed",
        }
    }
}

/// A plan that has ended, as a policy sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PastAction {
    pub verb: Verb,
    pub began: Timestamp,
    pub ended: Timestamp,
    pub outcome: Outcome,
}
