//! The cluster that the daemon runs in, for objects of its own: Policies, Leases, Events and reports.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use serde_json::Value;
use tokio::sync::Mutex;

use super::Api;
use crate::SourceConfig;
use crate::config::Kind;
use unwedge_net::Failure;

/// A way to write an object.
#[derive(Clone, Copy)]
pub enum Write {
    /// Into a collection.
    Create,
    /// In place of the version that it names.
    Replace,
    /// As a JSON merge patch.
    Merge,
    /// By server-side apply.
    Apply,
}

/// One connection, which is made anew after a failure. Each error is a sentence without its subject.
pub struct LocalClusterClient {
    source: SourceConfig,
    api: Mutex<Option<Arc<Api>>>,
}

impl LocalClusterClient {
    /// It connects when it is first used.
    pub fn new(source: SourceConfig) -> Self {
        Self { source, api: Mutex::default() }
    }

    async fn with<T>(&self, work: impl AsyncFnOnce(&Api) -> Result<T, Failure>) -> Result<T, String> {
        let Kind::Kubernetes { kubeconfig, context } = &self.source.kind else {
            return Err("is no Kubernetes cluster".into());
        };
        let mut kept = self.api.lock().await;
        let api = match &*kept {
            Some(api) => api.clone(),
            None => kept
                .insert(
                    Api::connect(kubeconfig.as_deref(), context.as_deref(), self.source.timeout)
                        .await
                        .map_err(|it| it.message)?
                        .into(),
                )
                .clone(),
        };
        drop(kept);
        let outcome = work(&api).await;
        if outcome.as_ref().is_err_and(|failure| failure.status.is_none() || failure.is(401)) {
            *self.api.lock().await = None;
        }
        outcome.map_err(|failure| failure.message)
    }

    /// An answer of `absent` is no error.
    async fn call(
        api: &Api,
        request: http::request::Builder,
        body: Vec<u8>,
        absent: &[StatusCode],
    ) -> Result<Option<Value>, Failure> {
        let request = request
            .header("Accept", "application/json")
            .body(Body::from(body))
            .map_err(|error| Failure::transport(&error))?;
        let (head, body) = api.send(request).await?.into_parts();
        let json: Value = serde_json::from_slice(&api.read(body).await?).unwrap_or_default();
        match head.status {
            status if status.is_success() => Ok(Some(json)),
            // A server that is starting has no CRDs yet.
            status if absent.contains(&status) => api.is_up().await.map(|()| None),
            status => {
                let (failure, why) =
                    (Failure::answer(status, &head.headers), json["message"].as_str().unwrap_or_default());
                Err(Failure { message: format!("{}: {why:.300}", failure.message), ..failure })
            }
        }
    }

    /// An object or a list. `None` if it, or its kind, does not exist.
    pub async fn get(&self, path: &str) -> Result<Option<Value>, String> {
        self.with(async |api| Self::call(api, http::Request::get(path), Vec::new(), &[StatusCode::NOT_FOUND]).await)
            .await
    }

    /// The object as it is afterwards. `None` if someone else was first, or what it goes into is gone.
    pub async fn write(&self, how: Write, path: &str, object: &Value) -> Result<Option<Value>, String> {
        let (method, content, query) = match how {
            Write::Create => (Method::POST, "application/json", ""),
            Write::Replace => (Method::PUT, "application/json", ""),
            Write::Merge => (Method::PATCH, "application/merge-patch+json", ""),
            Write::Apply => (Method::PATCH, "application/apply-patch+yaml", "&force=true"),
        };
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{path}?fieldManager=unwedge{query}"))
            .header("Content-Type", content);
        self.with(async |api| {
            Self::call(api, request, object.to_string().into(), &[StatusCode::CONFLICT, StatusCode::NOT_FOUND]).await
        })
        .await
    }

    /// Waits until a collection may have changed since a version, or for `most`.
    pub async fn changed(&self, path: &str, version: &str, most: Duration) -> Result<(), String> {
        let watch = async |api: &Api| {
            let mut body =
                api.open(path, &[("watch", "true"), ("resourceVersion", version)], "application/json").await?;
            let _ = tokio::time::timeout(most, body.frame()).await;
            Ok(())
        };
        self.with(watch).await
    }
}
