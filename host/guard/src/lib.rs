//! Decides which proposals may run, and takes each plan to its end. It does no I/O, reads no clock and knows no
//! provider.
//!
//! ```text
//! PolicyResult ─▶ PlanManager ─▶ open Plan ─decide─▶ running Plan ─▶ StepRequest, answered by a StepReply
//!                      └─▶ LedgerLines for the store, Notices for the sinks
//! ```

mod admission;
mod alerts;
mod controls;
mod decide;
mod hash;
mod ledger;
mod match_fields;
mod notices;
mod peer;
mod plan;
mod plans;
mod proposal;
mod refusal;
mod routing;
mod rules;
mod time;

pub use controls::{Attribution, Controls, NotOwnPause, Proof, Silence, SilenceScope, pauses_ended_by};
pub use decide::{Decision, DecisionInput, decide};
pub use ledger::{About, Explained, LedgerEvent, LedgerLine};
pub use match_fields::MatchFields;
pub use notices::Delivery;
pub use peer::PeerPlan;
pub use plan::{Approval, Checks, End, Plan, Run};
pub use plans::{HOST, NotOpen, PersistedState, PlanManager, PolicyLookup, Requeue, Unsaved};
pub use proposal::{MAX_ACTIONS, PolicyResult, Proposal, ProposedAction, lineage_of};
pub use refusal::Refusal;
pub use routing::{AlertType, Route};
pub use rules::{Budgets, Ceiling, Limit, Mode, PolicyGrants, Rules};
