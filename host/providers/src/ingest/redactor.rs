//! Cuts objects down to the fields that their adapter reads, before anything else sees them.

use std::sync::Arc;

use serde_json::Value;
use unwedge_input::{Diagnostic, Input, InputText};

use super::declared::{DECLARED_KEY, Keep};
use super::parse::parse;
use super::version::Version;
use crate::adapter::{Registry, TypeName, Wanted};
use crate::options::Projection;
use crate::redact::Credentials;

/// Remembers the credentials that one source's objects hold, to mask them in its messages.
pub struct Redactor {
    registry: &'static Registry,
    credentials: Credentials,
    pub projection: Projection,
}

/// One object, free of secrets.
#[derive(Clone, Debug)]
pub struct RedactedObject {
    pub of: TypeName,
    /// What tells it from the others of its type.
    pub key: String,

    pub uid: Option<String>,

    pub json: Arc<str>,
    /// What a live source has to watch because of it.
    pub wants: Vec<Wanted>,
    /// What tells it from another object of the same name.
    pub version: Version,
    /// The generation of the credentials when it was masked.
    generation: u64,
}

/// The result of redacting one text.
#[derive(Debug, Default)]
pub struct Redacted {
    /// The objects that bear on provisioning.
    pub objects: Vec<RedactedObject>,
    /// The types of its empty typed lists.
    pub empty: Vec<TypeName>,
    /// The types of which it shows only a part.
    pub partial: Vec<TypeName>,
    /// Objects that could not be read, each with its namespace and name as its key would begin.
    pub problems: Vec<(String, Diagnostic)>,
    /// Whether it held a list of the type that was asked for.
    pub is_list: bool,
    /// Whether it held nothing at all.
    pub is_blank: bool,
    /// Set if the text is malformed. The rest is then only what came before the fault.
    pub broken: Option<Diagnostic>,
}

impl Redactor {
    pub(crate) fn new(registry: &'static Registry, projection: Projection) -> Self {
        Self { registry, credentials: Credentials::default(), projection }
    }

    /// Masks a credential that no object holds, such as the source's own.
    pub fn hide(&mut self, credential: &str) {
        self.credentials.add(credential.as_bytes());
        self.credentials.keep();
    }

    /// Says that the object which was read last has been deleted, so that its credentials are forgotten in time.
    pub fn release_last(&mut self) {
        self.credentials.release_last();
    }

    /// Masks the credentials that were met after an object was read.
    pub fn mask_again(&self, excerpt: &mut RedactedObject) {
        if std::mem::replace(&mut excerpt.generation, self.credentials.generation) != self.credentials.generation
            && let Ok(mut json) = serde_json::from_str(&excerpt.json)
        {
            self.credentials.mask_free_text(&mut json);
            excerpt.json = json.to_string().into();
        }
    }

    /// Text from a server, safe to show.
    pub fn mask(&self, text: &str) -> String {
        self.credentials.mask_message(text)
    }

    /// Reads every object, as `as_type` or else as the type that it declares.
    pub fn redact(&mut self, source: &InputText, as_type: Option<TypeName>) -> Redacted {
        let types = &self.registry.types;
        let as_type = as_type.and_then(|(api_version, kind)| types.named_or_custom(api_version, kind));
        let Projection { mappings, paths } = &self.projection;
        let parsed = parse(
            Input::Text(source),
            as_type,
            self.registry,
            mappings,
            Keep::from_whole(paths),
            &mut self.credentials,
            |record, object| {
                let mut json = object.body.excerpt();
                let meta = &record.meta;
                if let Value::Object(map) = &mut json {
                    let is_own = types.named(object.api_version, object.kind).is_some();
                    map.retain(|key, _| !key.eq_ignore_ascii_case("apiVersion") && !key.eq_ignore_ascii_case("kind"));
                    map.insert("apiVersion".into(), if is_own { object.api_version } else { meta.of.group }.into());
                    map.insert("kind".into(), meta.of.kind.into());
                    map.remove(DECLARED_KEY);
                    if let Some(kept) = meta.object.as_ref().filter(|kept| !kept.paths.is_empty()) {
                        map.insert(DECLARED_KEY.into(), kept.json.clone());
                    }
                }
                let uid = meta.uid.as_deref().filter(|_| meta.of.keyed_by_uid).unwrap_or_default();
                let redacted = RedactedObject {
                    of: meta.of.id(),
                    key: format!("{}/{}/{uid}", meta.namespace, meta.name),
                    uid: meta.uid.as_deref().map(Into::into),
                    json: Arc::default(),
                    wants: record.body.wants(meta, types),
                    version: Version::of(meta, object, types),
                    generation: 0,
                };
                (redacted, json)
            },
        );
        // Masking comes last, since a message may quote the credential of an object further down.
        let masked = |(redacted, mut json): (RedactedObject, Value)| {
            self.credentials.mask_free_text(&mut json);
            RedactedObject { json: json.to_string().into(), generation: self.credentials.generation, ..redacted }
        };
        let mut partial: Vec<_> = parsed.malformed.iter().map(|malformed| malformed.of).collect();
        if as_type.is_none() {
            partial.extend(parsed.paged);
        }
        Redacted {
            broken: parsed.broken,
            is_blank: source.is_blank(),
            objects: parsed.kept.into_iter().map(masked).collect(),
            empty: parsed.lists.iter().filter(|list| list.is_empty).map(|list| list.of).collect(),
            partial,
            problems: parsed.malformed.into_iter().map(|malformed| (malformed.name, malformed.problem)).collect(),
            is_list: !parsed.lists.is_empty(),
        }
    }
}
