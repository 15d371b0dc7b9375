//! What the project's own documents share.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::field::Field;
use crate::values::{Metadata, Name};

/// The `apiVersion` of the project's own files.
pub const API_VERSION: &str = "unwedge.dev/v1";

/// A manifest with this `spec`, whose name is an `N`. Call [`expect_type`] before you read one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(description = "")]
pub struct ManifestOf<S, N = Name> {
    #[serde(rename = "apiVersion")]
    #[schemars(with = "String")]
    _api_version: IgnoredAny,
    #[serde(rename = "kind")]
    #[schemars(with = "String")]
    _kind: IgnoredAny,
    pub metadata: Metadata<N>,
    pub spec: S,
}

/// Refuses a document of another kind or version than this release reads.
pub fn expect_type(document: Field<'_>, kind: &str) -> Result<(), Diagnostic> {
    for (key, wanted) in [("apiVersion", API_VERSION), ("kind", kind)] {
        let fix = format!("write `{key}: {wanted}`");
        let found = document.required(key).map_err(|problem| Diagnostic { fix: fix.clone(), ..problem })?;
        if !found.eq_ignore_ascii_case(wanted) {
            return Err(document.get(key).problem(format_args!("must be {wanted}"), fix));
        }
    }
    Ok(())
}

impl Field<'_> {
    /// Whether it says that it is of this kind.
    pub fn is_kind(self, kind: &str) -> bool {
        self.get("kind").text().is_ok_and(|text| text.is_some_and(|text| text.eq_ignore_ascii_case(kind)))
    }

    /// One of some words, in any letter case.
    pub fn one_of<'k>(self, known: &[&'k str]) -> Result<Option<&'k str>, Diagnostic> {
        let find = |word: &str| {
            let found = known.iter().find(|known| known.eq_ignore_ascii_case(word));
            found.copied().ok_or_else(|| self.problem("is not a known value", did_you_mean(word, known)))
        };
        self.text()?.map(find).transpose()
    }

    /// The items of a list, or one alone.
    pub fn one_or_more(self) -> Vec<Self> {
        self.items().map_or_else(|_| vec![self], Iterator::collect)
    }

    /// Words, or one alone. A typo among `known` ones would quietly match nothing, so it is refused.
    pub fn words(self, known: Option<&[&str]>) -> Result<Vec<String>, Diagnostic> {
        let read = |item: Self| match known {
            Some(known) => Ok(item.one_of(known)?.map(str::to_owned)),
            None => item.string(),
        };
        self.one_or_more().into_iter().map(read).filter_map(Result::transpose).collect()
    }
}
