//! The vocabulary that every other crate shares. It does no I/O and knows no provider.
//!
//! ```text
//! adapters ─▶ Subject ─▶ SubjectGraph ─▶ a policy whose Match fits ─▶ Finding
//! ```

mod action;
mod attempt;
mod deletion;
mod dependency;
mod fault;
mod finding;
mod graph;
mod id;
mod matching;
mod notice;
mod object;
mod package;
mod request;
mod shared;
mod signer;
mod spec;
mod subject;
mod subject_ref;
mod time;
mod totals;
mod verb;

pub use action::{
    Goal, Hint, Impossible, LiveObject, OPT_OUT, ObjectRef, Op, Procedure, Step, StepKind, StepResult, Unaddressable,
    Waits, annotation, is_name,
};
pub use attempt::Attempt;
pub use deletion::{Blocker, Deletion};
pub use dependency::DependencyKey;
pub use fault::{Advice, Fault, KnownError};
pub use finding::{Action, Cause, Change, Finding, PathStep, Role, Verdict};
pub use graph::{Changes, PeerKinds, SubjectGraph, SubjectIndex};
pub use id::{FILES, Id, source_of};
pub use matching::{Match, TenantScope};
pub use notice::{Fact, LastNotified, Notice, NoticeItem, NoticeReason, facts};
pub use object::{KeptObject, Location, ObjectPath, ObjectPaths, PathError};
pub use package::{Content, Package};
pub use request::{Operation, StepReply, StepRequest};
pub use shared::{Shared, Text, text};
pub use signer::Signer;
pub use spec::{Disk, Revision, Spec};
pub use subject::{Condition, Conditions, Counts, Gap, Hold, Kind, KubeContext, Link, Pairs, Subject, lookup};
pub use subject_ref::SubjectRef;
pub use thin_vec::{ThinVec, thin_vec};
pub use time::{Basis, DateTime, Moment, Shortfall};
pub use totals::Totals;
pub use verb::{Effect, Outcome, PastAction, Verb};
