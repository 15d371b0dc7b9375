use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use unwedge_engine::read_rules;
use unwedge_guard::Rules;
use unwedge_input::{Diagnostic, Field, InputText, documents, expect_type};
use unwedge_net::Credential;
use unwedge_providers::Options;
use unwedge_registry::MarketConfig;
use unwedge_sandbox::Limits;
use unwedge_sinks::Sink;
use unwedge_sources::SourceConfig;

pub use crate::cluster::config::{AdmissionConfig, ClusterConfig, ShardsConfig};

/// What the operator decides, and no manifest can change.
#[derive(Clone)]
pub struct Config {
    pub sources: Vec<SourceConfig>,
    pub sinks: Vec<Sink>,
    pub rules: Rules,
    pub limits: Limits,
    pub providers: Options,
    pub retention: Duration,
    pub ledger_retention: Duration,
    pub api: Api,
    pub market: MarketConfig,
    pub cluster: Option<ClusterConfig>,
}

#[derive(Clone)]
pub struct Api {
    /// The config that it is from, for errors.
    pub file: String,
    pub listen: SocketAddr,
    pub token: Option<Credential>,
    /// For those who may look and not change.
    pub read_token: Option<Credential>,
    /// The certificate and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub hosts: Vec<String>,
    /// Whether tokens may cross a network without TLS, since something else encrypts it.
    pub plain_http: bool,
}

impl Default for Config {
    fn default() -> Self {
        let (sources, sinks, rules, limits, providers, token, tls, hosts) = Default::default();
        let api = Api {
            file: "--config".into(),
            listen: (Ipv4Addr::LOCALHOST, 7433).into(),
            token,
            read_token: None,
            tls,
            hosts,
            plain_http: false,
        };
        let [retention, ledger_retention] = [30, 365].map(|days| Duration::from_hours(days * 24));
        Self {
            sources,
            sinks,
            rules,
            limits,
            providers,
            retention,
            ledger_retention,
            api,
            market: MarketConfig::default(),
            cluster: None,
        }
    }
}

impl Config {
    pub fn load(path: Option<&Path>) -> Result<Self, Diagnostic> {
        let Some(path) = path else { return Ok(Self::default()) };
        let mut configs = documents(&InputText::open(path)?, |document| Self::read(document, path))?;
        match (configs.pop(), configs.len()) {
            (Some(config), 0) => config,
            // Taking a half-written file for the defaults would lift the ceiling.
            (None, _) => Err(Diagnostic::new(
                path.display(),
                "is empty",
                "begin it with `apiVersion: unwedge.dev/v1` and `kind: Config`",
            )),
            _ => Err(Diagnostic::new(path.display(), "holds more than one document", "merge them into one")),
        }
    }

    fn read(document: Field<'_>, path: &Path) -> Result<Self, Diagnostic> {
        expect_type(document, "Config")?;
        let parts = [
            "sources",
            "sinks",
            "ceiling",
            "budgets",
            "actions",
            "notices",
            "limits",
            "providers",
            "history",
            "api",
            "cluster",
        ];
        document.only(&[&["apiVersion", "kind"][..], &parts, &MarketConfig::PARTS].concat())?;
        let (default, base) = (Self::default(), path.parent().unwrap_or(Path::new("")));
        let history = document.get("history").only(&["retention", "ledgerRetention"])?;
        let api = document.get("api").only(&["listen", "token", "readToken", "tls", "hosts", "plainHttp"])?;
        let tls = api.get("tls").only(&["certFile", "keyFile"])?;
        let file = |key| tls.required(key).map(|path| base.join(path));
        let listen = api
            .get("listen")
            .parsed("an address and a port", "write it as in 127.0.0.1:7433", |text| text.parse().ok());
        let cluster = ClusterConfig::read(document.get("cluster"), base)?;
        let peers = cluster.iter().flat_map(|it| &it.shards).flat_map(|it| &it.peers).filter_map(|url| url.host_str());
        let hosts = api
            .get("hosts")
            .words(None)?
            .into_iter()
            .map(|it| it.to_lowercase())
            .chain(peers.map(Into::into))
            .collect();
        Ok(Self {
            cluster,
            sources: SourceConfig::read_all(document.get("sources"), base)?,
            sinks: Sink::read_all(document.get("sinks"), base)?,
            market: MarketConfig::read(document, base)?,
            rules: read_rules(document)?,
            limits: limits(document.get("limits"))?,
            providers: providers(document.get("providers"))?,
            retention: history.get("retention").duration()?.unwrap_or(default.retention),
            ledger_retention: history.get("ledgerRetention").duration()?.unwrap_or(default.ledger_retention),
            api: Api {
                file: path.display().to_string(),
                listen: listen?.unwrap_or(default.api.listen),
                token: Credential::read(api.get("token"), base)?,
                read_token: Credential::read(api.get("readToken"), base)?,
                tls: if tls.is_present() { Some((file("certFile")?, file("keyFile")?)) } else { None },
                hosts,
                plain_http: api.get("plainHttp").flag()? == Some(true),
            },
        })
    }

