//! The validating webhook.

use std::net::TcpListener;
use std::time::Duration;

use anyhow::Context;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use axum_server::tls_rustls::RustlsConfig;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unwedge_input::{Diagnostic, InputText};
use unwedge_report::terminal::inert;

use super::connections::{Connections, server};
use super::context::{AdmissionLabel, Daemon};
use super::dry_run;
use crate::config::AdmissionConfig;
use crate::state::Before;

/// A review holds both an object and its old version.
const LARGEST_REVIEW: usize = 8 << 20;
/// This is longer than an API server keeps an idle connection, so none is closed just as a request is sent on it.
const IDLE: Duration = Duration::from_mins(2);
/// The API server passes on about this much of all warnings together.
const WARNINGS_SHOWN: usize = 4;

#[derive(Clone)]
pub struct Certificate(RustlsConfig);

impl Certificate {
    async fn read(config: &AdmissionConfig) -> Result<RustlsConfig, Diagnostic> {
        let unusable = |error| {
            Diagnostic::new(
                config.tls.0.display(),
                format_args!("cannot be used: {error}"),
                "name a certificate and its key, in PEM",
            )
        };
        RustlsConfig::from_pem_file(&config.tls.0, &config.tls.1).await.map_err(unusable)
    }

    pub async fn reload(&self, config: &AdmissionConfig) -> Result<(), Diagnostic> {
        self.0.reload_from_config(Self::read(config).await?.get_inner());
        Ok(())
    }
}

pub struct Webhook {
    listener: TcpListener,
    pub certificate: Certificate,
    config: AdmissionConfig,
}

impl Webhook {
    pub async fn bind(config: &AdmissionConfig) -> anyhow::Result<Self> {
        let listener =
            TcpListener::bind(config.listen).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener.map_err(|error| {
            anyhow::anyhow!("cannot listen on {}: {error}. Fix: change `cluster.admission.listen`", config.listen)
        })?;
        Ok(Self { listener, certificate: Certificate(Certificate::read(config).await?), config: config.clone() })
    }

    pub async fn serve(self, daemon: Daemon) -> anyhow::Result<()> {
        let router = Router::new().route("/admit", post(admit)).layer(DefaultBodyLimit::max(LARGEST_REVIEW));
        let service = router.with_state((daemon, self.config)).into_make_service();
        let acceptor =
            axum_server::tls_rustls::RustlsAcceptor::new(self.certificate.0).acceptor(Connections::closing_after(IDLE));
        server(self.listener)?.acceptor(acceptor).serve(service).await.context("the webhook has stopped")
    }
}

#[derive(Deserialize)]
struct ReviewRequest {
    request: AdmissionRequest,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AdmissionRequest {
    uid: String,
    operation: Option<Operation>,
    sub_resource: Option<String>,
    object: Option<Value>,
    old_object: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Operation {
    Create,
    Update,
    #[serde(other)]
    Other,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ReviewResponse {
    api_version: &'static str,
    kind: &'static str,
    response: AdmissionResponse,
}

#[derive(Serialize)]
struct AdmissionResponse {
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Denial>,
    uid: String,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Denial {
    code: u16,
    message: String,
    reason: &'static str,
}

/// An object that is about to be stored, and the one that it replaces.
struct Edit {
    new: Value,
    old: Option<Value>,
}

impl AdmissionRequest {
    /// Gives `None` for a request that is never denied.
    fn into_edit(self) -> Option<Edit> {
        let is_write = matches!(self.operation, Some(Operation::Create | Operation::Update));
        if !is_write || self.sub_resource.is_some_and(|name| !name.is_empty()) {
            return None;
        }
        let mut new = self.object?;
        let old = self.old_object.filter(Value::is_object);
        let is_unchanged = old.as_ref().is_some_and(|old| user_fields(old) == user_fields(&new));
        if is_unchanged || !new["metadata"]["deletionTimestamp"].is_null() {
            return None;
        }
        // A kind with no status subresource sends its status with each edit, and the editor is not to blame for that.
        let old_status = old.as_ref().map(|old| old["status"].clone()).unwrap_or_default();
        new.as_object_mut()?.insert("status".into(), old_status);
        Some(Edit { new, old })
    }
}

/// An object without the parts that its controllers write, for comparing.
fn user_fields(object: &Value) -> impl PartialEq {
    let fields = object.as_object().into_iter().flatten();
    let content: Vec<_> = fields.filter(|(key, _)| !["metadata", "status"].contains(&key.as_str())).collect();
    (content, &object["metadata"]["labels"], &object["metadata"]["annotations"])
}

impl AdmissionResponse {
    fn new(uid: String, outcome: dry_run::Outcome, fail_closed: bool) -> Self {
        let dry_run::Outcome { mut denials, mut warnings, doubts, is_in_doubt, .. } = outcome;
        let doubts = doubts.iter().map(|why| format!("not judged: {why}"));
        if fail_closed && is_in_doubt {
            denials.extend(doubts);
        } else {
            warnings.extend(doubts);
        }
        let allowed = denials.is_empty();
        let denial =
            || Denial { code: 403, message: format!("{:.4000}", inert(&denials.join(" "))), reason: "Forbidden" };
        let warnings = warnings.iter().take(WARNINGS_SHOWN).map(|text| format!("unwedge: {:.900}", inert(text)));
        Self { allowed, status: (!allowed).then(denial), uid, warnings: warnings.collect() }
    }
}

async fn evaluate(daemon: &Daemon, edit: Edit, deadline: Duration) -> dry_run::Outcome {
    let source = daemon.local_source.clone().unwrap_or_default();
    let text = |object: Value| InputText::new("the object", object.to_string());
    let before = edit.old.map_or(Before::Absent, |old| Before::Was(text(old)));
    let outcome = dry_run::ask(daemon, source, text(edit.new), before, deadline).await;
    outcome.unwrap_or_else(|error| dry_run::Outcome::unjudged(error.message))
}

fn metric_label(outcome: &dry_run::Outcome) -> AdmissionLabel {
    if !outcome.denials.is_empty() {
        AdmissionLabel::Denied
    } else if !outcome.doubts.is_empty() {
        AdmissionLabel::Unjudged
    } else if !outcome.warnings.is_empty() {
        AdmissionLabel::Warned
    } else {
        AdmissionLabel::Allowed
    }
}

async fn admit(
    State((daemon, config)): State<(Daemon, AdmissionConfig)>,
    body: Bytes,
) -> Result<Json<ReviewResponse>, (StatusCode, &'static str)> {
    let ReviewRequest { request } =
        serde_json::from_slice(&body).map_err(|_| (StatusCode::BAD_REQUEST, "this is no AdmissionReview\n"))?;
    let uid = request.uid.clone();
    let outcome = match request.into_edit() {
        Some(edit) => evaluate(&daemon, edit, config.deadline).await,
        None => dry_run::Outcome::default(),
    };
    daemon.count_admission(metric_label(&outcome));
    let response = AdmissionResponse::new(uid, outcome, config.fail_closed);
    Ok(Json(ReviewResponse { api_version: "admission.k8s.io/v1", kind: "AdmissionReview", response }))
}
