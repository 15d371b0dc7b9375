//! The daemon's memory on disk: one SQLite file in the state folder.
//!
//! ```text
//! Engine's History + Entries ─save─▶ history.db ─▶ History after a restart, timelines, times to first node
//! Desk's Unsaved             ─save─▶            ─▶ plans after a restart, the ledger, the outbox
//! ```

mod handover;
mod ledger;
mod open;
mod outbox;
mod past;
mod retention;
mod store;

pub use handover::Handover;
pub use ledger::Line;
pub use open::{Error, FILE};
pub use outbox::Outbox;
pub use past::{Happened, Past};
pub use retention::{Expired, Search};
pub use store::{Delivery, Known, Store};
