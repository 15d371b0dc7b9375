use serde::Serialize;
use sha2::{Digest, Sha256};

/// Twelve hex digits of the hash of a value's JSON. They are stored, so no caller may change the shape of its value.
pub(crate) fn short_hash(value: &impl Serialize) -> String {
    let hash = Sha256::digest(serde_json::to_vec(value).unwrap_or_default());
    hex::encode(&hash[..6])
}
