//! Carries out the steps that the guard requests. No other crate writes to a provider.
//!
//! ```text
//! StepRequest ─▶ step (what to send, and what the answer means) ─▶ client (one object) ─▶ a source's Connection
//! ```
//!
//! Every write follows a read of its object, and is conditional on the UID and version that were read.

mod client;
mod step;

pub use step::{WriteBlocker, execute};
