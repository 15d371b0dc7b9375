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
use serde_json::{Value, json};
use unwedge_input::{Diagnostic, InputText};

use super::connections::{Connections, server};
use super::context::Daemon;
use super::dry_run;
use crate::config::AdmissionConfig;
use crate::state::Before;
use unwedge_report::terminal::inert;

/// An object, its old version and their wrapping.
const LARGEST_REVIEW: usize = 8 << 20;
/// Longer than an API server keeps an idle connection, so that none is closed just as a request is sent on it.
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
        Self::read(config).await.map(|new| self.0.reload_from_config(new.get_inner()))
    }
}

pub struct Webhook {
    listener: TcpListener,
    pub certificate: Certificate,
    config: AdmissionConfig,
}

impl Webhook {
    pub async fn bind(config: &AdmissionConfig) -> anyhow::Result<Self> {
        let listener = TcpListener::bind(config.listen).and_then(|it| it.set_nonblocking(true).map(|()| it));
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

/// What is left of an object without the parts that its controllers write.
fn intent(object: &Value) -> impl PartialEq {
    let rest =
        object.as_object().into_iter().flatten().filter(|(key, _)| !["metadata", "status"].contains(&key.as_str()));
    (Vec::from_iter(rest), &object["metadata"]["labels"], &object["metadata"]["annotations"])
}

/// The object and what it replaces, unless this is a request that is never refused.
fn to_judge(request: &mut Value) -> Option<(Value, Option<Value>)> {
    let (mut new, old) =
        (request.get_mut("object")?.take(), request.get_mut("oldObject").map(Value::take).filter(Value::is_object));
    let is_write = matches!(request["operation"].as_str()?, "CREATE" | "UPDATE")
        && request["subResource"].as_str().is_none_or(str::is_empty);
    let is_idle = old.as_ref().is_some_and(|old| intent(old) == intent(&new));
    if !is_write || is_idle || !new["metadata"]["deletionTimestamp"].is_null() {
        return None;
    }
    // A kind with no status subresource brings its status along, and that is not the editor's doing.
    new.as_object_mut()?.insert("status".into(), old.as_ref().map(|old| old["status"].clone()).unwrap_or_default());
    Some((new, old))
}

async fn judge(
    daemon: &Daemon,
    (new, old): (Value, Option<Value>),
    deadline: Duration,
) -> Result<dry_run::Outcome, String> {
    let source = daemon.local_source.clone().unwrap_or_default();
    let text = |object: Value| InputText::new("the object", object.to_string());
    let before = old.map_or(Before::Absent, |old| Before::Was(text(old)));
    dry_run::ask(daemon, source, text(new), before, deadline).await.map_err(|refusal| refusal.1)
}

async fn admit(
    State((daemon, config)): State<(Daemon, AdmissionConfig)>,
    body: Bytes,
) -> Result<Json<Value>, (StatusCode, &'static str)> {
    let review = serde_json::from_slice::<Value>(&body).ok().and_then(|mut it| Some(it.get_mut("request")?.take()));
    let mut request =
        review.filter(|it| it["uid"].is_string()).ok_or((StatusCode::BAD_REQUEST, "this is no AdmissionReview\n"))?;
    let outcome = match to_judge(&mut request) {
        Some(objects) => judge(&daemon, objects, config.deadline).await,
        None => Ok(dry_run::Outcome::default()),
    };
    let dry_run::Outcome { mut denials, mut warnings, mut doubts, is_in_doubt, .. } =
        outcome.unwrap_or_else(dry_run::Outcome::unjudged);
    let word =
        [(&denials, "denied"), (&doubts, "unjudged"), (&warnings, "warned")].into_iter().find(|it| !it.0.is_empty());
    daemon.count_admission(word.map_or("allowed", |it| it.1));
    doubts.iter_mut().for_each(|why| *why = format!("not judged: {why}"));
    if config.fail_closed && is_in_doubt { &mut denials } else { &mut warnings }.append(&mut doubts);
    let warnings: Vec<_> =
        warnings.iter().take(WARNINGS_SHOWN).map(|text| format!("unwedge: {:.900}", inert(text))).collect();
    let mut response = json!({"uid": request["uid"], "allowed": denials.is_empty(), "warnings": warnings});
    if !denials.is_empty() {
        response["status"] =
            json!({"code": 403, "reason": "Forbidden", "message": format!("{:.4000}", inert(&denials.join(" ")))});
    }
    Ok(Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})))
}
