//! A real API server with Kubermatic's and Spot's kinds, the manual's RBAC, and a stand-in for OSM.

use base64::prelude::*;
use serde_json::{Value, json};
use unwedge_input::{InputText, documents};

use super::proxy::Proxy;
use crate::fixtures::*;
use crate::kubernetes::owned;
use crate::kubernetes::server::Server;
use crate::support::daemon::{Daemon, until};

pub struct Cluster {
    pub server: Server,
    pub proxy: Proxy,
}

pub fn md() -> Value {
    deployment(2, json!({}))
}

pub fn profile() -> Value {
    object("operatingsystemmanager.k8c.io/v1alpha1", "OperatingSystemProfile", "kube-system", "osp-ubuntu", 0)
}

pub fn osm_deployment() -> Value {
    let labels = json!({"app": "operating-system-manager"});
    let template = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "osm", "image": "osm"}]}});
    object("apps/v1", "Deployment", "kube-system", "operating-system-manager", 0)
        .with(json!({"spec": {"selector": {"matchLabels": labels}, "template": template}}))
}

pub fn token(expires: &str) -> Value {
    object("v1", "Secret", "kube-system", "bootstrap-token-abcdef", 0).with(
        json!({"type": "bootstrap.kubernetes.io/token",
        "metadata": {"labels": {"machinedeployment.k8s.io/name": "kube-system-md"}},
        "data": {"expiration": BASE64_STANDARD.encode(expires), "token-secret": CANARY_BASE64}}),
    )
}

/// The roles in the manual, so that what it asks for is what is tested.
fn roles() -> Vec<Value> {
    let blocks = include_str!("../../../../../docs/enforcing.md").split("```yaml").skip(1);
    let rbac = blocks.filter_map(|block| block.split("```").next()).filter(|block| block.contains("kind: Role"));
    rbac.flat_map(|block| documents(&InputText::new("enforcing.md", block), |it| it.to_json()).unwrap()).collect()
}

/// Gives the daemon the manual's rights for these verbs, and for no other.
pub fn allow(server: &Server, verbs: &str) {
    for role in roles().into_iter().filter(|it| it["kind"] == "Role") {
        let place = role["metadata"]["namespace"].as_str().map(|it| if it.starts_with("org") { "org" } else { it });
        let (name, role) =
            (role["metadata"]["name"].clone(), role.clone().with(json!({"metadata": {"namespace": place}})));
        let binding = role
            .clone()
            .with(json!({"kind": "RoleBinding", "rules": null, "subjects": [{"kind": "User", "name": "reader"}],
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}}));
        match verbs.split(", ").any(|verb| name == format!("unwedge-{verb}")) {
            true => [role, binding].into_iter().for_each(|it| server.apply(it)),
            false => server.delete(&binding),
        }
    }
}

impl Cluster {
    pub fn new() -> Self {
        let server = Server::new();
        for like in
            [md(), set("4", 0), machine("m", "4", 0), profile(), cloudspace("cs", ""), spot_pool("p", "", 0, 0, 0)]
        {
            server.define(&like);
        }
        ["cloud-init-settings", "org"].iter().for_each(|name| server.apply(object("v1", "Namespace", "", name, 0)));
        server.grant("", &["list", "watch"], &["*"]);
        Self { proxy: Proxy::to(&server), server }
    }

    pub fn allow(&self, verbs: &str) {
        allow(&self.server, verbs);
    }

    /// A healthy deployment of two machines, less `m2`, and no Spot pool.
    pub fn reset(&self) {
        let server = &self.server;
        let secrets =
            [secret("bootstrap", "4"), secret("provisioning", "4")].map(|it| it.with(json!({"immutable": true})));
        let machines = ["m1", "m2", "m3"].map(|name| [machine(name, "4", 0), node(name, 0)]);
        let others = [md(), set("4", 0), token(""), osm_deployment(), spot_pool("p", "", 0, 0, 0)];
        secrets.iter().chain(machines.iter().flatten()).chain(&others).for_each(|it| server.delete(it));
        secrets.into_iter().chain([md(), profile(), osm_deployment()]).for_each(|it| server.apply(it));
        server.apply(owned(server, set("4", 0), &md()));
        self.join("m1");
    }

    pub fn add_machine(&self, machine: Value) {
        self.server.apply(owned(&self.server, machine, &set("4", 0)));
    }

    pub fn join(&self, name: &str) {
        self.add_machine(joined(name, "4", 0));
        self.server.apply(node(name, 0));
    }

    /// The incident: a bootstrap secret of an earlier revision, and a machine that waits on it.
    pub fn spoil_secret(&self) {
        self.server.apply(secret("bootstrap", "3").with(json!({"immutable": true})));
        self.add_machine(machine("m2", "4", 0));
    }

    /// A daemon that is not started yet. `waits` shortens those that are meant to run out.
    pub fn daemon(&self, policy: &str, waits: &str) -> Daemon {
        let daemon = Daemon::new();
        let text = format!(
            "sources: [{{name: prod, timeout: 2m, kubernetes: {{kubeconfig: kubeconfig}}}}]
providers: {{kubermatic: {{joinTimeout: 0s}}}}
actions: {{retry: 200ms, waits: {{{waits}}}}}
budgets: {{cooldown: 100ms, perTarget: 9, perCluster: 9}}
notices: {{groupWait: 50ms, groupInterval: 50ms}}"
        );
        daemon.write("config.yaml", config(&text)).write("kubeconfig", self.proxy.kubeconfig()).write("p.yaml", policy);
        daemon
    }

    pub fn osm(&self, is_deaf: bool) -> Osm<'_> {
        let mut osm = Osm { server: &self.server, is_deaf, seen: Default::default() };
        osm.seen = osm.versions();
        osm
    }
}

pub const ARGS: &str = "--config config.yaml --policies p.yaml";

/// As operating-system-manager does, it reconciles only when a deployment changes or when it starts. It then builds a
/// secret that is missing and renews the token, and keeps a secret that exists, whatever that says.
pub struct Osm<'a> {
    server: &'a Server,
    /// Its watch is dead, so only a restart wakes it.
    is_deaf: bool,
    seen: [Value; 2],
}

impl Osm<'_> {
    fn versions(&self) -> [Value; 2] {
        let watched =
            if self.is_deaf { Value::Null } else { self.server.get(&md())["metadata"]["resourceVersion"].take() };
        [watched, self.server.get(&osm_deployment())["spec"]["template"].take()]
    }

    /// Runs until the daemon has a plan of this verb that has helped.
    pub fn serve(&mut self, daemon: &Daemon, verb: &str) -> Value {
        until("a plan that has helped", || {
            let versions = self.versions();
            if std::mem::replace(&mut self.seen, versions) != self.seen {
                let built = ["bootstrap", "provisioning"].map(|purpose| secret(purpose, "4"));
                built.into_iter().filter(|it| self.server.get(it).is_null()).for_each(|it| self.server.apply(it));
                self.server.apply(token("2100-01-01T00:00:00Z"));
            }
            let page = daemon.json("/v1/actions");
            let mut plans = page["plans"].as_array().unwrap().iter();
            plans.find(|plan| plan["verb"] == verb && plan["state"] == "helped").cloned().ok_or(page.to_string())
        })
    }
}
