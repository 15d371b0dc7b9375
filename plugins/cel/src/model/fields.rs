//! The fields of `subject`.

use diagnosis::Diagnosis;
use unwedge_sdk::{
    Attempt, Basis, Blocker, Cause, Condition, Counts, Deletion, Disk, Fault, Hold, Kind, KnownError, Moment, Outcome,
    PastAction, Revision, Shortfall, Subject, Totals, Trouble,
};

use super::record::Absence::{Gap, Known, Unknown};
use super::record::FieldType::{Bool, Double, Facts, Int, Labels, List, Map, Object, One, Text, Texts, Timestamp};
use super::record::{Fact, Field, Record, fetched_record, record};

const SPEC: bool = true;
const STATUS: bool = false;

fetched_record!(SUBJECT, "subject", |subject| {
    "id": Text, Known, SPEC => subject.id();
    "name": Text, Known, SPEC => subject.name();
    "namespace": Text, Known, SPEC => subject.namespace();
    "kind": Text, Known, SPEC => subject.kind().name();
    "objectKind": Text, Known, SPEC => subject.object_kind();
    "object": Object, Gap("exists"), SPEC => Fact::Fetched;
    "provider": Text, Known, SPEC => subject.provider();
    "source": Text, Known, SPEC => subject.source();
    "cluster": Text, Unknown, SPEC => subject.cluster();
    "region": Text, Unknown, SPEC => subject.region();
    "labels": Labels, Known, SPEC => Fact::map(subject.labels());
    "attributes": Facts, Known, SPEC => Fact::map(subject.attributes());
    "uid": Text, Unknown, STATUS => subject.uid();
    "created": Timestamp, Unknown, STATUS => subject.created();

    "counts": One(&COUNTS), Known, STATUS => subject.counts();
    "shortfall": One(&SHORTFALL), Known, STATUS => subject.shortfall();
    "hasServed": Bool, Known, STATUS => subject.has_served();
    "phase": Text, Unknown, STATUS => subject.phase();
    "conditions": List(&CONDITION), Known, STATUS => subject.conditions();
    "faults": List(&FAULT), Known, STATUS => subject.faults();
    "cause": One(&CAUSE), Known, STATUS => subject.walk().map(|cause| WordedCause::new(subject, cause));
    "attempts": List(&ATTEMPT), Known, STATUS => subject.attempts();
    "pastActions": List(&PAST_ACTION), Known, STATUS => subject.past_actions();
    "verbs": Texts, Known, STATUS => subject.verbs();
    "holds": Texts, Known, STATUS => subject.holds();
    "deletion": One(&DELETION), Known, STATUS => subject.deletion();
    "expectedBy": Timestamp, Known, STATUS => subject.expected_by();

    "machineType": Text, Gap("spec"), SPEC => subject.machine_type();
    "image": Text, Gap("spec"), SPEC => subject.image();
    "zones": Texts, Gap("spec"), SPEC => subject.zones();
    "disks": List(&DISK), Gap("spec"), SPEC => subject.disks();
    "versions": Facts, Gap("spec"), SPEC => Fact::map(subject.versions());
    "networks": Facts, Gap("spec"), SPEC => Fact::map(subject.networks());
    "bidPrice": Double, Unknown, SPEC => subject.bid_price();
    "marketPrice": Double, Unknown, STATUS => subject.market_price();

    "role": Text, Known, SPEC => subject.role();
    "exists": Bool, Gap("exists"), SPEC => subject.exists();
    "revisions": List(&REVISION), Known, STATUS => subject.revisions();
    "wantedSince": Timestamp, Unknown, STATUS => subject.wanted_since();
    "expires": Timestamp, Known, STATUS => subject.expires();

    "parent": One(&SUBJECT), Known, SPEC => subject.parent();
    "children": One(&CHILDREN), Known, SPEC => Fact::Fetched;
    "linked": One(&LINKED), Known, SPEC => Fact::Fetched;
    "siblings": One(&TOTALS), Known, STATUS => subject.siblings();
    "regions": Map(&TOTALS), Known, STATUS => Fact::map(subject.regions());
});

fetched_record!(CHILDREN, "children", |subject| {
    "pool": List(&SUBJECT), Gap("pools"), SPEC => subject.children(Kind::Pool);
    "machine": List(&SUBJECT), Gap("ready"), STATUS => subject.children(Kind::Machine);
    "node": List(&SUBJECT), Gap("ready"), STATUS => subject.children(Kind::Node);
    "prerequisite": List(&SUBJECT), Known, SPEC => subject.children(Kind::Prerequisite);
    "workload": List(&SUBJECT), Known, STATUS => subject.children(Kind::Workload);
    "cluster": List(&SUBJECT), Known, SPEC => subject.children(Kind::Cluster);
});

fetched_record!(LINKED, "linked", |subject| {
    "needs": List(&SUBJECT), Known, SPEC => subject.linked("needs");
    "checkedBy": List(&SUBJECT), Known, SPEC => subject.linked("checked-by");
    "blockedBy": List(&SUBJECT), Gap("pods"), STATUS => subject.linked("blocked-by");
    "waiting": List(&SUBJECT), Gap("waiting"), STATUS => subject.linked("waiting");
    "backing": List(&SUBJECT), Known, STATUS => subject.linked("backing");
    "nearest": List(&SUBJECT), Known, STATUS => subject.linked("nearest");
    "scaledBy": List(&SUBJECT), Known, STATUS => subject.linked("scaled-by");
});

/// The host's name for a field of `linked`.
pub fn relation(field: &str) -> String {
    field.replace("By", "-by")
}

