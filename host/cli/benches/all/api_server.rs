//! A stand-in for an API server, with a Spot fleet.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use futures_util::StreamExt;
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

/// Lists the fleet in pages. Its watches say nothing, and end on time, or the daemon would take it as lost.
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
                let number = |key| query.get(key).and_then(|it| it.parse::<usize>().ok());
                if query.contains_key("watch") {
                    let end = tokio::time::sleep(Duration::from_secs(number("timeoutSeconds").unwrap_or(30) as u64));
                    let silence = futures_util::stream::pending::<std::io::Result<String>>().take_until(end);
                    return axum::body::Body::from_stream(silence);
                }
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
