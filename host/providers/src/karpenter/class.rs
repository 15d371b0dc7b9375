//! A pool's node class, as its prerequisite. The pool repeats the readiness of one of any cloud.

use unwedge_input::{Object, Problem};
use unwedge_model::{Conditions, Counts, Fault, Kind, Subject};

use super::PROVIDER;
use crate::adapter::Body;
use crate::record::{Meta, Record, Type, condition, conditions};
use crate::view::View;

pub(super) static EC2: Type =
    Type::new("karpenter.k8s.aws", "EC2NodeClass", "ec2nodeclasses.karpenter.k8s.aws", |it, _| read(&EC2, it));
pub(super) static AKS: Type =
    Type::new("karpenter.azure.com", "AKSNodeClass", "aksnodeclasses.karpenter.azure.com", |it, _| read(&AKS, it));

/// Its spec, which holds user data, is not kept.
struct Class {
    conditions: Conditions,
    generation: Option<u32>,
}

impl Body for Class {}

fn read(of: &'static Type, object: Object<'_>) -> Result<Option<Record>, Problem> {
    let conditions = conditions(object.body.get("status").get("conditions"))?;
    let generation = object.body.get("metadata").get("generation").count()?;
    Ok(Meta { namespace: String::new(), ..Meta::read(of, object.body)? }.with(Class { conditions, generation }))
}

/// It, and its generation if its object was seen.
pub(super) fn prerequisite(pool: &Subject, (kind, name): &(String, String), view: &View<'_>) -> (Subject, Option<u32>) {
    let id = view.id(PROVIDER, Kind::Prerequisite, &pool.name, name);
    let of = [&EC2, &AKS].into_iter().find(|of| of.kind.eq_ignore_ascii_case(kind));
    let (found, repeated) =
        (of.and_then(|of| view.get::<Class>(of, "", name)), condition(&pool.conditions, "NodeClassReady"));
    let mut class = match found {
        Some((meta, class)) => {
            Subject { conditions: class.conditions.clone(), ..meta.subject(id, PROVIDER, Kind::Prerequisite) }
        }
        None => {
            let exists = repeated.filter(|it| it.status.is_some()).map(|it| it.reason != "NodeClassNotFound");
            Subject {
                id,
                provider: PROVIDER.into(),
                kind: Kind::Prerequisite,
                name: name.clone(),
                exists,
                ..Subject::default()
            }
        }
    };
    // One that is being deleted still calls itself ready, and nothing is launched from it.
    let terminating = repeated.filter(|it| it.reason == "NodeClassTerminating");
    let ready = terminating.or(condition(&class.conditions, "Ready").filter(|it| it.status.is_some())).or(repeated);
    if let Some(ready) = ready.filter(|it| it.status == Some(false)) {
        // `Ready` only lists the conditions that say why.
        let cause =
            class.conditions.iter().find(|it| it.status == Some(false) && it.name != ready.name).unwrap_or(ready);
        let message = format!(
            "{kind} {name} is not ready: {}",
            if cause.message.is_empty() { &cause.reason } else { &cause.message }
        );
        let (code, at) = (Some(cause.reason.to_string()), ready.since);
        class.faults.push(Fault { class: "prerequisite-not-ready".into(), code, message, at, current: true });
    }
    class.counts =
        Counts { desired: Some(1), ready: ready.and_then(|it| it.status).map(u32::from), ..Counts::default() };
    class.spec.role = Some("node-class".into());
    (Subject { parent: Some(pool.id.clone()), ..class }, found.and_then(|(_, class)| class.generation))
}
