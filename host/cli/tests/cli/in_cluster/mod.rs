//! The chart, installed by helm on a real API server. No kubelet runs, so a test starts each replica itself, with the
//! chart's service account and the config and Secrets that it rendered.

mod admission;
mod chart;
mod objects;
mod release;
mod rights;
mod shards;
mod values;

use std::io::Write;
use std::process::{Command, Stdio};

use base64::prelude::*;
use serde_json::{Value, json};

use crate::actions::cluster::Cluster;
use crate::fixtures::{Patch, object, rancher};
use crate::kubernetes::server::{Server, free_port};
use crate::support::command::Outcome;
use crate::support::daemon::{Daemon, client, send, until};

struct Site {
    cluster: Cluster,
    workdir: Daemon,
    /// Of each replica's API, and of its webhook.
    ports: [[u16; 2]; 2],
}

fn chart() -> String {
    unwedge_dev::root().join("deploy/unwedge").display().to_string()
}

fn tool(command: &mut Command, input: &str) -> Outcome {
    let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}. Run the tests with scripts/test"));
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

fn policy(namespace: &str, name: &str, spec: Value) -> Value {
    object("unwedge.dev/v1", "Policy", namespace, name, 0).with(json!({"spec": spec}))
}

impl Site {
    fn new(values: Value) -> Self {
        let site = Self {
            cluster: Cluster::new(),
            workdir: Daemon::new(),
            ports: [(); 2].map(|()| [free_port(), free_port()]),
        };
        site.server().define(&rancher(json!({})));
        site.workdir.write(
            "admin",
            site.server().kubeconfig().replace(r#""current-context":"reader""#, r#""current-context":"admin""#),
        );
        site.install(values);
        site
    }

    fn server(&self) -> &Server {
        &self.cluster.server
    }

    /// As the cluster's administrator.
    fn run(&self, line: &str, input: &str) -> Outcome {
        let (program, args) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        command
            .args(args.split(' '))
            .current_dir(self.workdir.path(""))
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap());
        tool(command.env("HOME", self.workdir.path("")).env("KUBECONFIG", "admin"), input)
    }

    fn apply(&self, object: &Value) -> Outcome {
        let object = object.clone().with(json!({"metadata": {"uid": null, "creationTimestamp": null}}));
        self.run("kubectl apply -f -", &object.to_string())
    }

    fn install(&self, values: Value) {
        let ([api, webhook], peers) = (self.ports[0], self.ports.map(|it| format!("http://127.0.0.1:{}", it[0])));
        let own = json!({"bindAddress": "127.0.0.1", "api": {"port": api}, "shards": {"peers": peers, "replicas": 2, "lease": "5s"},
            "admission": {"port": webhook, "url": format!("https://127.0.0.1:{webhook}/admit"), "timeoutSeconds": 9,
                "enabled": true, "manageRules": true},
            "providers": ["kubermatic", "rackspace-spot", "rancher"], "image": {"repository": "localhost/unwedge"}});
        let line =
            format!("helm upgrade --install unwedge {} --namespace unwedge --create-namespace --values -", chart());
        self.run(&line, &own.with(values).to_string()).exits(0);
    }

    /// Does what a kubelet does for a pod's volumes.
    fn mount(&self, daemon: &Daemon, shard: usize) {
        let data = |kind: &str, name: &str| self.server().get(&object("v1", kind, "unwedge", name, 0))["data"].take();
        for folder in ["tls", "api-tls", "token", "read-token"] {
            for (key, value) in data("Secret", &format!("unwedge-{folder}")).as_object().into_iter().flatten() {
                daemon.write(&format!("{folder}/{key}"), BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap());
            }
        }
        // Each pod has an address of its own, and here they share one.
        let config = data("ConfigMap", "unwedge")["config.yaml"].as_str().unwrap().to_owned();
        let [usual, own] = [0, shard].map(|at| self.ports[at].map(|port| format!("listen: 127.0.0.1:{port}")));
        daemon.write("config/config.yaml", config.replace(&usual[0], &own[0]).replace(&usual[1], &own[1]));
    }

    /// One that is not started yet.
    fn replica(&self, shard: usize) -> Daemon {
        let (mut daemon, token) = (Daemon::new(), self.run("kubectl -n unwedge create token unwedge", "").stdout);
        self.mount(&daemon, shard);
        daemon.write("account", self.cluster.proxy.kubeconfig().replace("reader-token", token.trim()));
        daemon.token = daemon.read("token/token");
        daemon
    }

    fn start<'a>(&self, daemon: &'a mut Daemon, shard: usize) -> &'a mut Daemon {
        self.start_with(daemon, shard, &[])
    }

    fn start_with<'a>(&self, daemon: &'a mut Daemon, shard: usize, args: &[&str]) -> &'a mut Daemon {
        let mut command = crate::support::command::unwedge(&daemon.path(""));
        command.args(
            "run --log-format json -v --state state --record record.jsonl --config config/config.yaml".split(' '),
        );
        command.args(args).env("UNWEDGE_SHARD", format!("unwedge-{shard}")).env("KUBECONFIG", "account");
        daemon.spawn(command)
    }

    fn started(&self) -> Daemon {
        let mut daemon = self.replica(0);
        self.start(&mut daemon, 0).ready();
        daemon
    }

    /// Waits until an object is as wanted.
    #[track_caller]
    fn sees(&self, like: &Value, holds: impl Fn(&Value) -> bool) -> Value {
        until(&Server::path(like), || {
            Some(self.server().get(like)).filter(&holds).ok_or_else(|| self.server().get(like).to_string())
        })
    }

    /// Applies a Policy, and waits until that version is in force.
    #[track_caller]
    fn adopts(&self, policy: &Value) -> Value {
        self.apply(policy).exits(0);
        self.sees(policy, |it| it["status"]["observedGeneration"] == it["metadata"]["generation"])["status"].take()
    }

    /// Asks a replica's webhook as the API server would.
    fn review(&self, daemon: &Daemon, shard: usize, request: Value) -> Value {
        let review = json!({"request": json!({"uid": "1", "operation": "CREATE"}).with(request)});
        let request =
            client(Some(&daemon.read("tls/ca.crt"))).post(format!("https://127.0.0.1:{}/admit", self.ports[shard][1]));
        serde_json::from_str::<Value>(&send(request.json(&review)).unwrap().1).unwrap()["response"].take()
    }
}
