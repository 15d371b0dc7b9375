//! Discovery, lists and watches, on `kube`'s client. Its own watcher is not used, because it hides when data is stale.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use kube::client::{AuthError, Body};
use kube::config::KubeConfigOptions;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;
use unwedge_input::did_you_mean;
use unwedge_net::Failure;
use unwedge_providers::{Redacted, Watch};

use super::kubeconfig::{merged, unusable, usual_kubeconfigs};
use crate::http::{LARGEST_BODY, MOST_PAGES};
use crate::request::{Request, Response};
use crate::sender::EventSender;

const PAGE: &str = "500";

pub(crate) struct Api {
    client: kube::Client,
    plugin: Option<String>,
    pub timeout: Duration,
}

/// Why the server does not have a Mapping's resource.
#[derive(Clone)]
pub(crate) struct Unserved {
    pub reason: String,
    pub has_group: bool,
}

/// All pages of a list.
pub(crate) struct List {
    pub redacted: Redacted,
    /// The resourceVersion to watch from.
    pub version: String,
}

#[derive(Deserialize)]
struct Resource {
    name: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    namespaced: bool,
}

/// `plugin` is the program that the kubeconfig runs for its credentials. What that prints is never quoted.
fn client_failure(error: kube::Error, plugin: Option<&str>) -> Failure {
    match (error, plugin) {
        (kube::Error::Auth(AuthError::AuthExecStart(error)), Some(plugin)) if error.kind() == ErrorKind::NotFound => {
            Failure::new(format!("its credential plugin {plugin} was not found"))
                .with_fix("install it, or put it on the PATH")
        }
        (kube::Error::Auth(_), Some(plugin)) => {
            Failure::new(format!("its credential plugin {plugin} gave no credentials"))
                .with_fix("log in again; `kubectl version` shows the plugin's own message")
        }
        (kube::Error::Auth(_), None) => {
            Failure::new("its credentials cannot be loaded").with_fix("try them with `kubectl version`")
        }
        (error, _) => Failure::transport(&error),
    }
}

/// A kubeconfig is the operator's own choice, unless Spot generated it: those never verify, and carry a token that
/// controls the whole organization.
fn check_verification(config: &kube::Config) -> Result<(), Failure> {
    let is_spot = config.cluster_url.host().is_some_and(|host| host.to_lowercase().ends_with(".spot.rackspace.com"));
    let refusal = || {
        Failure::new("its kubeconfig skips TLS verification for a Spot cloudspace")
            .with_fix("use a `rackspaceSpot` source, or put the cluster's kube-root-ca.crt in the kubeconfig")
    };
    if is_spot && config.accept_invalid_certs { Err(refusal()) } else { Ok(()) }
}

