//! The model's values as the contract's, and what each costs to hand over.

use jiff::Timestamp;
use unwedge_model as model;

use crate::error::Failure;
use crate::wit::unwedge::policy::host;

/// The fuel for testing one subject against a match.
pub const MATCH_FUEL: usize = 20;
/// The fuel for an allocation in the guest, which each string and list needs.
const ALLOCATION: usize = 100;

/// The fuel that copying a value into the guest costs, beyond the call.
pub trait Weigh {
    fn weight(&self) -> usize {
        0
    }
}

impl Weigh for bool {}
impl Weigh for i64 {}
impl Weigh for f64 {}
impl Weigh for host::Counts {}
impl Weigh for host::Moment {}
impl Weigh for host::Shortfall {}
impl Weigh for host::Totals {}

impl Weigh for String {
    fn weight(&self) -> usize {
        ALLOCATION + self.len()
    }
}

impl<T: Weigh> Weigh for Option<T> {
    fn weight(&self) -> usize {
        self.as_ref().map_or(0, T::weight)
    }
}

impl<T: Weigh> Weigh for Vec<T> {
    fn weight(&self) -> usize {
        ALLOCATION + self.iter().map(T::weight).sum::<usize>()
    }
}

impl<A: Weigh, B: Weigh> Weigh for (A, B) {
    fn weight(&self) -> usize {
        self.0.weight() + self.1.weight()
    }
}

macro_rules! weigh_text {
    ($($record:ident: $($field:ident),+;)*) => {$(
        impl Weigh for host::$record {
            fn weight(&self) -> usize {
                0 $(+ self.$field.weight())+
            }
        }
    )*};
}

weigh_text! {
    Attempt: fault;
    Blocker: kind, about;
    Deletion: blockers;
    Condition: name, reason, message;
    Disk: role, class, field;
    Fault: class, code, message;
    FaultDetail: summary, known;
    KnownError: entry, phrase, cause, first_move, runbook;
    PastAction: verb, outcome;
    Revision: aspect, wanted, actual;
}

pub fn millis(time: Option<Timestamp>) -> Option<i64> {
    time.map(Timestamp::as_millisecond)
}

pub fn timestamp(millis: i64) -> wasmtime::Result<Timestamp> {
    Timestamp::from_millisecond(millis).map_err(|_| Failure::Trap("it gave a time that no calendar has".into()).into())
}

pub fn moment(moment: model::Moment) -> host::Moment {
    let basis = match moment.basis {
        model::Basis::Reported => host::Basis::Reported,
        model::Basis::Observed => host::Basis::Observed,
        model::Basis::Assumed => host::Basis::Assumed,
    };
    host::Moment { at: moment.at.as_millisecond(), basis }
}

pub fn counts(model::Counts { desired, granted, launched, registered, ready }: model::Counts) -> host::Counts {
    host::Counts { desired, granted, launched, registered, ready }
}

pub fn shortfall(model::Shortfall { since, progressed, watched }: model::Shortfall) -> host::Shortfall {
    host::Shortfall { since: since.map(moment), progressed: millis(progressed), watched: millis(watched) }
}

pub fn totals(
    model::Totals { subjects, short, owed, ready, last_joined, stalled_since }: model::Totals,
) -> host::Totals {
    host::Totals {
        subjects,
        short,
        owed,
        ready,
        last_joined: millis(last_joined),
        stalled_since: millis(stalled_since),
    }
}

pub fn condition(model::Condition { name, status, reason, message, since, .. }: model::Condition) -> host::Condition {
    let [name, reason, message] = [name, reason, message].map(|text| text.as_str().into());
    host::Condition { name, status, reason, message, since: millis(since) }
}

pub fn fault(model::Fault { class, code, message, at, current, .. }: model::Fault) -> host::Fault {
    host::Fault { class, code, message, at: millis(at), current }
}

pub fn fault_detail(fault: &model::Fault) -> host::FaultDetail {
    let known = fault.known.as_deref().cloned().map(|known| {
        let model::KnownError { entry, phrase, cause, first_move, transient, runbook } = known;
        host::KnownError { entry, phrase, cause, first_move, transient, runbook }
    });
    let summary = fault.summary.as_ref().unwrap_or(&fault.message).clone();
    host::FaultDetail { summary, repeated: millis(fault.repeated), known }
}

pub fn attempt(attempt: model::Attempt) -> host::Attempt {
    host::Attempt {
        began: attempt.began.as_millisecond(),
        ended: attempt.ended.as_millisecond(),
        fault: attempt.fault.map(fault),
    }
}

pub fn past_action(&model::PastAction { verb, began, ended, outcome }: &model::PastAction) -> host::PastAction {
    host::PastAction {
        verb: verb.name().into(),
        began: began.as_millisecond(),
        ended: ended.as_millisecond(),
        outcome: outcome.name().into(),
    }
}

pub fn disk(model::Disk { role, class, size, field, defaulted }: model::Disk) -> host::Disk {
    host::Disk { role, class, size, field, defaulted }
}

pub fn revision(model::Revision { aspect, wanted, actual }: model::Revision) -> host::Revision {
    host::Revision { aspect, wanted, actual }
}

pub fn deletion(model::Deletion { since, blockers }: &model::Deletion) -> host::Deletion {
    let blocker = |blocker: &model::Blocker| host::Blocker { kind: blocker.kind.into(), about: blocker.about.clone() };
    host::Deletion { since: since.map(moment), blockers: blockers.iter().map(blocker).collect() }
}

pub fn overview(subject: &unwedge_model::Subject) -> host::Overview {
    use host::Present;
    let facts = [
        (Present::ATTRIBUTES, !subject.attributes.is_empty()),
        (Present::ATTEMPTS, !subject.attempts.is_empty()),
        (Present::DELETION, subject.deletion.is_some()),
        (Present::EXPECTED_BY, subject.expected_by.is_some()),
        (Present::FAULTS, !subject.faults.is_empty()),
        (Present::GAP, !subject.gaps.is_empty()),
        (Present::HOLDS, !subject.holds.is_empty()),
        (Present::LINKED, !subject.links.is_empty()),
        (Present::PAST_ACTIONS, !subject.past_actions.is_empty()),
        (Present::PHASE, subject.phase.is_some()),
        (Present::REVISIONS, !subject.spec.revisions.is_empty()),
        (Present::SHORTFALL, subject.shortfall.is_some()),
    ];
    host::Overview {
        kind: subject.kind as u8,
        counts: counts(subject.counts),
        has_served: subject.has_served,
        present: facts.into_iter().filter(|(_, has)| *has).fold(Present::empty(), |all, (fact, _)| all | fact),
    }
}
