//! Decides which keys and identities may sign which repositories, and checks an artifact's signatures against them.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_input::{Diagnostic, FilePath, InputText, Invalid, OneOrMany, even_if_null};
use unwedge_model::Signer;

use crate::identity::Identities;
use crate::keyless::Keyless;
use crate::keys::PublicKey;
use crate::reference::{Digest, Reference, is_host, is_path, without_scheme};
use crate::refusal::Refusal;
use crate::signature::{Claim, Form};

/// The file of a public key, or its PEM.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "FilePath")]
#[schemars(with = "String")]
enum Key {
    /// Read at each use, so that deleting the file takes the trust away.
    File(PathBuf),
    Inline(PublicKey),
}

impl TryFrom<FilePath> for Key {
    type Error = Invalid;

    fn try_from(path_or_pem: FilePath) -> Result<Self, Invalid> {
        if !path_or_pem.as_written().contains("-----") {
            return Ok(Self::File(path_or_pem.resolve()));
        }
        let key = PublicKey::read(&InputText::new("", path_or_pem.as_written()));
        key.map(Self::Inline).map_err(|error| Invalid::new(error.message, error.fix))
    }
}

impl Key {
    fn load(&self) -> Result<(Signer, PublicKey), Diagnostic> {
        let (name, key) = match self {
            Self::File(path) => {
                (path.file_name().unwrap_or_default().to_string_lossy(), PublicKey::read(&InputText::open(path)?)?)
            }
            Self::Inline(key) => ("a key in the config".into(), key.clone()),
        };
        Ok((key.signer(&name), key))
    }
}

#[derive(Clone, Debug)]
struct Rule {
    /// A repository, or a prefix followed by `*`.
    pattern: String,
    keys: Vec<Key>,
    keyless: Keyless,
    needs_signature: bool,
}

impl Rule {
    fn covers(&self, repository: &str) -> bool {
        self.pattern.strip_suffix('*').map_or(self.pattern == repository, |start| repository.starts_with(start))
    }

    fn narrowness(&self) -> (bool, usize) {
        (!self.pattern.ends_with('*'), self.pattern.len())
    }

    /// Who of its keys and identities signed `digest`. Each signature that does not hold adds to `refusals`.
    fn signer(&self, digest: &Digest, claims: &[Claim], refusals: &mut Vec<Refusal>) -> Option<Signer> {
        for key in &self.keys {
            let (signer, key) = match key.load() {
                Ok(loaded) => loaded,
                Err(problem) => {
                    refusals.push(Refusal::Unreadable(problem));
                    continue;
                }
            };
            for claim in claims.iter().filter(|claim| claim.is_by(&key)) {
                if claim.subjects.contains(digest) {
                    return Some(signer);
                }
                refusals.push(Refusal::OtherArtifact);
            }
        }
        for claim in claims {
            refusals.push(match &claim.form {
                Form::Key => Refusal::OtherKey,
                Form::LegacyKeyless => Refusal::LegacyKeyless,
                Form::Keyless { bundle } => match self.keyless.verify(bundle, digest) {
                    Ok(signer) => return Some(signer),
                    Err(refusal) => refusal,
                },
            });
        }
        None
    }
}

/// A repository, as in registry.example/team/policy or registry.example/team/*.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Pattern(String);

impl TryFrom<String> for Pattern {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let pattern = without_scheme(&text).to_lowercase();
        let is_valid = pattern.split_once('/').is_some_and(|(host, path)| {
            is_host(host) && (path == "*" || is_path(path.strip_suffix("/*").unwrap_or(path)))
        });
        if !is_valid {
            let fix = "write it as in registry.example/team/policy or registry.example/team/*, with no tag";
            return Err(Invalid::new("must be a repository, or the start of one and `/*`", fix));
        }
        Ok(Self(pattern))
    }
}

// An entry whose last key, identity or repository has been removed is valid, and trusts nothing. If it were an error, a
// daemon would keep its old config, and so the old trust.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(extend("required" = ["repositories"]))]
struct TrustEntry {
    #[serde(default, deserialize_with = "even_if_null")]
    repositories: Option<OneOrMany<Pattern>>,
    #[serde(default)]
    keys: OneOrMany<Key>,
    #[serde(default)]
    keyless: OneOrMany<Identities>,
    /// The trusted_root.json for `keyless`, in place of the built-in one of Sigstore's public instance.
    trusted_root: Option<FilePath>,
    unsigned: Option<bool>,
}

impl TrustEntry {
    fn into_rules(self) -> Result<Vec<Rule>, Invalid> {
        let keys = self.keys.into_vec();
        let needs_signature = self.unsigned != Some(true);
        if !needs_signature && !keys.is_empty() {
            return Err(Invalid::new("has both `keys` and `unsigned`", "keep one of them"));
        }
        if !needs_signature && !self.keyless.is_empty() {
            return Err(Invalid::new("has both `keyless` and `unsigned`", "keep one of them"));
        }
        let trusted_root = self.trusted_root.as_ref().map(FilePath::resolve);
        let keyless = Keyless { identities: self.keyless.into_vec(), trusted_root };
        let patterns = self.repositories.ok_or_else(|| Invalid::new("names no repository", "add `repositories`"))?;
        let rule = |Pattern(pattern)| Rule { pattern, keys: keys.clone(), keyless: keyless.clone(), needs_signature };
        Ok(patterns.into_vec().into_iter().map(rule).collect())
    }
}

