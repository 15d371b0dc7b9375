//! The `url` of a sink.

use std::borrow::Cow;

use reqwest::Url;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use unwedge_input::{ByShape, Invalid};
use unwedge_net::{Credential, is_private};

use crate::error::SinkError;

/// A URL that is written in the config, or kept outside it because it holds a secret.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Address {
    Plain(Url),
    Secret(Credential),
}

impl Address {
    pub fn url(&self) -> Result<Url, SinkError> {
        match self {
            Self::Plain(url) => Ok(url.clone()),
            Self::Secret(credential) => secret_url(credential),
        }
    }
}

pub(crate) fn secret_url(credential: &Credential) -> Result<Url, SinkError> {
    Url::parse(&credential.value()?).ok().filter(is_private).ok_or(SinkError::SecretUrl)
}

fn plain_url(text: &str) -> Result<Url, Invalid> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none());
    let fix = "write it as https://HOST/PATH or, if it holds a secret, as `{env: NAME}`";
    url.ok_or_else(|| Invalid::new("must be a URL with no password", fix))
}

impl<'de> Deserialize<'de> for Address {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let invalid = match ByShape::<Credential, String>::deserialize(deserializer) {
            Ok(ByShape::Mapping(credential)) => return Ok(Self::Secret(credential)),
            Ok(ByShape::Other(text)) => return plain_url(&text).map(Self::Plain).map_err(D::Error::custom),
            Ok(ByShape::Null) => Invalid::blank(),
            Err(error) => Invalid::within(&error).ok_or(error)?,
        };
        Err(D::Error::custom(invalid.with_example(Credential::EXAMPLE)))
    }
}

impl JsonSchema for Address {
    fn schema_name() -> Cow<'static, str> {
        "Address".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"type": "string"}, generator.subschema_for::<Credential>()]})
    }
}
