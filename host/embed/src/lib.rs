//! unwedge's engine inside your own program: load policies, apply events, read findings.
//!
//! It is synchronous, reads no clock and calls no provider. You bring the objects and the time, and nothing is executed.
//!
//! ```
//! use unwedge_embed::{Event, Happening, Monitor, Timestamp, Verdict};
//!
//! let mut monitor = Monitor::builtin()?;
//! let deployment = serde_json::json!({
//!     "apiVersion": "cluster.k8s.io/v1alpha1", "kind": "MachineDeployment",
//!     "metadata": {"name": "workers", "creationTimestamp": "2026-08-22T00:00:00Z"},
//!     "spec": {"replicas": 3}, "status": {"observedGeneration": 1},
//! });
//! monitor.apply(&Event::new(Happening::Added, "prod", Some(&deployment)))?;
//! monitor.advance("2026-08-22T01:00:00Z".parse::<Timestamp>()?);
//!
//! let worst = monitor.findings().map(|said| said.finding.verdict).max();
//! assert_eq!(worst, Some(Verdict::Wedged));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// For the `unwedge` binary. It is no part of this crate's promise.
#[doc(hidden)]
pub mod loading;
mod monitor;
mod objects;

pub use jiff::Timestamp;
pub use monitor::{Change, Monitor, Said};
pub use unwedge_input::Problem;
pub use unwedge_model::{Counts, Finding, Kind, Subject, Totals, Verdict};
pub use unwedge_providers::{Event, Happening};