fn root(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

fn plural(watch: &Watch) -> &str {
    watch.resource.split('.').next().unwrap_or_default()
}

impl Api {
    pub async fn connect(kubeconfigs: &[PathBuf], context: Option<&str>, timeout: Duration) -> Result<Self, Failure> {
        let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
        let mut config = match kube::Config::incluster() {
            Ok(config) if kubeconfigs.is_empty() && context.is_none() => config,
            _ => {
                let files = if kubeconfigs.is_empty() { &usual_kubeconfigs() } else { kubeconfigs };
                if files.is_empty() {
                    return Err(Failure::new("has no kubeconfig").with_fix("name one, or set KUBECONFIG"));
                }
                let file = merged(files)?;
                kube::Config::from_custom_kubeconfig(file, &options).await.map_err(unusable)?
            }
        };
        check_verification(&config)?;
        // Retries are made here, where they show as a stale listing.
        config.default_retry = false;
        config.connect_timeout = Some(timeout);
        config.read_timeout = None;
        let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone());
        // A credential plugin is run in the call, and may take its time.
        let client =
            tokio::time::timeout(timeout, tokio::task::spawn_blocking(|| kube::Client::try_from(config))).await;
        let client =
            client.ok().and_then(Result::ok).ok_or_else(|| Failure::new("its credential plugin gave no answer"))?;
        Ok(Self { client: client.map_err(|error| client_failure(error, plugin.as_deref()))?, plugin, timeout })
    }

    pub async fn open(&self, path: &str, query: &[(&str, &str)], accept: &str) -> Result<Body, Failure> {
        let query = reqwest::Url::parse_with_params("x:", query).ok();
        let uri = format!("{path}?{}", query.as_ref().and_then(|url| url.query()).unwrap_or_default());
        let request = http::Request::get(uri)
            .header("Accept", accept)
            .body(Body::empty())
            .map_err(|error| Failure::transport(&error))?;
        let response = self.send(request).await?;
        match response.status() {
            status if status.is_success() => Ok(response.into_body()),
            status => Err(Failure::answer(status, response.headers())),
        }
    }

    /// One request, with its answer whatever the status.
    pub async fn call(&self, call: &Request) -> Result<Response, Failure> {
        let request = http::Request::builder().method(&call.method).uri(format!("/{}", call.path.join("/")));
        let request = request.header("Accept", call.accept).header("Content-Type", call.content_type());
        let request = request.body(Body::from(call.bytes())).map_err(|error| Failure::transport(&error))?;
        let response = self.send(request).await?;
        Ok(Response::new(response.status(), &self.read(response.into_body()).await?))
    }

    pub async fn send(&self, request: http::Request<Body>) -> Result<http::Response<Body>, Failure> {
        let answer = timeout(self.timeout, self.client.send(request)).await.map_err(|_| self.timed_out())?;
        answer.map_err(|error| client_failure(error, self.plugin.as_deref()))
    }

    pub fn timed_out(&self) -> Failure {
        Failure::new(format!("gave no answer within {:?}", self.timeout))
    }

    pub async fn read(&self, body: Body) -> Result<Vec<u8>, Failure> {
        let whole =
            timeout(self.timeout, Limited::new(body, LARGEST_BODY).collect()).await.map_err(|_| self.timed_out())?;
        Ok(whole.map_err(|error| Failure::transport(&*error))?.to_bytes().into())
    }

    /// What the server says of a group or of one of its versions, if it has that. Asking is open to every user.
    async fn discover<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Failure> {
        let body = match self.open(path, &[], "application/json").await {
            Err(failure) if failure.is(404) => return Ok(None),
            Err(failure) if failure.is(401) => return Err(failure.with_fix("renew the kubeconfig's credentials")),
            Err(failure) => return Err(Failure { message: format!("{} for {path}", failure.message), ..failure }),
            Ok(body) => self.read(body).await?,
        };
        serde_json::from_slice(&body).map_err(|_| Failure::new("answered, but not as Kubernetes does"))
    }

    async fn resources(&self, api_version: &str) -> Result<Vec<Resource>, Failure> {
        #[derive(Deserialize)]
        struct Version {
            resources: Vec<Resource>,
        }
        Ok(self.discover::<Version>(&root(api_version)).await?.map(|version| version.resources).unwrap_or_default())
    }

    /// The watch as the server has it, if it has the type and any that it depends on.
    pub async fn resolve(&self, watch: &Watch) -> Result<Option<Watch>, Failure> {
        #[derive(Deserialize)]
        struct Group {
            /// The preferred one comes first.
            versions: Vec<Version>,
        }
        #[derive(Deserialize)]
        struct Version {
            version: String,
        }
        let (group, kind) = watch.type_name();
        if watch.api_version != group || !group.contains('.') {
            let asked = watch.needs.unwrap_or(watch);
            let is_served =
                self.resources(&asked.api_version).await?.iter().any(|resource| resource.name == plural(asked));
            return Ok(is_served.then(|| watch.clone()));
        }
        for Version { version } in
            self.discover::<Group>(&format!("/apis/{group}")).await?.into_iter().flat_map(|group| group.versions)
        {
            let api_version = format!("{group}/{version}");
            let mut found = watch.clone();
            let resources = self.resources(&api_version).await?;
            // A subresource has the kind of its object.
            if let Some(own) = resources.iter().find(|resource| resource.kind == kind && !resource.name.contains('/')) {
                found.resource = format!("{}.{group}", own.name).into();
                found.api_version = api_version.into();
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The watch for one namespace, if its objects have namespaces.
    pub async fn within(&self, watch: Watch, namespace: Option<&str>) -> Result<Watch, Failure> {
        let Some(namespace) = namespace else { return Ok(watch) };
        let Some(served) = self.resolve(&watch).await? else { return Ok(watch.within(namespace)) };
        let resources = self.resources(&served.api_version).await?;
        let is_namespaced = resources.iter().any(|resource| resource.name == plural(&served) && resource.namespaced);
        Ok(if is_namespaced { watch.within(namespace) } else { watch })
    }

    pub async fn has_objects(&self, watch: &Watch) -> Result<bool, Failure> {
        #[derive(Deserialize)]
        struct Page {
            items: Option<Vec<serde::de::IgnoredAny>>,
        }
        let mut watch = watch.clone();
        watch.metadata_only = true;
        watch.selector = None;
        let body = self.read(self.objects(&watch, "list", &[("limit", "1")]).await?).await?;
        let page: Page = serde_json::from_slice(&body).map_err(|_| Failure::new("answered, but not with a list"))?;
        Ok(page.items.is_some_and(|items| !items.is_empty()))
    }

    /// Whether it answers for its own core API as Kubernetes does.
    pub async fn answers(&self) -> bool {
        self.resources("v1").await.is_ok_and(|all| !all.is_empty())
    }

    /// A server that is starting has no CRDs yet, which must not pass for their removal.
    pub async fn is_up(&self) -> Result<(), Failure> {
        let request = http::Request::get("/readyz").body(Body::empty()).map_err(|error| Failure::transport(&error))?;
        let (head, body) = self.send(request).await?.into_parts();
        if head.status.is_success() || head.status.is_client_error() {
            return Ok(());
        }
        // It is not ready if any one check fails, and most have no bearing on what it serves.
        let report = String::from_utf8_lossy(&self.read(body).await?).into_owned();
        let failed: Vec<_> = report.lines().filter_map(|line| line.strip_prefix("[-]")).collect();
        let is_starting = |check: &&str| {
            ["poststarthook/", "autoregister", "informer-sync"].iter().any(|prefix| check.starts_with(prefix))
        };
        if failed.is_empty() || failed.iter().any(is_starting) {
            Err(Failure::answer(head.status, &head.headers))
        } else {
            Ok(())
        }
    }

    pub async fn why_unserved(&self, watch: &Watch) -> Result<Unserved, Failure> {
        let version = &watch.api_version;
        let resources = self.resources(&watch.api_version).await?;
        let names: Vec<_> =
            resources.iter().map(|resource| &*resource.name).filter(|name| !name.contains('/')).collect();
        if names.is_empty() {
            let reason = format!("the server does not have {version}. Fix: install its CRD, or correct `apiVersion`");
            return Ok(Unserved { reason, has_group: false });
        }
        let fix = did_you_mean(plural(watch), &names);
        let reason = format!("the server has no resource {} in {version}. Fix: {fix}", plural(watch));
        Ok(Unserved { reason, has_group: true })
    }

    async fn objects(&self, watch: &Watch, verb: &str, query: &[(&str, &str)]) -> Result<Body, Failure> {
        let namespace = watch.namespace.as_ref().map(|name| format!("/namespaces/{name}")).unwrap_or_default();
        let query: Vec<_> = query
            .iter()
            .copied()
            .chain(watch.selector.as_deref().map(|selector| ("fieldSelector", selector)))
            .collect();
        let accept = match (watch.metadata_only, verb) {
            (false, _) => "application/json",
            (true, "list") => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
            (true, _) => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
        };
        let answer =
            self.open(&format!("{}{namespace}/{}", root(&watch.api_version), plural(watch)), &query, accept).await;
        let scope = match (&watch.namespace, watch.only_name()) {
            (Some(name), _) => format!("in the namespace {name}"),
            (None, Some(name)) => format!("with `resourceNames: [{name}]`"),
            (None, None) => "across the cluster".into(),
        };
        answer.map_err(|failure| {
            if failure.is(403) {
                failure.with_fix(format_args!("grant `{verb}` on {} {scope}", watch.resource))
            } else {
                failure
            }
        })
    }

    pub async fn list(&self, watch: &Watch, sender: &EventSender) -> Result<List, Failure> {
        let mut list = Redacted::default();
        let mut next = String::new();
        for _ in 0..MOST_PAGES {
            let body = self.read(self.objects(watch, "list", &[("limit", PAGE), ("continue", &next)]).await?).await?;
            let marks = sender.page(watch.type_name(), &body, &mut list)?;
            match marks.next {
                Some(token) => next = token,
                None => return Ok(List { redacted: list, version: marks.version.unwrap_or_default() }),
            }
        }
        Err(Failure::new("gave a list whose pages never end"))
    }

    /// Adds a short list from the server's cache, which has Pods by Node. Its store would read every Pod to find them.
    pub async fn list_cached(&self, watch: &Watch, sender: &EventSender, list: &mut Redacted) -> Result<(), Failure> {
        let body = self.read(self.objects(watch, "list", &[("resourceVersion", "0")]).await?).await?;
        sender.page(watch.type_name(), &body, list).map(drop)
    }

    pub async fn watch(&self, watch: &Watch, version: &str, length: Duration) -> Result<Body, Failure> {
        let seconds = length.as_secs().max(1).to_string();
        let query = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &seconds),
        ];
        self.objects(watch, "watch", &query).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unverified_kubeconfig_from_spot_is_refused() {
        let is_usable = |url: &str, accept_invalid_certs| {
            let mut config = kube::Config::new(url.parse().unwrap());
            config.accept_invalid_certs = accept_invalid_certs;
            check_verification(&config).is_ok()
        };
        let spot = "https://hcp-0.spot.rackspace.com/";
        assert_eq!(
            [is_usable(spot, true), is_usable(spot, false), is_usable("https://127.0.0.1", true)],
            [false, true, true]
        );
    }
}
