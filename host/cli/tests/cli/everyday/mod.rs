//! The clusters that most people run: waiting Pods, cluster-autoscaler, plain Nodes, Rancher and OpenShift.

mod autoscaler;
mod kubectl;
mod nodes;
mod openshift;
mod pods;
mod rancher;
mod scheduler;

use base64::prelude::*;
use serde_json::{Value, json};

use crate::fixtures::*;

/// A request for a kubelet's first client certificate, as a server with a bootstrap token makes it.
fn join_request(name: &str, node: &str, age: i64) -> Value {
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name = rcgen::DistinguishedName::new();
    params.distinguished_name.push(rcgen::DnType::OrganizationName, "system:nodes");
    params.distinguished_name.push(rcgen::DnType::CommonName, format!("system:node:{node}"));
    let request = params.serialize_request(&rcgen::KeyPair::generate().unwrap()).unwrap().pem().unwrap();
    let spec = json!({"signerName": "kubernetes.io/kube-apiserver-client-kubelet", "request": BASE64_STANDARD.encode(request),
        "usages": ["digital signature", "client auth"]});
    object("certificates.k8s.io/v1", "CertificateSigningRequest", "", name, age).with(json!({"spec": spec}))
}
