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

/// Each group and version, with its kinds.
const SERVED: [(&str, &[&str]); 4] = [
    ("v1", &["Node", "Secret", "Event"]),
    ("ngpc.rxt.io/v1", &["CloudSpace", "SpotNodePool"]),
    ("management.cattle.io/v3", &["Cluster"]),
    ("cluster.k8s.io/v1alpha1", &["MachineDeployment", "MachineSet", "Machine"]),
];

#[derive(Default)]
pub struct Objects {
    /// By kind and name, which the story keeps apart across namespaces.
    all: BTreeMap<(String, String), Value>,
    /// An entry's place, from 1, is its resourceVersion.
    log: Vec<(&'static str, Value)>,
}

pub type SubjectGraph = watch::Sender<Objects>;

fn merge(object: &mut Value, patch: Value) {
    match patch {
        Value::Object(fields) if object.is_object() => {
            fields.into_iter().for_each(|(key, it)| merge(&mut object[key], it))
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
        let (version, api) = (self.log.len() + 1, SERVED.iter().find(|it| it.1.contains(&kind)).map(|it| it.0));
        let metadata = json!({"name": name, "uid": format!("simulated-{version}"), "generation": 1, "creationTimestamp": format!("{:.0}", clock::now())});
        let object = self
            .all
            .entry((kind.into(), name.into()))
            .or_insert(json!({"apiVersion": api, "kind": kind, "metadata": metadata}));
        merge(object, patch);
        object["metadata"]["resourceVersion"] = version.to_string().into();
        self.log.push(("MODIFIED", object.clone()));
    }

    fn delete(&mut self, kind: &str, name: &str) {
        if let Some(mut object) = self.all.remove(&(kind.into(), name.into())) {
            object["metadata"]["resourceVersion"] = (self.log.len() + 1).to_string().into();
            self.log.push(("DELETED", object));
        }
    }
}

fn plural(kind: &str) -> String {
    kind.to_lowercase() + "s"
}

fn follow(
    graph: &SubjectGraph,
    seen: usize,
    length: Duration,
    fits: impl Fn(&Value) -> bool + Clone + Send + 'static,
) -> Response {
    let lines = stream::unfold((graph.subscribe(), seen), move |(mut graph, seen)| {
        let fits = fits.clone();
        async move {
            let news = graph.wait_for(|it| it.log.len() > seen).await.ok()?.log[seen..].to_vec();
            let own = news
                .iter()
                .filter(|(_, object)| fits(object))
                .map(|(what, object)| format!("{}\n", json!({"type": what, "object": object})));
            Some((Ok::<String, Infallible>(own.collect()), (graph, seen + news.len())))
        }
    });
    Body::from_stream(lines.take_until(tokio::time::sleep(length))).into_response()
}

fn respond(
    graph: &SubjectGraph,
    method: &Method,
    path: &str,
    query: &BTreeMap<String, String>,
    body: &[u8],
) -> Option<Response> {
    let path = path.strip_prefix("/apis/").or(path.strip_prefix("/api/"))?;
    let (rest, kinds) = SERVED.iter().find_map(|(api, kinds)| Some((path.strip_prefix(api)?, *kinds)))?;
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
        let fits = move |it: &Value| {
            it["kind"] == kind && namespace.as_ref().is_none_or(|own| it["metadata"]["namespace"] == **own)
        };
        let number = |key: &str| query.get(key)?.parse::<usize>().ok();
        if query.contains_key("watch") {
            return Some(follow(
                graph,
                number("resourceVersion")?,
                Duration::from_secs(number("timeoutSeconds")? as u64),
                fits,
            ));
        }
        let objects = graph.borrow();
        let (items, version) =
            (Vec::from_iter(objects.all.values().filter(|it| fits(it))), objects.log.len().to_string());
        return Some(
            Json(json!({"kind": format!("{kind}List"), "metadata": {"resourceVersion": version}, "items": items}))
                .into_response(),
        );
    };
    let Some(object) = graph.borrow().get(kind, name).cloned() else {
        return Some(
            (StatusCode::NOT_FOUND, Json(json!({"kind": "Status", "details": {"name": name}}))).into_response(),
        );
    };
    match (method.as_str(), serde_json::from_slice(body)) {
        ("PATCH", Ok(patch)) => graph.send_modify(|it| it.put(kind, name, patch)),
        ("DELETE", _) => graph.send_modify(|it| it.delete(kind, name)),
        _ => {}
    }
    Some(Json(object).into_response())
}

/// Serves an empty world on loopback, and gives it with its URL.
pub fn start() -> std::io::Result<(SubjectGraph, String)> {
    let (graph, listener) = (SubjectGraph::default(), std::net::TcpListener::bind("127.0.0.1:0")?);
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    let answer = async |State(graph): State<SubjectGraph>,
                        method: Method,
                        uri: Uri,
                        Query(query): Query<BTreeMap<String, String>>,
                        body: Bytes| {
        respond(&graph, &method, uri.path(), &query, &body).unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
    };
    tokio::spawn(
        axum_server::from_tcp(listener)?
            .serve(axum::Router::new().fallback(answer).with_state(graph.clone()).into_make_service()),
    );
    Ok((graph, url))
}
