//! The daemon's memory on disk: one SQLite file in the state folder.
//!
//! ```text
//! Engine's History + Entries ─save─▶ history.db ─▶ History after a restart, timelines, times to first node
//! ```

mod open;
mod past;
mod store;

pub use open::{Error, FILE};
pub use past::{Happened, Past};
pub use store::{Delivery, Known, Store};
