//! Turns each provider's objects into subjects. One folder in `adapters` holds what is known about one provider.
//!
//! ```text
//! object ─read─▶ Record (an allow-list of fields) ─▶ SourceIndex (records by key) ─build─▶ Subject
//! ```
//!
//! Adapters are written against `adapter`. `ingest` and `index` run them, and are handed them as a [`Registry`], so
//! only `registry` imports a provider. Adapters hold facts and no judgement: no threshold, and no list of what a
//! region offers.

mod adapter;
mod adapters;
mod attributes;
mod builtin;
mod catalog;
mod index;
mod ingest;
mod key;
mod mapping;
mod options;
mod redact;
mod registry;

pub use adapter::{Admitted, DESCRIBED, PodName, REPORTER, Registry, TypeName, Wanted, Watch, patch_of};
pub use attributes::{ATTRIBUTES, Attribute};
pub use builtin::{
    ProviderInfo, admitted, api_groups, next_hints, procedure, provider_names, providers, watches, watches_of,
};
pub use catalog::{Catalog, CatalogDocument, Catalogs};
pub use ingest::{
    Declared, Event, EventType, Header, Listed, ListedError, Normalizer, Opening, Reading, Redacted, RedactedObject,
    Redactor, Snapshot, Times, VERSION_LINE, Version,
};
pub use mapping::{DescribedSpec, FACTS, Mapping, MappingDocument, Mappings, ServedKind};
pub use options::{FILES, Options, Projection};
pub use redact::forbidden_key;
