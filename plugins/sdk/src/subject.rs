use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use crate::host::Present;
use crate::{
    Attempt, ChildState, Condition, Counts, Deletion, Delivery, Disk, Fault, Hold, Kind, Moment, Outcome, PastAction,
    Revision, Shortfall, Time, Totals, host,
};

fn time(millis: Option<i64>) -> Option<Time> {
    millis.map(Time::from_millis)
}

fn totals(host::Totals { subjects, short, owed, ready, last_joined, stalled_since }: host::Totals) -> Totals {
    Totals { subjects, short, owed, ready, last_joined: time(last_joined), stalled_since: time(stalled_since) }
}

fn fault((fault, detail): (host::Fault, host::FaultDetail)) -> Fault {
    let host::Fault { class, code, message, at, current } = fault;
    let host::FaultDetail { summary, repeated, known } = detail;
    Fault { class, code, message, at: time(at), current, summary, repeated: time(repeated), known }
}

fn subjects(handles: Vec<host::Subject>) -> Vec<Subject> {
    handles.into_iter().map(Subject::new).collect()
}

/// The subjects of one kind within the policy's match, in order of id.
pub fn query(kind: Kind) -> Vec<Subject> {
    subjects(host::query(kind.name()))
}

/// One normalized thing. Most methods ask the host, so keep an answer that you need twice.
#[derive(Debug)]
pub struct Subject {
    handle: host::Subject,
    /// It is boxed, because a query may give very many subjects.
    answers: OnceLock<Box<Answers>>,
}

/// What the host has said already.
#[derive(Debug)]
struct Answers {
    overview: Option<host::Overview>,
    shortfall: OnceLock<Option<host::Shortfall>>,
}

macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident($($key:ident)?) -> $type:ty $(, if $fact:ident)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $key: &str)?) -> $type {
            $(if self.lacks(Present::$fact) {
                return Default::default();
            })?
            self.handle.$name($($key)?)
        }
    )*};
}

impl Subject {
    fn new(handle: host::Subject) -> Self {
        Self { handle, answers: OnceLock::new() }
    }

    fn answers(&self) -> &Answers {
        self.answers.get_or_init(|| Answers { overview: self.handle.overview(), shortfall: OnceLock::new() }.into())
    }

    fn overview(&self) -> Option<&host::Overview> {
        self.answers().overview.as_ref()
    }

    fn lacks(&self, fact: Present) -> bool {
        self.overview().is_some_and(|overview| overview.present.bits() & fact.bits() == 0)
    }

    /// Asks the host, unless the answer is known to be empty.
    fn ask<T: Default>(&self, fact: Present, ask: impl FnOnce(&host::Subject) -> T) -> T {
        if self.lacks(fact) { T::default() } else { ask(&self.handle) }
    }

    #[expect(unsafe_code, reason = "the bindings lend a handle only by reference")]
    pub(crate) fn with_borrowed<T>(handle: &host::Subject, read: impl FnOnce(&Self) -> T) -> T {
        // SAFETY: the handle is live for this call, and `ManuallyDrop` leaves dropping it to its owner.
        let mut subject = ManuallyDrop::new(Self::new(unsafe { host::Subject::from_handle(handle.handle()) }));
        let result = read(&subject);
        drop(subject.answers.take());
        result
    }

    pub(crate) fn handle(&self) -> &host::Subject {
        &self.handle
    }

