//! A real kube-apiserver and etcd on loopback. `scripts/test` puts both on the PATH.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::fixtures::Patch;
use crate::support::daemon::{Process, client, send, until};

pub struct Server {
    api: Option<Process>,
    _etcd: Process,
    folder: tempfile::TempDir,
    etcd_url: String,
    pub port: u16,
    pub ca: String,
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn spawn(program: &str, args: &str, folder: &tempfile::TempDir) -> Process {
    let log = std::fs::File::create(folder.path().join(format!("{program}.log"))).unwrap();
    let child = Command::new(program)
        .args(args.split_whitespace())
        .current_dir(folder)
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn();
    Process(child.unwrap_or_else(|error| panic!("cannot run {program}: {error}. Run the tests with scripts/test")))
}

fn plural(kind: &str) -> String {
    kind.to_lowercase().replace("policy", "policie") + if kind.ends_with(['s', 'x']) { "es" } else { "s" }
}

impl Server {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let tokens = "admin-token,admin,1,\"system:masters\"\nreader-token,reader,2\n".to_owned();
        let files = [("tls.crt", own.cert.pem()), ("tls.key", own.signing_key.serialize_pem()), ("tokens.csv", tokens)];
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let [etcd_url, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let args = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let mut server = Self {
            api: None,
            _etcd: spawn("etcd", &args, &folder),
            folder,
            etcd_url,
            port: free_port(),
            ca: own.cert.pem(),
        };
        server.start();
        server
    }

    /// Without its cache, and compacting every second, the server soon forgets any version that a watch has left.
    pub fn start(&mut self) {
        let args = format!(
            "--etcd-servers={} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={} --cert-dir=.
             --tls-cert-file=tls.crt --tls-private-key-file=tls.key --endpoint-reconciler-type=none
             --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key
             --service-account-issuer=https://localhost --token-auth-file=tokens.csv --authorization-mode=RBAC
             --service-cluster-ip-range=10.0.0.0/24 --disable-admission-plugins=ServiceAccount
             --watch-cache=false --etcd-compaction-interval=1s",
            self.etcd_url, self.port
        );
        self.api = Some(spawn("kube-apiserver", &args, &self.folder));
        self.succeed(Method::GET, "/readyz", &Value::Null);
    }

    pub fn kill(&mut self) {
        self.api = None;
    }

    /// With a context for each of the users `reader` and `admin`.
    pub fn kubeconfig(&self) -> String {
        let named = |key: &str, value: fn(&str) -> Value| {
            ["reader", "admin"].map(|name| json!({"name": name, key: value(name)}))
        };
        let cluster = json!({"server": format!("https://127.0.0.1:{}", self.port), "certificate-authority": self.folder.path().join("tls.crt")});
        let config = json!({"apiVersion": "v1", "kind": "Config", "current-context": "reader", "clusters": [{"name": "c", "cluster": cluster}],
            "users": named("user", |name| json!({"token": format!("{name}-token")})),
            "contexts": named("context", |name| json!({"cluster": "c", "user": name}))});
        config.to_string()
    }

    /// Tries until the server accepts it, since a new CRD or namespace takes a moment.
    pub fn succeed(&self, method: Method, path: &str, body: &Value) {
        until(path, || {
            let request =
                client(Some(&self.ca)).request(method.clone(), format!("https://127.0.0.1:{}{path}", self.port));
            let request = request.bearer_auth("admin-token").header(
                "Content-Type",
                match method {
                    Method::PATCH if path.contains("fieldManager") => "application/apply-patch+yaml",
                    Method::PATCH => "application/merge-patch+json",
                    _ => "application/json",
                },
            );
            let (status, answer) = send(request.body(if body.is_null() { String::new() } else { body.to_string() }))?;
            assert_ne!(status, 422, "{answer}");
            if status < 300 { Ok(()) } else { Err(answer) }
        });
    }

    pub fn path(object: &Value) -> String {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let root = if text("/apiVersion").contains('/') { "apis" } else { "api" };
        let namespace =
            Some(text("/metadata/namespace")).filter(|it| !it.is_empty()).map(|it| format!("/namespaces/{it}"));
        format!(
            "/{root}/{}{}/{}/{}",
            text("/apiVersion"),
            namespace.unwrap_or_default(),
            plural(text("/kind")),
            text("/metadata/name")
        )
    }

    /// Creates or changes an object. The server gives it its UID and its creation time.
    pub fn apply(&self, object: Value) {
        let object = object.with(json!({"metadata": {"uid": null, "creationTimestamp": null}}));
        self.succeed(
            Method::PATCH,
            &format!("{}?fieldManager=test&force=true&fieldValidation=Strict", Self::path(&object)),
            &object,
        );
    }

    fn ask(&self, method: Method, object: &Value) -> Value {
        let request =
            client(Some(&self.ca)).request(method, format!("https://127.0.0.1:{}{}", self.port, Self::path(object)));
        let (status, body) = send(request.bearer_auth("admin-token")).unwrap();
        if status == 404 { Value::Null } else { serde_json::from_str(&body).unwrap() }
    }

    /// The object as the server has it, or null.
    pub fn get(&self, object: &Value) -> Value {
        self.ask(Method::GET, object)
    }

    /// Deletes it, if it is there.
    pub fn delete(&self, object: &Value) {
        self.ask(Method::DELETE, object);
    }

    /// A CRD for the kind of this object: the upstream one if that was given, or else one that keeps every field.
    pub fn define(&self, like: &Value) {
        if let Some(crd) = crate::upstream::crd(like) {
            return self.apply(crd);
        }
        let (kind, (group, version)) =
            (like["kind"].as_str().unwrap(), like["apiVersion"].as_str().unwrap().split_once('/').unwrap());
        let (plural, schema) = (plural(kind), json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}));
        self.apply(json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}"), "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
            "spec": {"group": group, "scope": if like["metadata"]["namespace"] == "" { "Cluster" } else { "Namespaced" },
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]}}));
    }

    /// Makes these the rights of `reader`, in one namespace or everywhere.
    pub fn grant(&self, namespace: &str, verbs: &[&str], resources: &[&str]) {
        let role = if namespace.is_empty() { "ClusterRole" } else { "Role" };
        let head = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": role, "metadata": {"name": "reader", "namespace": namespace}});
        self.apply(head.clone().with(json!({"rules": [{"apiGroups": ["*"], "resources": resources, "verbs": verbs}]})));
        self.apply(
            head.with(json!({"kind": format!("{role}Binding"), "subjects": [{"kind": "User", "name": "reader"}],
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role, "name": "reader"}})),
        );
    }
}
