//! Finds references to objects that the manifests should hold and do not.

use unwedge_input::did_you_mean;
use unwedge_model::{Finding, Kind, Subject, Verdict};

use super::files::{ManifestFile, ObjectName};

/// The name that its findings have in place of a policy's.
pub const POLICY: &str = "references";

fn names_of<'a>(files: impl Iterator<Item = &'a ManifestFile>, link: &Subject) -> Vec<&'a str> {
    // A manifest may leave its namespace to the tool that applies it.
    let is_near = |object: &ObjectName| {
        object.namespace.is_empty() || link.namespace.as_ref().is_none_or(|wanted| *wanted == object.namespace)
    };
    let objects = files.flat_map(|file| &file.objects);
    let alike = objects.filter(|object| Some(&*object.kind) == link.object_kind.as_deref() && is_near(object));
    alike.map(|object| &*object.name).collect()
}

/// A set that holds objects of a kind is taken to hold all of them. One that holds none may draw on the other sets.
/// If no set holds any, they are kept somewhere else, and nothing can be said.
pub fn dangling(link: &Subject, set: &[ManifestFile], all: &[Vec<ManifestFile>]) -> Option<Finding> {
    // Secrets are seldom kept in a repository as they are.
    if link.kind != Kind::Prerequisite || link.exists == Some(true) || link.object_kind.as_deref() == Some("Secret") {
        return None;
    }
    let own = names_of(set.iter(), link);
    let mut known = if own.is_empty() { names_of(all.iter().flatten(), link) } else { own };
    if known.is_empty() || known.contains(&&*link.name) {
        return None;
    }
    known.sort_unstable();
    known.dedup();
    let advice = did_you_mean(&link.name, &known);
    let message =
        format!("It names {}, which these manifests do not hold. Add it, or correct the name: {advice}", link.title());
    Some(Finding::new(Verdict::Reject, "reference-missing", message))
}
