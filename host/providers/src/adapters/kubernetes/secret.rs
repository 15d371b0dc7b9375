use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, Object, parse_time};
use unwedge_model::lookup;

use crate::adapter::{Meta, ReadContext, Record, Resource, SECRET, SecretFields};
use crate::key::{IndexKey, index_key};
use crate::redact::is_harmless;

/// What may be known of a Secret. Of its data that is only when a bootstrap token expires.
pub(crate) struct Secret {
    /// Those that an adapter's `SecretFields` name.
    annotations: Vec<(&'static str, String)>,
    keys: Vec<IndexKey>,
    pub expires: Option<Timestamp>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let data = object.body.get("data");
    let clear = object.body.get("stringData");
    let values = |map: Field<'_>| {
        let entries = map.untracked().entries().unwrap_or_default().into_iter().filter(|(key, _)| !is_harmless(key));
        Vec::from_iter(entries.filter_map(|(_, value)| value.string().ok()?))
    };
    for text in values(clear) {
        context.credentials.add_file(text.as_bytes());
    }
    for encoded in values(data) {
        context.credentials.add(encoded.as_bytes());
        context.credentials.add_file(&BASE64_STANDARD.decode(encoded).unwrap_or_default());
    }
    let meta = Meta::read(&SECRET, object.body)?;
    let mut keys = Vec::new();
    for SecretFields { label, .. } in &context.types.secret_fields {
        if let Some(value) = lookup(&meta.labels, label) {
            keys.push(secret_label_key(label, value));
        }
    }
    let is_token = meta.name.starts_with("bootstrap-token-");
    if !is_token && !context.types.reads_secrets_in(&meta.namespace) {
        // Of any other, only that it exists is of interest.
        return Ok(meta.with(Secret { annotations: Vec::new(), keys, expires: None }));
    }
    let encoded_time = |text: &str| parse_time(str::from_utf8(&BASE64_STANDARD.decode(text).ok()?).ok()?);
    let expires = match clear.get("expiration").time()? {
        None if is_token => {
            data.get("expiration").parsed("a time in base64", "supply it as kubectl prints it", encoded_time)?
        }
        clear => clear,
    };
    let mut annotations = Vec::new();
    for &key in context.types.secret_fields.iter().flat_map(|fields| fields.annotations) {
        if let Some(value) = object.body.get("metadata").get("annotations").get(key).string()? {
            annotations.push((key, value));
        }
    }
    Ok(meta.with(Secret { annotations, keys, expires }))
}

/// The key of the Secrets that have this value in the label of an adapter's `SecretFields`.
pub(crate) fn secret_label_key(label: &str, value: &str) -> IndexKey {
    index_key(("secret with label", label, value))
}

impl Secret {
    pub fn annotation(&self, key: &str) -> Option<String> {
        self.annotations.iter().find(|(own, _)| *own == key).map(|(_, value)| value.clone())
    }
}

impl Resource for Secret {
    fn keys(&self, _: &Meta) -> Vec<IndexKey> {
        self.keys.clone()
    }
}