record!(COUNTS, "counts", |counts: Counts| {
    "desired": Int, Gap("desired") => counts.desired;
    "granted": Int, Gap("desired") => counts.granted;
    "owed": Int, Gap("desired") => counts.owed();
    "launched": Int, Gap("ready") => counts.launched;
    "registered": Int, Gap("ready") => counts.registered;
    "ready": Int, Gap("ready") => counts.ready;
});

record!(SHORTFALL, "shortfall", |shortfall: Shortfall| {
    "since": Timestamp, Unknown => shortfall.since;
    "basis": Text, Unknown => shortfall.since.map(|since| since.basis);
    "progressed": Timestamp, Known => shortfall.progressed.map(Moment::observed);
    "watched": Timestamp, Known => shortfall.watched.map(Moment::observed);
});

record!(CONDITION, "condition", |condition: Condition| {
    "name": Text, Known => condition.name;
    "status": Bool, Unknown => condition.status;
    "reason": Text, Known => condition.reason;
    "message": Text, Known => condition.message;
    "since": Timestamp, Unknown => condition.since;
});

record!(FAULT, "fault", |fault: Fault| {
    "class": Text, Known => fault.class;
    "code": Text, Known => fault.code;
    "message": Text, Known => fault.message;
    "summary": Text, Known => fault.summary;
    "current": Bool, Known => fault.current;
    "at": Timestamp, Unknown => fault.at;
    "repeated": Timestamp, Known => fault.repeated;
    "known": One(&KNOWN), Known => fault.known;
});

record!(KNOWN, "known", |known: KnownError| {
    "entry": Text, Known => known.entry;
    "phrase": Text, Known => known.phrase;
    "cause": Text, Known => known.cause;
    "firstMove": Text, Known => known.first_move;
    "transient": Bool, Known => known.transient;
    "runbook": Text, Known => known.runbook;
});

record!(ATTEMPT, "attempt", |attempt: Attempt| {
    "began": Timestamp, Known => Moment::observed(attempt.began);
    "ended": Timestamp, Known => Moment::observed(attempt.ended);
    "fault": One(&FAULT), Known => attempt.fault;
});

record!(PAST_ACTION, "pastAction", |action: PastAction| {
    "verb": Text, Known => action.verb;
    "began": Timestamp, Known => Moment::observed(action.began);
    "ended": Timestamp, Known => Moment::observed(action.ended);
    "outcome": Text, Known => action.outcome;
});

record!(DELETION, "deletion", |deletion: Deletion| {
    "since": Timestamp, Unknown => deletion.since;
    "blockers": List(&BLOCKER), Known => deletion.blockers;
});

record!(BLOCKER, "blocker", |blocker: Blocker| {
    "kind": Text, Known => blocker.kind;
    "about": Text, Known => blocker.about;
});

record!(DISK, "disk", |disk: Disk| {
    "role": Text, Known => disk.role;
    "class": Text, Unknown => disk.class;
    "size": Int, Unknown => disk.size;
    "field": Text, Known => disk.field;
    "defaulted": Bool, Known => disk.defaulted;
});

record!(REVISION, "revision", |revision: Revision| {
    "aspect": Text, Known => revision.aspect;
    "wanted": Text, Unknown => revision.wanted;
    "actual": Text, Known => revision.actual;
});

record!(TOTALS, "totals", |totals: Totals| {
    "subjects": Int, Known => totals.subjects;
    "short": Int, Known => totals.short;
    "owed": Int, Known => totals.owed;
    "ready": Int, Known => totals.ready;
    "lastJoined": Timestamp, Known => totals.last_joined;
    "stalledSince": Timestamp, Known => totals.stalled_since;
});

struct WordedCause {
    cause: Cause,
    diagnosis: Diagnosis,
}

impl WordedCause {
    fn new(start: &Subject, cause: Cause) -> Self {
        Self { diagnosis: Diagnosis::of(start, &cause), cause }
    }
}

record!(CAUSE, "cause", |worded: WordedCause| {
    "text": Text, Known => worded.diagnosis.text;
    "firstMove": Text, Known => worded.diagnosis.first_move;
    "trouble": Text, Known => &worded.cause.trouble;
    "fault": One(&FAULT), Known => worded.cause.fault().cloned();
    "path": List(&SUBJECT), Known => worded.cause.path;
});

impl From<&Trouble> for Fact {
    fn from(trouble: &Trouble) -> Self {
        Self::from(match trouble {
            Trouble::Missing => "missing",
            Trouble::Failing(_) => "failing",
            Trouble::Held(_) => "held",
            _ => "pending",
        })
    }
}

impl From<Basis> for Fact {
    fn from(basis: Basis) -> Self {
        Self::from(match basis {
            Basis::Reported => "reported",
            Basis::Observed => "observed",
            Basis::Assumed => "assumed",
        })
    }
}

impl From<Outcome> for Fact {
    fn from(outcome: Outcome) -> Self {
        Self::from(match outcome {
            Outcome::Helped => "helped",
            Outcome::DidNotHelp => "did-not-help",
            Outcome::Failed => "failed",
            _ => "other",
        })
    }
}

impl From<Hold> for Fact {
    fn from(hold: Hold) -> Self {
        Self::from(match hold {
            Hold::Paused => "paused",
            Hold::Rollout => "rollout",
            Hold::Deleting => "deleting",
            Hold::ControlPlaneDown => "control-plane-down",
            Hold::ControlPlaneUpgrading => "control-plane-upgrading",
            Hold::PoolPaused => "pool-paused",
            Hold::HealthCheck => "health-check",
            _ => "other",
        })
    }
}
