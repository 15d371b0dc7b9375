//! A verb as steps on real objects. It is plain data: the guard judges it, the ledger keeps it, and the executor runs it.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Id, Subject};

/// The annotation that keeps every change away from an object and from what belongs to it.
pub const OPT_OUT: &str = "unwedge.dev/opt-out";

/// How long each kind of step is given to show a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waits {
    /// After a nudge.
    pub nudge: Duration,
    /// After a restart.
    pub restart: Duration,
    /// For a replaced machine's successor.
    pub replace: Duration,
    /// For a recycled pool's first node.
    pub recycle: Duration,
    /// The longest that a pool stays at zero.
    pub at_zero: Duration,
}

impl Default for Waits {
    fn default() -> Self {
        Self {
            nudge: Duration::from_mins(2),
            restart: Duration::from_mins(5),
            replace: Duration::from_mins(30),
            recycle: Duration::from_mins(45),
            at_zero: Duration::from_mins(2),
        }
    }
}

/// The steps that carry out a verb on one target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Procedure {
    pub steps: Vec<Step>,
    /// What a person can do if they have not helped.
    pub by_hand: Vec<Hint>,
}

impl Procedure {
    /// The objects that must be as they were judged before it starts, each with the right that it needs on it.
    pub fn checks(&self) -> impl Iterator<Item = (&'static str, &ObjectRef)> {
        let needed = self.steps.iter().filter(|step| matches!(step.kind, StepKind::Change | StepKind::Wake));
        needed.flat_map(|step| match &step.op {
            Op::Delete { object } => vec![("delete", object)],
            Op::Patch { object, witness, .. } => {
                witness.iter().map(|witness| ("get", &**witness)).chain([("patch", object)]).collect()
            }
            Op::Save { .. } | Op::Wait { .. } => Vec::new(),
        })
    }
}

/// Why a verb has no steps on a target. A plan stores it as plain text, so only its words are kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(transparent)]
#[error("{0}")]
pub struct Impossible(String);

impl Impossible {
    pub fn because(reason: impl std::fmt::Display) -> Self {
        Self(reason.to_string())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// What it is for.
    pub about: String,
    /// A command that does the same by hand.
    pub command: Option<String>,
    /// What follows if it fails.
    #[serde(rename = "duty")]
    pub kind: StepKind,
    pub op: Op,
}

impl Step {
    pub fn doing(Hint { about, command }: Hint, kind: StepKind, op: Op) -> Self {
        Self { about, command: Some(command), kind, op }
    }

    /// The step as a command for a person to run.
    pub fn hint(&self) -> Option<Hint> {
        Some(Hint::new(&self.about, self.command.clone()?))
    }

    pub fn waiting(what: &str, goal: Goal, within: Duration) -> Self {
        let about = format!("wait up to {} for {what}", humantime::format_duration(within));
        Self { about, command: None, kind: StepKind::Wait, op: Op::Wait { goal, within } }
    }
}

/// A step's role in its plan, which decides whether it is retried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// It is sent once at most, and only to the object as it was judged.
    Change,
    /// It wakes a producer after a deletion, and is retried until it succeeds or is no longer needed.
    Wake,
    /// It wakes a producer too, but is skipped if it fails.
    TryToWake,
    /// It undoes a change, and is retried until it succeeds.
    Restore,
    /// It sends nothing.
    Wait,
}

impl StepKind {
    /// Whether the step completes an earlier change, so that skipping it could leave something deleted or scaled down.
    pub fn is_required_follow_up(self) -> bool {
        matches!(self, Self::Wake | Self::Restore)
    }
}

/// What a step does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Op {
    /// Copies what the adapter reads of some objects into the ledger.
    Save { objects: Vec<ObjectRef> },
    /// Deletes one object.
    Delete { object: ObjectRef },
    /// Merges into one object.
    Patch {
        object: ObjectRef,
        /// The JSON Pointer of an annotation that gets the plan's id, by which a repeat is known.
        mark: String,
        /// What else is merged.
        set: Value,
        /// If `object` is not watched, a watched object that shows that the server is still the one that was judged.
        witness: Option<Box<ObjectRef>>,
    },
    /// Waits for the sources to show something.
    Wait { goal: Goal, within: Duration },
}

impl Op {
    /// The object that it writes to.
    pub fn written(&self) -> Option<&ObjectRef> {
        match self {
            Self::Delete { object } | Self::Patch { object, .. } => Some(object),
            Self::Save { .. } | Self::Wait { .. } => None,
        }
    }
}

/// What a plan waits for. All but `Released` mean that it has helped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Goal {
    /// The policy has a better verdict, and no longer proposes the action.
    Cleared,
    /// The secret has the wanted revisions, and another UID than the one that it is replacing.
    Current { secret: Id, replacing: Option<String> },
    /// A machine of the pool is ready, and newer than any that it had.
    Joined { pool: Id, newer_than: Option<Timestamp> },
    /// The pool has a ready member.
    Serving { pool: Id },
    /// The pool holds no machine.
    Released { pool: Id },
}

/// What came of sending a step.
#[derive(Clone, Debug, PartialEq)]
pub enum StepResult {
    /// It has had its effect, now or before.
    Done,
    /// The evidence that was asked for.
    Saved(Vec<Value>),
    /// It was only looked for, and has had no effect.
    NotDone,
    /// Its object is gone or is no longer as it was, so nothing was sent.
    PreconditionFailed(String),
    /// It was kept from its server, or turned away for the moment, which says nothing of the remedy.
    NotSent(String),
    /// It was refused, and certainly had no effect.
    Refused(String),
    /// It may have had its effect.
    Unknown(String),
}

