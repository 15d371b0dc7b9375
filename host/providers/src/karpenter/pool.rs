use unwedge_input::{Field, Object, Problem};
use unwedge_model::{Condition, Conditions, Counts, Fault, Gap, Id, Kind, Subject};

use super::claim::{self, CLAIM};
use super::{GROUP, HASH, PROVIDER, class};
use crate::adapter::Body;
use crate::clouds::{classify, fault};
use crate::credentials::Credentials;
use crate::kubernetes::faults_of_family;
use crate::machines::{FAULTS_KEPT, sum_up};
use crate::record::{Meta, Record, Type, condition, conditions, count};
use crate::view::View;

pub(super) static POOL: Type = Type::new(GROUP, "NodePool", "nodepools.karpenter.sh", read).context();

struct Pool {
    /// Set for a static pool. The size of any other follows the pods.
    replicas: Option<u32>,
    /// The kind and name of its node class.
    class: Option<(String, String)>,
    class_generation: Option<u32>,
    /// Its hash leaves the requirements out.
    template: String,
    /// The limits that it has reached.
    spent: Vec<String>,
    conditions: Conditions,
}

/// A Kubernetes quantity, roughly.
fn quantity(field: Field<'_>) -> Option<f64> {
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

fn read(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let (wanted, class) = (spec.get("template").get("spec"), spec.get("template").get("spec").get("nodeClassRef"));
    let mut template = Vec::from_iter(object.body.get("metadata").get("annotations").get(HASH).string()?);
    template.extend(class.get("name").string()?);
    for rule in wanted.get("requirements").items()? {
        let operator = rule.get("operator").text()?.unwrap_or_default();
        template.push(format!("{} {operator} {}", rule.required("key")?, rule.get("values").words(None)?.join(",")));
    }
    let is_spent = |(name, limit): &(&str, Field<'_>)| {
        quantity(*limit)
            .zip(quantity(status.get("resources").get(name)))
            .is_some_and(|(limit, used)| (limit > 0.0 || *name == "nodes") && used >= limit)
    };
    let pool = Pool {
        replicas: spec.get("replicas").count()?,
        class: class.get("kind").string()?.zip(class.get("name").string()?),
        class_generation: status.get("nodeClassObservedGeneration").count()?,
        template: template.join("; "),
        spent: spec.get("limits").entries()?.into_iter().filter(is_spent).map(|(name, _)| name.into()).collect(),
        conditions: conditions(status.get("conditions"))?,
    };
    Ok(Meta { namespace: String::new(), ..Meta::read(&POOL, object.body)? }.with(pool))
}

pub(super) fn id(name: &str, view: &View<'_>) -> Id {
    view.id(PROVIDER, Kind::Pool, "", name)
}

impl Pool {
    /// A claim that fails is soon deleted, so only events and the pool's conditions tell of it.
    fn faults(&self, meta: &Meta, claims: &[Subject], view: &View<'_>) -> Vec<Fault> {
        let failing = |name| condition(&self.conditions, name).filter(|it| it.status == Some(false));
        let of_class =
            |it: &Condition, class: &str| Fault { class: class.into(), ..fault(&it.reason, &it.message, it.since) };
        let mut passing = faults_of_family(meta, &CLAIM, view, classify);
        // Events outlive their cause by an hour, and a claim that has since been launched shows that it has passed.
        let newest = |has: fn(&Counts) -> Option<u32>| {
            claims.iter().filter(|it| has(&it.counts) == Some(1)).filter_map(|it| it.created).max()
        };
        passing.retain(|fault| fault.class != "other" && fault.at > newest(|it| it.launched));
        // It also finds no compatible type when all that fit have just been marked as unavailable.
        if passing.iter().any(|fault| matches!(&*fault.class, "sold-out" | "quota")) {
            passing.retain(|fault| fault.code.as_deref() != Some("NoCompatibleInstanceTypes"));
        }
        passing.sort_by_key(|fault| fault.at);
        passing.truncate(FAULTS_KEPT);
        let unhealthy =
            failing("NodeRegistrationHealthy").filter(|it| it.since.is_none() || it.since > newest(|it| it.ready));
        passing.extend(unhealthy.map(|it| of_class(it, "launches-failing")));
        passing.extend(failing("ValidationSucceeded").map(|it| of_class(it, "invalid")));
        let at_limit = |name| Fault {
            class: "at-limit".into(),
            ..fault("", &format!("It has reached spec.limits.{name}."), None)
        };
        passing.into_iter().chain(self.spent.iter().map(at_limit)).collect()
    }
}

impl Body for Pool {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let (claims, listing) = (claim::of_pool(&meta.name, view), view.listing(&CLAIM, None, ""));
        let has_all = listing.is_complete();
        let claimed = count(claims.iter().filter(|it| it.deletion.is_none()));
        let desired = self.replicas.or((has_all || claimed > 0).then_some(claimed));
        let mut pool = Subject {
            conditions: self.conditions.clone(),
            counts: Counts { desired, granted: desired, ..Counts::default() },
            faults: self.faults(meta, &claims, view),
            ..meta.subject(id(&meta.name, view), PROVIDER, Kind::Pool)
        };
        let (class, generation) = self.class.as_ref().map(|it| class::prerequisite(&pool, it, view)).unzip();
        pool.faults.extend(class.iter().flat_map(|class| class.faults.clone()));
        let generation = self.class_generation.or(generation.flatten()).map(|it| format!("; class generation {it}"));
        pool.note("template", Some(self.template.clone() + &generation.unwrap_or_default()));
        pool.note("autoscaled", self.replicas.is_none().then_some(true));
        sum_up(&mut pool, &claims, has_all, None);
        let unknown =
            [("desired", pool.counts.desired), ("ready", pool.counts.ready)].into_iter().filter(|it| it.1.is_none());
        pool.gaps.extend(unknown.map(|(fact, _)| Gap {
            fact,
            message: format!("Its NodeClaims were not listed. {}", listing.advice()),
            command: Some(format!("kubectl get {} -o yaml", CLAIM.resource)),
        }));
        class.into_iter().chain([pool]).collect()
    }
}
