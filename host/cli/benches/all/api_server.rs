//! A stand-in for an API server, with a Spot fleet.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use unwedge_dev::fleets::{Fleet, Shape};

use crate::running::listen;

/// Serves this many objects, and gives the kubeconfig.
pub fn serve(count: usize) -> Result<Value> {
    let (listener, address) = listen()?;
    let router = routes(count).route("/readyz", get(async || "ok"));
    tokio::spawn(axum_server::from_tcp(listener)?.serve(router.into_make_service()));
    let contexts = json!([{"name": "c", "context": {"cluster": "c"}}]);
    Ok(
        json!({"current-context": "c", "contexts": contexts, "clusters": [{"name": "c", "cluster": {"server": format!("http://{address}")}}]}),
    )
}

/// Lists the fleet in pages. Its watches stay open and say nothing.
fn routes(count: usize) -> Router {
    let mut router = Router::new();
    for (api, kinds) in [("/api/v1", &["Node"][..]), ("/apis/ngpc.rxt.io/v1", &["CloudSpace", "SpotNodePool"])] {
        let plural = |kind: &str| kind.to_lowercase() + "s";
        let resources = json!({"resources": Vec::from_iter(kinds.iter().map(|kind| json!({"name": plural(kind)})))});
        router = router.route(api, get(async || Json(resources)));
        for &kind in kinds {
            let all: Arc<[_]> = Fleet::new(Shape::Spot, count / 10)
                .objects()
                .filter(|it| it["kind"] == kind)
                .map(|it| it.to_string())
                .collect();
            let list = async move |Query(query): Query<HashMap<String, String>>| {
                if query.contains_key("watch") {
                    return axum::body::Body::from_stream(futures_util::stream::pending::<std::io::Result<String>>());
                }
                let number = |key| query.get(key).and_then(|it| it.parse::<usize>().ok());
                let from = number("continue").unwrap_or_default();
                let to = number("limit").map_or(all.len(), |limit| all.len().min(from + limit));
                let metadata = json!({"resourceVersion": "1", "continue": (to < all.len()).then(|| to.to_string())});
                format!(r#"{{"kind": "{kind}List", "metadata": {metadata}, "items": [{}]}}"#, all[from..to].join(","))
                    .into()
            };
            router = router.route(&format!("{api}/{}", plural(kind)), get(list));
        }
    }
    router
}
