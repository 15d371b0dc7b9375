//! Stands between a daemon and a real API server, to see every write and to stop the world at any request.

use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::kubernetes::server::Server;
use crate::support::daemon::{RUNTIME, client, until};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// The request never reaches the server.
    Before,
    /// It does, and its answer never comes back.
    After,
    /// It reaches the server only on [`Proxy::let_through`].
    Late,
}

#[derive(Default)]
struct Notes {
    /// Those that the server accepted, as in `PATCH machinedeployments/md`.
    writes: Vec<(String, Value)>,
    trap: Option<(&'static str, When)>,
    has_sprung: bool,
    outage: Option<Outage>,
}

/// An answer that the proxy gives in the server's stead.
#[derive(Clone, Copy, Default)]
pub struct Outage {
    /// It is for the requests whose method and path have all of these.
    pub words: &'static str,
    /// So many of them are still let through.
    pub spared: usize,
    pub status: u16,
    pub body: &'static str,
}

#[derive(Clone)]
pub struct Proxy {
    notes: Arc<Mutex<Notes>>,
    late: Arc<Notify>,
    url: String,
}

impl Proxy {
    pub fn to(server: &Server) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let proxy = Self {
            notes: Arc::default(),
            late: Arc::default(),
            url: format!("http://{}", listener.local_addr().unwrap()),
        };
        let (own, http, port) = (proxy.clone(), client(Some(&server.ca)), server.port);
        let handler = move |parts: Parts, body: Bytes| {
            let request = http.request(parts.method.clone(), format!("https://127.0.0.1:{port}{}", parts.uri));
            // In a task of its own, which outlives a client that is killed.
            let task = RUNTIME.spawn(own.clone().pass(request.headers(parts.headers.clone()), parts, body));
            async { task.await.unwrap() }
        };
        RUNTIME.spawn(async {
            axum_server::from_tcp(listener)?.serve(axum::Router::new().fallback(handler).into_make_service()).await
        });
        proxy
    }

    async fn pass(self, request: reqwest::RequestBuilder, parts: Parts, body: Bytes) -> Response {
        let segments: Vec<_> = parts.uri.path().rsplit('/').take(2).collect();
        let name = format!("{} {}/{}", parts.method, segments.last().unwrap(), segments[0]);
        let whole = format!("{name} {}", String::from_utf8_lossy(&body));
        if let Some(outage) = self.outage_for(&format!("{} {}", parts.method, parts.uri.path())) {
            return Response::builder().status(outage.status).body(outage.body.into()).unwrap();
        }
        let is_caught = |(words, _): &mut (&str, When)| words.split(' ').all(|word| whole.contains(word));
        let trap = self.notes.lock().unwrap().trap.take_if(is_caught).map(|(_, when)| when);
        if matches!(trap, Some(When::Before | When::Late)) {
            self.notes.lock().unwrap().has_sprung = true;
            if trap == Some(When::Late) { self.late.notified().await } else { std::future::pending().await }
        }
        let Ok(answer) = request.body(body.clone()).send().await else {
            return Response::builder().status(502).body(Body::empty()).unwrap();
        };
        if parts.method != "GET" && answer.status().is_success() && !name.ends_with("selfsubjectaccessreviews") {
            self.notes.lock().unwrap().writes.push((name, serde_json::from_slice(&body).unwrap()));
        }
        if trap == Some(When::After) {
            self.notes.lock().unwrap().has_sprung = true;
            std::future::pending::<()>().await;
        }
        let status = answer.status();
        let chunks = futures_util::stream::try_unfold(answer, async |mut answer| {
            answer.chunk().await.map(|it| it.map(|it| (it, answer)))
        });
        Response::builder().status(status).body(Body::from_stream(chunks)).unwrap()
    }

    fn outage_for(&self, request: &str) -> Option<Outage> {
        let notes = &mut *self.notes.lock().unwrap();
        let outage = notes.outage.as_mut().filter(|it| it.words.split(' ').all(|word| request.contains(word)))?;
        if outage.spared > 0 {
            outage.spared -= 1;
            return None;
        }
        notes.has_sprung = true;
        Some(*outage)
    }

    pub fn set_outage(&self, outage: Option<Outage>) {
        let mut notes = self.notes.lock().unwrap();
        (notes.outage, notes.has_sprung) = (outage, false);
    }

    pub fn kubeconfig(&self) -> String {
        let config = json!({"apiVersion": "v1", "kind": "Config", "current-context": "c",
            "clusters": [{"name": "c", "cluster": {"server": self.url}}], "users": [{"name": "u", "user": {"token": "reader-token"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]});
        config.to_string()
    }

    /// Forgets the writes, and catches the next request that has all of these words.
    pub fn reset(&self, trap: Option<(&'static str, When)>) {
        *self.notes.lock().unwrap() = Notes { trap, ..Notes::default() };
    }

    pub fn await_trap(&self) {
        until("the trap", || self.notes.lock().unwrap().has_sprung.then_some(()).ok_or("no such request".into()));
    }

    pub fn let_through(&self) {
        self.late.notify_one();
    }

    pub fn writes(&self) -> Vec<String> {
        self.notes.lock().unwrap().writes.iter().map(|(name, _)| name.clone()).collect()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.notes.lock().unwrap().writes.iter().map(|(_, body)| body.clone()).collect()
    }
}
