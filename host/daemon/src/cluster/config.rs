use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use unwedge_input::{Diagnostic, Field};
use unwedge_model::is_name;
use unwedge_sources::SourceConfig;

/// The config's `cluster`.
#[derive(Clone, PartialEq)]
pub struct ClusterConfig {
    /// The source that is the cluster which the daemon runs in.
    pub source: String,
    pub namespace: String,
    /// Of its reports and its webhook configuration, and the start of its other objects' names.
    pub name: String,
    pub policies: bool,
    pub builtins: bool,
    pub events: bool,
    pub reports: bool,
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
}

#[derive(Clone, PartialEq)]
pub struct ShardsConfig {
    /// How many of the peers get sources. One beyond that hands its own over.
    pub count: u32,
    /// The API of each replica, this one's too.
    pub peers: Vec<Url>,
    pub ca_file: Option<PathBuf>,
    pub lease: Duration,
}

fn admission(field: Field<'_>, base: &Path) -> Result<AdmissionConfig, Diagnostic> {
    let tls = field.only(&["listen", "tls", "timeout", "failClosed"])?.get("tls").only(&["certFile", "keyFile"])?;
    let listen = field.required("listen")?.parse();
    Ok(AdmissionConfig {
        listen: listen
            .map_err(|_| field.get("listen").problem("must be an address and a port", "write it as in 0.0.0.0:8443"))?,
        tls: (base.join(tls.required("certFile")?), base.join(tls.required("keyFile")?)),
        deadline: field.get("timeout").bounded_duration()?.unwrap_or(Duration::from_secs(2)),
        fail_closed: field.get("failClosed").flag()? == Some(true),
    })
}

fn shards(field: Field<'_>, base: &Path) -> Result<ShardsConfig, Diagnostic> {
    field.only(&["count", "peers", "caFile", "lease"])?;
    let url = |item: Field<'_>| {
        let parse = |text: &str| Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        item.parsed("a URL", "write it as https://HOST:PORT", parse).transpose()
    };
    let peers: Vec<_> = field.get("peers").items()?.filter_map(url).collect::<Result<_, _>>()?;
    let count = field.get("count").count()?.unwrap_or(peers.len() as u32);
    if !(1..=peers.len()).contains(&(count as usize)) {
        return Err(
            field.problem("needs a `count` from 1 to the number of `peers`", "list the API of each replica there")
        );
    }
    let lease = field.get("lease").bounded_duration()?.unwrap_or(Duration::from_secs(15));
    if lease.subsec_nanos() > 0 {
        return Err(field.get("lease").problem("must be whole seconds", "write it as in 15s"));
    }
    Ok(ShardsConfig { count, peers, ca_file: field.get("caFile").text()?.map(|path| base.join(path)), lease })
}

impl ClusterConfig {
    pub fn read(field: Field<'_>, base: &Path) -> Result<Option<Self>, Diagnostic> {
        if !field.is_present() {
            return Ok(None);
        }
        field.only(&[
            "source",
            "namespace",
            "name",
            "policies",
            "builtins",
            "events",
            "reports",
            "admission",
            "shards",
        ])?;
        let name = |key, text: &str| match is_name(text) && text == text.to_lowercase() {
            true => Ok(text.to_owned()),
            false => Err(field.get(key).problem("is not a Kubernetes name", "use small letters, digits and `-`")),
        };
        let is_on = |key| Ok::<_, Diagnostic>(field.get(key).flag()? != Some(false));
        let part = |key| Some(field.get(key)).filter(Field::is_present);
        Ok(Some(Self {
            source: field.name("source")?.into(),
            namespace: name("namespace", field.required("namespace")?)?,
            name: name("name", field.get("name").text()?.unwrap_or("unwedge"))?,
            policies: is_on("policies")?,
            builtins: is_on("builtins")?,
            events: is_on("events")?,
            reports: is_on("reports")?,
            admission: part("admission").map(|it| admission(it, base)).transpose()?,
            shards: part("shards").map(|it| shards(it, base)).transpose()?,
        }))
    }

    pub fn home<'a>(&self, sources: &'a [SourceConfig], file: &str) -> Result<&'a SourceConfig, Diagnostic> {
        let wrong = |field: &str, message: &str, fix: &str| Diagnostic {
            field: Some(field.into()),
            ..Diagnostic::new(file, message, fix)
        };
        let count = self.shards.as_ref().map_or(1, |it| it.count);
        if let Some(source) = sources.iter().find(|it| it.shard >= Some(count)) {
            return Err(wrong(
                "sources",
                &format!("{} names a shard that there is not", source.name),
                "count them from 0",
            ));
        }
        let home = sources.iter().find(|it| it.name == self.source && it.kind() == "kubernetes");
        home.ok_or_else(|| wrong("cluster.source", "is no `kubernetes` source", "name the one that the daemon runs in"))
    }

    pub fn files(&self) -> Vec<PathBuf> {
        self.admission.iter().flat_map(|it| [it.tls.0.clone(), it.tls.1.clone()]).collect()
    }
}
