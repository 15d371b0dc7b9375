//! The HTTP API and the admission webhook. `openapi.json` describes the API, and a test holds the two together.

mod actions;
pub mod admission;
mod auth;
mod causes;
mod connections;
mod context;
mod dry_run;
mod error;
pub mod fan_out;
mod merge;
mod metrics;
mod page;
mod places;
pub mod queries;
mod routes;
mod server;

pub use auth::{Auth, TOKEN_FILE};
pub use context::Daemon;
pub use server::Server;
