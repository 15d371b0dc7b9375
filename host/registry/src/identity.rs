//! The identities that may sign without a key, as the config and the flags name them.

use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{Diagnostic, Invalid, OneOrMany, even_if_null};
use wildmatch::WildMatchPattern;

/// The URL of an OIDC issuer, exactly as certificates have it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Issuer(String);

impl Issuer {
    fn read(text: &str) -> Result<Self, Diagnostic> {
        if !text.contains("://") || text.contains('*') || Url::parse(text).is_err() {
            let fix = "write it as in https://token.actions.githubusercontent.com";
            return Err(Diagnostic::new("--certificate-oidc-issuer", "must be a URL with no wildcard", fix));
        }
        Ok(Self(text.into()))
    }
}

impl TryFrom<String> for Issuer {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        Self::read(&text).map_err(|problem| Invalid::new(problem.message, problem.fix))
    }
}

/// An email address or a workflow's URL, in which `*` stands for any text.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
// A URL may hold a `?`, so that is no wildcard here.
struct IdentityPattern(WildMatchPattern<'*', '\0'>);

impl IdentityPattern {
    fn read(text: &str) -> Result<Self, Diagnostic> {
        let after_scheme = text.split_once("://").map_or(text, |(_, rest)| rest);
        if !after_scheme.contains(char::is_alphanumeric) {
            let fix = "write it as in ann@example.com, or \
                       https://github.com/OWNER/REPOSITORY/.github/workflows/release.yaml@refs/tags/*";
            return Err(Diagnostic::new("--certificate-identity", "must name somebody, and not only wildcards", fix));
        }
        Ok(Self(WildMatchPattern::new(text)))
    }
}

impl TryFrom<String> for IdentityPattern {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        Self::read(&text).map_err(|problem| Invalid::new(problem.message, problem.fix))
    }
}

// As with keys, an entry whose last identity has been removed is valid, and trusts nobody.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["issuer", "identity"]))]
struct KeylessEntry {
    issuer: Issuer,
    #[serde(default, deserialize_with = "even_if_null")]
    identity: Option<OneOrMany<IdentityPattern>>,
}

/// An issuer, and those of its identities that may sign.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "KeylessEntry")]
#[schemars(with = "KeylessEntry")]
pub struct Identities {
    issuer: Issuer,
    patterns: Vec<IdentityPattern>,
}

impl TryFrom<KeylessEntry> for Identities {
    type Error = Invalid;

    fn try_from(entry: KeylessEntry) -> Result<Self, Invalid> {
        let patterns = entry.identity.ok_or_else(|| Invalid::missing("identity"))?;
        Ok(Self { issuer: entry.issuer, patterns: patterns.into_vec() })
    }
}

impl Identities {
    /// From the values of `--certificate-oidc-issuer` and `--certificate-identity`.
    pub fn from_flags(issuer: &str, identities: &[String]) -> Result<Self, Diagnostic> {
        let patterns = identities.iter().map(|text| IdentityPattern::read(text)).collect::<Result<_, _>>()?;
        Ok(Self { issuer: Issuer::read(issuer)?, patterns })
    }

    pub(crate) fn include(&self, issuer: &str, identity: &str) -> bool {
        self.issuer.0 == issuer && self.patterns.iter().any(|pattern| pattern.0.matches(identity))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ISSUER: &str = "https://issuer.example";

    #[test]
    fn only_a_star_is_a_wildcard_and_the_whole_identity_must_match() {
        for (pattern, identity, is_included) in [
            ("https://git.example/a/b@refs/tags/*", "https://git.example/a/b@refs/tags/v1", true),
            ("https://git.example/a/b@refs/tags/*", "https://git.example/a/b@refs/heads/main", false),
            ("*@a.example", "ann@a.example", true),
            ("*@a.example", "ann@a.example.org", false),
            ("ann@a.example", "joann@a.example", false),
            ("ann@a.example", "Ann@a.example", false),
            ("an?@a.example", "ann@a.example", false),
        ] {
            let identities = Identities::from_flags(ISSUER, &[pattern.into()]).unwrap();
            assert_eq!(identities.include(ISSUER, identity), is_included, "{pattern} and {identity}");
            assert!(!identities.include("https://issuer.example.org", identity));
        }
    }

    #[test]
    fn a_pattern_that_names_nobody_is_refused() {
        for pattern in ["", "*", "**", "*@*", "*@*.*", "https://*", "https://*/*"] {
            assert!(Identities::from_flags(ISSUER, &[pattern.into()]).is_err(), "{pattern}");
        }
    }
}
