//! The flags and value parsers that several commands share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use serde_json::{Value, json};
use unwedge_input::{TIME_FORMAT, parse_time};
use unwedge_loader::manifest_files;
use unwedge_registry::Lock;
use unwedge_report::Output;

pub const VERDICT_STATUS: &str = "\
Exit status:
  0  clean, or warnings only
  1  something is wedged or rejected
  2  bad input, or a policy failed
  3  none of those, but something is unknown";

pub fn time(text: &str) -> Result<Timestamp, &'static str> {
    parse_time(text).ok_or(TIME_FORMAT)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(&text.to_lowercase())
        .map_err(|_| "write a duration with its unit, such as 90s, 10m or 2h")
}

/// The folder that `--state` names, or the usual one.
pub fn state_folder(flag: Option<&PathBuf>) -> Option<PathBuf> {
    flag.cloned().or_else(|| Some(etcetera::choose_base_strategy().ok()?.state_dir()?.join("unwedge")))
}

#[derive(clap::Args)]
pub struct Policies {
    /// Run these on top of the built-in policies: a manifest, a folder of them, or a .wasm. Mappings and catalogs go here too
    /// [default: the folder `policies`, if `add` has written to it]
    #[arg(id = "policies", long = "policies", value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Run no built-in policy, and let no manifest inherit from one
    #[arg(long)]
    pub no_builtins: bool,
}

/// Where `add` writes, unless it is told otherwise.
pub const ADDED: &str = "policies";

/// The paths that were named, or else what `add` wrote. Only its lock shows that a folder of so common a name is ours.
pub fn named_or_added(paths: &[PathBuf]) -> Vec<PathBuf> {
    let folder = Path::new(ADDED);
    if paths.is_empty() && Lock::path(folder).exists() && !manifest_files(folder).is_empty() {
        tracing::info!("using the folder {ADDED}, which `unwedge add` wrote");
        return vec![folder.into()];
    }
    paths.to_vec()
}

#[derive(clap::Args)]
pub struct Server {
    /// The daemon. Its token is taken from UNWEDGE_TOKEN or --config [default: http://127.0.0.1:7433]
    #[arg(long = "server", env = "UNWEDGE_SERVER", value_name = "URL")]
    pub url: Option<reqwest::Url>,

    /// The CA that its certificate must come from
    #[arg(long, env = "UNWEDGE_CA_FILE", value_name = "FILE")]
    pub ca_file: Option<PathBuf>,

    /// Send the token to another machine without TLS, since something else encrypts the connection
    #[arg(long)]
    pub plain_http: bool,

    /// Ask this shard alone, and not the whole fleet
    #[arg(long)]
    pub local: bool,
}

#[derive(clap::Args)]
pub struct Format {
    /// How to print the result
    #[arg(short, long, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    pub output: Output,
}

/// Chooses subjects by where they are. A subject has to fit one value of each flag, and every label.
#[derive(clap::Args)]
#[group(id = "selector", multiple = true)]
#[command(next_help_heading = "Which subjects")]
pub struct Selector {
    /// Those of this source
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub source: Vec<String>,

    /// Those of this cluster
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub cluster: Vec<String>,

    /// Those in this namespace
    #[arg(short, long, value_name = "NAME", value_delimiter = ',')]
    pub namespace: Vec<String>,

    /// Those of this provider
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub provider: Vec<String>,

    /// Those in this region
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub region: Vec<String>,

    /// Those of this kind, such as pool
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub kind: Vec<String>,

    /// Those with this label, on the object or on its source
    #[arg(short, long, value_name = "KEY=VALUE", value_delimiter = ',', value_parser = label)]
    pub label: Vec<(String, String)>,
}

fn label(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.ends_with('!'));
    pair.map(|(key, value)| (key.into(), value.trim_start_matches('=').into())).ok_or("write it as in team=video")
}

impl Selector {
    fn lists(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let lists = [
            ("source", &self.source),
            ("cluster", &self.cluster),
            ("namespace", &self.namespace),
            ("provider", &self.provider),
            ("region", &self.region),
            ("kind", &self.kind),
        ];
        lists.into_iter().filter(|(_, values)| !values.is_empty())
    }

    /// A subject has to have all the labels, so two values for one key would choose nothing.
    pub fn check(&self) -> anyhow::Result<()> {
        let is_repeated =
            |(key, _): &&(String, String)| self.label.iter().filter(|(other, _)| other == key).count() > 1;
        match self.label.iter().find(is_repeated) {
            Some((key, _)) => anyhow::bail!("--label: has the key {key} twice. Fix: run one command for each value"),
            None => Ok(()),
        }
    }

    /// As the filters of `/v1/findings`.
    pub fn query(&self) -> Vec<(&'static str, String)> {
        let labels: Vec<_> = self.label.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let all = self.lists().chain([("label", &labels)]).filter(|(_, values)| !values.is_empty());
        all.map(|(name, values)| (name, values.join(","))).collect()
    }

    /// As a `match`, if any flag is given.
    pub fn to_match(&self) -> Option<Value> {
        let lists = self.lists().map(|(name, values)| (format!("{name}s"), json!(values)));
        let labels = (!self.label.is_empty()).then(|| ("labels".into(), Value::from_iter(self.label.clone())));
        Some(Value::from_iter(lists.chain(labels))).filter(|matches| *matches != json!({}))
    }
}
