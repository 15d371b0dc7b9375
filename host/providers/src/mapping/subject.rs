use unwedge_input::{ByShape, Diagnostic, Field, Object, OneOrMany, Scalar, WrittenTime};
use unwedge_model::{Counts, Disk, Fault, Gap, Hold, Kind, Link, Moment, Revision, Shortfall, Spec, Subject};

use super::described::{
    DescribedDisk, DescribedFault, DescribedHold, DescribedRevision, DescribedSpec, FACTS, Scalars,
};
use crate::adapter::{Meta, ReadContext, Record, Resource, View, conditions, deleting, described_type, hold};
use crate::key::{IndexKey, index_key};

const NOTHING: &str = "Its Mapping's expression gives nothing. Check the path, or write fixed text as \"'text'\".";

/// Another subject of the same provider and source.
struct SubjectName {
    kind: Kind,
    namespace: String,
    name: String,
}

/// `None` is an object that its mapping passes over.
struct Described(Option<Box<Facts>>);

struct Facts {
    /// Whether its Mapping gives counts at all. One for a template does not.
    is_counted: bool,
    /// All but what its metadata and its relations give.
    subject: Subject,
    since: Option<Moment>,
    lineage: Option<String>,
    parent: Option<SubjectName>,
    links: Vec<(String, SubjectName)>,
}

pub(crate) fn read_described(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let Some(of) = described_type(object.kind) else { return Ok(None) };
    let meta = Meta::read(of, object.body)?;
    let spec = object.body.get("spec");
    let facts = spec.is_present().then(|| facts(spec, &meta)).transpose()?;
    Ok(meta.with(Described(facts.map(Box::new))))
}

fn subject_names(
    kind: Kind,
    namespace: Option<Option<String>>,
    names: OneOrMany<Scalar>,
    own: &Meta,
) -> Vec<SubjectName> {
    // An empty namespace names a subject that has none.
    let namespace = namespace.map_or_else(|| own.namespace.to_string(), Option::unwrap_or_default);
    names.into_words().into_iter().map(|name| SubjectName { kind, namespace: namespace.clone(), name }).collect()
}

fn fault(described: ByShape<DescribedFault, String>) -> Option<Fault> {
    match described {
        ByShape::Null => None,
        ByShape::Other(message) => Some(Fault::new(Fault::OTHER, message)),
        ByShape::Mapping(DescribedFault { message, code, class, at }) => {
            let code = code.map(|code| code.0);
            let plain = Fault::new(Fault::OTHER, message.or(code.clone())?);
            Some(Fault {
                class: class.unwrap_or(Fault::OTHER.into()),
                code,
                at: at.and_then(WrittenTime::if_set),
                ..plain
            })
        }
    }
}

fn disk(DescribedDisk { role, class, size, field }: DescribedDisk) -> Disk {
    Disk {
        role: role.unwrap_or("data".into()),
        class: class.map(|class| class.to_uppercase()),
        size,
        field: field.unwrap_or_default(),
        defaulted: false,
    }
}

fn revision(DescribedRevision { aspect, wanted, actual }: DescribedRevision) -> Revision {
    Revision {
        aspect: aspect.unwrap_or("revision".into()),
        wanted: wanted.map(|wanted| wanted.0),
        actual: actual.map(|actual| actual.0),
    }
}

/// Each hold once, in the model's order.
fn holds(described: &[DescribedHold]) -> Vec<Hold> {
    let all = [
        (DescribedHold::Paused, Hold::Paused),
        (DescribedHold::Rollout, Hold::Rollout),
        (DescribedHold::Deleting, Hold::Deleting),
    ];
    all.into_iter().filter(|(written, _)| described.contains(written)).map(|(_, hold)| hold).collect()
}

/// The entries that have a value.
fn known(map: Scalars) -> Vec<(String, String)> {
    map.into_iter().filter_map(|(key, value)| Some((key, value?.0))).collect()
}

/// A gap for each fact that is null. A mistyped path would otherwise leave no trace.
fn gaps(written: Field<'_>) -> Vec<Gap> {
    let is_empty = |fact: &&str| {
        written.has(fact) && !written.get(fact).is_present() && !["since", "faults", "conditions"].contains(fact)
    };
    FACTS.into_iter().filter(is_empty).map(|fact| Gap { fact, message: NOTHING.into(), command: None }).collect()
}

fn facts(written: Field<'_>, meta: &Meta) -> Result<Facts, Diagnostic> {
    let described: DescribedSpec = written.read()?;
    let is_counted = described.counts.is_some();
    let counts = described.counts.unwrap_or_default();
    let since = described.since.and_then(WrittenTime::if_set).map(Moment::reported);
    let spec = Spec {
        disks: described.disks.into_iter().map(disk).collect(),
        machine_type: described.machine_type,
        zones: described.zones.into_words(),
        image: described.image,
        versions: known(described.versions),
        networks: known(described.networks),
        bid_price: described.bid_price.map(|price| price.0),
        market_price: described.market_price.map(|price| price.0),
        role: described.role,
        wanted_since: since.filter(|_| described.revisions.is_some()),
        revisions: described.revisions.unwrap_or_default().into_iter().map(revision).collect(),
        flaw_watched: None,
        expires: described.expires.and_then(WrittenTime::if_set),
    };
    let subject = Subject {
        provider: described.provider.0.as_str().into(),
        kind: described.kind,
        resource: described.resource.map(Into::into),
        object_kind: described.object_kind.map(Into::into),
        added_by: described.added_by.as_deref().map(unwedge_model::text),
        region: described.region.map(|region| region.to_lowercase().into()),
        cluster: described.cluster.map(Into::into),
        phase: described.phase.map(Into::into),
        counts: Counts {
            desired: counts.desired,
            // Unless it says otherwise, there is no auction or cap.
            granted: counts.granted.unwrap_or(counts.desired),
            launched: counts.launched,
            registered: counts.registered,
            ready: counts.ready,
        },
        holds: holds(&described.holds.into_vec()).into(),
        conditions: conditions(written.get("conditions"))?,
        faults: described.faults.into_vec().into_iter().filter_map(fault).collect(),
        attributes: known(described.attributes).into(),
        spec: spec.into(),
        gaps: gaps(written).into(),
        ..Subject::default()
    };
    let mut links = Vec::new();
    for link in described.links {
        for to in subject_names(link.kind, link.namespace, link.name, meta) {
            links.push((link.relation.0.clone(), to));
        }
    }
    let parent = described
        .parent
        .and_then(|parent| subject_names(parent.kind, parent.namespace, parent.name, meta).into_iter().next());
    Ok(Facts { subject, is_counted, since, lineage: described.lineage, parent, links })
}

