//! The certificate requests by which kubelets join a cluster and stay in it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Counts, Fault, Kind, Link, Moment, Shortfall, Subject};
use x509_cert::der::DecodePem;
use x509_cert::request::CertReq;

use super::kinds::{JOINING, PROVIDER};
use super::node::host_key;
use crate::adapter::{Meta, ReadContext, Record, Resource, ResourceType, View, fault, prerequisite};
use crate::key::{IndexKey, index_key};

pub(super) static REQUEST: ResourceType = ResourceType::new(
    "certificates.k8s.io",
    "CertificateSigningRequest",
    "certificatesigningrequests.certificates.k8s.io",
)
.linked()
.partly_read();

const NODE_USER: &str = "system:node:";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Purpose {
    /// For the kubelet to talk to the API server. Without it there is no Node.
    Client,
    /// For logs, exec and metrics.
    Serving,
}

#[derive(PartialEq, Eq)]
enum State {
    Pending,
    Denied,
    Answered,
}

struct Request {
    purpose: Purpose,
    node: String,
    state: State,
}

/// A server that asks to join.
struct Joining;

/// A kubelet that has no certificate yet signs in with a token, so only its request says who it is.
fn node_in(request: &str) -> Option<String> {
    let subject = CertReq::from_pem(BASE64_STANDARD.decode(request).ok()?).ok()?.info.subject.to_string();
    subject.split([',', '+']).find_map(|part| part.strip_prefix("CN=")?.strip_prefix(NODE_USER)).map(Into::into)
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let purpose = match spec.get("signerName").text()? {
        Some("kubernetes.io/kube-apiserver-client-kubelet") => Purpose::Client,
        Some("kubernetes.io/kubelet-serving") => Purpose::Serving,
        _ => return Ok(None),
    };
    let meta = Meta { namespace: Default::default(), ..Meta::read(&REQUEST, object.body)? };
    // Any other user name holds the id of a bootstrap token.
    let is_node = spec.untracked().get("username").text()?.is_some_and(|user| user.starts_with(NODE_USER));
    let node = if is_node {
        spec.get("username").text()?.and_then(|user| user.strip_prefix(NODE_USER)).map(Into::into)
    } else {
        spec.get("request").text()?.and_then(node_in)
    };
    let mut state = State::Pending;
    for condition in object.body.get("status").get("conditions").items()? {
        state = if condition.get("type").text()? == Some("Denied") { State::Denied } else { State::Answered };
    }
    let node = node.unwrap_or_else(|| meta.name.to_string());
    Ok(meta.with(Request { purpose, node, state }))
}

fn requests_key(host: IndexKey, purpose: Purpose) -> IndexKey {
    index_key(("certificate request of", host, purpose))
}

/// The key of a machine that has no Node, and would have one by this name.
pub(super) fn awaited_key(host: IndexKey) -> IndexKey {
    index_key(("machine that awaits", host))
}

/// A host's newest request, if it was not granted. A kubelet asks again and again, so it is dated from the first try.
fn unanswered<'a>(host: IndexKey, purpose: Purpose, view: &View<'a>) -> Option<(&'a Meta, Fault)> {
    let all = || view.find::<Request>(requests_key(host, purpose));
    let granted = all().filter(|(_, request)| request.state == State::Answered).map(|(meta, _)| meta.created).max();
    let open = || all().filter(|(meta, request)| request.state != State::Answered && Some(meta.created) > granted);
    let (newest, request) = open().max_by_key(|(meta, _)| meta.created)?;
    let (code, answer) = match (purpose, &request.state) {
        (Purpose::Serving, State::Denied) => ("ServingRequestOpen", "was denied"),
        (Purpose::Serving, _) => ("ServingRequestOpen", "nobody has approved"),
        (Purpose::Client, State::Denied) => ("JoinRequestDenied", "was denied"),
        (Purpose::Client, _) => ("JoinRequestOpen", "nobody has approved"),
    };
    let message = format!("It has made the CertificateSigningRequest {}, which {answer}.", newest.name);
    Some((newest, fault(code, &message, open().filter_map(|(meta, _)| meta.created).min())))
}

/// The request that keeps a server of one of these names from joining.
pub(super) fn blocking_join(hosts: &[IndexKey], view: &View<'_>) -> Option<Fault> {
    hosts.iter().find_map(|host| unanswered(*host, Purpose::Client, view)).map(|(_, fault)| fault)
}

/// The requests of a Node that were not granted. One from before the Node was made has been overtaken.
pub(super) fn pending_for(node: &Meta, view: &View<'_>) -> Vec<Fault> {
    let of = |purpose| unanswered(host_key(&node.name), purpose, view);
    let renewal = of(Purpose::Client).filter(|(request, _)| request.created > node.created);
    renewal.into_iter().chain(of(Purpose::Serving)).map(|(_, fault)| fault).collect()
}

impl Resource for Request {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        vec![requests_key(host_key(&self.node), self.purpose)]
    }

    fn groups(&self, meta: &Meta, _: &View<'_>) -> Vec<Record> {
        if self.purpose == Purpose::Client && self.state != State::Answered {
            meta.of_group(&JOINING, "", &self.node, "").with(Joining).into_iter().collect()
        } else {
            Vec::new()
        }
    }
}

impl Resource for Joining {
    /// It is a subject only if no Node and no machine speaks for it.
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let host = host_key(&meta.name);
        if view.any(host) || view.any(awaited_key(host)) {
            return Vec::new();
        }
        let Some((request, fault)) = unanswered(host, Purpose::Client, view) else { return Vec::new() };
        let id = view.id(PROVIDER, Kind::Machine, meta.origin.as_deref().unwrap_or_default(), &meta.name);
        let one = Some(1);
        let mut machine = Subject {
            uid: None,
            created: fault.at,
            counts: Counts { desired: one, granted: one, launched: one, registered: Some(0), ready: Some(0) },
            shortfall: Some(Shortfall::since(fault.at.map(Moment::reported))),
            faults: [fault].into(),
            ..meta.subject(id, PROVIDER, Kind::Machine)
        };
        let link = prerequisite(&machine, "join-request", REQUEST.kind, &request.name, Some(request), view);
        machine.link(Link::NEEDS, &link.id);
        machine.note("join-request", Some(&request.name));
        vec![link, machine]
    }
}
