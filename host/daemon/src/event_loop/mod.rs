//! The one thread that owns the daemon's state. Nothing here waits on the network, and no pass of a policy runs here.

mod commands;
mod dispatch;
mod evaluation;
mod recorder;
mod rotation;
mod run;
mod sink_worker;
mod step;
mod steps;

pub use recorder::Recorder;
pub use run::start;
