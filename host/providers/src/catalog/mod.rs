//! Known errors, as data: the catalogs that ship with the product, and a team's own.

mod document;

use std::sync::{Arc, LazyLock};

use document::ReportedError;
pub use document::{Catalog, CatalogDocument};
use unwedge_input::{Diagnostic, InputText, documents};
use unwedge_model::{Advice, Fault, Subject, Text};

/// The attribute that names a subject's cloud: the kind of its infrastructure object or node class, or a provider's word.
pub(crate) const INFRASTRUCTURE: &str = "infrastructure";

macro_rules! shipped {
    ($($name:literal),*) => {
        [$((concat!("builtin:", $name), include_str!(concat!("../../catalog/", $name, ".yaml")))),*]
    };
}

/// The first entry that fits wins, so a cloud's own errors come before the controllers that wrap them.
const SHIPPED: [(&str, &str); 21] = shipped![
    "objects",
    "scheduling",
    "kubernetes",
    "otc",
    "spot",
    "aws",
    "azure",
    "gcp",
    "openstack",
    "vsphere",
    "hetzner",
    "kubermatic",
    "karpenter",
    "autoscaler",
    "rancher",
    "openshift",
    "gardener",
    "crossplane",
    "cluster-api",
    "generic",
    "wrappers"
];

fn read_shipped((name, text): (&str, &str)) -> Result<Vec<Catalog>, Diagnostic> {
    documents(&InputText::new(name, text), Catalog::read)?.into_iter().collect()
}

/// Read at the first error, so that a healthy fleet pays nothing. A test shows that all of them read.
fn shipped() -> &'static [Catalog] {
    static ALL: LazyLock<Vec<Catalog>> =
        LazyLock::new(|| SHIPPED.into_iter().flat_map(read_shipped).flatten().collect());
    &ALL
}

/// A team's catalogs, which are asked in order and before the shipped ones.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalogs(Vec<Arc<Catalog>>);

impl Catalogs {
    /// Adds one, unless its name is taken.
    pub fn add(&mut self, catalog: Catalog) -> Result<(), Diagnostic> {
        if let Some(other) = self.iter().find(|other| other.name == catalog.name) {
            let message = format!("the catalog {} is also in {}", catalog.name, other.file);
            let problem = Diagnostic::new(&catalog.file, message, "rename one of them");
            return Err(Diagnostic { field: Some("metadata.name".into()), ..problem });
        }
        self.0.push(catalog.into());
        Ok(())
    }

    /// The team's own.
    pub fn iter(&self) -> impl Iterator<Item = &Catalog> {
        self.0.iter().map(Arc::as_ref)
    }

    /// A package's catalog with no grant counts only for the subjects that the same package adds.
    fn find(&self, report: &ReportedError<'_>, added_by: Option<&Text>) -> Option<document::Hit<'_>> {
        self.iter()
            .filter(|catalog| catalog.added_by.is_none() || catalog.added_by.as_ref() == added_by)
            .find_map(|catalog| catalog.find(report))
            .or_else(|| shipped().iter().find_map(|catalog| catalog.find(report)))
    }

    /// What the first of the catalogs that do not count has to say.
    fn advice(&self, report: &ReportedError<'_>, added_by: Option<&Text>) -> Option<Arc<Advice>> {
        self.iter().find_map(|catalog| {
            let from = catalog.added_by.as_ref().filter(|from| Some(*from) != added_by)?;
            Some(Advice { from: from.to_string(), entry: catalog.find(report)?.known.clone() }.into())
        })
    }

    /// Gives each of a subject's faults the meaning that a catalog has for it. A class that an adapter gave stands.
    pub(crate) fn classify(&self, subject: &mut Subject) {
        let mut faults = std::mem::take(&mut subject.faults);
        let mut meanings = Vec::new();
        let infrastructure = subject.attribute(INFRASTRUCTURE).or(subject.attribute("cloud"));
        for fault in faults.iter_mut().filter(|fault| fault.known.is_none()) {
            let reason = fault.code.as_deref().unwrap_or_default();
            let report = ReportedError::new(reason, &fault.message, &subject.provider, infrastructure);
            fault.advice = self.advice(&report, subject.added_by.as_ref());
            let Some(hit) = self.find(&report, subject.added_by.as_ref()) else { continue };
            if [Fault::OTHER, Fault::PENDING].contains(&&*fault.class) {
                fault.class = hit.class.into();
            }
            if [hit.class, TERMINAL].contains(&&*fault.class) {
                fault.known = Some(hit.known.clone());
            }
            // A policy that knows only classes is told both that it is terminal and what it means.
            if fault.class == TERMINAL && hit.class != Fault::OTHER {
                meanings.push(Fault { class: hit.class.into(), code: None, ..fault.clone() });
            }
        }
        subject.faults = [faults, meanings.into()].concat().into();
    }
}

/// The class of an error that its controller says will not pass by itself.
pub(crate) const TERMINAL: &str = "terminal";

#[cfg(test)]
mod tests {
    use super::*;

    fn class(reason: &str, message: &str) -> &'static str {
        Catalogs::default()
            .find(&ReportedError::new(reason, message, "karpenter", None), None)
            .map_or("other", |hit| hit.class)
    }

    #[test]
    fn each_shipped_example_comes_to_its_own_entry_and_no_earlier_one() {
        for file in SHIPPED {
            assert_eq!(read_shipped(file).map(|all| all.len()), Ok(1), "{}", file.0);
        }
        let mut names = std::collections::HashSet::new();
        let all = Catalogs::default();
        let mut mismatched = Vec::new();
        for entry in shipped().iter().flat_map(|catalog| &catalog.entries) {
            let found = entry.with_example(|report| all.find(report, None).map(|hit| hit.known.entry.clone()));
            if found.as_deref() != Some(entry.name()) {
                mismatched.push((entry.name(), found));
            }
            assert!(names.insert(entry.name()), "{} is there twice", entry.name());
        }
        assert!(mismatched.is_empty(), "{mismatched:?}");
    }

    #[test]
    fn an_error_is_classed_by_its_words_and_not_by_a_name_in_it() {
        for (text, wanted) in [
            ("SkuNotAvailable: The requested VM size is currently not available in location", "not-offered"),
            ("Machine type with name 'a3' does not exist in zone 'europe-west1-b'", "not-offered"),
            ("OverconstrainedZonalAllocationRequest", "sold-out"),
            ("InsufficientFreeAddressesInSubnet", "quota"),
            ("Quota 'CPUS' exceeded", "quota"),
            ("An error of type = InvalidConfiguration, with message = the cloud had a hiccup", "other"),
            ("An error of type = InvalidConfiguration, with message = rejected due to invalid credentials", "denied"),
            ("insufficient capacity, AuthFailure.ServiceLinkedRoleCreationNotPermitted", "denied"),
            ("insufficient capacity, truncating instance types, validating minValues", "invalid"),
            ("m7i is not supported in your requested Availability Zone; InsufficientInstanceCapacity", "sold-out"),
            ("m7i is not supported in your requested Availability Zone", "not-offered"),
            ("AMINotFound", "invalid"),
            ("Waiting for AWSMachine quota-svc-7f9", "other"),
            ("0 of 2 completed", "other"),
        ] {
            assert_eq!(class("", text), wanted, "{text}");
        }
    }
}
