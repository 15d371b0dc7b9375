use std::path::{Path, PathBuf};

use reqwest::Url;
use unwedge_input::{Diagnostic, Field};

use crate::reference::is_host;
use crate::{Trust, is_listed_name};

/// The name under which the built-in policies are listed.
pub const BUILTIN_INDEX: &str = "builtin";

/// The operator's `trust`, `registries` and `indexes`.
#[derive(Clone, Debug, Default)]
pub struct MarketConfig {
    /// Which keys may sign what.
    pub trust: Trust,
    /// Where to search.
    pub indexes: Vec<IndexConfig>,
    pub(crate) registries: Vec<HostConfig>,
}

/// How to reach a host.
#[derive(Clone, Debug, Default)]
pub(crate) struct HostConfig {
    pub host: String,
    /// Unless it is set, loopback is asked by plain HTTP and every other host by HTTPS.
    pub plain_http: Option<bool>,
    pub ca_file: Option<PathBuf>,
}

/// An index, under the name that the operator gave it.
#[derive(Clone, Debug)]
pub struct IndexConfig {
    /// What its policies' names begin with.
    pub name: String,
    pub(crate) place: Place,
    pub(crate) ca_file: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    Url(Url),
    Path(PathBuf),
}

impl MarketConfig {
    /// The keys of the config that it reads.
    pub const PARTS: [&str; 3] = ["trust", "registries", "indexes"];

    /// Reads its parts of a config. Paths start at `base`.
    pub fn read(config: Field<'_>, base: &Path) -> Result<Self, Diagnostic> {
        let mut all = Self { trust: Trust::read(config.get("trust"), base)?, ..Self::default() };
        let ca_file = |item: Field<'_>| Ok::<_, Diagnostic>(item.get("caFile").text()?.map(|path| base.join(path)));
        for item in config.get("registries").items()? {
            let host = item.only(&["host", "plainHttp", "caFile"])?.required("host")?.to_lowercase();
            if !is_host(&host) {
                return Err(item.get("host").problem("is no host", "write it as in registry.example.com:5000"));
            }
            all.registries.push(HostConfig {
                host,
                plain_http: item.get("plainHttp").flag()?,
                ca_file: ca_file(item)?,
            });
        }
        for item in config.get("indexes").items()? {
            let name = item.only(&["name", "url", "path", "caFile"])?.required("name")?.to_lowercase();
            if !is_listed_name(&name) {
                return Err(item.get("name").problem("is not a valid name", "use letters, digits, `-`, `.` and `_`"));
            }
            if name == BUILTIN_INDEX || all.indexes.iter().any(|other| other.name == name) {
                return Err(item.get("name").problem("is the name of another index", "give each its own"));
            }
            let fix = "write it as https://HOST/PATH, with no login; plain http is for loopback only";
            let url = item.get("url").parsed("an https URL", fix, |text| {
                let is_safe =
                    |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && unwedge_net::is_loopback(url));
                text.parse().ok().filter(|url| is_safe(url) && url.username().is_empty() && url.password().is_none())
            })?;
            let place = match (url, item.get("path").text()?) {
                (Some(url), None) => Place::Url(url),
                (None, Some(path)) => Place::Path(base.join(path)),
                _ => return Err(item.problem("needs either `url` or `path`", "give one of them")),
            };
            all.indexes.push(IndexConfig { name, place, ca_file: ca_file(item)? });
        }
        Ok(all)
    }
}
