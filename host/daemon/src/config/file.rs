//! The operator's config file. Each crate defines the sections that it obeys, and this joins them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use unwedge_engine::{ActionsConfig, BudgetsConfig, CeilingConfig, NoticesConfig, RulesConfig};
use unwedge_guard::{Route, Rules};
use unwedge_input::{
    AnyDuration, Diagnostic, Field, InputText, Invalid, OneOrMany, OrDefault, Scalar, documents, expect_type,
    unless_null,
};
use unwedge_net::Credential;
use unwedge_providers::{Options, forbidden_key};
use unwedge_registry::{HostConfig, IndexConfig, MarketConfig, Trust};
use unwedge_sandbox::Limits;
use unwedge_sinks::Sink;
use unwedge_sources::SourceConfig;

use super::api::{Api, ApiFields};
use super::cluster::ClusterConfig;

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

impl Default for Config {
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            sinks: Vec::new(),
            rules: Rules::default(),
            limits: Limits::default(),
            providers: Options::default(),
            retention: Duration::from_hours(30 * 24),
            ledger_retention: Duration::from_hours(365 * 24),
            api: ApiFields::default().into_api("--config".into()),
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
        let written: ConfigDocument = document.read_in(path.parent().unwrap_or(Path::new("")))?;
        written.into_config(path).map_err(|invalid| document.locate(invalid))
    }

    /// The configured sources together with those that flags add. There must be at least one.
    pub fn sources_and(&self, flags: impl IntoIterator<Item = SourceConfig>) -> Result<Vec<SourceConfig>, Diagnostic> {
        let mut sources = self.sources.clone();
        for source in flags {
            if sources.iter().any(|other| other.name == source.name) {
                let message = format!("has a source named {}, which is the name of one that a flag adds", source.name);
                return Err(Diagnostic::new(&self.api.file, message, "rename it, or leave the flag out"));
            }
            sources.push(source);
        }
        if sources.is_empty() {
            let fix = "name files or a --context, set KUBECONFIG, or list `sources` in a --config";
            return Err(Diagnostic::new("sources", "there are none", fix));
        }
        Ok(sources)
    }

    /// The files of keys, tokens and certificates that it names, except those of its sources.
    pub fn files(&self) -> Vec<PathBuf> {
        let tls = self.api.tls.iter().flat_map(|(certificate, key)| [certificate, key]);
        let tokens =
            self.api.token.iter().chain(&self.api.read_token).chain(self.api.tokens.iter().map(|named| &named.token));
        let own = tls.chain(tokens.filter_map(Credential::file)).cloned();
        own.chain(self.market.trust.files()).chain(self.cluster.iter().flat_map(ClusterConfig::files)).collect()
    }
}

/// The operator's config.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigDocument {
    #[serde(rename = "apiVersion")]
    #[schemars(with = "String")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    #[schemars(with = "String")]
    _kind: IgnoredAny,
    sources: Vec<SourceConfig>,
    sinks: Vec<Sink>,
    ceiling: CeilingConfig,
    budgets: BudgetsConfig,
    actions: ActionsConfig,
    notices: NoticesConfig,
    limits: LimitsFields,
    providers: ProvidersConfig,
    history: HistoryFields,
    api: ApiFields,
    #[serde(deserialize_with = "unless_null")]
    cluster: Option<ClusterConfig>,
    trust: Trust,
    registries: Vec<HostConfig>,
    indexes: Vec<IndexConfig>,
}

impl ConfigDocument {
    fn into_config(self, path: &Path) -> Result<Config, Invalid> {
        expect_unique_names("source", self.sources.iter().map(|source| &source.name))
            .map_err(|invalid| invalid.under("sources"))?;
        expect_unique_names("sink", self.sinks.iter().map(|sink| &sink.name))
            .map_err(|invalid| invalid.under("sinks"))?;
        let mut api = self.api.into_api(path.display().to_string());
        expect_unique_names("token", api.tokens.iter().map(|named| &named.name))
            .map_err(|invalid| invalid.under("tokens").under("api"))?;
        // Shards call each other by name, so the API has to answer to those names.
        if let Some(ClusterConfig { shards: Some(shards), .. }) = &self.cluster {
            api.hosts.extend(shards.peers.iter().filter_map(|peer| peer.host_str()).map(str::to_owned));
        }
        let rules =
            RulesConfig { ceiling: self.ceiling, budgets: self.budgets, actions: self.actions, notices: self.notices };
        let routes = routes_of(&self.sinks)?;
        let default = Config::default();
        Ok(Config {
            sources: self.sources,
            sinks: self.sinks,
            market: MarketConfig::new(self.trust, self.registries, self.indexes)?,
            rules: Rules { routes, ..rules.into_rules()? },
            limits: self.limits.into_limits(),
            providers: self.providers.into_options(),
            retention: self.history.retention.or_default_to(default.retention),
            ledger_retention: self.history.ledger_retention.or_default_to(default.ledger_retention),
            api,
            cluster: self.cluster,
        })
    }
}

