use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Conditions, Counts, Fault, Gap, Id, Kind, Subject};

use super::claim::{self, CLAIM};
use super::{GROUP, HASH, PROVIDER, class};
use crate::adapter::{Body, Wanted};
use crate::catalog::INFRASTRUCTURE;
use crate::credentials::Credentials;
use crate::faults::fault;
use crate::kubernetes::faults_of_family;
use crate::linked::Reference;
use crate::machines::{FAULTS_KEPT, sum_up};
use crate::record::{Meta, Record, Type, condition, conditions, count};
use crate::view::{Tag, View};

pub(super) static POOL: Type = Type::new(GROUP, "NodePool", "nodepools.karpenter.sh", read);

pub(super) struct Pool {
    /// Set for a static pool. The size of any other follows the pods.
    replicas: Option<u32>,
    nodes: Option<u32>,
    class: Option<Reference>,
    class_generation: Option<u32>,
    /// Its hash leaves the requirements out.
    template: String,
    /// What is left of each of its limits.
    room: Vec<(String, f64)>,
    /// The fewest CPUs that its requirements allow a machine, if they say.
    least_cpus: Option<f64>,
    conditions: Conditions,
}

/// A Kubernetes quantity, roughly.
pub(super) fn quantity(field: Field<'_>) -> Option<f64> {
    let text = field.text().ok()??;
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let power = || Some(i32::try_from("KMGTPE".find(unit.chars().next()?.to_ascii_uppercase())?).ok()? + 1);
    let factor = match unit {
        "" => 1.0,
        "m" => 1e-3,
        _ => f64::powi(if unit.ends_with('i') { 1024.0 } else { 1000.0 }, power()?),
    };
    Some(number.parse::<f64>().ok()? * factor)
}

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let (wanted, class) = (spec.get("template").get("spec"), spec.get("template").get("spec").get("nodeClassRef"));
    let mut template = Vec::from_iter(object.body.get("metadata").get("annotations").get(HASH).string()?);
    template.extend(class.get("name").string()?);
    let mut least_cpus = None;
    for rule in wanted.get("requirements").items()? {
        let (key, values) = (rule.required("key")?, rule.get("values").words(None)?);
        let operator = rule.get("operator").text()?.unwrap_or_default();
        template.push(format!("{key} {operator} {}", values.join(",")));
        let least =
            values.iter().filter_map(|it| it.parse::<f64>().ok()).reduce(f64::min).filter(|_| key.ends_with("-cpu"));
        least_cpus = match operator {
            "In" | "Gte" => least,
            "Gt" => least.map(|it| it + 1.0),
            _ => None,
        }
        .or(least_cpus);
    }
    let room = |(name, limit): (&str, Field<'_>)| {
        // A limit of zero keeps a resource out of the pool, and the pool open.
        let limit = quantity(limit).filter(|limit| *limit > 0.0 || name == "nodes")?;
        Some((name.to_owned(), limit - quantity(status.get("resources").get(name))?))
    };
    let pool = Pool {
        replicas: spec.get("replicas").count()?,
        nodes: object
            .body
            .get("status")
            .get("nodes")
            .or(object.body.get("status").get("resources").get("nodes"))
            .count()
            .unwrap_or_default(),
        class: Reference::read(class::ROLE, class)?,
        class_generation: status.get("nodeClassObservedGeneration").count()?,
        template: template.join("; "),
        room: spec.get("limits").entries()?.into_iter().filter_map(room).collect(),
        least_cpus,
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(Meta { namespace: String::new(), ..Meta::read(&POOL, object.body)? }.with(pool))
}

pub(super) fn id(name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Pool, "", name)
}

impl Pool {
    pub fn class_kind(&self) -> Option<&str> {
        self.class.as_ref().map(|it| &*it.kind)
    }

