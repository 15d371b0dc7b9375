use jiff::Timestamp;
use unwedge_model::{
    Basis, DependencyKey, Hold, Kind, Moment, Shortfall, Spec, Subject, SubjectGraph, SubjectIndex, lookup, source_of,
};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::convert::{self, MATCH_FUEL, Weigh, millis};
use crate::error::Failure;
use crate::reads::Times;
use crate::state::State;
use crate::wit::unwedge::policy::host::{self, HostSubject};

type Handle = Resource<host::Subject>;

/// Every read looks through the parents, so a call that reaches more depends on the whole of each further one.
const MOST_PARENTS: usize = 8;
/// About what it takes to look at the state of one child, in guest instructions.
const STATE_FUEL: usize = 20;

impl State {
    fn answer<T: Weigh>(&mut self, asked: usize, value: T) -> Result<T> {
        self.charge(asked + value.weight())?;
        Ok(value)
    }

    fn read(&mut self, handle: &Handle, fact: &'static str, key: &str) -> Result<&Subject> {
        let index = self.index(handle)?;
        self.note_read(Some(index), fact, key);
        Ok(&self.graph()?[index])
    }

    /// Totals over a part would pass for those of the whole.
    fn sees_all_pools(&self, graph: &SubjectGraph, provider: &str) -> bool {
        self.binding.tenant.is_none() && !graph.elsewhere.may_have("pool", |other| other == provider)
    }

    fn show(&mut self, time: Moment, watched: Option<Timestamp>) -> Moment {
        self.reads.assumed_time |= time.basis == Basis::Assumed;
        if self.times == Times::Proven { time.proven(watched.unwrap_or(self.now)) } else { time }
    }

    /// Returns handles to the subjects that `find` gives, and records the dependencies that it gives, which may be on
    /// subjects that do not exist yet.
    fn follow(
        &mut self,
        from: &Handle,
        fact: &'static str,
        asked: &str,
        find: impl FnOnce(&SubjectGraph, SubjectIndex) -> (Vec<SubjectIndex>, Vec<DependencyKey>),
    ) -> Result<Vec<Handle>> {
        let index = self.index(from)?;
        self.note_read(Some(index), fact, asked);
        let graph = self.graph()?;
        let (mut indexes, dependencies) = find(graph, index);
        indexes.retain(|&index| self.binding.may_see(&graph[index]));
        self.charge(asked.len() + dependencies.len() * MATCH_FUEL)?;
        self.reads.dependencies.extend(dependencies);
        indexes.into_iter().map(|index| self.new_handle(index)).collect()
    }
}

macro_rules! getters {
    ($($name:ident($subject:ident $(, $key:ident)?) -> $type:ty = $value:expr;)*) => {$(
        fn $name(&mut self, handle: Handle $(, $key: String)?) -> Result<$type> {
            let $subject = self.read(&handle, stringify!($name), ["" $(, &$key)?].last().unwrap_or(&""))?;
            let value = $value;
            self.answer(0 $(+ $key.len())?, value)
        }
    )*};
}

