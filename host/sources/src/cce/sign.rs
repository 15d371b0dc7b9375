//! OTC's `SDK-HMAC-SHA256` signature, for a GET with no query.

use hmac::{Hmac, Mac};
use jiff::Timestamp;
use reqwest::Url;
use sha2::{Digest, Sha256};

fn hmac(key: &[u8], text: &str) -> Vec<u8> {
    // HMAC takes a key of any length.
    Hmac::<Sha256>::new_from_slice(key)
        .map(|mac| mac.chain_update(text).finalize().into_bytes().to_vec())
        .unwrap_or_default()
}

/// The values of `X-Sdk-Date` and `Authorization`. The request must also carry `Content-Type: application/json`.
pub(super) fn sign(url: &Url, access_key: &str, secret_key: &str, now: Timestamp) -> (String, String) {
    const SIGNED: &str = "content-type;host;x-sdk-date";
    let time = now.strftime("%Y%m%dT%H%M%SZ").to_string();
    let day = now.strftime("%Y%m%d").to_string();
    let host = format!(
        "{}{}",
        url.host_str().unwrap_or_default(),
        url.port().map(|port| format!(":{port}")).unwrap_or_default()
    );
    let headers = format!("content-type:application/json\nhost:{host}\nx-sdk-date:{time}\n");
    // The path is signed with a final slash that is not sent.
    let request = format!(
        "GET\n{}/\n\n{headers}\n{SIGNED}\n{}",
        url.path().trim_end_matches('/'),
        hex::encode(Sha256::digest(""))
    );
    // OTC's own SDK leaves region and service empty.
    let scope = [&day, "", "", "sdk_request"];
    let key = scope.iter().fold(format!("SDK{secret_key}").into_bytes(), |key, part| hmac(&key, part));
    let scope = scope.join("/");
    let signature =
        hex::encode(hmac(&key, &format!("SDK-HMAC-SHA256\n{time}\n{scope}\n{}", hex::encode(Sha256::digest(request)))));
    (time, format!("SDK-HMAC-SHA256 Credential={access_key}/{scope}, SignedHeaders={SIGNED}, Signature={signature}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// OTC publishes no test vector. This one was computed apart, with Python's `hmac`, from the same description.
    #[test]
    fn the_signature_matches_a_second_implementation() {
        let url = "https://cce.example:8443/api/v3/projects/p/clusters".parse().unwrap();
        let (time, authorization) = sign(&url, "AK", "SK", "2026-08-22T01:20:00Z".parse().unwrap());
        assert_eq!(time, "20260822T012000Z");
        let (lead, signature) = authorization.split_once("Signature=").unwrap();
        assert_eq!(
            lead,
            "SDK-HMAC-SHA256 Credential=AK/20260822///sdk_request, SignedHeaders=content-type;host;x-sdk-date, "
        );
        assert_eq!(signature, "2eb09fcc7335ebf269c2b064871bd0def1a65177805ca9d838f6cb5d3d698870");
    }
}
