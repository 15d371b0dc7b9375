use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

pub struct ApiError(pub StatusCode, pub String);

impl ApiError {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, message.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, error.to_string())
    }
}

impl From<unwedge_store::Error> for ApiError {
    fn from(error: unwedge_store::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<QueryRejection> for ApiError {
    fn from(error: QueryRejection) -> Self {
        let text = error.body_text();
        let flaw = text.split_once(": ").map_or(&*text, |(_, flaw)| flaw);
        Self(
            StatusCode::BAD_REQUEST,
            format!("the query cannot be read: {flaw}. Fix: /openapi.json has each route's parameters"),
        )
    }
}

pub type Answer<T = Json<Value>> = Result<T, ApiError>;
