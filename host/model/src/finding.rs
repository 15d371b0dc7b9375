use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Id, Moment, Verb};

/// A policy's judgement, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Nothing to do.
    Ok,
    /// Not there yet, for a normal reason.
    Waiting,
    /// A fact that the rule needs could not be observed.
    Unknown,
    /// Worth a look.
    Warn,
    /// It will not finish without help.
    Wedged,
    /// This spec cannot work.
    Reject,
    /// The policy trapped or broke a limit. Only the host sets this.
    Error,
}

impl Verdict {
    /// Every verdict, from best to worst.
    pub const ALL: [Self; 7] =
        [Self::Ok, Self::Waiting, Self::Unknown, Self::Warn, Self::Wedged, Self::Reject, Self::Error];

    /// The name in output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Waiting => "waiting",
            Self::Unknown => "unknown",
            Self::Warn => "warn",
            Self::Wedged => "wedged",
            Self::Reject => "reject",
            Self::Error => "error",
        }
    }
}

/// What one policy says about one subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub verdict: Verdict,
    /// A stable name for the cause.
    pub code: String,
    /// Cause and fix. It holds no elapsed time, which readers render from `since`.
    pub message: String,
    /// The facts that it rests on, by name.
    pub evidence: Vec<(String, String)>,
    /// What the policy proposes.
    pub actions: Vec<Action>,
    /// When the state that it describes began.
    pub since: Option<Moment>,
    /// When it would change with no new facts.
    pub recheck: Option<Timestamp>,
    /// How near it is to the cause, if its policy has said.
    pub role: Option<Role>,
    /// Where its policy found the cause.
    pub cause: Option<Box<Cause>>,
    /// What a person should do first, in words.
    pub first_move: Option<String>,
}

/// The way from a finding's subject to what is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Cause {
    /// The same for all findings that have this cause.
    pub key: String,
    /// What is wrong at the end of the path, in a few words.
    pub note: String,
    /// From the finding's subject down.
    pub path: Vec<PathStep>,
}

/// One subject on the way to a cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PathStep {
    pub id: Id,
    /// Its kind and name.
    pub title: String,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let titles: Vec<_> = self.path.iter().map(|step| &*step.title).collect();
        write!(out, "{}: {}", titles.join(" → "), self.note)
    }
}

/// How near a finding is to the cause of a fault. A report folds the farther under the nearer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It says that something is late.
    Symptom,
    /// It says how things go wrong.
    Pattern,
    /// It says why.
    Cause,
}

impl Finding {
    /// A finding with no evidence, actions or times.
    pub fn new(verdict: Verdict, code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            verdict,
            code: code.into(),
            message: message.into(),
            evidence: Vec::new(),
            actions: Vec::new(),
            since: None,
            recheck: None,
            role: None,
            cause: None,
            first_move: None,
        }
    }

    /// Its message and its first move, for a reader that has room for one text.
    pub fn in_full(&self) -> String {
        match &self.first_move {
            Some(first_move) => format!("{} {first_move}", self.message),
            None => self.message.clone(),
        }
    }
}

/// A proposal. Proposing changes nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// What to do, such as `regenerate`.
    pub verb: String,
    /// The subject to do it to, when that is not the finding's own.
    pub target: Option<Id>,
    /// The edit that a `suggest` asks of a person.
    pub change: Option<Change>,
}

impl Action {
    /// Whether it asks for a write to a provider.
    pub fn is_change(&self) -> bool {
        Verb::named(&self.verb).is_some_and(Verb::changes)
    }
}

/// An edit to one field of a spec.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Change {
    /// The path of the field.
    pub field: String,
    /// Its value now.
    pub from: String,
    /// The value that would work.
    pub to: String,
}
