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

/// A set that holds objects of a kind is taken to hold all of them, unless it is a kustomization.
fn is_closed(link: &Subject, set: &[ManifestFile]) -> bool {
    !names_of(set.iter(), link).is_empty() && !set.iter().any(|file| file.is_kustomized)
}

/// Secrets are seldom kept in a repository as they are.
fn is_unmet(link: &Subject) -> bool {
    link.kind == Kind::Prerequisite && link.exists != Some(true) && link.object_kind.as_deref() != Some("Secret")
}

/// The file in another set that has a linked object, if only one has.
pub fn elsewhere<'a>(link: &Subject, set: &[ManifestFile], all: &'a [Vec<ManifestFile>]) -> Option<&'a ManifestFile> {
    if !is_unmet(link) || is_closed(link, set) {
        return None;
    }
    let mut holders = all.iter().flatten().filter(|file| names_of([*file].into_iter(), link).contains(&&*link.name));
    holders.next().filter(|_| holders.next().is_none())
}

/// If no set holds an object of the link's kind, those are kept somewhere else, and nothing can be said.
pub fn dangling(link: &Subject, set: &[ManifestFile], all: &[Vec<ManifestFile>]) -> Option<Finding> {
    if !is_unmet(link) {
        return None;
    }
    let mut known =
        if is_closed(link, set) { names_of(set.iter(), link) } else { names_of(all.iter().flatten(), link) };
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
