//! Kubermatic's machine-controller (`cluster.k8s.io`, not Cluster API) and operating-system-manager (OSM).

mod act;
mod deployment;
mod kinds;
mod machine;
mod osm;
mod pool_subject;
mod set;
mod template;

use kinds::{CONFIG, DEPLOYMENT, HOME, MACHINE, PROFILE, PROVIDER, SECRETS_NAMESPACE, SET, VERSION};
use unwedge_model::{Hint, Kind, Verb};

use crate::adapter::{Adapter, Admits, HintContext, Reader, SECRET, Watch, on};
use crate::adapters::kubernetes::warnings;

const OSM_VERSION: &str = "operatingsystemmanager.k8c.io/v1alpha1";
const TOKENS_AND_CREDENTIALS: &str =
    "type!=helm.sh/release.v1,type!=kubernetes.io/service-account-token,type!=kubernetes.io/tls";
const SECRETS_NOTE: &str = "except Helm releases, service account tokens and TLS keys. It keeps a bootstrap token's \
    expiry, and hashes of the values to [mask](inputs.md#secrets).";
static DEPLOYMENTS: Watch = Watch::of(&DEPLOYMENT, VERSION);

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("Kubermatic"),
    readers: &[
        Reader { of: &DEPLOYMENT, read: deployment::read },
        Reader { of: &SET, read: set::read },
        Reader { of: &MACHINE, read: machine::read },
        Reader { of: &PROFILE, read: osm::read_profile },
        Reader { of: &CONFIG, read: osm::read_config },
    ],
    watches: &[
        Watch::of(&DEPLOYMENT, VERSION),
        Watch::of(&SET, VERSION),
        Watch::of(&MACHINE, VERSION),
        Watch::of(&PROFILE, OSM_VERSION),
        Watch::of(&CONFIG, OSM_VERSION).metadata_only(),
        Watch::part_of(&SECRET, "v1", Some(SECRETS_NAMESPACE), None, Some(&DEPLOYMENTS))
            .metadata_only()
            .note("of which it reads only metadata"),
        // A token's expiry is in its data, and the cloud's credentials are here to be masked where an error quotes them.
        Watch::part_of(&SECRET, "v1", Some(HOME), Some(TOKENS_AND_CREDENTIALS), Some(&DEPLOYMENTS)).note(SECRETS_NOTE),
        warnings(&DEPLOYMENTS),
    ],
    admits: &[Admits { of: &DEPLOYMENT, subjects: &[Kind::Pool] }, Admits { of: &MACHINE, subjects: &[Kind::Machine] }],
    claim: Some(machine::claim),
    hints,
    act: Some(act::procedure),
    secret_fields: Some(&osm::SECRET_FIELDS),
    ..Adapter::new(PROVIDER)
};

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let subject = context.subject;
    let secrets: Vec<_> =
        context.proposed("regenerate").filter(|(_, secret)| secret.verbs.contains(&Verb::Regenerate)).collect();
    let wakes = !secrets.is_empty() || context.proposed("nudge").next().is_some();
    let existing = secrets.iter().filter(|(_, secret)| secret.exists == Some(true));
    let mut hints: Vec<_> =
        existing.map(|(_, secret)| Hint::new("delete the stale secret", on(secret, "delete"))).collect();
    if wakes {
        hints.push(act::nudge_hint(subject));
    }
    if context.proposed("restart").next().is_some() {
        hints.push(act::restart_hint());
    }
    if subject.kind == Kind::Pool && !hints.is_empty() {
        hints
    } else if context.end().kind == Kind::Prerequisite || context.end().kind == Kind::Node {
        context.look()
    } else {
        [act::warnings_hint(subject)].into_iter().chain(context.boot_log()).collect()
    }
}
