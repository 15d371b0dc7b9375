//! unwedge's engine inside your own program: load policies, apply events, read findings.
//!
//! It is synchronous, reads no clock and calls no provider. You bring the objects and the time, and nothing is executed.
//!
//! ```
//! use unwedge_embed::{Event, Monitor, Timestamp, Verdict};
//!
//! let mut monitor = Monitor::builtin()?;
//! let deployment = serde_json::json!({
//!     "apiVersion": "cluster.k8s.io/v1alpha1", "kind": "MachineDeployment",
//!     "metadata": {"name": "workers", "creationTimestamp": "2026-08-22T00:00:00Z"},
//!     "spec": {"replicas": 3}, "status": {"observedGeneration": 1},
//! });
//! monitor.apply(&Event::put("prod", &deployment))?;
//! monitor.advance("2026-08-22T01:00:00Z".parse::<Timestamp>()?);
//!
//! let worst = monitor.findings().map(|finding| finding.verdict).max();
//! assert_eq!(worst, Some(Verdict::Wedged));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod event;
mod monitor;
mod results;

pub use event::Event;
pub use jiff::Timestamp;
pub use monitor::Monitor;
pub use results::{Error, Finding, Region, Subject};
pub use serde_json::Value;
pub use unwedge_model::{Counts, Verdict};
