//! `unwedge run`: sources feed one thread that owns all state, and every other task reads it or sends it commands.
//!
//! ```text
//! sources ─updates─▶ event loop (normalizer, engine, store, recording) ◀─commands─ API, reloader, shards
//!                      ├─▶ a thread for each policy's pass
//!                      └─▶ requests to the executor, notices to the sinks
//! ```

mod api;
pub mod clock;
mod config;
mod event_loop;
mod fetcher;
mod kubernetes;
mod last_good;
mod local_cluster;
mod options;
mod reload;
pub mod remote;
mod retention;
mod run;
mod sharding;
mod state;

pub use api::TOKEN_FILE;
pub use config::{Config, ConfigDocument, ProvidersConfig, parse_bytes};
pub use options::{Options, Recording, Rotation};
pub use run::run;
pub use sharding::peers::LOCAL;
