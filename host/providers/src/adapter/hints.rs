//! Commands for a person to copy. The host writes them; a plugin's text reaches one only as a quoted value.

use serde_json::{Value, json};
use unwedge_model::{Action, Change, Finding, Hint, Kind, Subject, SubjectGraph, SubjectIndex, Verdict};

use super::boot_log;
use super::shell::{in_workload_cluster, kubectl, on, quote};
use super::subject::{DRAINING, PROVIDER_ID};

/// A finding with what it is about.
pub(crate) struct HintContext<'a> {
    pub graph: &'a SubjectGraph,
    pub index: SubjectIndex,
    pub subject: &'a Subject,
    pub(super) finding: &'a Finding,
    /// Whether a provider's Nodes are in another cluster than its own objects.
    pub(super) has_remote_nodes: &'a dyn Fn(&str) -> bool,
}

impl<'a> HintContext<'a> {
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
        self.path().rfind(|step| step.resource.is_some()).unwrap_or(self.subject)
    }

    /// Whether the objects leave open what to do, so that it is worth looking further.
    pub fn is_unexplained(&self) -> bool {
        let end = self.end();
        end.exists != Some(false)
            && !end.faults.iter().any(|fault| fault.current && fault.known.is_some() && fault.class != "pending")
    }

    /// The command that shows the boot of a server that is on the way, runs, and has no Node.
    pub fn boot_log(&self) -> Option<Hint> {
        let has_no_node = |machine: &&Subject| {
            machine.counts.launched == Some(1) && machine.counts.registered == Some(0) && machine.deletion.is_none()
        };
        let machine = self.path().chain([self.subject]).find(|step| step.kind == Kind::Machine).filter(has_no_node)?;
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
            _ if end.kind == Kind::Node && (self.has_remote_nodes)(&end.provider) => {
                Hint::new("read its conditions, in the workload cluster", in_workload_cluster(&on(end, "describe")))
            }
            _ if end.id == self.subject.id => Hint::new("read its status and events", on(end, "describe")),
            _ => Hint::new(&format!("read the status and events of {}", end.title()), on(end, "describe")),
        });
        let has_no_pod = self.path().all(|step| step.spec.role.as_deref() != Some("pod"));
        let node =
            self.path().chain([self.subject]).find_map(|machine| machine.attribute(DRAINING)).filter(|_| has_no_pod);
        let pods = node.map(|node| {
            let command = format!(
                "kubectl get pods --all-namespaces --field-selector {}",
                quote(&format!("spec.nodeName={node}"))
            );
            if (self.has_remote_nodes)(&end.provider) {
                let about = "see which Pods are still on its Node, in the workload cluster";
                return Hint::new(about, in_workload_cluster(&command));
            }
            Hint::new("see which Pods are still on its Node", command)
        });
        pods.into_iter().chain(own).chain(self.boot_log()).collect()
    }

    /// The commands for the finding, in order. `from_adapter` gives those that only its provider knows.
    pub(super) fn commands(&self, from_adapter: impl FnOnce() -> Vec<Hint>) -> Vec<Hint> {
        let Self { graph, index, subject, finding, .. } = *self;
        match finding.verdict {
            Verdict::Ok | Verdict::Waiting | Verdict::Error => Vec::new(),
            Verdict::Unknown => {
                let below = [Kind::Pool, Kind::Prerequisite].into_iter().flat_map(|kind| graph.children(index, kind));
                let gaps = subject.gaps.iter().chain(below.flat_map(|&child| &graph[child].gaps));
                let mut quoted = gaps.filter(|gap| finding.message.contains(&gap.message));
                let command = quoted.find_map(|gap| gap.command.clone());
                Vec::from_iter(command.map(|command| Hint::new("add this output to the input", command)))
            }
            Verdict::Warn | Verdict::Wedged | Verdict::Reject => {
                let mut hints = from_adapter();
                if hints.iter().all(|hint| hint.about != CHANGE_SPEC)
                    && let Some(suggested) = suggestion(subject, finding)
                {
                    hints.insert(0, suggested);
                }
                hints
            }
        }
    }

    pub fn parent(&self) -> Option<&'a Subject> {
        self.graph.parent(self.index).map(|parent| &self.graph[parent])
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
    let is_editable = |change: &Change| {
        subject.kind == Kind::Cluster || subject.spec.disks.iter().all(|disk| disk.field != change.field)
    };
    let patch: Vec<_> = finding
        .actions
        .iter()
        .filter(|action| is_showable(action))
        .filter_map(|action| patch_of(action.change.as_ref().filter(|change| is_editable(change))?))
        .collect();
    let command = format!("{} --type json -p {}", on(subject, "patch"), quote(&json!(patch).to_string()));
    (subject.resource.is_some() && !patch.is_empty()).then(|| Hint::new(CHANGE_SPEC, command))
}

/// A suggestion as an operation of a JSON Patch. One for anything but a field of the spec has none.
pub fn patch_of(Change { field, from, to }: &Change) -> Option<Value> {
    let dotted = field.replace('[', ".").replace(']', "");
    let keys: Vec<_> = dotted.strip_prefix("spec.")?.split('.').collect();
    let is_plain =
        |key: &&str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    // Decimals stay text, as Kubernetes keeps them.
    let typed =
        |text: &str| serde_json::from_str(text).ok().filter(|value: &Value| value.is_i64() || value.is_boolean());
    let value = typed(to).filter(|_| from.is_empty() || typed(from).is_some()).unwrap_or_else(|| json!(to));
    // In a map `add` also replaces, and the field may be absent. In a list it would insert.
    let op = if field.ends_with(']') { "replace" } else { "add" };
    keys.iter().all(is_plain).then(|| json!({"op": op, "path": format!("/spec/{}", keys.join("/")), "value": value}))
}
