//! Every plan, from its proposal to its end. `manager` holds the state, and each of `propose`, `start`, `run`,
//! `operator` and `shards` adds the methods of one stage to it.

mod goal;
mod lookup;
mod manager;
mod operator;
mod outages;
mod propose;
mod run;
mod runner;
mod shards;
mod start;
mod unsaved;

pub use lookup::{PolicyLookup, Requeue};
pub use manager::PlanManager;
pub use operator::NotOpen;
pub use outages::HOST;
pub use unsaved::{PersistedState, Unsaved};
