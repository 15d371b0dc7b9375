//! Open Telekom Cloud's Cloud Container Engine, as its `/api/v3` returns clusters, node pools and nodes.
//!
//! Only the URL says which cluster a pool or node is from. A live source passes that on as their origin;
//! from files, they are linked to a cluster when there is just one.

mod cluster;
mod errors;
mod node;
mod pool;
mod template;

pub(crate) use cluster::named;
pub(crate) use errors::{fault, region_in_url};
pub(crate) use template::region_of_zone;
use unwedge_model::{Hint, Id, Kind, Subject};

use crate::adapter::Adapter;
use crate::hints::Case;
use crate::record::Meta;
use crate::view::View;

const PROVIDER: &str = "otc-cce";
const GROUP: &str = "v3";

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&cluster::CLUSTER, &pool::POOL, &node::NODE],
    watches: &[],
    admits: &[],
    claim: Some(pool::claim),
    hints,
    act: None,
};

/// Names repeat from cluster to cluster, so the UID stands where a namespace would.
fn id(kind: Kind, meta: &Meta, view: &View<'_>) -> Id {
    view.id(PROVIDER, kind, meta.uid.as_deref().unwrap_or_default(), &meta.name)
}

fn hints(case: &Case<'_>) -> Vec<Hint> {
    let cluster =
        case.graph.upwards(case.index).map(|index| &case.graph[index]).find(|subject| subject.kind == Kind::Cluster);
    vec![list_nodes("list the nodes that CCE has", cluster)]
}

/// Lists the nodes of a cluster or, without one, the clusters.
pub(crate) fn list_nodes(about: &str, cluster: Option<&Subject>) -> Hint {
    let is_id = |uid: &&String| uid.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let path = cluster.and_then(|cluster| cluster.uid.as_ref()).filter(is_id).map(|uid| format!("/{uid}/nodes"));
    let command = format!(
        r#"curl -H "X-Auth-Token: ${{OS_TOKEN:?}}" -H 'Content-Type: application/json' "${{CCE_URL:?}}/api/v3/projects/${{OS_PROJECT_ID:?}}/clusters{}""#,
        path.unwrap_or_default()
    );
    Hint::new(about, command)
}
