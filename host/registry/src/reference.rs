use std::fmt;
use std::str::FromStr;

use semver::Version;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use unwedge_input::Diagnostic;

/// `sha256:` and 64 hex digits, so it is safe in a path or a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(format!("sha256:{:x}", Sha256::digest(bytes)))
    }

    pub fn hex(&self) -> &str {
        &self.0["sha256:".len()..]
    }

    /// The tag under which a registry with no referrers API lists what refers to it.
    pub(crate) fn as_tag(&self) -> String {
        format!("sha256-{}", self.hex())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a digest is `sha256:` and 64 hex digits")]
pub struct InvalidDigest;

impl TryFrom<String> for Digest {
    type Error = InvalidDigest;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_hex = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        let is_digest = text.strip_prefix("sha256:").is_some_and(is_hex);
        if is_digest { Ok(Self(text)) } else { Err(InvalidDigest) }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `HOST/PATH[:TAG][@DIGEST]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Reference {
    pub(crate) host: String,
    pub(crate) path: String,
    pub(crate) tag: Option<String>,
    pub(crate) digest: Option<Digest>,
}

/// The version that a tag stands for. A tag cannot hold a `+`, so by Helm's custom it has `_` there.
pub fn version_of(tag: &str) -> Option<Version> {
    tag.trim_start_matches('v').replace('_', "+").parse().ok()
}

pub(crate) fn is_host(text: &str) -> bool {
    let (name, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "443"));
    let is_address = |name: &str| name.strip_prefix('[')?.strip_suffix(']')?.parse::<std::net::Ipv6Addr>().ok();
    let is_label =
        |label: &str| !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    // With no dot or port it would be the first part of a path, and no registry is assumed.
    let stands_out = text.contains(['.', ':']) || text == "localhost";
    let is_port = port.parse::<u16>().is_ok() && !port.starts_with('+');
    stands_out && is_port && (is_address(name).is_some() || name.split('.').all(is_label))
}

pub(crate) fn is_path(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_plain) && part.ends_with(is_plain) && part.chars().all(|c| is_plain(c) || "._-".contains(c))
    };
    text.len() <= 255 && text.split('/').all(is_part)
}

/// Whether a policy or an index may have this name. It must be safe as a file name, and easy to type.
pub fn is_listed_name(name: &str) -> bool {
    name.len() <= 63 && !name.contains('/') && is_path(name)
}

pub(crate) fn without_scheme(text: &str) -> &str {
    text.split_at_checked(6).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("oci://")).map_or(text, |(_, rest)| rest)
}

impl Reference {
    /// Its host and path.
    pub fn repository(&self) -> String {
        format!("{}/{}", self.host, self.path)
    }

    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub fn digest(&self) -> Option<&Digest> {
        self.digest.as_ref()
    }

    /// The same reference with this digest, or with none.
    pub fn at(&self, digest: Option<&Digest>) -> Self {
        Self { digest: digest.cloned(), ..self.clone() }
    }

    /// Another tag of its repository.
    pub fn tagged(&self, tag: &str) -> Result<Self, Diagnostic> {
        format!("{}:{}", self.repository(), tag.replace('+', "_")).parse()
    }

    pub(crate) fn problem(&self, message: impl fmt::Display, fix: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self, message, fix)
    }
}

impl FromStr for Reference {
    type Err = Diagnostic;

    fn from_str(given: &str) -> Result<Self, Diagnostic> {
        let fix = "write it as in oci://registry.example/team/policy:1.0.0";
        let text = without_scheme(given.trim());
        // What stands before an `@` there may be a password, so it is not repeated.
        if text.split_once('@').is_some_and(|(before, after)| after.contains(['/', '@']) || !before.contains('/')) {
            return Err(Diagnostic::new("the reference", "holds a login", "leave it out, and use `docker login`"));
        }
        let wrong = |message: &str| Diagnostic::new(given, message, fix);
        if text.contains("://") {
            return Err(wrong("is a URL, not a reference to a registry"));
        }
        let (text, digest) = text.split_once('@').map_or((text, None), |(text, digest)| (text, Some(digest)));
        let digest = digest.map(|text| Digest::try_from(text.to_lowercase())).transpose();
        let digest = digest.map_err(|error| wrong(&error.to_string()))?;
        let (host, rest) = text.split_once('/').unwrap_or_default();
        let host = host.to_lowercase();
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        let is_tag = |tag: &str| tag.len() <= 128 && unwedge_input::is_plain_name(tag) && !tag.starts_with(['.', '-']);
        if !is_host(&host) {
            return Err(wrong("does not begin with a registry's host and a `/`"));
        }
        if !is_path(path) {
            return Err(wrong("has a path that is not of small letters, digits, `.`, `_`, `-` and `/`"));
        }
        if !tag.is_none_or(is_tag) {
            return Err(wrong("has a tag that is not of letters, digits, `.`, `_` and `-`"));
        }
        Ok(Self { host, path: path.into(), tag: tag.map(str::to_owned), digest })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oci://{}/{}", self.host, self.path)?;
        if let Some(tag) = &self.tag {
            write!(f, ":{tag}")?;
        }
        if let Some(digest) = &self.digest {
            write!(f, "@{digest}")?;
        }
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a reference {}", .0.message)]
pub struct InvalidReference(Diagnostic);

impl TryFrom<String> for Reference {
    type Error = InvalidReference;

    fn try_from(text: String) -> Result<Self, InvalidReference> {
        text.parse().map_err(InvalidReference)
    }
}

impl From<Reference> for String {
    fn from(reference: Reference) -> Self {
        reference.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_reads_with_or_without_its_scheme() {
        let digest = Digest::of(b"");
        for (given, read) in [
            (" REGISTRY.example/team/policy:V1 ".to_owned(), "oci://registry.example/team/policy:V1".to_owned()),
            ("OCI://localhost/ab".into(), "oci://localhost/ab".into()),
            (format!("[::1]:5000/ab:1@{digest}"), format!("oci://[::1]:5000/ab:1@{digest}")),
        ] {
            assert_eq!(given.parse::<Reference>().map(|reference| reference.to_string()), Ok(read));
        }
    }

    #[test]
    fn a_reference_cannot_lead_elsewhere_or_show_a_password() {
        let all = "team/policy a.io/../b a.io/b?c a.io/b:../c a.io/B a.io//b a.io/b@sha256:1 https://a.io/b a.io:+1/b \
                   me:hunter2@a.io me:hunter2@a.io/b@sha256:1 me:hunter2@a.io/b https://me:hunter2@a.io/b a.io#/b a.io/b: a.io";
        for text in all.split_whitespace() {
            assert!(!text.parse::<Reference>().expect_err(text).to_string().contains("hunter2"));
        }
    }

    proptest::proptest! {
        #[test]
        fn what_reads_prints_as_itself(text in "(oci://)?[a-cA.:\\[\\]1é]{0,6}/[a-c./:@_-]{0,8}") {
            if let Ok(reference) = text.parse::<Reference>() {
                assert_eq!(reference.to_string().parse(), Ok(reference));
            }
        }
    }
}
