//! What the daemon knows. One thread owns it: other tasks read it through a [`Handle`], and change it only by a [`Command`].

mod command;
mod data;
mod dry_run;
mod event_queue;
mod handle;
mod shared;

pub use command::{Command, LoadedPolicies, Message, Reply};
pub use data::{Changes, DaemonState, Part, Retention, StreamEvent};
pub use dry_run::{Before, DryRunRequest, PreparedDryRun};
pub use event_queue::{EventQueue, VerdictChange};
pub use handle::{Handle, Heartbeat, Inbox, Urgent};
pub use shared::{Owner, SharedChange, SharedState};