impl HostSubject for State {
    getters! {
        id(s) -> String = s.id.to_string();
        source(s) -> String = source_of(&s.id).to_owned();
        uid(s) -> Option<String> = s.uid.as_deref().map(Into::into);
        provider(s) -> String = s.provider.to_string();
        kind(s) -> String = s.kind.name().to_owned();
        name(s) -> String = s.name.to_string();
        object_kind(s) -> Option<String> = s.object_kind.as_deref().map(Into::into);
        namespace(s) -> Option<String> = s.namespace.as_deref().map(Into::into);
        cluster(s) -> Option<String> = s.cluster.as_deref().map(Into::into);
        region(s) -> Option<String> = s.region.as_deref().map(Into::into);
        created(s) -> Option<i64> = millis(s.created);

        label(s, key) -> Option<String> = lookup(&s.labels, &key).map(str::to_owned);
        labels(s) -> Vec<(String, String)> = s.labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        attribute(s, key) -> Option<String> = s.attribute(&key).map(str::to_owned);
        attributes(s) -> Vec<(String, String)> = s.attributes.to_vec();

        counts(s) -> host::Counts = convert::counts(s.counts);

        deletion(s) -> Option<host::Deletion> = s.deletion.as_deref().map(convert::deletion);
        expected_by(s) -> Option<i64> = millis(s.expected_by);
        has_served(s) -> bool = s.has_served;
        phase(s) -> Option<String> = s.phase.as_deref().map(Into::into);
        conditions(s) -> Vec<host::Condition> = s.conditions.iter().cloned().map(convert::condition).collect();
        faults(s) -> Vec<host::Fault> = s.faults.iter().cloned().map(convert::fault).collect();
        attempts(s) -> Vec<host::Attempt> = s.attempts.iter().cloned().map(convert::attempt).collect();
        past_actions(s) -> Vec<host::PastAction> = s.past_actions.iter().map(convert::past_action).collect();
        verbs(s) -> Vec<String> = s.verbs.iter().map(|verb| verb.name().to_owned()).collect();
        holds(s) -> Vec<String> = s.holds.iter().map(|hold| hold.name().to_owned()).collect();
        gap(s, fact) -> Option<String> = s.gaps.iter().find(|gap| gap.fact == fact).map(|gap| gap.message.clone());

        disks(s) -> Vec<host::Disk> = s.spec.disks.iter().cloned().map(convert::disk).collect();
        machine_type(s) -> Option<String> = s.spec.machine_type.clone();
        zones(s) -> Vec<String> = s.spec.zones.clone();
        image(s) -> Option<String> = s.spec.image.clone();
        versions(s) -> Vec<(String, String)> = s.spec.versions.clone();
        networks(s) -> Vec<(String, String)> = s.spec.networks.clone();
        bid_price(s) -> Option<f64> = s.spec.bid_price;
        market_price(s) -> Option<f64> = s.spec.market_price;

        role(s) -> Option<String> = s.spec.role.clone();
        exists(s) -> Option<bool> = s.exists;
        revisions(s) -> Vec<host::Revision> = s.spec.revisions.iter().cloned().map(convert::revision).collect();

        expires(s) -> Option<i64> = millis(s.spec.expires);
    }

    fn overview(&mut self, handle: Handle) -> Result<Option<host::Overview>> {
        self.charge(0)?;
        let index = self.index(&handle)?;
        let notes_reads = self.trace.is_some() || self.parents.contains(&index);
        Ok(Some(&self.graph()?[index]).filter(|_| !notes_reads).map(convert::overview))
    }

    fn object(&mut self, handle: Handle) -> Result<Option<String>> {
        let binding = self.binding.clone();
        let kept = self.read(&handle, "object", "")?.object.as_ref().filter(|kept| kept.paths.includes(&binding.paths));
        let json = kept.map(|kept| binding.paths.cut(&kept.json).to_string());
        self.answer(0, json)
    }

    fn fault_details(&mut self, handle: Handle) -> Result<Vec<host::FaultDetail>> {
        let details = self.read(&handle, "faults", "")?.faults.iter().map(convert::fault_detail).collect();
        self.answer(0, details)
    }

    fn attempt_details(&mut self, handle: Handle) -> Result<Vec<Option<host::FaultDetail>>> {
        let attempts = &self.read(&handle, "attempts", "")?.attempts;
        let details = attempts.iter().map(|attempt| attempt.fault.as_ref().map(convert::fault_detail)).collect();
        self.answer(0, details)
    }

    fn shortfall(&mut self, handle: Handle) -> Result<Option<host::Shortfall>> {
        let shortfall = self.read(&handle, "shortfall", "")?.shortfall;
        let shown = shortfall.map(|shortfall| Shortfall {
            since: shortfall.since.map(|since| self.show(since, shortfall.watched)),
            ..shortfall
        });
        self.answer(0, shown.map(convert::shortfall))
    }

    fn wanted_since(&mut self, handle: Handle) -> Result<Option<host::Moment>> {
        let Spec { wanted_since, flaw_watched, .. } = *self.read(&handle, "wanted_since", "")?.spec;
        let shown = wanted_since.map(|since| self.show(since, flaw_watched));
        self.answer(0, shown.map(convert::moment))
    }

    fn parent(&mut self, handle: Handle) -> Result<Option<Handle>> {
        let found = self.follow(&handle, "parent", "", |graph, index| {
            (
                graph.parent(index).into_iter().collect(),
                graph[index].parent.iter().map(|id| DependencyKey::outline(id)).collect(),
            )
        });
        let Some(parent) = found?.pop() else { return Ok(None) };
        let index = self.index(&parent)?;
        if self.parents.len() >= MOST_PARENTS {
            self.reads.dependencies.insert(DependencyKey::subject(&self.graph()?[index].id));
        } else if !self.parents.contains(&index) {
            self.parents.push(index);
        }
        Ok(Some(parent))
    }

