//! What a pool needs to know of its machines, in a form that is summed without going through all of them again.

use std::sync::Arc;

use jiff::Timestamp;
use smallvec::SmallVec;
use unwedge_model::{Fault, Gap, Hold, Id, Moment, Pairs, Subject, Text, lookup, text};

use crate::adapter::{FAULTS_KEPT, Summary, condition};

/// A machine is *staying* unless it is being deleted, and *lacking* if it is staying and not ready.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub all: u32,
    pub staying: u32,
    pub lacking: u32,
    /// Those that are lacking, and paused.
    pub paused: u32,
    /// Those that are lacking, and have never been ready.
    pub new: u32,
    /// Those that are being deleted, and have been ready.
    pub draining: u32,
    /// Of the staying ones: how many are launched, registered and ready, and of how many each is not known.
    pub stages: [u32; 3],
    unknown: [u32; 3],
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.all += other.all;
        self.staying += other.staying;
        self.lacking += other.lacking;
        self.paused += other.paused;
        self.new += other.new;
        self.draining += other.draining;
        for stage in 0..3 {
            self.stages[stage] += other.stages[stage];
            self.unknown[stage] += other.unknown[stage];
        }
    }

    /// How many are launched, registered and ready, where that is known of every one.
    pub fn known_stages(&self) -> [Option<u32>; 3] {
        [0, 1, 2].map(|stage| (self.unknown[stage] == 0).then_some(self.stages[stage]))
    }
}

#[derive(Clone)]
pub(crate) struct Newest {
    pub created: Option<Timestamp>,
    pub revision: Option<Text>,
    pub labels: Pairs,
}

/// Orders the machines that have an error by how much it tells: a lacking one's, then a known one, then the oldest.
type Telling = (bool, bool, Option<Timestamp>);

#[derive(Clone, Default)]
pub(crate) struct Machines {
    pub count: Tally,
    by_revision: SmallVec<[(Option<Text>, Tally); 1]>,
    pub has_served: bool,
    pub has_control_plane: bool,
    /// Whether one is being deleted or updated.
    pub is_busy: bool,
    pub last_joined: Option<Timestamp>,
    pub region: Option<Text>,
    pub newest: Option<Newest>,
    /// When the newest of those that are launched was made, and the newest of those that are ready.
    pub newest_launched: Option<Timestamp>,
    pub newest_ready: Option<Timestamp>,
    /// The first few of the lacking ones' faults: errors first, and then the oldest.
    pub faults: Vec<Arc<Fault>>,
    pub most_telling: Option<(Telling, Id)>,
    /// When the first of the lacking ones began to lack, and until when its controller waits for it.
    pub oldest_lacking: Option<(Moment, Option<Timestamp>)>,
    /// Why the first whose readiness is not known is so.
    pub ready_gap: Option<Arc<Gap>>,
    /// The first two versions of Kubernetes among them, of which one has to differ from any other.
    pub versions: SmallVec<[Text; 2]>,
}

impl Machines {
    pub fn of(machine: Subject) -> Self {
        let is_staying = machine.deletion.is_none();
        let is_lacking = is_staying && machine.shortfall.is_some();
        let stages = [machine.counts.launched, machine.counts.registered, machine.counts.ready];
        let count = Tally {
            all: 1,
            staying: is_staying.into(),
            lacking: is_lacking.into(),
            paused: (is_lacking && machine.holds.contains(&Hold::Paused)).into(),
            new: (is_lacking && !machine.has_served).into(),
            draining: (!is_staying && machine.has_served).into(),
            stages: stages.map(|stage| stage.filter(|_| is_staying).unwrap_or_default()),
            unknown: stages.map(|stage| (is_staying && stage.is_none()).into()),
        };
        let revision = machine.attribute("revision").map(text);
        let is_updating = condition(&machine.conditions, "Updating").is_some_and(|own| own.status == Some(true));
        let telling =
            (machine.shortfall.is_none(), machine.faults.iter().all(|fault| fault.known.is_none()), machine.created);
        let mut own = Self {
            count,
            by_revision: [(revision.clone(), count)].into(),
            has_served: machine.has_served,
            has_control_plane: machine.control_plane,
            is_busy: !is_staying || is_updating,
            last_joined: machine.last_joined.filter(|_| is_staying),
            region: machine.region.as_deref().map(text),
            newest_launched: machine.created.filter(|_| machine.counts.launched == Some(1)),
            newest_ready: machine.created.filter(|_| machine.counts.ready == Some(1)),
            most_telling: (is_staying && machine.faults.iter().any(Fault::is_error)).then_some((telling, machine.id)),
            oldest_lacking: machine
                .shortfall
                .filter(|_| is_lacking)
                .and_then(|own| Some((own.since?, machine.expected_by))),
            versions: lookup(&machine.spec.versions, "kubernetes").map(text).into_iter().collect(),
            ready_gap: machine.gaps.into_iter().find(|gap| gap.fact == "ready").map(Arc::new),
            faults: machine.faults.into_iter().filter(|_| is_lacking).map(Arc::new).collect(),
            newest: Some(Newest { created: machine.created, revision, labels: machine.labels }),
        };
        own.keep_first_faults();
        own
    }

    /// Those of a pool's current revision.
    pub fn current(&self, pool: &Subject) -> Tally {
        let own = self.by_revision.iter().find(|(revision, _)| revision.as_deref() == pool.attribute("revision"));
        own.map(|(_, count)| *count).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.count.all == 0
    }

    fn keep_first_faults(&mut self) {
        self.faults.sort_by_key(|fault| (!fault.is_error(), fault.at.is_none(), fault.at));
        self.faults.truncate(FAULTS_KEPT);
    }
}

impl Summary for Machines {
    fn add(&mut self, later: &Self) {
        self.count.add(&later.count);
        for (revision, count) in &later.by_revision {
            match self.by_revision.iter_mut().find(|(own, _)| own == revision) {
                Some((_, own)) => own.add(count),
                None => self.by_revision.push((revision.clone(), *count)),
            }
        }
        self.has_served |= later.has_served;
        self.has_control_plane |= later.has_control_plane;
        self.is_busy |= later.is_busy;
        self.last_joined = self.last_joined.max(later.last_joined);
        self.region = self.region.take().or_else(|| later.region.clone());
        self.newest = self.newest.iter().chain(&later.newest).max_by_key(|newest| newest.created).cloned();
        self.newest_launched = self.newest_launched.max(later.newest_launched);
        self.newest_ready = self.newest_ready.max(later.newest_ready);
        self.faults.extend_from_slice(&later.faults);
        self.keep_first_faults();
        self.most_telling = self.most_telling.iter().chain(&later.most_telling).min_by_key(|(rank, _)| *rank).cloned();
        self.oldest_lacking =
            self.oldest_lacking.into_iter().chain(later.oldest_lacking).min_by_key(|(since, _)| since.at);
        self.ready_gap = self.ready_gap.take().or_else(|| later.ready_gap.clone());
        for version in &later.versions {
            if self.versions.len() < 2 && !self.versions.contains(version) {
                self.versions.push(version.clone());
            }
        }
    }
}
