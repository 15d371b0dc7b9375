//! The few facts of a `providerSpec` that every cloud has, each under a name of its own.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::Subject;

use crate::catalog::INFRASTRUCTURE;
use crate::redact::Credentials;

pub(super) struct ProviderSpec {
    kind: Option<String>,
    machine_type: Option<String>,
    region: Option<String>,
    zone: Option<String>,
}

impl ProviderSpec {
    /// Reads it from the spec of a Machine or of a template.
    pub fn read(spec: Field<'_>, credentials: &mut Credentials) -> Result<Self, Diagnostic> {
        let value = spec.get("providerSpec").get("value");
        credentials.collect(value);
        // No schema is enforced here, so a value of another shape is passed over.
        let first = |fields: &[Field<'_>]| fields.iter().find_map(|field| field.string().ok()?);
        let placement = value.get("placement");
        Ok(Self {
            kind: value.get("kind").string()?,
            machine_type: first(&["instanceType", "machineType", "vmSize", "flavor"].map(|key| value.get(key))),
            region: first(&[placement.get("region"), value.get("region"), value.get("location")]),
            zone: first(&[placement.get("availabilityZone"), value.get("zone"), value.get("availabilityZone")]),
        })
    }

    pub fn describe(&self, subject: &mut Subject) {
        subject.note(INFRASTRUCTURE, self.kind.as_ref());
        subject.region = self.region.as_ref().map(|region| region.to_lowercase().into());
        subject.spec.machine_type.clone_from(&self.machine_type);
        subject.spec.zones.extend(self.zone.clone());
    }
}

/// Whether Cluster API has taken an object over. Its copy there is then the one that counts.
pub(super) fn is_handed_over(status: Field<'_>) -> Result<bool, Diagnostic> {
    Ok(matches!(status.get("authoritativeAPI").text()?, Some("ClusterAPI" | "Migrating")))
}
