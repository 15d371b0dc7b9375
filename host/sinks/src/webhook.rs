//! Posts the notice itself, signed as Standard Webhooks describes, so that a receiver can use one of its libraries.

use base64::prelude::*;
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use reqwest::{RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::Sha256;
use unwedge_model::Notice;
use unwedge_net::Credential;

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::SinkKind;

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    url: Address,
    secret: Credential,
}

impl SinkKind for Config {
    fn url(&self) -> Result<Url, SinkError> {
        self.url.url()
    }

    fn credential(&self) -> Option<&Credential> {
        Some(&self.secret)
    }

    fn request(&self, post: RequestBuilder, notice: &Notice, now: Timestamp) -> Result<RequestBuilder, SinkError> {
        let secret = self.secret.value()?;
        let key = match secret.strip_prefix("whsec_") {
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| SinkError::SecretNotBase64)?,
            None => secret.into_bytes(),
        };
        let body = serde_json::json!(notice).to_string();
        let second = now.as_second();
        let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(|_| SinkError::SecretUnusable)?;
        let signature = mac.chain_update(format!("{}.{second}.{body}", notice.id)).finalize().into_bytes();
        Ok(post
            .header("content-type", "application/json")
            .header("webhook-id", &notice.id)
            .header("webhook-timestamp", second)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
            .body(body))
    }
}
