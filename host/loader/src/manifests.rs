//! The policies, mappings and catalogs that have loaded.

use unwedge_engine::{Policies, Policy};
use unwedge_input::{Diagnostic, Field};
use unwedge_providers::{Catalog, Catalogs, Mapping, Mappings, Options, Projection, provider_names};

pub type Loaded = Vec<Result<Document, Diagnostic>>;

pub enum Document {
    Policy(Box<Policy>),
    Mapping(Box<Mapping>),
    Catalog(Box<Catalog>),
}

impl Document {
    /// A package's Mapping with no grant is added after all else, so that it is the one to be refused in a clash.
    pub fn goes_last(&self) -> bool {
        matches!(self, Self::Mapping(mapping) if mapping.added_by.is_some())
    }
}

/// The provider that a document brings, if it is a Mapping.
pub(crate) fn provider_of(document: Field<'_>) -> Option<String> {
    document.get("spec").get("provider").lowercase().ok().flatten().filter(|_| document.is_kind("Mapping"))
}

/// The providers that a match may name.
pub(crate) fn providers_with(mapped: &[String]) -> Vec<&str> {
    provider_names().into_iter().chain(mapped.iter().map(String::as_str)).collect()
}

/// All that `--policies` stands for.
#[derive(Default)]
pub struct Manifests {
    pub policies: Policies,
    pub mappings: Mappings,
    pub catalogs: Catalogs,
}

impl Manifests {
    /// These options, with its mappings, catalogs and paths.
    pub fn options(&self, base: &Options) -> Options {
        Options {
            mappings: self.mappings.clone(),
            catalogs: self.catalogs.clone(),
            paths: self.policies.paths(),
            ..base.clone()
        }
    }

    /// What a live source has to keep for them.
    pub fn projection(&self) -> Projection {
        Projection { mappings: self.mappings.clone(), paths: self.policies.paths() }
    }

    /// Adds all of these or, if one clashes, none.
    pub fn add_all(&mut self, documents: Vec<Document>) -> Result<(), Diagnostic> {
        let mut policies = Vec::new();
        let mut mappings = self.mappings.clone();
        let mut catalogs = self.catalogs.clone();
        for document in documents {
            match document {
                Document::Policy(policy) => policies.push(*policy),
                Document::Mapping(mapping) => mappings.add(*mapping)?,
                Document::Catalog(catalog) => catalogs.add(*catalog)?,
            }
        }
        self.policies.add_all(policies)?;
        self.mappings = mappings;
        self.catalogs = catalogs;
        Ok(())
    }

    /// Adds those that have loaded and do not clash, and gives the problems of the others.
    pub fn add_each(&mut self, mut loaded: Loaded) -> Vec<Diagnostic> {
        loaded.sort_by_key(|document| document.as_ref().is_ok_and(Document::goes_last));
        loaded
            .into_iter()
            .filter_map(|document| document.and_then(|document| self.add_all(vec![document])).err())
            .collect()
    }
}
