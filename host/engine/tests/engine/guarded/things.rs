//! A small fleet as plain facts, and the subjects that an adapter would make of them.

use jiff::{SignedDuration, Timestamp};
use unwedge_model::{Counts, Hold, Kind, Moment, Revision, Shortfall, Subject, Verb};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    SpotPool,
    Deployment,
    Machine,
    Secret,
}

/// What fills one place in the fleet. A successor takes its predecessor's place.
#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub sort: Sort,
    pub place: usize,
    pub parent: Option<usize>,
    pub cluster: &'static str,
    pub region: &'static str,
    pub life: u32,
    pub generation: u32,
    pub created: Timestamp,
    pub desired: u32,
    pub ready: Option<u32>,
    /// What each of the two policies says about it.
    pub scripts: [String; 2],
    pub paused: bool,
    pub deleting: bool,
    pub control_plane_down: bool,
    pub opted_out: bool,
    pub control_plane: bool,
    pub rolling_since: Option<Timestamp>,
    pub left_until: Option<Timestamp>,
    pub in_doubt: bool,
}

/// Four Spot pools, and two deployments, each with two machines and a secret.
pub fn fleet(now: Timestamp) -> Vec<Thing> {
    use Sort::*;
    let pools = [("a", "east"), ("a", "east"), ("b", "east"), ("c", "west")]
        .map(|(cluster, region)| (SpotPool, None, cluster, region));
    let family = |at| {
        [(Deployment, None), (Machine, Some(at)), (Machine, Some(at)), (Secret, Some(at))]
            .map(|(sort, parent)| (sort, parent, "k", "fsn"))
    };
    let thing = |(place, (sort, parent, cluster, region))| Thing {
        sort,
        place,
        parent,
        cluster,
        region,
        life: 0,
        generation: 1,
        created: now - SignedDuration::from_hours(100),
        desired: if sort == SpotPool { 3 } else { 1 },
        ready: Some(u32::from(sort == Deployment || [5, 9].contains(&place))),
        scripts: Default::default(),
        paused: false,
        deleting: false,
        control_plane_down: false,
        opted_out: false,
        control_plane: false,
        rolling_since: None,
        left_until: None,
        in_doubt: false,
    };
    pools.into_iter().chain(family(4)).chain(family(8)).enumerate().map(thing).collect()
}

impl Thing {
    /// Spot pools and machines get a new name with each life.
    pub fn name(&self) -> String {
        format!("t{}-{}", self.place, if matches!(self.sort, Sort::SpotPool | Sort::Machine) { self.life } else { 0 })
    }

    pub fn uid(&self) -> String {
        format!("uid-{}-{}", self.place, self.life)
    }

    pub fn id(&self) -> String {
        format!("p/{}/k/{}", if self.sort == Sort::SpotPool { "spot" } else { "kube" }, self.name())
    }

    pub fn is_short(&self) -> bool {
        self.sort != Sort::Secret && self.ready.is_some_and(|ready| ready < self.desired)
    }

    pub fn subject(&self, all: &[Thing]) -> Subject {
        let (provider, kind, resource, verbs): (_, _, _, &[Verb]) = match self.sort {
            Sort::SpotPool => ("rackspace-spot", Kind::Pool, "spotnodepools", &[Verb::Recycle]),
            Sort::Deployment => ("kubermatic", Kind::Pool, "machinedeployments", &[Verb::Nudge, Verb::Restart]),
            Sort::Machine => ("kubermatic", Kind::Machine, "machines", &[Verb::Nudge, Verb::Replace]),
            Sort::Secret => {
                ("kubermatic", Kind::Prerequisite, "secrets", &[Verb::Nudge, Verb::Restart, Verb::Regenerate])
            }
        };
        let scripts = ["a", "b"].into_iter().zip(&self.scripts).filter(|(_, script)| !script.is_empty());
        let since =
            if self.sort == Sort::SpotPool { Moment::assumed(self.created) } else { Moment::reported(self.created) };
        let holds = [
            self.paused.then_some(Hold::Paused),
            self.deleting.then_some(Hold::Deleting),
            self.control_plane_down.then_some(Hold::ControlPlaneDown),
            self.rolling_since.map(|_| Hold::Rollout),
        ];
        let mut subject = Subject {
            id: self.id().into(),
            uid: Some(self.uid().into()),
            generation: Some(self.generation),
            provider: provider.into(),
            kind,
            name: self.name().into(),
            namespace: Some("ns".into()),
            cluster: Some(self.cluster.into()),
            region: Some(self.region.into()),
            resource: Some(resource.into()),
            labels: scripts.map(|(label, script)| (label.into(), script.into())).collect(),
            attributes: [("revision".into(), "1".into())].into(),
            counts: Counts {
                desired: Some(self.desired),
                granted: Some(self.desired),
                ready: self.ready,
                ..Counts::default()
            },
            holds: holds.into_iter().flatten().collect(),
            exists: Some(true),
            created: Some(self.created),
            last_joined: self.rolling_since,
            shortfall: self.is_short().then(|| Shortfall::since(Some(since))),
            lineage: (self.sort == Sort::SpotPool).then(|| format!("line {}", self.place).into()),
            doubt: self.in_doubt.then_some("Node"),
            verbs,
            opted_out: self.opted_out,
            control_plane: self.control_plane,
            left_until: self.left_until,
            parent: self.parent.map(|at| all[at].id().into()),
            ..Subject::default()
        };
        let actual = Some(if self.ready > Some(0) { "new" } else { "old" }.into());
        if self.sort == Sort::Secret {
            subject.spec.revisions.push(Revision { aspect: "revision".into(), wanted: Some("new".into()), actual });
        }
        subject
    }
}
