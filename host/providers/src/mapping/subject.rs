use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Counts, Disk, Fault, Gap, Hold, Kind, Link, Moment, Revision, Shortfall, Spec, Subject};

use crate::adapter::{Meta, ReadContext, Record, Resource, View, conditions, deleting, described_type, hold};
use crate::key::{IndexKey, index_key};

pub(super) const STAGES: [&str; 5] = ["desired", "granted", "launched", "registered", "ready"];
pub(super) const HOLDS: [Hold; 3] = [Hold::Paused, Hold::Rollout, Hold::Deleting];
/// What a mapping or a test can say of a subject.
pub const FACTS: [&str; 23] = [
    "region",
    "cluster",
    "phase",
    "counts",
    "since",
    "holds",
    "conditions",
    "faults",
    "attributes",
    "parent",
    "links",
    "lineage",
    "machineType",
    "image",
    "zones",
    "versions",
    "networks",
    "bidPrice",
    "marketPrice",
    "disks",
    "role",
    "revisions",
    "expires",
];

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

pub(super) fn kind(parent: Field<'_>) -> Result<Kind, Diagnostic> {
    parent.required("kind")?;
    let name = parent.get("kind").one_of(&Kind::ALL.map(Kind::name))?;
    Ok(Kind::ALL.into_iter().find(|kind| Some(kind.name()) == name).unwrap_or_default())
}

pub(crate) fn read_described(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let Some(of) = described_type(object.kind) else { return Ok(None) };
    let meta = Meta::read(of, object.body)?;
    let spec = object.body.get("spec");
    let facts = spec.is_present().then(|| facts(spec, &meta)).transpose()?;
    Ok(meta.with(Described(facts.map(Box::new))))
}

fn subject_names(field: Field<'_>, own: &Meta) -> Result<Vec<SubjectName>, Diagnostic> {
    let kind = kind(field)?;
    let namespace = field.get("namespace");
    // An empty namespace names a subject that has none.
    let namespace =
        if field.has("namespace") { namespace.string()?.unwrap_or_default() } else { own.namespace.clone() };
    Ok(field
        .get("name")
        .words(None)?
        .into_iter()
        .map(|name| SubjectName { kind, namespace: namespace.clone(), name })
        .collect())
}

fn fault(field: Field<'_>) -> Result<Option<Fault>, Diagnostic> {
    let plain = |message: String| Fault::new(Fault::OTHER, message);
    if !field.is_map() {
        return Ok(field.string()?.map(plain));
    }
    field.only(&["message", "code", "class", "at"])?;
    let code = field.get("code").string()?;
    let class = field.get("class").string()?;
    let at = field.get("at").time()?;
    let message = field.get("message").string()?.or(code.clone());
    Ok(message.map(|message| Fault { class: class.unwrap_or("other".into()), code, at, ..plain(message) }))
}

fn spec(facts: Field<'_>, since: Option<Moment>) -> Result<Spec, Diagnostic> {
    let disk = |item: Field<'_>| {
        Ok(Disk {
            role: item.only(&["role", "class", "size", "field"])?.get("role").string()?.unwrap_or("data".into()),
            class: item.get("class").text()?.map(str::to_uppercase),
            size: item.get("size").count()?,
            field: item.get("field").string()?.unwrap_or_default(),
            defaulted: false,
        })
    };
    let revision = |item: Field<'_>| {
        let aspect = item.only(&["aspect", "wanted", "actual"])?.get("aspect").string()?.unwrap_or("revision".into());
        Ok(Revision { aspect, wanted: item.get("wanted").string()?, actual: item.get("actual").string()? })
    };
    Ok(Spec {
        disks: facts.get("disks").items()?.map(disk).collect::<Result<_, Diagnostic>>()?,
        machine_type: facts.get("machineType").string()?,
        zones: facts.get("zones").words(None)?,
        image: facts.get("image").string()?,
        versions: known(facts.get("versions"))?,
        networks: known(facts.get("networks"))?,
        bid_price: facts.get("bidPrice").price()?,
        market_price: facts.get("marketPrice").price()?,
        role: facts.get("role").string()?,
        revisions: facts.get("revisions").items()?.map(revision).collect::<Result<_, Diagnostic>>()?,
        wanted_since: since.filter(|_| facts.has("revisions")),
        flaw_watched: None,
        expires: facts.get("expires").time()?,
    })
}

