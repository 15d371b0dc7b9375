//! Reads and writes one object at a time, on a Kubernetes API server or on Spot's, which is shaped like one.

use std::collections::BTreeSet;

use http::{HeaderMap, Method, StatusCode};
use serde_json::{Value, json};
use unwedge_model::ObjectRef;
use unwedge_net::Failure;
use unwedge_sources::{Connection, Request, Response, SourceConfig};

const JSON: &str = "application/json";
/// Asks for metadata alone, so that a Secret's data never leaves the server.
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const LONGEST_MESSAGE: usize = 300;

pub(crate) struct Client {
    connection: Connection,
}

impl Client {
    pub async fn connect(config: &SourceConfig) -> Result<Self, Failure> {
        Ok(Self { connection: Connection::open(config).await? })
    }

    async fn send(&self, method: Method, object: &ObjectRef, body: Option<Value>) -> Result<Response, Failure> {
        let accept = if object.resource == "secrets" { METADATA } else { JSON };
        self.connection.send(&Request { method, path: path(object)?, accept, body }).await
    }

    /// Only a Status has a message that is meant for people. It may quote the object's credentials, so it is masked.
    fn failure(&self, response: &Response, verb: &str, object: &ObjectRef) -> Failure {
        let mut failure = Failure::answer(response.status, &HeaderMap::new());
        let Some(message) = response.body["message"].as_str().filter(|_| response.body["kind"] == "Status") else {
            return failure;
        };
        // RBAC and an admission webhook deny with the same status and reason, and differ only in their message.
        if message.contains(&format!("cannot {verb} resource")) {
            return failure.with_fix(grant(verb, object));
        }
        let masked: String = self.connection.mask(message).chars().take(LONGEST_MESSAGE).collect();
        failure.message += &format!(": {masked}");
        failure
    }

    /// Gives `None` only if the server names the object as missing. A 404 from a gateway, or from a server that is
    /// starting, is not a deletion.
    pub async fn get(&self, object: &ObjectRef) -> Result<Option<Value>, Failure> {
        let response = self.send(Method::GET, object, None).await?;
        if response.status == StatusCode::NOT_FOUND && response.body["details"]["name"] == *object.name {
            return Ok(None);
        }
        if !response.status.is_success() {
            return Err(self.failure(&response, "get", object));
        }
        if response.body["metadata"]["name"] != *object.name {
            return Err(Failure::new("answered with something that is not the object"));
        }
        // Redacting collects the object's credentials, which a later error message may quote.
        self.connection.redact(&response.body);
        Ok(Some(response.body))
    }

    pub async fn write(&self, method: Method, object: &ObjectRef, body: Value) -> Result<(), Failure> {
        let verb = method.as_str().to_lowercase();
        let response = self.send(method, object, Some(body)).await?;
        if response.status.is_success() { Ok(()) } else { Err(self.failure(&response, &verb, object)) }
    }

    /// Fails if the server says that `get` or `verb` is not allowed. Spot has no way to ask.
    pub async fn check_rights(&self, verb: &str, object: &ObjectRef) -> Result<(), Failure> {
        if !self.connection.has_access_reviews() {
            return Ok(());
        }
        let group = object.api_version.split_once('/').map_or("", |(group, _)| group);
        let mut missing = Vec::new();
        for verb in BTreeSet::from(["get", verb]) {
            let attributes = json!({
                "verb": verb, "group": group, "resource": object.resource, "namespace": object.namespace,
                "name": object.name,
            });
            let review = json!({
                "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
                "spec": {"resourceAttributes": attributes},
            });
            let path = ["apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"].map(Into::into).into();
            let request = Request { method: Method::POST, path, accept: JSON, body: Some(review) };
            if self.connection.send(&request).await?.body["status"]["allowed"] == false {
                missing.push(verb);
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        Err(Failure::new("lacks a right").with_fix(grant(&missing.join("` and `"), object)))
    }

    /// The fields of each object that the adapters read, which hold no secret.
    pub async fn redacted(&self, objects: &[ObjectRef]) -> Result<Vec<Value>, Failure> {
        let mut redacted = Vec::new();
        for object in objects {
            let json = self.get(object).await?.ok_or_else(|| Failure::new(format!("has no {}", object.title())))?;
            let unreadable = || Failure::new(format!("gave {} in a form that cannot be read", object.title()));
            redacted.push(self.connection.redact(&json).ok_or_else(unreadable)?);
        }
        Ok(redacted)
    }
}

fn grant(verb: &str, object: &ObjectRef) -> String {
    format!("grant `{verb}` on {}; the manual has a role for each verb", object.title())
}

/// Every name that goes into a URL is checked here, so that none can lead to another object or to a collection.
fn path(object: &ObjectRef) -> Result<Vec<String>, Failure> {
    let root = if object.api_version.contains('/') { "apis" } else { "api" };
    let own = ["namespaces", &object.namespace, &object.resource, &object.name];
    let segments: Vec<_> =
        [root].into_iter().chain(object.api_version.split('/')).chain(own).map(str::to_owned).collect();
    if !segments.iter().all(|segment| unwedge_model::is_name(segment)) {
        return Err(Failure::new("was asked about something that is not a valid Kubernetes name"));
    }
    Ok(segments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_empty_or_odd_name_makes_a_path() {
        let object = |namespace: &str, name: &str| {
            let fields = json!({"api_version": "ngpc.rxt.io/v1", "resource": "spotnodepools", "namespace": namespace, "name": name, "expects": []});
            path(&serde_json::from_value(fields).unwrap()).ok().map(|segments| segments.join("/"))
        };
        assert_eq!(object("org", "p.1").unwrap(), "apis/ngpc.rxt.io/v1/namespaces/org/spotnodepools/p.1");
        for odd in
            ["", " ", ".", "..", "/", "a/", "a/..", "?x", "a#", "%2e", "a\n", "-a", "a..b", "é", &"a".repeat(254)]
        {
            assert_eq!((object("org", odd), object(odd, "p")), (None, None), "{odd:?}");
        }
    }
}
