use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Fault, Spec, Subject};

use super::kinds::PROVIDER;
use crate::adapter::{View, named};
use crate::redact::Credentials;

/// A machine's spec. Its cloud's part holds credentials, so only named keys are copied out.
pub(super) struct Template {
    region: Option<String>,
    cloud: Option<String>,
    spec: Spec,
}

impl Template {
    pub fn read(machine: Field<'_>, credentials: &mut Credentials) -> Result<Self, Diagnostic> {
        let provider = machine.get("providerSpec").get("value");
        let cloud = provider.get("cloudProviderSpec");
        credentials.collect(provider);
        // Each cloud has its own word, and its own shape: text, `{value: text}`, or a reference that stays unread.
        let first = |keys: &[&str]| {
            let fields = keys.iter().flat_map(|key| [cloud.get(key), cloud.get(key).get("value")]);
            fields.filter_map(|field| field.string().ok()).flatten().next()
        };
        let spec = Spec {
            machine_type: first(&["instanceType", "serverType", "machineType", "flavor", "vmSize", "size"]),
            zones: first(&["availabilityZone", "zone"]).into_iter().collect(),
            image: first(&["image", "ami"]).or(provider.get("operatingSystem").string()?),
            versions: named([("kubernetes", machine.get("versions").get("kubelet"))])?,
            ..Spec::default()
        };
        let region = first(&["region", "location"]).map(|region| region.to_lowercase());
        Ok(Self { region, cloud: provider.get("cloudProvider").lowercase()?, spec })
    }

    pub fn region(&self) -> Option<String> {
        self.region.clone()
    }

    /// These faults, with what they mean on its cloud.
    pub fn classify(&self, faults: Vec<Fault>, view: &View<'_>) -> Vec<Fault> {
        if faults.is_empty() {
            return faults;
        }
        let mut reporter = Subject { provider: PROVIDER.into(), faults: faults.into(), ..Subject::default() };
        reporter.note("cloud", self.cloud.as_ref());
        view.classify(&mut reporter);
        reporter.faults.into()
    }

    pub fn apply(&self, subject: &mut Subject) {
        subject.region = self.region().map(Into::into);
        subject.spec = self.spec.clone().into();
        subject.note("cloud", self.cloud.as_ref());
    }
}