fn subject_key(provider: &str, kind: Kind, namespace: &str, name: &str) -> IndexKey {
    index_key(("described", provider, kind, namespace, name))
}

fn name_in_id(subject: Option<&Subject>, name: &str) -> String {
    let resource =
        subject.filter(|subject| subject.object_kind.is_some()).and_then(|subject| subject.resource.as_ref());
    resource.map_or(name.into(), |resource| format!("{resource}/{name}"))
}

impl Resource for Described {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        self.0
            .iter()
            .map(|facts| subject_key(&facts.subject.provider, facts.subject.kind, &meta.namespace, &meta.name))
            .collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let Some(facts) = &self.0 else { return Vec::new() };
        let own = facts.subject.clone();
        let provider = &*facts.subject.provider;
        // The id of an object of one of many kinds has that kind in it, so it has to be looked up.
        let id = |place: &SubjectName| {
            let found = view.only::<Self>(subject_key(provider, place.kind, &place.namespace, &place.name));
            let facts = found.and_then(|(_, Self(facts))| facts.as_ref());
            view.id(provider, place.kind, &place.namespace, &name_in_id(facts.map(|own| &own.subject), &place.name))
        };
        let name = name_in_id(Some(&own), &meta.name);
        let mut subject = Subject {
            object_kind: own.object_kind,
            added_by: own.added_by,
            resource: own.resource,
            region: own.region,
            cluster: own.cluster.or((own.kind == Kind::Cluster).then(|| meta.name.clone())),
            phase: own.phase,
            counts: own.counts,
            conditions: own.conditions,
            faults: own.faults,
            attributes: own.attributes,
            spec: own.spec,
            gaps: own.gaps,
            has_served: own.counts.ready > Some(0),
            lineage: facts.lineage.as_ref().map(|line| view.id(provider, own.kind, &meta.namespace, line)),
            parent: facts.parent.as_ref().map(id),
            links: facts
                .links
                .iter()
                .map(|(relation, to)| Link { relation: relation.clone().into(), to: id(to) })
                .collect(),
            ..meta.subject(view.id(provider, own.kind, &meta.namespace, &name), provider, own.kind)
        };
        deleting(&mut subject, own.holds.contains(&Hold::Deleting), None);
        for stated in own.holds {
            hold(&mut subject, stated, true);
        }
        let mut above = facts.parent.as_ref();
        for _ in Kind::ALL {
            let Some(place) = above.take() else { break };
            subject.cluster =
                subject.cluster.take().or((place.kind == Kind::Cluster).then(|| place.name.as_str().into()));
            let found = view.only::<Self>(subject_key(provider, place.kind, &place.namespace, &place.name));
            let Some((parent, Self(Some(facts)))) = found else { break };
            subject.region = subject.region.take().or(facts.subject.region.clone());
            for &inherited in &facts.subject.holds {
                hold(&mut subject, inherited, true);
            }
            hold(&mut subject, Hold::Deleting, parent.deleted.is_some());
            above = facts.parent.as_ref();
        }
        // With some members ready, its creation says nothing of when the others were asked for.
        let assumed = meta.created.filter(|_| !subject.has_served).map(Moment::assumed);
        subject.shortfall = subject.counts.is_short().then(|| Shortfall::since(facts.since.or(assumed)));
        let is_lost = |to: &&SubjectName| !view.any(subject_key(provider, to.kind, &to.namespace, &to.name));
        if let Some(SubjectName { kind, name, .. }) = facts.links.iter().map(|(_, to)| to).find(is_lost) {
            let message =
                format!("It links to the {} {name}, which is not among the subjects of {provider}.", kind.name());
            subject.gaps.push(Gap { fact: "links", message, command: None });
        }
        let stands_alone = subject.kind == Kind::Prerequisite && facts.is_counted && facts.parent.is_none();
        subject.note("standalone", stands_alone.then_some(true));
        let is_counted = subject.kind != Kind::Prerequisite && facts.is_counted;
        subject.note("spec-only", (!facts.is_counted && subject.kind != Kind::Prerequisite).then_some(true));
        for (fact, count) in [("desired", subject.counts.desired), ("ready", subject.counts.ready)] {
            let message = format!("Its object has no value for `counts.{fact}`. Check that, and its Mapping.");
            if is_counted && count.is_none() {
                subject.gaps.push(Gap { fact, message, command: None });
            }
        }
        vec![subject]
    }
}
