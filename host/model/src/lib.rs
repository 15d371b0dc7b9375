//! The vocabulary that every other crate shares. It does no I/O and knows no provider.
//!
//! ```text
//! adapters ─▶ Subject ─▶ World ─▶ a policy whose Match fits ─▶ Finding
//! ```

mod brief;
mod deletion;
mod fault;
mod finding;
mod matching;
mod shared;
mod signer;
mod spec;
mod subject;
mod time;
mod topic;
mod totals;
mod verb;
mod world;

pub use brief::Brief;
pub use deletion::{Blocker, Deletion};
pub use fault::{Fault, KnownError};
pub use finding::{Action, Cause, Change, Finding, Role, Step, Verdict};
pub use matching::{Fence, Match};
pub use shared::{Shared, Text, text};
pub use signer::Signer;
pub use spec::{Disk, Revision, Spec};
pub use subject::{Condition, Conditions, Counts, Gap, Hold, Id, Kind, Link, Pairs, Subject, lookup, source_of};
pub use time::{Attempt, Basis, Moment, Shortfall};
pub use topic::Topic;
pub use totals::Totals;
pub use verb::{Effect, Outcome, PastAction, Verb};
pub use world::{Changes, Elsewhere, Slot, World};
