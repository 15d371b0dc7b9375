use axum::Json;
use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::bodies::ErrorBody;

pub type Answer<T> = Result<T, ApiError>;

/// A handler takes its query this way, so that a bad one is refused with an [`ApiError`] like everything else.
pub type Params<T> = Result<Query<T>, QueryRejection>;

pub struct ApiError {
    pub status: StatusCode,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn unavailable(message: impl std::fmt::Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(ErrorBody { error: self.message })).into_response()
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        Self::unavailable(error)
    }
}

impl From<unwedge_store::Error> for ApiError {
    fn from(error: unwedge_store::Error) -> Self {
        Self::unavailable(error)
    }
}

impl From<QueryRejection> for ApiError {
    fn from(error: QueryRejection) -> Self {
        let text = error.body_text();
        let flaw = text.split_once(": ").map_or(&*text, |(_, flaw)| flaw);
        Self::bad_request(format!("the query cannot be read: {flaw}. Fix: /openapi.json has each route's parameters"))
    }
}
