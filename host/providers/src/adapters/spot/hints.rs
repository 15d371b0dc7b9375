//! The commands that a person can copy.

use unwedge_model::{Hint, Kind, Subject};

use crate::adapter::{HintContext, object, on};

/// No cure is known, and deleting a cloudspace destroys what support needs to see.
pub(super) fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    vec![evidence_hint(context.subject, context.parent().filter(|parent| parent.kind == Kind::Cluster))]
}

pub(super) fn evidence_hint(subject: &Subject, cloudspace: Option<&Subject>) -> Hint {
    let also = cloudspace.map(|cloudspace| format!(" {}", object(cloudspace))).unwrap_or_default();
    Hint::new("save the evidence for a support ticket", format!("{}{also} -o yaml", on(subject, "get")))
}
