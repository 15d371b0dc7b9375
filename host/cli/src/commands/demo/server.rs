//! As much of a Kubernetes API server as the daemon uses: discovery, list, watch, get, patch and delete.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Query, State};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::watch;
use unwedge_daemon::clock;

/// A group and version, with its kinds.
struct ServedApi {
    version: &'static str,
    kinds: &'static [&'static str],
}

const SERVED: [ServedApi; 5] = [
    ServedApi { version: "v1", kinds: &["Node", "Secret", "Event", "Pod"] },
    ServedApi { version: "karpenter.sh/v1", kinds: &["NodePool", "NodeClaim"] },
    ServedApi { version: "ngpc.rxt.io/v1", kinds: &["CloudSpace", "SpotNodePool"] },
    ServedApi { version: "management.cattle.io/v3", kinds: &["Cluster"] },
    ServedApi { version: "cluster.k8s.io/v1alpha1", kinds: &["MachineDeployment", "MachineSet", "Machine"] },
];

#[derive(Default)]
pub struct Objects {
    /// By kind and name, which the story keeps apart across namespaces.
    all: BTreeMap<(String, String), Value>,
    /// An event's position, counted from 1, is its resourceVersion.
    log: Vec<WatchEvent>,
}

#[derive(Clone)]
struct WatchEvent {
    kind: &'static str,
    object: Value,
}

pub type Cluster = watch::Sender<Objects>;

fn merge(object: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) if object.is_object() => {
            for (key, value) in fields {
                merge(&mut object[key], value);
            }
        }
        other => *object = other,
    }
}

impl Objects {
    pub fn get(&self, kind: &str, name: &str) -> Option<&Value> {
        self.all.get(&(kind.into(), name.into()))
    }

    /// Creates an object, or merges into it.
    pub fn put(&mut self, kind: &str, name: &str, patch: Value) {
        let version = self.log.len() + 1;
        let api = SERVED.iter().find(|api| api.kinds.contains(&kind)).map(|api| api.version);
        let metadata = json!({"name": name, "uid": format!("simulated-{version}"), "generation": 1, "creationTimestamp": format!("{:.0}", clock::now())});
        let object = self
            .all
            .entry((kind.into(), name.into()))
            .or_insert(json!({"apiVersion": api, "kind": kind, "metadata": metadata}));
        merge(object, patch);
        object["metadata"]["resourceVersion"] = version.to_string().into();
        self.log.push(WatchEvent { kind: "MODIFIED", object: object.clone() });
    }

    fn delete(&mut self, kind: &str, name: &str) {
        if let Some(mut object) = self.all.remove(&(kind.into(), name.into())) {
            object["metadata"]["resourceVersion"] = (self.log.len() + 1).to_string().into();
            self.log.push(WatchEvent { kind: "DELETED", object });
        }
    }
}

fn plural(kind: &str) -> String {
    kind.to_lowercase() + "s"
}

fn follow(
    cluster: &Cluster,
    seen: usize,
    length: Duration,
    fits: impl Fn(&Value) -> bool + Clone + Send + 'static,
) -> Response {
    let lines = stream::unfold((cluster.subscribe(), seen), move |(mut cluster, seen)| {
        let fits = fits.clone();
        async move {
            let news = cluster.wait_for(|objects| objects.log.len() > seen).await.ok()?.log[seen..].to_vec();
            let own = news
                .iter()
                .filter(|event| fits(&event.object))
                .map(|event| format!("{}\n", json!({"type": event.kind, "object": event.object})));
            Some((Ok::<String, Infallible>(own.collect()), (cluster, seen + news.len())))
        }
    });
    Body::from_stream(lines.take_until(tokio::time::sleep(length))).into_response()
}

fn respond(
    cluster: &Cluster,
    method: &Method,
    path: &str,
    query: &BTreeMap<String, String>,
    body: &[u8],
) -> Option<Response> {
    let path = path.strip_prefix("/apis/").or(path.strip_prefix("/api/"))?;
    let (rest, kinds) = SERVED.iter().find_map(|api| Some((path.strip_prefix(api.version)?, api.kinds)))?;
    let parts: Vec<_> = rest.split('/').filter(|part| !part.is_empty()).collect();
    let (namespace, parts) = match &parts[..] {
        [] => {
            return Some(
                Json(json!({"resources": Vec::from_iter(kinds.iter().map(|kind| json!({"name": plural(kind)})))}))
                    .into_response(),
            );
        }
        ["namespaces", namespace, parts @ ..] => (Some((*namespace).to_owned()), parts),
        parts => (None, parts),
    };
    let kind = *kinds.iter().find(|kind| Some(&&*plural(kind)) == parts.first())?;
    let Some(name) = parts.get(1) else {
        let fits = move |object: &Value| {
            object["kind"] == kind && namespace.as_ref().is_none_or(|own| object["metadata"]["namespace"] == **own)
        };
        let number = |key: &str| query.get(key)?.parse::<usize>().ok();
        if query.contains_key("watch") {
            return Some(follow(
                cluster,
                number("resourceVersion")?,
                Duration::from_secs(number("timeoutSeconds")? as u64),
                fits,
            ));
        }
        let objects = cluster.borrow();
        let items = Vec::from_iter(objects.all.values().filter(|object| fits(object)));
        let version = objects.log.len().to_string();
        return Some(
            Json(json!({"kind": format!("{kind}List"), "metadata": {"resourceVersion": version}, "items": items}))
                .into_response(),
        );
    };
    let Some(object) = cluster.borrow().get(kind, name).cloned() else {
        return Some(
            (StatusCode::NOT_FOUND, Json(json!({"kind": "Status", "details": {"name": name}}))).into_response(),
        );
    };
    match (method.as_str(), serde_json::from_slice(body)) {
        ("PATCH", Ok(patch)) => cluster.send_modify(|objects| objects.put(kind, name, patch)),
        ("DELETE", _) => cluster.send_modify(|objects| objects.delete(kind, name)),
        _ => {}
    }
    Some(Json(object).into_response())
}

/// Serves an empty world on loopback, and gives it with its URL.
pub fn start() -> std::io::Result<(Cluster, String)> {
    let cluster = Cluster::default();
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    let answer = async |State(cluster): State<Cluster>,
                        method: Method,
                        uri: Uri,
                        Query(query): Query<BTreeMap<String, String>>,
                        body: Bytes| {
        respond(&cluster, &method, uri.path(), &query, &body).unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
    };
    tokio::spawn(
        axum_server::from_tcp(listener)?
            .serve(axum::Router::new().fallback(answer).with_state(cluster.clone()).into_make_service()),
    );
    Ok((cluster, url))
}
