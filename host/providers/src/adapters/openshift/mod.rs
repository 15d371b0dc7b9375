//! OpenShift's machine API. It has no verb: a failed Machine is for a person to delete, once its cause is mended.

mod kinds;
mod machine;
mod provider_spec;
mod set;

use kinds::{CONTROL_PLANE, MACHINE, PROVIDER, SET, VERSION};
use unwedge_model::{Hint, Kind};

use crate::adapter::{Adapter, Admits, HintContext, Reader, Watch, kubectl};
use crate::adapters::kubernetes::warnings;

static MACHINES: Watch = Watch::of(&MACHINE, VERSION);

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("OpenShift"),
    readers: &[
        Reader { of: &SET, read: |object, context| set::read(&SET, object, context) },
        Reader { of: &CONTROL_PLANE, read: |object, context| set::read(&CONTROL_PLANE, object, context) },
        Reader { of: &MACHINE, read: machine::read },
    ],
    watches: &[
        Watch::of(&SET, VERSION),
        Watch::of(&CONTROL_PLANE, "machine.openshift.io/v1"),
        Watch::of(&MACHINE, VERSION),
        warnings(&MACHINES).optional(),
    ],
    admits: &[Admits { of: &SET, subjects: &[Kind::Pool] }],
    claim: Some(machine::claim),
    offers: Some(set::offers),
    hints,
    ..Adapter::new(PROVIDER)
};

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let mut hints = context.look();
    if context
        .end()
        .faults
        .iter()
        .any(|fault| fault.code.as_deref().is_some_and(|code| code.starts_with("JoinRequest")))
    {
        let log = "logs deployment/machine-approver -c machine-approver-controller --tail 200";
        let command = format!("{} {log}", kubectl(Some("openshift-cluster-machine-approver")));
        hints.push(Hint::new("see why the approver has not approved it", command));
    } else if hints.len() < 2 && context.is_unexplained() {
        let log = "logs deployment/machine-api-controllers -c machine-controller --tail 200";
        let command = format!("{} {log}", kubectl(context.subject.namespace.as_deref()));
        hints.push(Hint::new("read the machine controller's log", command));
    }
    hints
}
