use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, Field, InputText};
use unwedge_model::Signer;

use crate::reference::{is_host, is_path, without_scheme};
use crate::signature::Claim;
use crate::{Digest, PublicKey, Reference};

#[derive(Clone, Debug)]
enum Key {
    /// Read at each use, so that deleting the file takes the trust away.
    File(PathBuf),
    Inline(PublicKey),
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
    /// A repository, or what those that it covers begin with and then `*`.
    pattern: String,
    keys: Vec<Key>,
    needs_signature: bool,
}

impl Rule {
    fn covers(&self, repository: &str) -> bool {
        self.pattern.strip_suffix('*').map_or(self.pattern == repository, |start| repository.starts_with(start))
    }

    fn narrowness(&self) -> (bool, usize) {
        (!self.pattern.ends_with('*'), self.pattern.len())
    }
}

/// Which keys may sign which repositories.
#[derive(Clone, Debug, Default)]
pub struct Trust(Vec<Rule>);

fn pattern(text: &str) -> Option<String> {
    let text = without_scheme(text).to_lowercase();
    let (host, path) = text.split_once('/')?;
    (is_host(host) && (path == "*" || is_path(path.strip_suffix("/*").unwrap_or(path)))).then_some(text)
}

impl Trust {
    pub(crate) fn read(field: Field<'_>, base: &Path) -> Result<Self, Diagnostic> {
        let mut rules = Vec::new();
        for item in field.items()? {
            item.only(&["repositories", "keys", "unsigned"])?;
            let mut keys = Vec::new();
            for key in item.get("keys").one_or_more() {
                keys.extend(match key.text()? {
                    Some(text) if text.contains("-----") => {
                        let read = PublicKey::read(&InputText::new("", text));
                        Some(Key::Inline(read.map_err(|it| key.problem(it.message, it.fix))?))
                    }
                    path => path.map(|path| Key::File(base.join(path))),
                });
            }
            // With its last key or repository struck out, it trusts nothing. An error would keep the old config in a daemon.
            let needs_signature = item.get("unsigned").flag()? != Some(true);
            if !needs_signature && !keys.is_empty() {
                return Err(item.problem("has both `keys` and `unsigned`", "keep one of them"));
            }
            for repository in item.get("repositories").one_or_more() {
                let fix = "write it as in ghcr.io/team/policy or ghcr.io/team/*, with no tag";
                let pattern = repository.parsed("a repository, or the start of one and `/*`", fix, pattern)?;
                rules.extend(pattern.map(|pattern| Rule { pattern, keys: keys.clone(), needs_signature }));
            }
            if !item.has("repositories") {
                return Err(item.problem("names no repository", "add `repositories`"));
            }
        }
        Ok(Self(rules))
    }

    /// Takes these keys, and nothing else, for every repository.
    pub fn only(files: &[PathBuf]) -> Self {
        Self(vec![Rule {
            pattern: "*".into(),
            keys: files.iter().cloned().map(Key::File).collect(),
            needs_signature: true,
        }])
    }

    fn keys(&self) -> impl Iterator<Item = &Key> {
        self.0.iter().flat_map(|rule| &rule.keys)
    }

    /// The files of its keys.
    pub fn files(&self) -> Vec<PathBuf> {
        self.keys().filter_map(|key| if let Key::File(path) = key { Some(path.clone()) } else { None }).collect()
    }

    /// What is wrong with those files now.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let mut problems: Vec<_> = self.keys().filter_map(|key| key.load().err()).collect();
        problems.dedup();
        problems
    }

    /// Refuses a repository that no rule speaks of, before anything is asked of it.
    pub fn knows(&self, reference: &Reference) -> Result<(), Diagnostic> {
        let repository = reference.repository();
        let fix = format!(
            "get its publisher's public key, and add `trust: [{{repositories: [{repository}], keys: [FILE.pub]}}]` to the \
             file that --config names"
        );
        let is_known = self.0.iter().any(|rule| rule.covers(&repository));
        is_known.then_some(()).ok_or_else(|| reference.problem("is in a repository for which no key is trusted", fix))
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
        let (mut unreadable, mut is_copied) = (None, false);
        for key in rules.iter().flat_map(|rule| &rule.keys) {
            let Ok((signer, key)) = key.load().map_err(|problem| unreadable = Some(problem)) else { continue };
            for claim in claims.iter().filter(|claim| claim.is_by(&key)) {
                if claim.subjects.contains(digest) {
                    return Ok(Some(signer));
                }
                is_copied = true;
            }
        }
        // A wide `unsigned` must not undo a narrower demand for a key.
        let narrowest = rules.iter().max_by_key(|rule| (rule.narrowness(), rule.needs_signature));
        let (message, fix) = match unreadable {
            _ if narrowest.is_some_and(|rule| !rule.needs_signature) => return Ok(None),
            Some(Diagnostic { file, message, fix, .. }) => (format!("cannot be verified, since {file} {message}"), fix),
            None if is_copied => (
                "has a signature that was made for another artifact".into(),
                "do not use it, and tell its publisher".into(),
            ),
            None if claims.is_empty() => (
                "is not signed".into(),
                "ask its publisher to sign it, or give its repository `unsigned: true` under `trust`".into(),
            ),
            None => (
                "is signed, but by no key that is trusted for its repository".into(),
                "ask its publisher for their public key, and add it to that repository's `keys` under `trust`".into(),
            ),
        };
        Err(reference.problem(message, fix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn takes_unsigned(rules: &str, reference: &str) -> bool {
        let mut read =
            unwedge_input::documents(&InputText::new("", rules), |it| Trust::read(it.get("trust"), Path::new("")));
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
        assert_eq!(["a.io/x", "a.io/b/x", "a.io/same"].map(|it| takes_unsigned(rules, it)), [true, false, false]);
    }

    #[test]
    fn a_rule_with_no_key_left_trusts_nothing() {
        assert!(!takes_unsigned(
            "trust: [{repositories: a.io/*, unsigned: true}, {repositories: a.io/x, keys: []}]",
            "a.io/x"
        ));
    }
}
