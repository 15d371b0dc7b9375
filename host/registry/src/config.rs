//! The `trust`, `registries` and `indexes` of the operator's config.

use std::path::PathBuf;

use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{FilePath, Invalid};
use unwedge_net::is_private;

use crate::reference::{is_host, is_listed_name};
use crate::trust::Trust;

/// The name under which the built-in policies are listed.
pub const BUILTIN_INDEX: &str = "builtin";

/// Where plugins may come from.
#[derive(Clone, Debug, Default)]
pub struct MarketConfig {
    pub trust: Trust,
    pub indexes: Vec<IndexConfig>,
    pub(crate) registries: Vec<HostConfig>,
}

impl MarketConfig {
    /// Joins the three sections. The path of an error starts at the top of the config.
    pub fn new(trust: Trust, registries: Vec<HostConfig>, indexes: Vec<IndexConfig>) -> Result<Self, Invalid> {
        for (position, index) in indexes.iter().enumerate() {
            if index.name == BUILTIN_INDEX || indexes[..position].iter().any(|other| other.name == index.name) {
                let invalid = Invalid::new("is the name of another index", "give each its own");
                return Err(invalid.under("name").under(position).under("indexes"));
            }
        }
        Ok(Self { trust, indexes, registries })
    }
}

/// How to reach a registry.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "HostFields")]
#[schemars(with = "HostFields")]
pub struct HostConfig {
    pub(crate) host: String,
    /// Unless it is set, loopback is asked by plain HTTP and every other host by HTTPS.
    pub(crate) plain_http: Option<bool>,
    pub(crate) ca_file: Option<PathBuf>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct HostFields {
    host: String,
    plain_http: Option<bool>,
    ca_file: Option<FilePath>,
}

impl TryFrom<HostFields> for HostConfig {
    type Error = Invalid;

    fn try_from(fields: HostFields) -> Result<Self, Invalid> {
        let host = fields.host.to_lowercase();
        if !is_host(&host) {
            return Err(Invalid::new("is no host", "write it as in registry.example.com:5000").under("host"));
        }
        Ok(Self { host, plain_http: fields.plain_http, ca_file: fields.ca_file.as_ref().map(FilePath::resolve) })
    }
}

/// An index, under the name that the operator gave it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "IndexFields")]
#[schemars(with = "IndexFields")]
pub struct IndexConfig {
    /// What its policies' names begin with.
    pub name: String,
    pub(crate) location: IndexLocation,
    pub(crate) ca_file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum IndexLocation {
    Url(Url),
    Path(PathBuf),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct IndexFields {
    name: String,
    url: Option<String>,
    path: Option<FilePath>,
    ca_file: Option<FilePath>,
}

impl TryFrom<IndexFields> for IndexConfig {
    type Error = Invalid;

    fn try_from(fields: IndexFields) -> Result<Self, Invalid> {
        let name = fields.name.to_lowercase();
        if !is_listed_name(&name) {
            return Err(Invalid::new("is not a valid name", "use letters, digits, `-`, `.` and `_`").under("name"));
        }
        let location = match (fields.url.as_deref().map(index_url).transpose()?, fields.path) {
            (Some(url), None) => IndexLocation::Url(url),
            (None, Some(path)) => IndexLocation::Path(path.resolve()),
            _ => return Err(Invalid::new("needs either `url` or `path`", "give one of them")),
        };
        Ok(Self { name, location, ca_file: fields.ca_file.as_ref().map(FilePath::resolve) })
    }
}

fn index_url(text: &str) -> Result<Url, Invalid> {
    let url =
        Url::parse(text).ok().filter(|url| is_private(url) && url.username().is_empty() && url.password().is_none());
    let fix = "write it as https://HOST/PATH, with no login; plain http is for loopback only";
    url.ok_or_else(|| Invalid::new("must be an https URL", fix).under("url"))
}
