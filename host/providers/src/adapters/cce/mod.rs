//! Open Telekom Cloud's Cloud Container Engine, as its `/api/v3` returns clusters, node pools and nodes.
//!
//! Only the URL says which cluster a pool or node is from. A live source passes that on as their origin;
//! from files, they are linked to a cluster when there is just one.

mod cluster;
mod errors;
mod kinds;
mod members;
mod node;
mod pool;
mod template;

pub(crate) use cluster::cluster_named;
pub(crate) use errors::{fault, region_in_url};
use kinds::{CLUSTER, NODE, POOL, PROVIDER};
pub(crate) use template::region_of_zone;
use unwedge_model::{Hint, Kind, Subject};

use crate::adapter::{Adapter, HintContext, Reader};

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("CCE"),
    readers: &[
        Reader { of: &CLUSTER, read: cluster::read },
        Reader { of: &POOL, read: pool::read },
        Reader { of: &NODE, read: node::read },
    ],
    claim: Some(pool::claim),
    hints,
    ..Adapter::new(PROVIDER)
};

fn hints(context: &HintContext<'_>) -> Vec<Hint> {
    let cluster = context
        .graph
        .upwards(context.index)
        .map(|index| &context.graph[index])
        .find(|subject| subject.kind == Kind::Cluster);
    vec![list_nodes("list the nodes that CCE has", cluster)]
}

/// Lists the nodes of a cluster or, without one, the clusters.
pub(crate) fn list_nodes(about: &str, cluster: Option<&Subject>) -> Hint {
    let is_id = |uid: &&str| uid.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let path = cluster.and_then(|cluster| cluster.uid.as_deref()).filter(is_id).map(|uid| format!("/{uid}/nodes"));
    let command = format!(
        r#"curl -H "X-Auth-Token: ${{OS_TOKEN:?}}" -H 'Content-Type: application/json' "${{CCE_URL:?}}/api/v3/projects/${{OS_PROJECT_ID:?}}/clusters{}""#,
        path.unwrap_or_default()
    );
    Hint::new(about, command)
}
