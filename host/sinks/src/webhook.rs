//! The notice itself, signed as Standard Webhooks describes, so that a receiver can use one of its libraries.

use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use reqwest::RequestBuilder;
use sha2::Sha256;
use unwedge_model::Notice;

pub(crate) fn signed(
    request: RequestBuilder,
    notice: &Notice,
    secret: &str,
    now: Timestamp,
) -> Result<RequestBuilder, String> {
    let (body, second) = (serde_json::json!(notice).to_string(), now.as_second());
    let key = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| "has a `whsec_` secret that is not base64")?,
        None => secret.into(),
    };
    let mac = Hmac::<Sha256>::new_from_slice(&key).map_err(|_| "has a secret that cannot be used")?;
    let signature = mac.chain_update(format!("{}.{second}.{body}", notice.id)).finalize().into_bytes();
    Ok(request
        .header("content-type", "application/json")
        .header("webhook-id", &notice.id)
        .header("webhook-timestamp", second)
        .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
        .body(body))
}