fn routes_of(sinks: &[Sink]) -> Result<Vec<Route>, Invalid> {
    for (index, sink) in sinks.iter().enumerate() {
        if sink.route.iter().flat_map(|route| route.matches.paths()).any(|path| forbidden_key(&path).is_some()) {
            let invalid = Invalid::new("goes by an annotation that can hold a credential", "go by another");
            return Err(invalid.under("match").under(index).under("sinks"));
        }
    }
    Ok(sinks.iter().filter_map(|sink| sink.route.clone()).collect())
}

fn expect_unique_names<'a>(noun: &str, names: impl Iterator<Item = &'a String>) -> Result<(), Invalid> {
    let mut seen = std::collections::HashSet::new();
    for (index, name) in names.enumerate() {
        if !seen.insert(name) {
            let invalid = Invalid::new(format!("is also the name of another {noun}"), "rename one of the two");
            return Err(invalid.under("name").under(index));
        }
    }
    Ok(())
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct HistoryFields {
    retention: Option<AnyDuration>,
    ledger_retention: Option<AnyDuration>,
}

/// Facts about the providers that their objects do not show.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ProvidersConfig {
    rackspace_spot: SpotFields,
    kubermatic: KubermaticFields,
    kubernetes: KubernetesFields,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct KubernetesFields {
    /// The keys of further taints that a Node has only while it starts. They may hold `*`.
    startup_taints: OneOrMany<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct SpotFields {
    pool_label: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct KubermaticFields {
    join_timeout: Option<AnyDuration>,
}

impl ProvidersConfig {
    pub fn into_options(self) -> Options {
        let default = Options::default();
        Options {
            spot_pool_label: self.rackspace_spot.pool_label.unwrap_or(default.spot_pool_label),
            join_timeout: self.kubermatic.join_timeout.or_default_to(default.join_timeout),
            startup_taints: self.kubernetes.startup_taints.into_vec(),
            ..default
        }
    }
}

/// The sandbox's limits for each policy.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LimitsFields {
    fuel: Option<Fuel>,
    timeout: Option<AnyDuration>,
    memory: Option<Size<{ Limits::MAX_MEMORY }>>,
    result: Option<Size<{ Limits::MAX_TRANSFER }>>,
    log: Option<Size<{ Limits::MAX_TRANSFER }>>,
}

impl LimitsFields {
    fn into_limits(self) -> Limits {
        let default = Limits::default();
        Limits {
            fuel: self.fuel.map_or(default.fuel, |fuel| fuel.0),
            timeout: self.timeout.or_default_to(default.timeout),
            memory: self.memory.map_or(default.memory, |size| size.0),
            result: self.result.map_or(default.result, |size| size.0),
            log: self.log.map_or(default.log, |size| size.0),
        }
    }
}

/// A whole number above 0, which may have underscores between its digits.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
struct Fuel(u64);

impl TryFrom<String> for Fuel {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let fuel = text.replace('_', "").parse().ok().filter(|fuel| *fuel > 0);
        fuel.map(Self).ok_or_else(|| Invalid::new("must be a whole number above 0", "write it in digits"))
    }
}

/// Bytes as Kubernetes writes them, as in 64Ki or 1Mi.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
struct Size<const MAX: usize>(usize);

impl<const MAX: usize> TryFrom<String> for Size<MAX> {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        match parse_bytes(&text) {
            Some(bytes) if (1..=MAX).contains(&bytes) => Ok(Self(bytes)),
            _ => Err(Invalid::new(format!("must be a size of at most {}Mi", MAX >> 20), "write it as in 64Ki or 1Mi")),
        }
    }
}

/// Reads a size as in 64Ki or 1Mi.
pub fn parse_bytes(text: &str) -> Option<usize> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let factor = match unit.trim().to_lowercase().trim_end_matches('b') {
        "" => 1,
        "ki" => 1 << 10,
        "mi" => 1 << 20,
        "gi" => 1 << 30,
        _ => return None,
    };
    digits.parse::<usize>().ok()?.checked_mul(factor)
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
