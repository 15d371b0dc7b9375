//! A single request to an API that is shaped like Kubernetes, and its response.

use http::{Method, StatusCode};
use serde_json::Value;

pub struct Request {
    pub method: Method,
    /// The segments of the path. The caller must have checked that each is a valid name.
    pub path: Vec<String>,
    /// The `Accept` header. Spot ignores it and always sends whole objects.
    pub accept: &'static str,
    pub body: Option<Value>,
}

impl Request {
    pub(crate) fn content_type(&self) -> &'static str {
        if self.method == Method::PATCH { "application/merge-patch+json" } else { "application/json" }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.body.as_ref().map(|body| body.to_string().into()).unwrap_or_default()
    }
}

pub struct Response {
    pub status: StatusCode,
    /// Null if the body is not JSON.
    pub body: Value,
}

impl Response {
    pub(crate) fn new(status: StatusCode, body: &[u8]) -> Self {
        Self { status, body: serde_json::from_slice(body).unwrap_or_default() }
    }
}