    getters! {
        /// `provider/source/kind/[namespace/]name`.
        id() -> String;
        /// The UID of its object.
        uid() -> Option<String>;
        /// The adapter that made it, such as `rackspace-spot`.
        provider() -> String;
        /// The object's own name.
        name() -> String;
        /// The kind of its Kubernetes object, such as `AWSMachine`.
        object_kind() -> Option<String>;
        /// The object's namespace.
        namespace() -> Option<String>;
        /// The name of the cluster that it is, or is part of.
        cluster() -> Option<String>;
        /// The provider's region, in lower case.
        region() -> Option<String>;
        /// The name of the source that it is from.
        source() -> String;
        /// One label.
        label(key) -> Option<String>;
        /// All labels.
        labels() -> Vec<(String, String)>;
        /// One of the open facts that an adapter adds.
        attribute(key) -> Option<String>, if ATTRIBUTES;
        /// All such facts.
        attributes() -> Vec<(String, String)>, if ATTRIBUTES;
        /// The vendor's phase: a claim, not evidence.
        phase() -> Option<String>, if PHASE;
        /// Why a fact such as `ready` could not be observed, and how to supply it.
        gap(fact) -> Option<String>, if GAP;
        /// The changes that its adapter has steps for, such as `replace`.
        verbs() -> Vec<String>;
        /// Root and data disks.
        disks() -> Vec<Disk>;
        /// The provider's flavor, server class or instance type.
        machine_type() -> Option<String>;
        /// Availability zones.
        zones() -> Vec<String>;
        /// The operating system or its image.
        image() -> Option<String>;
        /// Versions by component, such as `kubernetes`.
        versions() -> Vec<(String, String)>;
        /// CIDRs by role: `pods`, `services`.
        networks() -> Vec<(String, String)>;
        /// The bid for one machine and hour.
        bid_price() -> Option<f64>;
        /// What one machine and hour costs now.
        market_price() -> Option<f64>;
        /// What a prerequisite is for, such as `bootstrap-secret`.
        role() -> Option<String>;
        /// False for a prerequisite that a listing shows to be missing; `None` where nothing was listed.
        exists() -> Option<bool>;
        /// What a prerequisite should be built from, beside what it was built from.
        revisions() -> Vec<Revision>, if REVISIONS;
    }

    /// What sort of thing it is.
    pub fn kind(&self) -> Kind {
        let known = [Kind::Cluster, Kind::Pool, Kind::Machine, Kind::Node, Kind::Prerequisite, Kind::Workload];
        let position = self.overview().map(|overview| overview.kind.into()).or_else(|| {
            let name = self.handle.kind();
            known.iter().position(|kind| kind.name() == name)
        });
        position.and_then(|at: usize| known.get(at).copied()).unwrap_or(Kind::Other)
    }

    /// Members at each stage. `None` is unknown, which is never zero.
    pub fn counts(&self) -> Counts {
        self.overview().map_or_else(|| self.handle.counts(), |overview| overview.counts)
    }

    /// Whether it is known to have had a ready node at some time.
    pub fn has_served(&self) -> bool {
        self.overview().map_or_else(|| self.handle.has_served(), |overview| overview.has_served)
    }

    /// Its own object, cut down to the paths that the policy has declared. `None` is unknown, and not an empty object.
    pub fn object(&self) -> Option<serde_json::Value> {
        serde_json::from_str(&self.handle.object()?).ok()
    }

    /// When its object was created.
    pub fn created(&self) -> Option<Time> {
        time(self.handle.created())
    }

    /// Set while its own object is being deleted.
    pub fn deletion(&self) -> Option<Deletion> {
        self.ask(Present::DELETION, host::Subject::deletion)
            .map(|deletion| Deletion { since: deletion.since.map(Into::into), blockers: deletion.blockers })
    }

    /// When its own controller's timeout for what it lacks ends, as a MachineHealthCheck's does.
    pub fn expected_by(&self) -> Option<Time> {
        time(self.ask(Present::EXPECTED_BY, host::Subject::expected_by))
    }

    /// When a prerequisite stops working.
    pub fn expires(&self) -> Option<Time> {
        time(self.handle.expires())
    }

    /// Since when a prerequisite's wanted revision has been wanted.
    pub fn wanted_since(&self) -> Option<Moment> {
        self.handle.wanted_since().map(Into::into)
    }

    /// Set while it is known to lack something that it is owed.
    pub fn shortfall(&self) -> Option<Shortfall> {
        let host::Shortfall { since, progressed, watched } =
            (*self.answers().shortfall.get_or_init(|| self.ask(Present::SHORTFALL, host::Subject::shortfall)))?;
        Some(Shortfall { since: since.map(Into::into), progressed: time(progressed), watched: time(watched) })
    }

    /// The object's conditions.
    pub fn conditions(&self) -> Vec<Condition> {
        let typed = |host::Condition { name, status, reason, message, since }| Condition {
            name,
            status,
            reason,
            message,
            since: time(since),
        };
        self.handle.conditions().into_iter().map(typed).collect()
    }

    /// Errors, oldest first.
    pub fn faults(&self) -> Vec<Fault> {
        let faults = self.ask(Present::FAULTS, host::Subject::faults);
        if faults.is_empty() {
            Vec::new()
        } else {
            faults.into_iter().zip(self.handle.fault_details()).map(fault).collect()
        }
    }

