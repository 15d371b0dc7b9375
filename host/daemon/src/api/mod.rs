//! The HTTP API and the admission webhook. Start at `routes.rs`, which lists every route with its types.
//!
//! ```text
//! connections ─▶ auth ─▶ fan_out ─▶ a handler (reads, actions, dry_run) ─▶ queries ─▶ bodies
//! ```

mod actions;
pub mod admission;
mod auth;
pub mod bodies;
mod causes;
mod changes;
mod connections;
mod context;
mod dry_run;
mod dry_run_limits;
mod error;
pub mod fan_out;
mod merge;
mod metrics;
mod openapi;
mod params;
pub mod queries;
mod ratchet;
mod reads;
pub mod reviews;
mod routes;
mod server;
mod silences;
mod web_page;

pub use auth::{Auth, TOKEN_FILE};
pub use context::Daemon;
pub use server::Server;