    fn children(&mut self, handle: Handle, kind: String) -> Result<Vec<Handle>> {
        let known = Kind::ALL.into_iter().find(|known| known.name() == kind);
        self.follow(&handle, "children", &kind, |graph, index| {
            known
                .map(|kind| (graph.children(index, kind).to_vec(), vec![DependencyKey::family(&graph[index].id, kind)]))
                .unwrap_or_default()
        })
    }

    fn first_children(&mut self, handle: Handle, kind: String, state: String, most: u32) -> Result<Vec<Handle>> {
        let index = self.index(&handle)?;
        self.note_read(Some(index), "children", &kind);
        self.charge(kind.len() + state.len())?;
        let Some(kind) = Kind::ALL.into_iter().find(|known| known.name() == kind) else { return Ok(Vec::new()) };
        let is_in_state: fn(&Subject) -> bool = match &*state {
            "any" => |_| true,
            "short" => |child| child.shortfall.is_some(),
            "lacking" => |child| {
                child.shortfall.is_some()
                    && !child.holds.iter().any(|hold| matches!(hold, Hold::Paused | Hold::Deleting))
            },
            "deleting" => |child| child.deletion.is_some(),
            "unserved" => |child| !child.has_served,
            _ => {
                return Err(Failure::Trap("it asked for children in a state that the host does not know".into()).into());
            }
        };
        let graph = self.graph()?;
        let all = if state == "any" { graph.children(index, kind) } else { graph.unsettled_children(index, kind) };
        let mut looked_at = 0;
        let wanted = all.iter().copied().inspect(|_| looked_at += 1);
        let wanted = wanted.filter(|&child| is_in_state(&graph[child]) && self.binding.may_see(&graph[child]));
        let found: Vec<_> = wanted.take(most as usize).collect();
        self.reads.dependencies.insert(DependencyKey::family(&graph[index].id, kind));
        self.charge(looked_at * STATE_FUEL)?;
        found.into_iter().map(|child| self.new_handle(child)).collect()
    }

    fn linked(&mut self, handle: Handle, relation: String) -> Result<Vec<Handle>> {
        self.follow(&handle, "linked", &relation, |graph, index| {
            let links = graph[index].links.iter().filter(|link| link.relation == relation);
            (graph.linked(index, &relation).collect(), links.map(|link| DependencyKey::subject(&link.to)).collect())
        })
    }

    fn siblings(&mut self, handle: Handle) -> Result<Option<host::Totals>> {
        let index = self.index(&handle)?;
        self.note_read(Some(index), "siblings", "");
        let graph = self.graph()?;
        let totals = graph.siblings(index).map(convert::totals);
        let dependency = graph[index].parent.as_ref().map(|parent| DependencyKey::family(parent, graph[index].kind));
        self.reads.dependencies.extend(dependency);
        self.answer(0, totals)
    }

    fn regions(&mut self, handle: Handle) -> Result<Vec<(String, host::Totals)>> {
        let index = self.index(&handle)?;
        self.note_read(Some(index), "regions", "");
        let graph = self.graph()?;
        let provider = &graph[index].provider;
        let is_whole = self.sees_all_pools(graph, provider);
        let regions = graph
            .regions(provider)
            .filter(|_| is_whole)
            .map(|(name, totals)| (name.to_owned(), convert::totals(totals)))
            .collect();
        let dependency = DependencyKey::regions(provider);
        self.reads.dependencies.insert(dependency);
        self.answer(0, regions)
    }

    fn deliveries(&mut self, handle: Handle) -> Result<Vec<(String, i64, Option<i64>)>> {
        let index = self.index(&handle)?;
        self.note_read(Some(index), "regions", "");
        let graph = self.graph()?;
        let Subject { provider, region, .. } = &graph[index];
        let is_whole = self.sees_all_pools(graph, provider);
        let own = region.as_deref().filter(|name| graph.region(provider, name).is_some());
        let dependency = DependencyKey::delivery(provider, own);
        let mut deliveries = Vec::new();
        let mut work = 0;
        for (name, totals) in graph.regions(provider).filter(|(name, _)| is_whole && Some(*name) != own) {
            work += MATCH_FUEL + name.len();
            deliveries.extend(millis(totals.last_joined).map(|at| (name.to_owned(), at, millis(totals.stalled_since))));
        }
        self.charge(work)?;
        self.reads.dependencies.insert(dependency);
        Ok(deliveries)
    }

    fn drop(&mut self, _: Handle) -> Result<()> {
        self.release();
        Ok(())
    }
}
