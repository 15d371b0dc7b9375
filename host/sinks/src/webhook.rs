//! Posts the notice itself, signed as Standard Webhooks describes, so that a receiver can use one of its libraries.

use base64::alphabet;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::*;
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::Sha256;
use unwedge_model::Notice;
use unwedge_net::Credential;

use crate::address::Address;
use crate::error::SinkError;
use crate::kind::{Post, SinkKind};

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Config {
    url: Address,
    secret: Credential,
}

impl SinkKind for Config {
    fn urls(&self) -> Result<Vec<Url>, SinkError> {
        Ok(vec![self.url.url()?])
    }

    fn credential(&self) -> Option<&Credential> {
        Some(&self.secret)
    }

    fn posts(&self, notice: &Notice, now: Timestamp) -> Result<Vec<Post>, SinkError> {
        let body = serde_json::json!(notice).to_string();
        let second = now.as_second();
        let mut signatures = Vec::new();
        for key in keys(self.secret.value()?)? {
            let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(|_| SinkError::SecretUnusable)?;
            let signature = mac.chain_update(format!("{}.{second}.{body}", notice.id)).finalize().into_bytes();
            signatures.push(format!("v1,{}", BASE64_STANDARD.encode(signature)));
        }
        let headers = vec![
            ("webhook-id", notice.id.clone()),
            ("webhook-timestamp", second.to_string()),
            ("webhook-signature", signatures.join(" ")),
        ];
        Ok(vec![Post { headers, body }])
    }
}

/// A `whsec_` secret is base64. The libraries take any other as base64 too, unless they are told that it is raw, so
/// that one signs in both ways. A receiver accepts a message if one signature fits.
fn keys(secret: String) -> Result<Vec<Vec<u8>>, SinkError> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let base64 = GeneralPurpose::new(&alphabet::STANDARD, config.with_decode_allow_trailing_bits(true));
    if let Some(encoded) = secret.strip_prefix("whsec_") {
        return Ok(vec![base64.decode(encoded).map_err(|_| SinkError::SecretNotBase64)?]);
    }
    // Python's library passes over the characters that base64 does not have.
    let letters = secret.replace(|character: char| !character.is_ascii_alphanumeric() && !"+/".contains(character), "");
    // Much shorter than the secret, it would be a key that can be guessed.
    let decoded = base64.decode(&letters).ok().filter(|_| letters.len() * 2 > secret.len());
    Ok([secret.into_bytes()].into_iter().chain(decoded).collect())
}