    /// The failed attempts on its lineage since the last success, oldest first. A snapshot has none.
    pub fn attempts(&self) -> Vec<Attempt> {
        let typed = |(attempt, detail): (host::Attempt, Option<host::FaultDetail>)| Attempt {
            began: Time::from_millis(attempt.began),
            ended: Time::from_millis(attempt.ended),
            fault: attempt.fault.zip(detail).map(fault),
        };
        let attempts = self.ask(Present::ATTEMPTS, host::Subject::attempts);
        if attempts.is_empty() {
            Vec::new()
        } else {
            attempts.into_iter().zip(self.handle.attempt_details()).map(typed).collect()
        }
    }

    /// The recent actions on it and on its predecessors, oldest first. A snapshot has none.
    pub fn past_actions(&self) -> Vec<PastAction> {
        let typed = |action: host::PastAction| PastAction {
            verb: action.verb,
            began: Time::from_millis(action.began),
            ended: Time::from_millis(action.ended),
            outcome: match action.outcome.as_str() {
                "helped" => Outcome::Helped,
                "did-not-help" => Outcome::DidNotHelp,
                "failed" => Outcome::Failed,
                _ => Outcome::Other,
            },
        };
        self.ask(Present::PAST_ACTIONS, host::Subject::past_actions).into_iter().map(typed).collect()
    }

    /// Whether a verb has been tried on it, and was found not to help, at `since` or later.
    pub fn tried_in_vain(&self, verb: &str, since: Time) -> bool {
        self.past_actions()
            .iter()
            .any(|action| action.verb == verb && action.outcome == Outcome::DidNotHelp && action.ended >= since)
    }

    /// Reasons to leave it alone, its parents' included.
    pub fn holds(&self) -> Vec<Hold> {
        let typed = |name: &String| match name.as_str() {
            "paused" => Hold::Paused,
            "rollout" => Hold::Rollout,
            "deleting" => Hold::Deleting,
            "control-plane-down" => Hold::ControlPlaneDown,
            "control-plane-upgrading" => Hold::ControlPlaneUpgrading,
            "pool-paused" => Hold::PoolPaused,
            "health-check" => Hold::HealthCheck,
            _ => Hold::Other,
        };
        self.ask(Present::HOLDS, host::Subject::holds).iter().map(typed).collect()
    }

    /// What it belongs to.
    pub fn parent(&self) -> Option<Subject> {
        self.handle.parent().map(Self::new)
    }

    /// What belongs to it, of one kind, in order of id.
    pub fn children(&self, kind: Kind) -> Vec<Subject> {
        subjects(self.handle.children(kind.name()))
    }

    /// The first few of those that are in a state. In a large pool this costs far less than [`Subject::children`].
    pub fn first_children(&self, kind: Kind, state: ChildState, most: u32) -> Vec<Subject> {
        let state = match state {
            ChildState::Any => "any",
            ChildState::Short => "short",
            ChildState::Lacking => "lacking",
            ChildState::Deleting => "deleting",
            ChildState::Unserved => "unserved",
        };
        subjects(self.handle.first_children(kind.name(), state, most))
    }

    /// Whether it has a child of this kind in this state.
    pub fn has_child(&self, kind: Kind, state: ChildState) -> bool {
        !self.first_children(kind, state, 1).is_empty()
    }

    /// Subjects in another relation, such as what it `needs`, or the machines `waiting` on a prerequisite.
    pub fn linked(&self, relation: &str) -> Vec<Subject> {
        subjects(self.ask(Present::LINKED, |handle| handle.linked(relation)))
    }

    /// Totals over it and the others of its kind under the same parent.
    pub fn siblings(&self) -> Option<Totals> {
        self.handle.siblings().map(totals)
    }

    /// Totals over its provider's pools in each region, in order of name.
    pub fn regions(&self) -> Vec<(String, Totals)> {
        self.handle.regions().into_iter().map(|(name, sums)| (name, totals(sums))).collect()
    }

    /// Each region but its own in which a member has joined. A policy that reads only this, and not
    /// [`Subject::regions`], is not run again whenever a count changes.
    pub fn deliveries(&self) -> Vec<Delivery> {
        let delivery = |(region, joined, stalled): (String, i64, Option<i64>)| Delivery {
            region,
            last_joined: Time::from_millis(joined),
            stalled_since: time(stalled),
        };
        self.handle.deliveries().into_iter().map(delivery).collect()
    }
}
