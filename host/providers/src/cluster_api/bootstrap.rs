//! A machine's bootstrap config, as its prerequisite. The machine repeats the state of one of any kind.

use unwedge_input::{Object, Problem};
use unwedge_model::{Conditions, Counts, Fault, Kind, Link, Subject};

use super::{PROVIDER, any, conditions, failure, meta};
use crate::adapter::Body;
use crate::credentials::Credentials;
use crate::record::{Record, Type};
use crate::view::View;

pub(super) static CONFIG: Type =
    Type::new("bootstrap.cluster.x-k8s.io", "KubeadmConfig", "kubeadmconfigs.bootstrap.cluster.x-k8s.io", read);

/// Its spec, which holds files and tokens, is not kept.
struct Config {
    is_ready: bool,
    conditions: Conditions,
    failure: Vec<Fault>,
}

impl Body for Config {}

fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Problem> {
    credentials.collect(object.body.get("spec"));
    let status = object.body.get("status");
    let is_ready = status.get("initialization").get("dataSecretCreated").or(status.get("ready")).flag()? == Some(true);
    Ok(meta(&CONFIG, object.body)?.with(Config {
        is_ready,
        conditions: conditions(status)?,
        failure: failure(status)?,
    }))
}

/// The config that a machine names. One that has done its work and was not seen is not worth a subject.
pub(super) fn prerequisite(
    machine: &Subject,
    (kind, name): &(String, String),
    is_done: bool,
    view: &View<'_>,
) -> Option<Subject> {
    let (namespace, is_known) =
        (machine.namespace.as_deref().unwrap_or_default(), kind.eq_ignore_ascii_case(CONFIG.kind));
    let id = view.id(PROVIDER, Kind::Prerequisite, &format!("{namespace}/{}", machine.name), name);
    let found = is_known.then(|| view.get::<Config>(&CONFIG, namespace, name)).flatten();
    let repeated = any(&machine.conditions, &["BootstrapConfigReady", "BootstrapReady"], false);
    let mut config = match found {
        Some((meta, config)) => {
            Subject { conditions: config.conditions.clone(), ..meta.subject(id, PROVIDER, Kind::Prerequisite) }
        }
        None if is_done => return None,
        None => {
            let is_missing = repeated.is_some_and(|it| it.reason.ends_with("DoesNotExist"))
                || (is_known && view.listing(&CONFIG, None, namespace).is_complete());
            let (provider, name, namespace) = (PROVIDER.into(), name.clone(), machine.namespace.clone());
            Subject {
                id,
                provider,
                kind: Kind::Prerequisite,
                name,
                namespace,
                exists: is_missing.then_some(false),
                ..Subject::default()
            }
        }
    };
    let is_ready = is_done || found.is_some_and(|(_, config)| config.is_ready);
    if !is_ready {
        let own = any(&config.conditions, &["DataSecretAvailable", "Ready"], false).or(repeated);
        let failure = found.and_then(|(_, config)| config.failure.first()).map(|it| &*it.message);
        let why = failure.or(own.map(|it| if it.message.is_empty() { &*it.reason } else { &it.message }));
        let state = if config.exists == Some(false) { "does not exist" } else { "is not ready" };
        // A machine that says nothing at all may not be waiting for this.
        config.faults.extend((why.is_some() || config.exists.is_some()).then(|| Fault {
            class: "bootstrap-not-ready".into(),
            code: None,
            message: format!("{kind} {name} {state}{}", why.map(|why| format!(": {why}")).unwrap_or_default()),
            at: own.and_then(|it| it.since),
            current: true,
        }));
        config.links.push(Link { relation: "waiting".into(), to: machine.id.clone() });
    }
    config.counts = Counts { desired: Some(1), ready: Some(is_ready.into()), ..Counts::default() };
    config.spec.role = Some("bootstrap-config".into());
    Some(Subject { parent: Some(machine.id.clone()), cluster: machine.cluster.clone(), ..config })
}