/// An object of a Kubernetes-style API, as it was judged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectRef {
    /// Its group and version.
    pub api_version: String,
    /// Its plural.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    /// `None` for one that is not watched.
    pub uid: Option<String>,
    /// `None` for one that has none.
    pub generation: Option<u32>,
    /// JSON Pointers with their values, as [`LiveObject::of`] writes them.
    pub expects: Vec<(String, String)>,
}

/// Why a step cannot name a subject's object safely.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unaddressable {
    #[error("its name or namespace is not a valid Kubernetes name")]
    InvalidName,
    #[error("it has no UID, so a step could hit another object of its name")]
    NoUid,
}

/// Whether text is a Kubernetes name. No other may reach a URL: on Spot, a DELETE without one removes every pool.
pub fn is_name(text: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_label = |label: &str| {
        label.starts_with(is_alphanumeric)
            && label.ends_with(is_alphanumeric)
            && label.chars().all(|c| is_alphanumeric(c) || c == '-')
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

/// The JSON Pointer of an annotation in the metadata under `root`.
pub fn annotation(root: &str, key: &str) -> String {
    format!("{root}/metadata/annotations/{}", key.replace('/', "~1"))
}

impl ObjectRef {
    pub fn named(api_version: &str, resource: &str, namespace: &str, name: &str) -> Self {
        let [api_version, resource, namespace, name] = [api_version, resource, namespace, name].map(str::to_owned);
        Self { api_version, resource, namespace, name, uid: None, generation: None, expects: Vec::new() }
    }

    pub fn of(subject: &Subject, api_version: &str) -> Result<Self, Unaddressable> {
        let [resource, namespace] =
            [&subject.resource, &subject.namespace].map(|part| part.as_deref().unwrap_or_default());
        let plural = resource.split('.').next().unwrap_or_default();
        if ![plural, namespace, &subject.name].into_iter().all(is_name) {
            return Err(Unaddressable::InvalidName);
        }
        let uid = subject.uid.clone().ok_or(Unaddressable::NoUid)?;
        let named = Self::named(api_version, plural, namespace, &subject.name);
        Ok(Self { uid: Some(uid.to_string()), generation: subject.generation, ..named })
    }

    pub fn expecting(mut self, pointer: &str, value: impl ToString) -> Self {
        self.expects.push((pointer.into(), plain(value.to_string())));
        self
    }

    /// Its name for people.
    pub fn title(&self) -> String {
        format!("{} {}/{}", self.resource, self.namespace, self.name)
    }

    /// How it differs now, if that matters to a step of this kind.
    pub fn difference(&self, live: Option<&LiveObject>, kind: StepKind) -> Option<String> {
        let Some(live) = live else { return Some(format!("{} does not exist here", self.title())) };
        let changed = self.expects.iter().zip(&live.facts).find(|((_, judged), now)| judged != *now);
        let how = if self.uid.is_some() && self.uid != live.uid {
            "is another object of that name".into()
        } else if live.is_deleting {
            "is being deleted".into()
        } else if let Some(((pointer, _), _)) = changed {
            format!("has had {} changed", pointer.replace("~1", "/"))
        } else if kind.is_required_follow_up() {
            // An opt-out or an edit must not leave a change half done.
            return None;
        } else if live.opted_out {
            format!("has the annotation {OPT_OUT}")
        } else if self.generation.is_some() && self.generation != live.generation {
            "has been edited".into()
        } else {
            return None;
        };
        Some(format!("{} {how}", self.title()))
    }

    /// The live object as it would be if nothing had changed.
    pub fn as_unchanged(&self) -> LiveObject {
        let facts = self.expects.iter().map(|(_, value)| value.clone()).collect();
        LiveObject { uid: self.uid.clone(), generation: self.generation, facts, ..LiveObject::default() }
    }
}

/// Go leaves a zero value out, so absent, false and 0 have to compare equal.
fn plain(text: String) -> String {
    if matches!(&*text, "null" | "false" | "0") { String::new() } else { text }
}

/// An object as its server has it now.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveObject {
    pub uid: Option<String>,
    pub generation: Option<u32>,
    /// Whether it has the [`OPT_OUT`] annotation.
    pub opted_out: bool,
    /// Whether its deletion has begun.
    pub is_deleting: bool,
    /// The values at the pointers that were expected.
    pub facts: Vec<String>,
}

impl LiveObject {
    /// What a server's answer says about an object.
    pub fn of(object: &ObjectRef, json: &Value) -> Self {
        let metadata = &json["metadata"];
        let fact = |(pointer, _): &(String, String)| {
            let value = json.pointer(pointer).unwrap_or(&Value::Null);
            plain(value.as_str().map_or_else(|| value.to_string(), Into::into))
        };
        Self {
            uid: metadata["uid"].as_str().map(Into::into),
            generation: metadata["generation"].as_u64().and_then(|number| number.try_into().ok()),
            opted_out: metadata["annotations"][OPT_OUT]
                .as_str()
                .is_some_and(|value| !value.eq_ignore_ascii_case("false")),
            is_deleting: !metadata["deletionTimestamp"].is_null(),
            facts: object.expects.iter().map(fact).collect(),
        }
    }
}

/// One thing to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Hint {
    /// What it is for.
    pub about: String,
    /// A line for a POSIX shell. It is empty for a step that no command takes.
    pub command: String,
}

impl Hint {
    pub fn new(about: &str, command: String) -> Self {
        Self { about: about.into(), command }
    }
}
