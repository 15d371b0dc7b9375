//! Verifies a keyless Sigstore bundle, with no network.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use sigstore_trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::crypto::parse_certificate_info;
use sigstore_verify::types::{Bundle, Sha256Hash, SignatureContent};
use sigstore_verify::{CertificateError, Error, TimestampError, TransparencyLogError, VerificationPolicy, Verifier};
use unwedge_input::{Diagnostic, InputText};
use unwedge_model::Signer;

use crate::crypto;
use crate::identity::Identities;
use crate::reference::Digest;
use crate::refusal::Refusal;

/// Who may sign without a key, and which Sigstore instance vouches for them.
#[derive(Clone, Debug, Default)]
pub struct Keyless {
    pub identities: Vec<Identities>,
    /// Read at each use, as a key's file is. With none, the root of Sigstore's public instance is used.
    pub trusted_root: Option<PathBuf>,
}

static PUBLIC_INSTANCE: LazyLock<Result<Verifier, Diagnostic>> =
    LazyLock::new(|| verifier("the built-in trusted root", SIGSTORE_PRODUCTION_TRUSTED_ROOT));

fn verifier(name: &str, json: &str) -> Result<Verifier, Diagnostic> {
    crypto::install();
    let wrong = |why: &dyn std::fmt::Display| {
        let fix = "give the instance's trusted_root.json, which `cosign trusted-root create` can write";
        Diagnostic::new(name, format_args!("is no Sigstore trusted root ({why})"), fix)
    };
    // The parser's own message would quote the file, which may be a secret that was named by mistake.
    let root: TrustedRoot =
        serde_json::from_str(json).map_err(|error| wrong(&format_args!("see line {}", error.line())))?;
    if root.certificate_authorities.is_empty() {
        return Err(wrong(&"it has no certificate authority"));
    }
    Verifier::new(&root).map_err(|error| wrong(&error))
}

fn open(path: &Path) -> Result<Verifier, Diagnostic> {
    let source = InputText::open(path)?;
    verifier(source.name(), &source.lines().collect::<Vec<_>>().join("\n"))
}

impl Keyless {
    /// What is wrong with the file of its root now.
    pub(crate) fn problem(&self) -> Option<Diagnostic> {
        open(self.trusted_root.as_ref()?).err()
    }

    /// Who signed `digest` in this bundle. The caller checks what the bundle says about that digest.
    pub(crate) fn verify(&self, bundle: &str, digest: &Digest) -> Result<Signer, Refusal> {
        crypto::install();
        let bundle = Bundle::from_json(bundle).map_err(Refusal::invalid)?;
        // Otherwise the crate could verify a file's signature, while the caller has checked an envelope beside it.
        if !matches!(bundle.content, SignatureContent::DsseEnvelope(_)) {
            return Err(Refusal::invalid("it signs a file, and not an artifact"));
        }
        let certificate = bundle.signing_certificate().ok_or_else(|| Refusal::invalid("it has no certificate"))?;
        let certificate = parse_certificate_info(certificate).map_err(Refusal::invalid)?;
        let (Some(identity), Some(issuer)) = (certificate.identity, certificate.issuer) else {
            return Err(Refusal::invalid("its certificate lacks an identity or an issuer"));
        };
        let identity = identity.as_str();
        if !self.identities.iter().any(|trusted| trusted.include(&issuer, identity)) {
            return Err(Refusal::OtherIdentity { identity: identity.into(), issuer });
        }
        // The crate takes a log's promise in place of its proof, if the bundle says that it has the oldest format.
        if !bundle.has_inclusion_proof() {
            return Err(Refusal::NoLogProof);
        }
        let own = self.trusted_root.as_deref().map(open);
        let verifier = own.as_ref().unwrap_or_else(|| &PUBLIC_INSTANCE);
        let verifier = verifier.as_ref().map_err(|problem| Refusal::Unreadable(problem.clone()))?;
        let hash = Sha256Hash::from_hex(digest.hex()).map_err(Refusal::invalid)?;
        match verifier.verify(hash, &bundle, &VerificationPolicy::new(identity, &issuer)) {
            Ok(_) => Ok(Signer::keyless(identity, &issuer, |name| Digest::of(name.as_bytes()).to_string())),
            Err(Error::ArtifactMismatch { .. }) => Err(Refusal::OtherArtifact),
            Err(Error::Timestamp(TimestampError::NoVerifiedTimestamp(_))) => {
                Err(Refusal::NoProofOfTime { expiry: certificate.not_after.to_string() })
            }
            Err(
                error @ (Error::Certificate(
                    CertificateError::ChainInvalid(_)
                    | CertificateError::NoValidAuthority { .. }
                    | CertificateError::Sct(_),
                )
                | Error::TransparencyLog(
                    TransparencyLogError::UnknownLog { .. } | TransparencyLogError::LogKeyNotValidAt { .. },
                )
                | Error::Timestamp(_)
                | Error::InvalidTrustRoot(_)),
            ) => Err(Refusal::OtherInstance(error.to_string())),
            Err(error) => Err(Refusal::invalid(error)),
        }
    }
}

