//! Turns each provider's objects into subjects. One folder holds all that is known about one provider.
//!
//! ```text
//! object ─read─▶ Record (an allow-list of fields) ─▶ Inventory (indexed by tag) ─build─▶ Subject
//! ```
//!
//! Adapters hold facts and no judgement: no threshold, and no list of what a region offers.

mod adapter;
mod cce;
mod credentials;
mod event;
mod fleet;
mod inventory;
mod kubermatic;
mod kubernetes;
mod listing;
mod rancher;
mod reading;
mod record;
mod scrub;
mod snapshot;
mod spot;
mod steps;
mod view;

pub use adapter::{Watch, provider_names, watches};
pub use event::{Event, Happening, VERSION_LINE, is_source_name};
pub use fleet::Fleet;
pub use listing::Listed;
pub use scrub::{Excerpt, Scrubbed, Scrubber, TypeName};
pub use snapshot::{Reading, Snapshot};
pub use steps::{Step, next_steps};

/// The source of a snapshot, and of events that name none.
pub const FILES: &str = "files";

/// What an operator can tell the adapters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The Node label that names a Spot pool. Only third parties document it, so it may differ.
    pub spot_pool_label: String,
}

impl Default for Options {
    fn default() -> Self {
        Self { spot_pool_label: "nodepool.ngpc.rxt.io/name".into() }
    }
}
