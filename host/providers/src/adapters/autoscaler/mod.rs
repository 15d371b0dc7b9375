//! cluster-autoscaler, as its status ConfigMap shows it. Each node group is a pool.

mod groups;
mod status;

use unwedge_model::Hint;

use crate::adapter::{Adapter, HintContext, Reader, Watch, kubectl, quote};
use groups::{PROVIDER, STATUS_OF};
use status::STATUS;

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("cluster-autoscaler"),
    readers: &[Reader { of: &STATUS, read: status::read }],
    watches: &[Watch::part_of(&STATUS, "v1", None, Some("metadata.name=cluster-autoscaler-status"), None).optional()],
    claim: Some(groups::claim),
    offers: Some(groups::offers),
    hints,
    ..Adapter::new(PROVIDER)
};

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let mut hints = context.look();
    if let Some((namespace, name)) = context.subject.attribute(STATUS_OF).and_then(|status| status.split_once('/'))
        && hints.is_empty()
    {
        let command = format!("{} describe {}", kubectl(Some(namespace)), quote(&format!("configmap/{name}")));
        hints.push(Hint::new("read the autoscaler's status and events", command));
    }
    hints
}
