//! The daemon's memory on disk: one SQLite file in the state folder.
//!
//! ```text
//! Engine's History + Entries ─save─▶ history.db ─▶ History after a restart, timelines, times to first node
//! PlanManager's Unsaved      ─save─▶            ─▶ plans after a restart, the ledger, the outbox
//! ```
//!
//! Two tables keep older names: `tracks` holds each `SubjectHistory`, and `desk` the plan manager's state.

mod handover;
mod json;
mod ledger;
mod open;
mod outbox;
mod retention;
mod save;
mod store;
mod timeline;

pub use handover::Handover;
pub use ledger::Line;
pub use open::{Error, FILE};
pub use outbox::Outbox;
pub use retention::{Expired, Search};
pub use store::{Delivery, Store, StoredSubject};
pub use timeline::{StoredEntry, StoredEvent};