/// Which keys and identities may sign which repositories.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<TrustEntry>")]
#[schemars(with = "Vec<TrustEntry>")]
pub struct Trust(Vec<Rule>);

impl TryFrom<Vec<TrustEntry>> for Trust {
    type Error = Invalid;

    fn try_from(entries: Vec<TrustEntry>) -> Result<Self, Invalid> {
        let mut rules = Vec::new();
        for (index, entry) in entries.into_iter().enumerate() {
            rules.extend(entry.into_rules().map_err(|invalid| invalid.under(index))?);
        }
        Ok(Self(rules))
    }
}

impl Trust {
    /// Takes these keys and identities, and nothing else, for every repository.
    pub fn only(files: &[PathBuf], keyless: Keyless) -> Self {
        Self(vec![Rule {
            pattern: "*".into(),
            keys: files.iter().cloned().map(Key::File).collect(),
            keyless,
            needs_signature: true,
        }])
    }

    fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().flat_map(|rule| &rule.keys)
    }

    /// The files of its keys and trusted roots.
    pub fn files(&self) -> Vec<PathBuf> {
        let keys = self.keys().filter_map(|key| if let Key::File(path) = key { Some(path.clone()) } else { None });
        keys.chain(self.0.iter().filter_map(|rule| rule.keyless.trusted_root.clone())).collect()
    }

    /// What is wrong with those files now.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let roots = self.0.iter().filter_map(|rule| rule.keyless.problem());
        let mut problems: Vec<_> = self.keys().filter_map(|key| key.load().err()).chain(roots).collect();
        problems.dedup();
        problems
    }

    /// Refuses a repository that no rule covers, before any request is sent to it.
    pub fn knows(&self, reference: &Reference) -> Result<(), Diagnostic> {
        let repository = reference.repository();
        let fix = format!(
            "get its publisher's public key, and add `trust: [{{repositories: [{repository}], keys: [FILE.pub]}}]` to the \
             file that --config names; for a keyless signature, write `keyless: [{{issuer: URL, identity: NAME}}]` in place \
             of `keys`"
        );
        if !self.0.iter().any(|rule| rule.covers(&repository)) {
            return Err(reference.problem("is in a repository for which no key is trusted, and no identity", fix));
        }
        Ok(())
    }

    /// Who signed the manifest with this digest. `None` if nobody did, and nobody has to.
    pub(crate) fn verify(
        &self,
        reference: &Reference,
        digest: &Digest,
        claims: &[Claim],
    ) -> Result<Option<Signer>, Diagnostic> {
        self.knows(reference)?;
        let rules: Vec<_> = self.0.iter().filter(|rule| rule.covers(&reference.repository())).collect();
        let mut refusals = Vec::new();
        if let Some(signer) = rules.iter().find_map(|rule| rule.signer(digest, claims, &mut refusals)) {
            return Ok(Some(signer));
        }
        // A wide `unsigned` must not undo a narrower demand for a key.
        let narrowest = rules.iter().max_by_key(|rule| (rule.narrowness(), rule.needs_signature));
        if narrowest.is_some_and(|rule| !rule.needs_signature) {
            return Ok(None);
        }
        Err(refusals.into_iter().max_by_key(Refusal::rank).unwrap_or(Refusal::Unsigned).explain(reference))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn takes_unsigned(rules: &str, reference: &str) -> bool {
        let mut read =
            unwedge_input::documents(&InputText::new("", rules), |config| config.get("trust").read::<Trust>());
        let trust = read.as_mut().expect("YAML").remove(0).expect("rules");
        trust.verify(&reference.parse().expect("a reference"), &Digest::of(b""), &[]).is_ok()
    }

    #[test]
    fn a_pattern_ends_at_a_slash() {
        let rules = "trust: [{repositories: [a.io/team/*, a.io/one], unsigned: true}]";
        for (reference, is_taken) in [
            ("a.io/team/x/y", true),
            ("a.io/one:1", true),
            ("a.io/team-b/x", false),
            ("a.io/one/x", false),
            ("a.io.example/team/x", false),
            ("a.io:5000/team/x", false),
        ] {
            assert_eq!(takes_unsigned(rules, reference), is_taken, "{reference}");
        }
    }

    #[test]
    fn unsigned_does_not_undo_a_narrower_or_an_equal_rule() {
        let rules = "trust: [{repositories: [a.io/*, a.io/same], unsigned: true}, {repositories: [a.io/b/*, a.io/same], keys: k}]";
        assert_eq!(
            ["a.io/x", "a.io/b/x", "a.io/same"].map(|reference| takes_unsigned(rules, reference)),
            [true, false, false]
        );
    }

    #[test]
    fn a_rule_with_no_key_left_trusts_nothing() {
        assert!(!takes_unsigned(
            "trust: [{repositories: a.io/*, unsigned: true}, {repositories: a.io/x, keys: []}]",
            "a.io/x"
        ));
    }
}
