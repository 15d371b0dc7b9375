//! The `api` section of the operator's config.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unwedge_input::{Invalid, OneOrMany, unless_null};
use unwedge_net::Credential;

use super::cluster::TlsFields;

/// What the holder of a token may do. Each role may do all that the ones before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "TokenRole")]
pub enum Role {
    /// Read, and ask for a check.
    Viewer,
    /// Also pause, resume, silence and dismiss.
    Operator,
    /// Also approve a plan.
    Approver,
}

/// A token of one person or program. The ledger has its name.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedToken {
    pub name: String,
    pub token: Credential,
    pub role: Role,
}

#[derive(Clone)]
pub struct Api {
    /// The name of the config file, for errors.
    pub file: String,
    pub listen: SocketAddr,
    pub token: Option<Credential>,
    /// Grants reading only.
    pub read_token: Option<Credential>,
    pub tokens: Vec<NamedToken>,
    /// The certificate and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub hosts: Vec<String>,
    /// Whether tokens may cross a network without TLS, since something else encrypts it.
    pub plain_http: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ApiFields {
    listen: Option<ListenAddress>,
    #[serde(deserialize_with = "unless_null")]
    token: Option<Credential>,
    #[serde(deserialize_with = "unless_null")]
    read_token: Option<Credential>,
    #[serde(deserialize_with = "unless_null")]
    tls: Option<TlsFields>,
    tokens: Vec<NamedToken>,
    hosts: OneOrMany<String>,
    plain_http: Option<bool>,
}

impl ApiFields {
    pub fn into_api(self, file: String) -> Api {
        Api {
            file,
            listen: self.listen.map_or((Ipv4Addr::LOCALHOST, 7433).into(), |address| address.0),
            token: self.token,
            read_token: self.read_token,
            tokens: self.tokens,
            tls: self.tls.map(TlsFields::into_paths),
            hosts: self.hosts.into_vec().iter().map(|host| host.to_lowercase()).collect(),
            plain_http: self.plain_http.unwrap_or(false),
        }
    }
}

/// An address and a port, as in 127.0.0.1:7433.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct ListenAddress(SocketAddr);

impl TryFrom<String> for ListenAddress {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        text.parse()
            .map(Self)
            .map_err(|_| Invalid::new("must be an address and a port", "write it as in 127.0.0.1:7433"))
    }
}
