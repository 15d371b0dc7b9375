//! The `cluster` section of the operator's config.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{BoundedDuration, Diagnostic, FilePath, Invalid, Name, OrDefault, unless_null};
use unwedge_model::is_name;
use unwedge_sources::SourceConfig;

/// For a daemon that runs in a cluster.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "ClusterFields")]
#[schemars(with = "ClusterFields")]
pub struct ClusterConfig {
    /// The source that is the cluster which the daemon runs in.
    pub source: String,
    pub namespace: String,
    /// The name of its reports and its webhook configuration, and the prefix of its other objects' names.
    pub name: String,
    pub policies: bool,
    pub builtins: bool,
    pub events: bool,
    pub reports: bool,
    /// Whether the cluster's own tokens are taken, with the role that its RBAC gives them.
    pub auth: bool,
    pub admission: Option<AdmissionConfig>,
    pub shards: Option<ShardsConfig>,
}

#[derive(Clone, PartialEq)]
pub struct AdmissionConfig {
    pub listen: SocketAddr,
    /// The certificate and its key.
    pub tls: (PathBuf, PathBuf),
    pub deadline: Duration,
    pub fail_closed: bool,
    /// Whether the daemon writes the rules of its webhook configuration.
    pub manage_rules: bool,
}

#[derive(Clone, PartialEq)]
pub struct ShardsConfig {
    /// How many of the peers get sources. A replica beyond this count hands its sources over.
    pub count: u32,
    /// The API of each replica, this one's too.
    pub peers: Vec<Url>,
    pub ca_file: Option<PathBuf>,
    pub lease: Duration,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClusterFields {
    /// The source that is the cluster which the daemon runs in.
    source: Name,
    namespace: KubernetesName,
    name: Option<KubernetesName>,
    policies: Option<bool>,
    builtins: Option<bool>,
    events: Option<bool>,
    reports: Option<bool>,
    auth: Option<bool>,
    #[serde(default, deserialize_with = "unless_null")]
    admission: Option<AdmissionFields>,
    #[serde(default, deserialize_with = "unless_null")]
    shards: Option<ShardsFields>,
}

impl TryFrom<ClusterFields> for ClusterConfig {
    type Error = Invalid;

    fn try_from(fields: ClusterFields) -> Result<Self, Invalid> {
        let admission = fields.admission.map(AdmissionFields::into_config).transpose();
        let shards = fields.shards.map(ShardsFields::into_config).transpose();
        Ok(Self {
            source: fields.source.0,
            namespace: fields.namespace.0,
            name: fields.name.map_or_else(|| "unwedge".into(), |name| name.0),
            policies: fields.policies.unwrap_or(true),
            builtins: fields.builtins.unwrap_or(true),
            events: fields.events.unwrap_or(true),
            reports: fields.reports.unwrap_or(true),
            auth: fields.auth.unwrap_or(false),
            admission: admission.map_err(|invalid| invalid.under("admission"))?,
            shards: shards.map_err(|invalid| invalid.under("shards"))?,
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct KubernetesName(String);

impl TryFrom<String> for KubernetesName {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        if !is_name(&text) || text != text.to_lowercase() {
            return Err(Invalid::new("is not a Kubernetes name", "use small letters, digits and `-`"));
        }
        Ok(Self(text))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct TlsFields {
    cert_file: FilePath,
    key_file: FilePath,
}

impl TlsFields {
    /// The certificate and its key.
    pub fn into_paths(self) -> (PathBuf, PathBuf) {
        (self.cert_file.resolve(), self.key_file.resolve())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct AdmissionFields {
    listen: String,
    tls: TlsFields,
    timeout: Option<BoundedDuration>,
    fail_closed: Option<bool>,
    manage_rules: Option<bool>,
}

impl AdmissionFields {
    fn into_config(self) -> Result<AdmissionConfig, Invalid> {
        let no_address = || Invalid::new("must be an address and a port", "write it as in 0.0.0.0:8443");
        Ok(AdmissionConfig {
            listen: self.listen.parse().map_err(|_| no_address().under("listen"))?,
            tls: self.tls.into_paths(),
            deadline: self.timeout.or_default_to(Duration::from_secs(2)),
            fail_closed: self.fail_closed.unwrap_or(false),
            manage_rules: self.manage_rules.unwrap_or(true),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("required" = ["peers"]))]
struct ShardsFields {
    count: Option<u32>,
    #[serde(default)]
    peers: Vec<Option<PeerUrl>>,
    ca_file: Option<FilePath>,
    lease: Option<BoundedDuration>,
}

impl ShardsFields {
    fn into_config(self) -> Result<ShardsConfig, Invalid> {
        let peers: Vec<_> = self.peers.into_iter().flatten().map(|peer| peer.0).collect();
        let count = self.count.unwrap_or(peers.len() as u32);
        if !(1..=peers.len()).contains(&(count as usize)) {
            let message = "needs a `count` from 1 to the number of `peers`";
            return Err(Invalid::new(message, "list the API of each replica there"));
        }
        let lease = self.lease.or_default_to(Duration::from_secs(15));
        if lease.subsec_nanos() > 0 {
            return Err(Invalid::new("must be whole seconds", "write it as in 15s").under("lease"));
        }
        Ok(ShardsConfig { count, peers, ca_file: self.ca_file.as_ref().map(FilePath::resolve), lease })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct PeerUrl(Url);

impl TryFrom<String> for PeerUrl {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self).ok_or_else(|| Invalid::new("must be a URL", "write it as https://HOST:PORT"))
    }
}

impl ClusterConfig {
    /// Checks the sources against this section, and returns the one that the daemon runs in.
    pub fn home<'a>(&self, sources: &'a [SourceConfig], file: &str) -> Result<&'a SourceConfig, Diagnostic> {
        let error = |field: &str, message: &str, fix: &str| Diagnostic {
            field: Some(field.into()),
            ..Diagnostic::new(file, message, fix)
        };
        let count = self.shards.as_ref().map_or(1, |shards| shards.count);
        if let Some(source) = sources.iter().find(|source| source.shard >= Some(count)) {
            let message = format!("{} names a shard that there is not", source.name);
            return Err(error("sources", &message, "count them from 0"));
        }
        let home = sources.iter().find(|source| source.name == self.source && source.kind() == "kubernetes");
        home.ok_or_else(|| error("cluster.source", "is no `kubernetes` source", "name the one that the daemon runs in"))
    }

    /// The files of the webhook's certificate and key.
    pub fn files(&self) -> Vec<PathBuf> {
        match &self.admission {
            Some(AdmissionConfig { tls: (certificate, key), .. }) => vec![certificate.clone(), key.clone()],
            None => Vec::new(),
        }
    }
}
