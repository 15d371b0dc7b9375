//! Formats a notice for each kind of sink, and sends it once. The daemon keeps the outbox and tries again.
//!
//! Each kind is one file whose config struct implements `SinkKind`, and one line in `registry`.

mod address;
mod alertmanager;
mod error;
mod heartbeat;
mod kind;
mod pager_duty;
mod registry;
mod sink;
mod slack;
mod text;
mod webhook;

pub use error::{SinkError, Undelivered};
pub use kind::Reminder;
pub use sink::{Missed, Sink};
