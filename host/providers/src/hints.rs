//! Commands for a person to copy. The host writes them; a plugin's text reaches one only as a quoted value.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use unwedge_model::{Action, Change, Finding, Kind, Slot, Subject, Verdict, World};

use crate::adapter;

/// One thing to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hint {
    /// What it is for.
    pub about: String,
    /// A line for a POSIX shell.
    pub command: String,
}

impl Hint {
    pub(crate) fn new(about: &str, command: String) -> Self {
        Self { about: about.into(), command }
    }
}

/// A finding with what it is about.
pub(crate) struct Case<'a> {
    pub world: &'a World,
    pub slot: Slot,
    pub subject: &'a Subject,
    finding: &'a Finding,
}

impl<'a> Case<'a> {
    /// The proposals of a verb, each with its target. One that aims at an unrelated subject is left out.
    pub fn proposed(&self, verb: &str) -> impl Iterator<Item = (&'a Action, &'a Subject)> {
        self.finding.actions.iter().filter(move |action| action.verb == verb && is_showable(action)).filter_map(
            |action| {
                let target = action.target.as_ref().map_or(Some(self.slot), |id| self.world.find(id))?;
                self.world.are_related(self.slot, target).then(|| (action, &self.world[target]))
            },
        )
    }

    pub fn parent(&self) -> Option<&'a Subject> {
        self.world.parent(self.slot).map(|parent| &self.world[parent])
    }
}

/// What a person should do about a finding, in order.
pub fn next_hints(world: &World, slot: Slot, finding: &Finding) -> Vec<Hint> {
    let subject = &world[slot];
    match finding.verdict {
        Verdict::Ok | Verdict::Waiting | Verdict::Error => Vec::new(),
        Verdict::Unknown => {
            let below = [Kind::Pool, Kind::Prerequisite].into_iter().flat_map(|kind| world.children(slot, kind));
            let gaps = subject.gaps.iter().chain(below.flat_map(|&child| &world[child].gaps));
            let mut quoted = gaps.filter(|gap| finding.message.contains(&gap.message));
            let command = quoted.find_map(|gap| gap.command.clone());
            command.map(|command| Hint::new("add this output to the input", command)).into_iter().collect()
        }
        Verdict::Warn | Verdict::Wedged | Verdict::Reject => {
            let adapter = adapter::of(&subject.provider);
            let own = adapter.map(|adapter| (adapter.hints)(&Case { world, slot, subject, finding }));
            let describe = || {
                subject
                    .resource
                    .iter()
                    .map(|_| Hint::new("read its status and events", on(subject, "describe")))
                    .collect()
            };
            let own: Vec<_> = own.unwrap_or_else(describe);
            let suggested = suggestion(subject, finding).filter(|_| own.iter().all(|hint| hint.about != CHANGE_SPEC));
            suggested.into_iter().chain(own).collect()
        }
    }
}

pub(crate) const CHANGE_SPEC: &str = "change the spec";

/// A command also goes into chat, where it cannot be defused and still work. So it takes no value that could be markup.
fn is_showable(action: &Action) -> bool {
    let is_plain = |text: &str| {
        !text.contains("//") && text.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:%+=,".contains(c))
    };
    action.change.as_ref().is_none_or(|change| is_plain(&change.to))
}

fn suggestion(subject: &Subject, finding: &Finding) -> Option<Hint> {
    let patch: Vec<_> = finding
        .actions
        .iter()
        .filter(|it| is_showable(it))
        .filter_map(|action| patch_of(action.change.as_ref()?))
        .collect();
    let command = format!("{} --type json -p {}", on(subject, "patch"), quote(&json!(patch).to_string()));
    (subject.resource.is_some() && !patch.is_empty()).then(|| Hint::new(CHANGE_SPEC, command))
}

/// A suggestion as an operation of a JSON Patch. One for anything but a field of the spec has none.
pub fn patch_of(Change { field, from, to }: &Change) -> Option<Value> {
    let dotted = field.replace('[', ".").replace(']', "");
    let keys: Vec<_> = dotted.strip_prefix("spec.")?.split('.').collect();
    let is_plain =
        |key: &&str| !key.is_empty() && key.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    // Decimals stay text, as Kubernetes keeps them.
    let typed = |text: &str| serde_json::from_str(text).ok().filter(|it: &Value| it.is_i64() || it.is_boolean());
    let value = typed(to).filter(|_| from.is_empty() || typed(from).is_some()).unwrap_or_else(|| json!(to));
    // In a map `add` also replaces, and the field may be absent. In a list it would insert.
    let op = if field.ends_with(']') { "replace" } else { "add" };
    keys.iter().all(is_plain).then(|| json!({"op": op, "path": format!("/spec/{}", keys.join("/")), "value": value}))
}

/// One word for a POSIX shell, whatever it holds.
pub(crate) fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./=:,@".contains(&byte));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// `kubectl`, in a namespace if there is one.
pub(crate) fn kubectl(namespace: Option<&str>) -> String {
    namespace.filter(|name| !name.is_empty()).map_or("kubectl".into(), |name| format!("kubectl -n {}", quote(name)))
}

/// A subject's object as `resource/name`, which no name can turn into a flag.
pub(crate) fn object(subject: &Subject) -> String {
    quote(&format!("{}/{}", subject.resource.as_deref().unwrap_or_default(), subject.name))
}

/// `kubectl VERB` on a subject's object.
pub(crate) fn on(subject: &Subject, verb: &str) -> String {
    format!("{} {verb} {}", kubectl(subject.namespace.as_deref()), object(subject))
}
