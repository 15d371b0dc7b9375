use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, Object, parse_time};

use crate::adapter::Body;
use crate::credentials::{Credentials, is_harmless};
use crate::kubermatic;
use crate::record::{Meta, Record, Type};
use crate::view::Tag;

pub(crate) static SECRET: Type = Type::new("v1", "Secret", "secrets", read);

/// What may be known of a Secret. Of its data that is only when a bootstrap token expires.
pub(crate) struct Secret {
    pub stamp: kubermatic::Stamp,
    pub expires: Option<Timestamp>,
}

fn read(object: Object<'_>, credentials: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (data, clear) = (object.body.get("data"), object.body.get("stringData"));
    let values = |map: Field<'_>| {
        let entries = map.untracked().entries().unwrap_or_default().into_iter().filter(|(key, _)| !is_harmless(key));
        Vec::from_iter(entries.filter_map(|(_, value)| value.string().ok()?))
    };
    values(clear).iter().for_each(|text| credentials.add_file(text.as_bytes()));
    for encoded in values(data) {
        credentials.add(encoded.as_bytes());
        credentials.add_file(&BASE64_STANDARD.decode(encoded).unwrap_or_default());
    }
    let meta = Meta::read(&SECRET, object.body)?;
    let is_token = meta.name.starts_with("bootstrap-token-");
    if !is_token && meta.namespace != kubermatic::SECRETS_NAMESPACE {
        // Of any other, only that it exists is of interest.
        return Ok(meta.with(Secret { stamp: kubermatic::Stamp::default(), expires: None }));
    }
    let encoded_time = |text: &str| parse_time(str::from_utf8(&BASE64_STANDARD.decode(text).ok()?).ok()?);
    let expires = match clear.get("expiration").time()? {
        None if is_token => {
            data.get("expiration").parsed("a time in base64", "supply it as kubectl prints it", encoded_time)?
        }
        clear => clear,
    };
    Ok(meta.with(Secret { stamp: kubermatic::Stamp::read(object.body)?, expires }))
}

impl Body for Secret {
    fn tags(&self, meta: &Meta) -> Vec<Tag> {
        kubermatic::token_tag(meta).into_iter().collect()
    }
}