/// These tests use bundles that the real Sigstore made. They come with the source of `sigstore-verify`.
#[cfg(test)]
mod tests {
    use serde_json::Value;
    use unwedge_dev::fuzz::{rounds, spoil};

    use super::*;
    use crate::oci::Descriptor;
    use crate::signature::{BUNDLE, Claim};

    const GITHUB: &str = "https://token.actions.githubusercontent.com";
    const WORKFLOW: &str = "https://github.com/prefix-dev/sigstore-example/.github/workflows/action.yaml";

    fn sample(name: &str) -> Vec<u8> {
        static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
            let mut cargo = std::process::Command::new(env!("CARGO"));
            let output =
                cargo.args(["metadata", "--format-version=1", "--filter-platform=host-tuple"]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
            let mut packages = metadata["packages"].as_array().unwrap().iter();
            let package = packages.find(|package| package["name"] == "sigstore-verify").unwrap();
            Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("test_data/bundles")
        });
        std::fs::read(FOLDER.join(name)).unwrap()
    }

    fn bundle(name: &str) -> String {
        String::from_utf8(sample(name)).unwrap()
    }

    fn signed_digest() -> Digest {
        Digest::of(&sample("signed-package-2.1.0-hb0f4dca_0.conda"))
    }

    fn trusting(issuer: &str, identity: &str) -> Keyless {
        Keyless { identities: vec![Identities::from_flags(issuer, &[identity.into()]).unwrap()], trusted_root: None }
    }

    #[test]
    fn a_bundle_of_the_real_sigstore_holds_for_its_identity_and_its_digest_alone() {
        let bundle = bundle("conda-attestation.sigstore.json");
        let trusted = trusting(GITHUB, &format!("{WORKFLOW}@refs/heads/*"));
        let signer = trusted.verify(&bundle, &signed_digest()).unwrap();
        assert_eq!(signer.to_string(), format!("{WORKFLOW}@refs/heads/main via {GITHUB}"));
        assert_eq!(trusted.verify(&bundle, &Digest::of(b"another")), Err(Refusal::OtherArtifact));

        let found = Refusal::OtherIdentity { identity: format!("{WORKFLOW}@refs/heads/main"), issuer: GITHUB.into() };
        for other in [
            trusting(GITHUB, &format!("{WORKFLOW}@refs/tags/*")),
            trusting("https://gitlab.com", &format!("{WORKFLOW}@refs/heads/*")),
        ] {
            assert_eq!(other.verify(&bundle, &signed_digest()).unwrap_err(), found);
        }
        // It attests how a package was built, so it is no signature of an artifact.
        assert!(Claim::read(&Descriptor::of(BUNDLE, bundle.as_bytes()), bundle.as_bytes()).is_none());
    }

    #[test]
    fn a_bundle_of_the_real_staging_instance_with_rekor_v2_holds_under_that_root_alone() {
        let bundle = bundle("conda-attestation-rekor2.sigstore.json");
        let Err(Refusal::OtherIdentity { identity, issuer }) = Keyless::default().verify(&bundle, &signed_digest())
        else {
            panic!("it names no identity");
        };
        let mut trusted = trusting(&issuer, &identity);
        let refusal = trusted.verify(&bundle, &signed_digest());
        assert!(matches!(refusal, Err(Refusal::OtherInstance(_))), "{refusal:?}");

        let root = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&root, sigstore_trust_root::SIGSTORE_STAGING_TRUSTED_ROOT).unwrap();
        trusted.trusted_root = Some(root.path().into());
        assert_eq!(trusted.verify(&bundle, &signed_digest()).unwrap().name, format!("{identity} via {issuer}"));
    }

    #[test]
    fn a_signature_of_a_file_is_none_of_an_artifact() {
        let digest = Digest::of(&sample("cosign-v3-blob.txt"));
        let refusal = Keyless::default().verify(&bundle("cosign-v3-blob.sigstore.json"), &digest);
        assert_eq!(refusal, Err(Refusal::invalid("it signs a file, and not an artifact")));
    }

    #[test]
    fn fuzzed_keyless_bundles_vouch_for_nobody_else() {
        let bundle = bundle("conda-attestation.sigstore.json");
        let trusted = trusting(GITHUB, "https://github.com/*");
        let digest = signed_digest();
        let signer = trusted.verify(&bundle, &digest).unwrap();
        let holds = |bytes: &[u8]| {
            let verified = trusted.verify(&String::from_utf8_lossy(bytes), &digest);
            verified.inspect(|found| assert_eq!(*found, signer)).is_ok()
        };
        rounds(500, |rng| if rng.u8(..50) == 0 { bundle.clone().into() } else { spoil(bundle.as_bytes(), rng) }, holds);
    }
}
