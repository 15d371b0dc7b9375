//! Why no signature of an artifact holds, and what to do about it.

use unwedge_input::Diagnostic;

use crate::reference::Reference;

const SIGN_AGAIN: &str =
    "ask its publisher to sign it again with `cosign sign`, using cosign 3 and its default options";

#[derive(Debug, PartialEq)]
pub enum Refusal {
    Unsigned,
    OtherKey,
    /// What the certificate says. Nothing has verified it.
    OtherIdentity {
        identity: String,
        issuer: String,
    },
    LegacyKeyless,
    OtherArtifact,
    NoLogProof,
    NoProofOfTime {
        expiry: String,
    },
    /// The trusted root does not know the authority or the log.
    OtherInstance(String),
    Invalid(String),
    /// The file of a key or a trusted root.
    Unreadable(Diagnostic),
}

impl Refusal {
    pub fn invalid(why: impl ToString) -> Self {
        Self::Invalid(why.to_string())
    }

    /// Of several, the one with the highest rank is reported. A trusted signer's fault matters more than a stranger's.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Unsigned => 0,
            Self::OtherKey => 1,
            Self::LegacyKeyless => 2,
            Self::OtherIdentity { .. } => 3,
            Self::Invalid(_) => 4,
            Self::OtherArtifact | Self::NoLogProof | Self::NoProofOfTime { .. } | Self::OtherInstance(_) => 5,
            Self::Unreadable(_) => 6,
        }
    }

    pub fn explain(self, reference: &Reference) -> Diagnostic {
        match self {
            Self::Unsigned => reference.problem(
                "is not signed",
                "ask its publisher to sign it, or give its repository `unsigned: true` under `trust`",
            ),
            Self::OtherKey => reference.problem(
                "is signed, but by no key that is trusted for its repository",
                "ask its publisher for their public key, and add it to that repository's `keys` under `trust`",
            ),
            Self::OtherIdentity { identity, issuer } => reference.problem(
                format_args!(
                    "has a keyless signature with the identity `{identity:.300}` and the issuer `{issuer:.300}`, which \
                     are not trusted for its repository"
                ),
                "if its publisher confirms both, add them to that repository's `keyless` under `trust`",
            ),
            Self::LegacyKeyless => {
                reference.problem("has a keyless signature in cosign's legacy format, which is not accepted", SIGN_AGAIN)
            }
            Self::OtherArtifact => reference
                .problem("has a signature that was made for another artifact", "do not use it, and tell its publisher"),
            Self::NoLogProof => {
                reference.problem("has a keyless signature with no proof that it is in a transparency log", SIGN_AGAIN)
            }
            Self::NoProofOfTime { expiry } => reference.problem(
                format_args!(
                    "has a keyless signature with no proof that it was made before its certificate's expiry at {expiry}"
                ),
                SIGN_AGAIN,
            ),
            Self::OtherInstance(why) => reference.problem(
                format_args!("has a keyless signature that the trusted root does not vouch for ({why:.300})"),
                "set `trustedRoot` under `trust` to a current trusted_root.json of the Sigstore instance that signed it",
            ),
            Self::Invalid(why) => reference.problem(
                format_args!("has a keyless signature that is not valid ({why:.300})"),
                "do not use it, and tell its publisher",
            ),
            Self::Unreadable(Diagnostic { file, message, fix, .. }) => {
                reference.problem(format_args!("cannot be verified, since {file} {message}"), fix)
            }
        }
    }
}
