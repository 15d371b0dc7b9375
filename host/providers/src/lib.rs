//! Turns each provider's objects into subjects. One folder holds all that is known about one provider.
//!
//! ```text
//! object ─read─▶ Record (an allow-list of fields) ─▶ Inventory (indexed by tag) ─build─▶ Subject
//! ```
//!
//! Adapters hold facts and no judgement: no threshold, and no list of what a region offers.

mod adapter;
mod boot_log;
mod catalog;
mod cce;
mod cluster_api;
mod credentials;
mod described;
mod event;
mod faults;
mod hints;
mod inventory;
mod karpenter;
mod kubermatic;
mod kubernetes;
mod linked;
mod listing;
mod machines;
mod namesake;
mod normalizer;
mod procedure;
mod rancher;
mod reading;
mod record;
mod redact;
mod shapes;
mod snapshot;
mod spot;
mod summary;
mod times;
mod view;

pub use adapter::{Admitted, Wanted, Watch, admitted, provider_names, watches};
pub use catalog::{CLASSES, Catalog, Catalogs};
pub use described::{DESCRIBED, FACTS, Mapping, Mappings};
pub use event::{Event, EventType, VERSION_LINE};
pub use hints::{next_hints, patch_of};
pub use listing::Listed;
pub use namesake::Version;
pub use normalizer::Normalizer;
pub use procedure::procedure;
pub use redact::{Redacted, RedactedObject, Redactor, TypeName};
pub use snapshot::{Reading, Snapshot};
pub use times::Times;

/// The source of a snapshot, and of events that name none.
pub const FILES: &str = "files";

/// The name under which the daemon writes Events.
pub const REPORTER: &str = "unwedge.dev/daemon";

/// What an operator can tell the adapters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The Node label that names a Spot pool. Only third parties document it, so it may differ.
    pub spot_pool_label: String,
    /// machine-controller's `-join-cluster-timeout`, which no object shows.
    pub join_timeout: std::time::Duration,
    /// The kinds that are read beyond those that have an adapter.
    pub mappings: Mappings,
    /// What errors mean, beyond those that the shipped catalogs know.
    pub catalogs: Catalogs,
}

impl Default for Options {
    fn default() -> Self {
        // The longest that any installer is known to set.
        let join_timeout = std::time::Duration::from_mins(25);
        let (mappings, catalogs) = Default::default();
        Self { spot_pool_label: "nodepool.ngpc.rxt.io/name".into(), join_timeout, mappings, catalogs }
    }
}
