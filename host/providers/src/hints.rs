//! Commands for a person to copy. The host writes them; a plugin's text reaches one only as a quoted value.

use serde_json::{Value, json};
use unwedge_model::{Action, Change, Finding, Hint, Kind, Subject, SubjectGraph, SubjectIndex, Verdict};

use crate::kubernetes::{DRAINING, PROVIDER_ID};
use crate::{adapter, boot_log};

/// A finding with what it is about.
pub(crate) struct Case<'a> {
    pub graph: &'a SubjectGraph,
    pub index: SubjectIndex,
    pub subject: &'a Subject,
    finding: &'a Finding,
}

impl<'a> Case<'a> {
    /// The proposals of a verb, each with its target. One that aims at an unrelated subject is left out.
    pub fn proposed(&self, verb: &str) -> impl Iterator<Item = (&'a Action, &'a Subject)> {
        self.finding.actions.iter().filter(move |action| action.verb == verb && is_showable(action)).filter_map(
            |action| {
                let target = action.target.as_ref().map_or(Some(self.index), |id| self.graph.find(id))?;
                self.graph.are_related(self.index, target).then(|| (action, &self.graph[target]))
            },
        )
    }

    /// The subjects on the way to its cause.
    fn path(&self) -> impl DoubleEndedIterator<Item = &'a Subject> {
        let steps = self.finding.cause.iter().flat_map(|cause| &cause.path);
        steps.filter_map(|step| Some(&self.graph[self.graph.find(&step.id)?]))
    }

    /// Where the cause is.
    pub fn end(&self) -> &'a Subject {
        self.path().rfind(|it| it.resource.is_some()).unwrap_or(self.subject)
    }

    /// Whether the objects leave open what to do, so that it is worth looking further.
    pub fn is_unexplained(&self) -> bool {
        let end = self.end();
        end.exists != Some(false)
            && !end.faults.iter().any(|it| it.current && it.known.is_some() && it.class != "pending")
    }

    /// The command that shows the boot of a server that is on the way, runs, and has no Node.
    pub fn boot_log(&self) -> Option<Hint> {
        let has_no_node =
            |it: &&Subject| it.counts.launched == Some(1) && it.counts.registered == Some(0) && it.deletion.is_none();
        let machine = self.path().chain([self.subject]).find(|it| it.kind == Kind::Machine).filter(has_no_node)?;
        let command = boot_log::command(machine.attribute(PROVIDER_ID)?, machine.region.as_deref())?;
        Some(Hint::new(&format!("read the boot log of {}", machine.name), command))
    }

    /// The commands that show the object in which the cause is, and what lies behind it.
    pub fn look(&self) -> Vec<Hint> {
        let end = self.end();
        let own = end.resource.as_ref().map(|resource| match end.exists {
            Some(false) => {
                let command = format!("{} get {}", kubectl(end.namespace.as_deref()), quote(resource));
                Hint::new(&format!("see whether {} is there under another name", end.title()), command)
            }
            // A Node of a workload cluster is not where its Machine is.
            _ if end.kind == Kind::Node && end.provider == "cluster-api" => {
                Hint::new("read its conditions, in the workload cluster", on(end, "describe"))
            }
            _ if end.id == self.subject.id => Hint::new("read its status and events", on(end, "describe")),
            _ => Hint::new(&format!("read the status and events of {}", end.title()), on(end, "describe")),
        });
        let is_untold = self.path().all(|it| it.spec.role.as_deref() != Some("pod"));
        let node = self.path().chain([self.subject]).find_map(|it| it.attribute(DRAINING)).filter(|_| is_untold);
        let pods = node.map(|node| {
            let command = format!(
                "kubectl get pods --all-namespaces --field-selector {}",
                quote(&format!("spec.nodeName={node}"))
            );
            let place = if end.provider == "cluster-api" { ", in the workload cluster" } else { "" };
            Hint::new(&format!("see which Pods are still on its Node{place}"), command)
        });
        pods.into_iter().chain(own).chain(self.boot_log()).collect()
    }

    pub fn parent(&self) -> Option<&'a Subject> {
        self.graph.parent(self.index).map(|parent| &self.graph[parent])
    }
}

/// The commands for a finding, in order, and then its first move in words.
pub fn next_hints(graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<Hint> {
    let in_words = finding.first_move.iter().map(|text| Hint::new(text, String::new()));
    commands(graph, index, finding).into_iter().chain(in_words).collect()
}

fn commands(graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<Hint> {
    let subject = &graph[index];
    match finding.verdict {
        Verdict::Ok | Verdict::Waiting | Verdict::Error => Vec::new(),
        Verdict::Unknown => {
            let below = [Kind::Pool, Kind::Prerequisite].into_iter().flat_map(|kind| graph.children(index, kind));
            let gaps = subject.gaps.iter().chain(below.flat_map(|&child| &graph[child].gaps));
            let mut quoted = gaps.filter(|gap| finding.message.contains(&gap.message));
            let command = quoted.find_map(|gap| gap.command.clone());
            command.map(|command| Hint::new("add this output to the input", command)).into_iter().collect()
        }
        Verdict::Warn | Verdict::Wedged | Verdict::Reject => {
            let case = Case { graph, index, subject, finding };
            let own = adapter::of(&subject.provider).map_or_else(|| case.look(), |adapter| (adapter.hints)(&case));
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
    // The disks of a pool, a machine or a template cannot be edited, so such a change is for its successor.
    let is_editable =
        |it: &Change| subject.kind == Kind::Cluster || subject.spec.disks.iter().all(|disk| disk.field != it.field);
    let patch: Vec<_> = finding
        .actions
        .iter()
        .filter(|it| is_showable(it))
        .filter_map(|action| patch_of(action.change.as_ref().filter(|it| is_editable(it))?))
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
