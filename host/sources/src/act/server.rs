//! One object at a time, on a Kubernetes API server or on Spot's, which is shaped like one.

use http::{HeaderMap, Method, StatusCode};
use serde_json::{Value, json};
use unwedge_input::InputText;
use unwedge_model::ObjectRef;

use super::path;
use crate::config::Kind;
use crate::feed::Feed;
use crate::{SourceConfig, kubernetes, spot};
use unwedge_net::Failure;

const JSON: &str = "application/json";
/// So that a Secret's data never leaves the server.
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const LONGEST_MESSAGE: usize = 300;

pub(crate) struct Call {
    pub method: Method,
    pub path: Vec<String>,
    pub accept: &'static str,
    body: Option<Value>,
}

impl Call {
    fn on(object: &ObjectRef, method: Method, body: Option<Value>) -> Result<Self, Failure> {
        Ok(Self {
            method,
            path: path(object)?,
            accept: if object.resource == "secrets" { METADATA } else { JSON },
            body,
        })
    }

    pub fn content_type(&self) -> &'static str {
        if self.method == Method::PATCH { "application/merge-patch+json" } else { JSON }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.body.as_ref().map(|body| body.to_string().into()).unwrap_or_default()
    }
}

enum Connection {
    Kubernetes(kubernetes::Api),
    Spot(spot::Session),
}

pub(super) struct Server {
    connection: Connection,
    /// For its scrubber alone.
    feed: Feed,
}

impl Server {
    pub async fn connect(config: &SourceConfig) -> Result<Self, Failure> {
        let feed = Feed::new(&config.name, tokio::sync::mpsc::channel(1).0);
        let connection = match &config.kind {
            Kind::Kubernetes { kubeconfig, context } => Connection::Kubernetes(
                kubernetes::Api::connect(kubeconfig.as_deref(), context.as_deref(), config.timeout).await?,
            ),
            Kind::Spot(spot) => Connection::Spot(spot.log_in(config.timeout, &feed).await?),
            Kind::Cce(_) | Kind::Folder { .. } => return Err(Failure::new("can only be read")),
        };
        Ok(Self { connection, feed })
    }

    /// The body is null if it is not JSON.
    async fn call(&self, call: &Call) -> Result<(StatusCode, Value), Failure> {
        let (status, body) = match &self.connection {
            Connection::Kubernetes(api) => api.call(call).await?,
            Connection::Spot(session) => session.call(call).await?,
        };
        Ok((status, serde_json::from_slice(&body).unwrap_or_default()))
    }

    /// Only a Status has words that are meant for people. They may quote the object, whose credentials are known by now.
    fn refusal(&self, status: StatusCode, body: &Value, verb: &str, object: &ObjectRef) -> Failure {
        let mut failure = Failure::answer(status, &HeaderMap::new());
        match body["message"].as_str().filter(|_| body["kind"] == "Status") {
            Some(message) if message.contains(&format!("cannot {verb} resource")) => {
                failure = failure.with_fix(grant(verb, object))
            }
            Some(message) => {
                let masked = self.feed.lock().redactor.mask(message);
                failure.message += &format!(": {}", masked.chars().take(LONGEST_MESSAGE).collect::<String>());
            }
            None => {}
        }
        failure
    }

    /// `None` only on the server's own word. A gateway's 404, or that of a server that is starting, is no deletion.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Value>, Failure> {
        match self.call(&Call::on(object, Method::GET, None)?).await? {
            (status, json) if status.is_success() && json["metadata"]["name"] == *object.name => {
                self.feed.lock().redactor.redact(&InputText::new("", json.to_string()), None);
                Ok(Some(json))
            }
            (status, _) if status.is_success() => Err(Failure::new("answered with something that is not the object")),
            (StatusCode::NOT_FOUND, body) if body["details"]["name"] == *object.name => Ok(None),
            (status, body) => Err(self.refusal(status, &body, "get", object)),
        }
    }

    pub async fn write(&self, method: Method, object: &ObjectRef, body: Value) -> Result<(), Failure> {
        let verb = method.as_str().to_lowercase();
        match self.call(&Call::on(object, method, Some(body))?).await? {
            (status, _) if status.is_success() => Ok(()),
            (status, body) => Err(self.refusal(status, &body, &verb, object)),
        }
    }

    /// Fails only if the server says no. Spot has no way to ask.
    pub async fn check_rights(&self, verb: &str, object: &ObjectRef) -> Result<(), Failure> {
        let Connection::Kubernetes(_) = self.connection else { return Ok(()) };
        let group = object.api_version.split_once('/').map_or("", |(group, _)| group);
        let mut missing = Vec::new();
        for verb in std::collections::BTreeSet::from(["get", verb]) {
            let asked = json!({"verb": verb, "group": group, "resource": object.resource, "namespace": object.namespace, "name": object.name});
            let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "spec": {"resourceAttributes": asked}});
            let path = ["apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"].map(Into::into).into();
            let (_, answer) = self.call(&Call { method: Method::POST, path, accept: JSON, body: Some(review) }).await?;
            missing.extend((answer["status"]["allowed"] == false).then_some(verb));
        }
        if missing.is_empty() {
            Ok(())
        } else {
            Err(Failure::new("lacks a right").with_fix(grant(&missing.join("` and `"), object)))
        }
    }

    /// What the adapters read of each, which holds no secret.
    pub async fn excerpts(&self, objects: &[ObjectRef]) -> Result<Vec<Value>, Failure> {
        let mut excerpts = Vec::new();
        for object in objects {
            let json = self.get(object).await?.ok_or_else(|| Failure::new(format!("has no {}", object.title())))?;
            let redacted = self.feed.lock().redactor.redact(&InputText::new("", json.to_string()), None);
            let excerpt = redacted.objects.first().and_then(|excerpt| serde_json::from_str(&excerpt.json).ok());
            excerpts.push(
                excerpt
                    .ok_or_else(|| Failure::new(format!("gave {} in a form that cannot be read", object.title())))?,
            );
        }
        Ok(excerpts)
    }
}

fn grant(verb: &str, object: &ObjectRef) -> String {
    format!("grant `{verb}` on {}; the manual has a role for each verb", object.title())
}
