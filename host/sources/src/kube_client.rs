//! A `kube::Client` for a source, for callers that use kube's typed API.

use std::sync::Arc;

use http::header::{ACCEPT, HeaderValue};
use http::{Request, Response, StatusCode};
use kube::client::Body;
use serde::Deserialize;
use unwedge_net::Failure;

use crate::config::SourceConfig;
use crate::kubernetes::Api;
use crate::registry::Kind;

/// The part of a Kubernetes `Status` that is safe to show.
#[derive(Default, Deserialize)]
struct ErrorBody {
    message: String,
}

/// Connects as the source does, with its timeout and its limit on the size of a response.
///
/// A request that fails gives a [`kube::Error::Service`] that holds a [`Failure`]. kube's own errors can quote an error
/// page or the output of a credential plugin, and a `Failure` quotes neither.
pub async fn kube_client(source: &SourceConfig) -> Result<kube::Client, Failure> {
    let Kind::Kubernetes(cluster) = &source.kind else {
        return Err(Failure::new("is no Kubernetes cluster"));
    };
    let api = Arc::new(cluster.api(source.settings.timeout).await?);
    let service = tower::service_fn(move |request| forward(api.clone(), request));
    Ok(kube::Client::new(service, "default"))
}

async fn forward(api: Arc<Api>, mut request: Request<Body>) -> Result<Response<Body>, Failure> {
    let is_watch = request.uri().query().unwrap_or_default().split('&').any(|pair| pair == "watch=true");
    request.headers_mut().entry(ACCEPT).or_insert(HeaderValue::from_static("application/json"));
    let response = api.send(request).await?;
    if is_watch && response.status().is_success() {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    let body = api.read(body).await?;
    if head.status.is_success() {
        return Ok(Response::from_parts(head, body.into()));
    }
    // A server that is starting has no CRDs yet, which must not pass for their removal.
    if matches!(head.status, StatusCode::NOT_FOUND | StatusCode::CONFLICT) {
        api.is_up().await?;
    }
    let ErrorBody { message } = serde_json::from_slice(&body).unwrap_or_default();
    let failure = Failure::answer(head.status, &head.headers);
    Err(Failure { message: format!("{failure}: {message:.300}"), ..failure })
}