fn known(map: Field<'_>) -> Result<Vec<(String, String)>, Diagnostic> {
    Ok(map.pairs()?.into_iter().filter(|(_, value)| !value.is_empty()).collect())
}

fn facts(facts: Field<'_>, meta: &Meta) -> Result<Facts, Diagnostic> {
    facts.only(&[&["provider", "kind", "resource"][..], &FACTS].concat())?;
    let counts = facts.get("counts").only(&STAGES)?;
    let [desired, granted, launched, registered, ready] = STAGES.map(|stage| counts.get(stage).count());
    let desired = desired?;
    let since = facts.get("since").time()?.map(Moment::reported);
    // Unless it says otherwise, there is no auction or cap.
    let granted = if counts.has("granted") { granted? } else { desired };
    let holds = facts.get("holds").words(Some(&HOLDS.map(Hold::name)))?;
    let is_empty = |fact: &&str| {
        facts.has(fact) && !facts.get(fact).is_present() && !["since", "faults", "conditions"].contains(fact)
    };
    let subject = Subject {
        provider: facts.name("provider")?.into(),
        kind: kind(facts)?,
        resource: facts.get("resource").string()?,
        region: facts.get("region").lowercase()?,
        cluster: facts.get("cluster").string()?,
        phase: facts.get("phase").string()?,
        counts: Counts { desired, granted, launched: launched?, registered: registered?, ready: ready? },
        holds: HOLDS.into_iter().filter(|hold| holds.iter().any(|name| name == hold.name())).collect(),
        conditions: conditions(facts.get("conditions"))?,
        faults: facts
            .get("faults")
            .one_or_more()
            .into_iter()
            .filter_map(|item| fault(item).transpose())
            .collect::<Result<_, _>>()?,
        attributes: known(facts.get("attributes"))?,
        spec: spec(facts, since)?.into(),
        // A mistyped path would otherwise leave no trace.
        gaps: FACTS
            .into_iter()
            .filter(is_empty)
            .map(|fact| Gap { fact, message: NOTHING.into(), command: None })
            .collect(),
        ..Subject::default()
    };
    let mut links = Vec::new();
    for link in facts.get("links").items()? {
        let relation = link.only(&["relation", "kind", "namespace", "name"])?.name("relation")?;
        links.extend(subject_names(link, meta)?.into_iter().map(|place| (relation.to_owned(), place)));
    }
    let parent = facts.get("parent").only(&["kind", "namespace", "name"])?;
    let parent = if parent.is_present() { subject_names(parent, meta)?.into_iter().next() } else { None };
    Ok(Facts {
        subject,
        is_counted: facts.has("counts"),
        since,
        lineage: facts.get("lineage").string()?,
        parent,
        links,
    })
}

fn subject_key(provider: &str, kind: Kind, namespace: &str, name: &str) -> IndexKey {
    index_key(("described", provider, kind, namespace, name))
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
        let id = |place: &SubjectName| view.id(provider, place.kind, &place.namespace, &place.name);
        let mut subject = Subject {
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
            ..meta.subject(view.id(provider, own.kind, &meta.namespace, &meta.name), provider, own.kind)
        };
        deleting(&mut subject, own.holds.contains(&Hold::Deleting), None);
        for stated in own.holds {
            hold(&mut subject, stated, true);
        }
        let mut above = facts.parent.as_ref();
        for _ in Kind::ALL {
            let Some(place) = above.take() else { break };
            subject.cluster = subject.cluster.take().or((place.kind == Kind::Cluster).then(|| place.name.clone()));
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