    /// Its sources, and those that flags stand for. There has to be one.
    pub fn sources_and(&self, flags: impl IntoIterator<Item = SourceConfig>) -> Result<Vec<SourceConfig>, Diagnostic> {
        let mut sources = self.sources.clone();
        for source in flags {
            if sources.iter().any(|other| other.name == source.name) {
                let message = format!("has a source named {}, which is the name of one that a flag adds", source.name);
                return Err(Diagnostic::new(&self.api.file, message, "rename it, or leave the flag out"));
            }
            sources.push(source);
        }
        let none = || {
            Diagnostic::new(
                "sources",
                "there are none",
                "name files or a --kubeconfig, or list `sources` in a --config",
            )
        };
        if sources.is_empty() { Err(none()) } else { Ok(sources) }
    }

    /// The files of keys, tokens and certificates that it names, but for its sources'.
    pub fn files(&self) -> Vec<PathBuf> {
        let tls = self.api.tls.iter().flat_map(|(certificate, key)| [certificate, key]);
        let own = tls.chain(self.api.token.iter().chain(&self.api.read_token).filter_map(Credential::file)).cloned();
        own.chain(self.market.trust.files()).chain(self.cluster.iter().flat_map(ClusterConfig::files)).collect()
    }
}

pub fn providers(field: Field<'_>) -> Result<Options, Diagnostic> {
    let default = Options::default();
    let spot = field.only(&["rackspaceSpot", "kubermatic"])?.get("rackspaceSpot").only(&["poolLabel"])?;
    let join_timeout = field.get("kubermatic").only(&["joinTimeout"])?.get("joinTimeout").duration()?;
    Ok(Options {
        spot_pool_label: spot.get("poolLabel").string()?.unwrap_or(default.spot_pool_label),
        join_timeout: join_timeout.unwrap_or(default.join_timeout),
        ..default
    })
}

fn limits(field: Field<'_>) -> Result<Limits, Diagnostic> {
    field.only(&["fuel", "timeout", "memory", "result", "log"])?;
    let default = Limits::default();
    let fuel = field.get("fuel").parsed("a whole number above 0", "write it in digits", |text| {
        text.replace('_', "").parse().ok().filter(|fuel| *fuel > 0)
    })?;
    Ok(Limits {
        fuel: fuel.unwrap_or(default.fuel),
        timeout: field.get("timeout").duration()?.unwrap_or(default.timeout),
        memory: size(field.get("memory"), Limits::MAX_MEMORY)?.unwrap_or(default.memory),
        result: size(field.get("result"), Limits::MAX_TRANSFER)?.unwrap_or(default.result),
        log: size(field.get("log"), Limits::MAX_TRANSFER)?.unwrap_or(default.log),
    })
}

/// Bytes, as Kubernetes writes them.
fn size(field: Field<'_>, most: usize) -> Result<Option<usize>, Diagnostic> {
    field.parsed(&format!("a size of at most {}Mi", most >> 20), "write it as in 64Ki or 1Mi", |text| {
        let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let shift = ["", "ki", "mi", "gi"]
            .iter()
            .position(|known| *known == unit.trim().to_lowercase().trim_end_matches('b'))?;
        digits.parse::<usize>().ok()?.checked_mul(1 << (10 * shift)).filter(|bytes| (1..=most).contains(bytes))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_may_call_each_other_by_name() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cluster = "{source: a, namespace: b, shards: {peers: ['http://u-0.u-peers.b.svc:7433']}}";
        std::fs::write(&file, format!("{{apiVersion: unwedge.dev/v1, kind: Config, cluster: {cluster}}}")).unwrap();
        assert_eq!(Config::load(Some(file.path())).unwrap().api.hosts, ["u-0.u-peers.b.svc"]);
    }
}