    /// A claim that fails is soon deleted, so only events and the pool's conditions tell of it.
    fn add_faults(&self, meta: &Meta, pool: &mut Subject, claims: &[Subject], view: &View<'_>) {
        let failing = |name| condition(&self.conditions, name).filter(|it| it.status == Some(false));
        // Events outlive their cause by an hour, and a claim that has since been launched shows that it has passed.
        let newest = |has: fn(&Counts) -> Option<u32>| {
            claims.iter().filter(|it| has(&it.counts) == Some(1)).filter_map(|it| it.created).max()
        };
        let launched = newest(|it| it.launched);
        pool.faults = faults_of_family(meta, &CLAIM, view).into_iter().filter(|fault| fault.at > launched).collect();
        view.classify(pool);
        let is_no_type = |fault: &Fault| fault.code.as_deref() == Some("NoCompatibleInstanceTypes");
        // It also finds no compatible type when all that fit have just been marked as unavailable.
        let is_explained = pool.faults.iter().any(|it| matches!(&*it.class, "sold-out" | "quota") && !is_no_type(it));
        // The other warnings are about claims that were launched, and tell nothing of the next.
        let is_of_a_launch = |it: &Fault| {
            it.known.is_some()
                || it.code.as_deref().is_some_and(|code| code.contains("Launch") || code.contains("Capacity"))
        };
        pool.faults.retain(|it| {
            is_of_a_launch(it) && !matches!(&*it.class, "in-use" | "pending") && !(is_explained && is_no_type(it))
        });
        pool.faults.sort_by_key(|fault| fault.at);
        pool.faults.truncate(FAULTS_KEPT);
        let unhealthy =
            failing("NodeRegistrationHealthy").filter(|it| it.since.is_none() || it.since > newest(|it| it.ready));
        for (condition, class) in [(unhealthy, "launches-failing"), (failing("ValidationSucceeded"), "invalid")] {
            if let Some(it) = condition {
                pool.faults.push(fault(&it.reason, &it.message, it.since));
                view.classify(pool);
                pool.faults.last_mut().into_iter().for_each(|it| it.class = class.into());
            }
        }
        // A claim counts toward the limits from its creation on. So they explain only claims that do not exist.
        if claims.iter().all(|it| it.shortfall.is_none() || it.deletion.is_some()) {
            pool.faults.extend(self.room.iter().filter_map(|(name, left)| self.at_limit(meta, name, *left, view)));
        }
    }

    fn at_limit(&self, meta: &Meta, name: &str, left: f64, view: &View<'_>) -> Option<Fault> {
        let smallest = || self.least_cpus.or_else(|| claim::least_cpus(&meta.name, view)).filter(|_| name == "cpu");
        let message = match smallest() {
            _ if left <= 0.0 => format!("It has reached spec.limits.{name}."),
            Some(least) if left < least => {
                format!("It has {left} left of spec.limits.cpu, and its smallest machine takes {least}.")
            }
            _ => return None,
        };
        Some(Fault::new("at-limit", message))
    }
}

impl Body for Pool {
    fn tags(&self, _: &Meta) -> Vec<Tag> {
        self.class.iter().map(|it| class::used(&it.kind, &it.name)).collect()
    }

    fn wants(&self, _: &Meta) -> Vec<Wanted> {
        self.class.iter().filter_map(Reference::wanted).collect()
    }

    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (claims, listing) = (claim::of_pool(&meta.name, view), view.listing(&CLAIM, None, ""));
        // Some may have been fetched by name, which the pool's own count of its nodes gives away.
        let has_all = listing.is_vouched_for() || (listing.is_complete() && self.nodes <= Some(count(claims.iter())));
        let claimed = count(claims.iter().filter(|it| it.deletion.is_none()));
        let desired = self.replicas.or((has_all || claimed > 0).then_some(claimed));
        let mut pool = Subject {
            conditions: self.conditions.clone(),
            counts: Counts { desired, granted: desired, ..Counts::default() },
            ..meta.subject(id(&meta.name, view), PROVIDER, Kind::Pool)
        };
        pool.note(INFRASTRUCTURE, self.class.as_ref().map(|it| &it.kind));
        self.add_faults(meta, &mut pool, &claims, view);
        let links = self.class.as_ref().map(|it| class::follow(&mut pool, it, view)).unwrap_or_default();
        class::inherit(&mut pool, &links);
        let seen = || self.class.as_ref()?.find("", view)?.1.generation;
        let generation = self.class_generation.or_else(seen).map(|it| format!("; class generation {it}"));
        pool.note("template", Some(self.template.clone() + &generation.unwrap_or_default()));
        pool.note("autoscaled", self.replicas.is_none().then_some(true));
        sum_up(&mut pool, &claims, has_all, None);
        let unknown =
            [("desired", pool.counts.desired), ("ready", pool.counts.ready)].into_iter().filter(|it| it.1.is_none());
        let of_nodes = claims.iter().flat_map(|it| &it.gaps).find(|gap| has_all && gap.fact == "ready");
        pool.gaps.extend(unknown.map(|(fact, _)| {
            of_nodes.cloned().unwrap_or_else(|| Gap {
                fact,
                message: format!("Its NodeClaims were not listed. {}", listing.advice()),
                command: Some(format!("kubectl get {} -o yaml", CLAIM.resource)),
            })
        }));
        links.into_iter().chain([pool]).collect()
    }
}
