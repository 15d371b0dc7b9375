//! Kubermatic's machine-controller (`cluster.k8s.io`, not Cluster API) and operating-system-manager (OSM).

mod act;
mod deployment;
mod machine;
mod osm;
mod set;
mod template;

pub(crate) use osm::{SECRETS_NAMESPACE, Stamp, token_tag};
use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Hint, Kind, Verb};

use crate::adapter::{Adapter, Watch};
use crate::hints::{Case, on};
use crate::kubernetes::{SECRET, warnings};
use crate::machines::{Owner, owner};
use crate::record::{Meta, Type};

const PROVIDER: &str = "kubermatic";
const GROUP: &str = "cluster.k8s.io";
/// Where machines and OSM's objects live unless someone chose otherwise.
const HOME: &str = "kube-system";
const REVISION: &str = "machinedeployment.clusters.k8s.io/revision";

const VERSION: &str = "cluster.k8s.io/v1alpha1";
const OSM_VERSION: &str = "operatingsystemmanager.k8c.io/v1alpha1";
const TOKENS_AND_CREDENTIALS: &str =
    "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token,type!=kubernetes.io/tls";
static DEPLOYMENTS: Watch = Watch::of(&deployment::DEPLOYMENT, VERSION);

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&deployment::DEPLOYMENT, &set::SET, &machine::MACHINE, &osm::PROFILE, &osm::CONFIG],
    watches: &[
        Watch::of(&deployment::DEPLOYMENT, VERSION),
        Watch::of(&set::SET, VERSION),
        Watch::of(&machine::MACHINE, VERSION),
        Watch::of(&osm::PROFILE, OSM_VERSION),
        Watch::of(&osm::CONFIG, OSM_VERSION).metadata_only(),
        Watch::part_of(&SECRET, "v1", Some(SECRETS_NAMESPACE), None, Some(&DEPLOYMENTS)).metadata_only(),
        // A token's expiry is in its data, and the cloud's credentials are here to be masked where an error quotes them.
        Watch::part_of(&SECRET, "v1", Some(HOME), Some(TOKENS_AND_CREDENTIALS), Some(&DEPLOYMENTS)),
        warnings(&DEPLOYMENTS),
    ],
    admits: &[(&deployment::DEPLOYMENT, &[Kind::Pool]), (&machine::MACHINE, &[Kind::Machine])],
    claim: Some(machine::claim),
    hints,
    act: Some(act::procedure),
};

fn meta(of: &'static Type, object: Field<'_>) -> Result<Meta, Diagnostic> {
    let meta = Meta::read(of, object)?;
    Ok(if meta.namespace.is_empty() { Meta { namespace: HOME.into(), ..meta } } else { meta })
}

fn annotation(object: Field<'_>, key: &str) -> Result<Option<String>, Diagnostic> {
    object.get("metadata").get("annotations").get(key).string()
}

fn hints(case: &Case<'_>) -> Vec<Hint> {
    let subject = case.subject;
    let secrets: Vec<_> = case.proposed("regenerate").filter(|(_, it)| it.verbs.contains(&Verb::Regenerate)).collect();
    let wakes = !secrets.is_empty() || case.proposed("nudge").next().is_some();
    let existing = secrets.iter().filter(|(_, secret)| secret.exists == Some(true));
    let mut hints: Vec<_> =
        existing.map(|(_, secret)| Hint::new("delete the stale secret", on(secret, "delete"))).collect();
    hints.extend(wakes.then(|| act::nudge_hint(subject)));
    hints.extend(case.proposed("restart").next().map(|_| act::restart_hint()));
    if subject.kind == Kind::Pool && !hints.is_empty() {
        hints
    } else if case.end().kind == Kind::Prerequisite || case.end().kind == Kind::Node {
        case.look()
    } else {
        [act::warnings_hint(subject)].into_iter().chain(case.boot_log()).collect()
    }
}
