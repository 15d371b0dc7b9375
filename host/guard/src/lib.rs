//! Decides which proposals may run, and sees each plan through. It does no I/O and reads no clock.
//!
//! ```text
//! findings ─hear─▶ Desk ─▶ open Plan ─decide─▶ running Plan ─▶ Orders for a source, whose Replies come back
//!                   └─▶ Records for the ledger, Notices for the sinks
//! ```

mod admission;
mod brakes;
mod controls;
mod goal;
mod guard;
mod ledger;
mod manager;
mod notices;
mod plan;
mod proposal;
mod refusal;
mod rules;
mod run;
mod shared;

use std::time::Duration;

pub use controls::{Attribution, Controls, NotOwnPause, Silence, pauses_ended_by};
pub use guard::{Checks, Decision, DecisionInput, decide};
use jiff::Timestamp;
pub use ledger::{About, Explained, LedgerEvent, LedgerLine};
pub use manager::{NotOpen, PersistedState, PlanManager, PolicyLookup, Requeue, Unsaved};
pub use plan::{Approval, End, Plan, Run};
pub use proposal::{PolicyGrants, PolicyResult, Proposal, lineage_of};
pub use refusal::Refusal;
pub use rules::{Budgets, Ceiling, Limit, Mode, Rules};
use sha2::{Digest, Sha256};
pub use shared::PeerPlan;

fn after(time: Timestamp, length: Duration) -> Timestamp {
    time.checked_add(length).unwrap_or(Timestamp::MAX)
}

/// Twelve hex digits that stand for a value, the same in every process.
fn short_hash(value: &impl serde::Serialize) -> String {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hash[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
