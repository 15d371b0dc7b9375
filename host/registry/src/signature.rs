//! Cosign's two forms of a signature. Both sign the digest of the plugin's manifest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use serde_json::{Value, json};
use sigstore_verify::types::{DsseEnvelope, Statement, pae};
use unwedge_input::Diagnostic;

use crate::keys::{PublicKey, SigningKey};
use crate::oci::{Descriptor, EMPTY, MANIFEST};
use crate::reference::Digest;

pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
const LEGACY: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const IN_TOTO: &str = "application/vnd.in-toto+json";
const SIGNS: &str = "https://sigstore.dev/cosign/sign/v1";

pub fn is_signature(layer: &Descriptor) -> bool {
    layer.media_type == LEGACY || layer.media_type.starts_with("application/vnd.dev.sigstore.bundle")
}

/// What a layer claims. It means nothing until a trusted key or identity verifies it.
pub struct Claim {
    /// The digests that it signs.
    pub subjects: Vec<Digest>,
    pub form: Form,
    message: Vec<u8>,
    signature: Vec<u8>,
}

pub enum Form {
    /// It comes with no certificate.
    Key,
    Keyless {
        bundle: String,
    },
    LegacyKeyless,
}

impl Claim {
    /// An attestation, such as of a scan, is no claim.
    pub fn read(layer: &Descriptor, blob: &[u8]) -> Option<Self> {
        let text = std::str::from_utf8(blob).ok()?;
        if layer.media_type == LEGACY { Self::from_legacy(layer, text) } else { Self::from_bundle(text) }
    }

    fn from_legacy(layer: &Descriptor, text: &str) -> Option<Self> {
        let critical = &serde_json::from_str::<Value>(text).ok()?["critical"];
        if critical["type"] != "cosign container image signature" {
            return None;
        }
        let certificate = layer.annotations.get("dev.sigstore.cosign/certificate");
        Some(Self {
            subjects: vec![critical["image"]["docker-manifest-digest"].as_str()?.to_owned().try_into().ok()?],
            form: if certificate.is_some_and(|pem| !pem.is_empty()) { Form::LegacyKeyless } else { Form::Key },
            message: text.into(),
            signature: BASE64.decode(layer.annotations.get("dev.cosignproject.cosign/signature")?).ok()?,
        })
    }

    fn from_bundle(text: &str) -> Option<Self> {
        // A key needs only the envelope, so the rest of the bundle may be of any version.
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Bundle {
            dsse_envelope: DsseEnvelope,
            #[serde(default)]
            verification_material: Value,
        }
        let Bundle { dsse_envelope: envelope, verification_material: material } = serde_json::from_str(text).ok()?;
        let statement: Statement = serde_json::from_slice(envelope.payload.as_bytes()).ok()?;
        if envelope.payload_type != IN_TOTO || statement.predicate_type != SIGNS {
            return None;
        }
        let hashes = statement.subject.iter().filter_map(|subject| subject.digest.sha256);
        let is_keyless = material.get("certificate").or(material.get("x509CertificateChain")).is_some();
        Some(Self {
            subjects: hashes.filter_map(|hash| format!("sha256:{}", hash.to_hex()).try_into().ok()).collect(),
            form: if is_keyless { Form::Keyless { bundle: text.into() } } else { Form::Key },
            message: envelope.pae(),
            signature: envelope.signature.sig.as_bytes().into(),
        })
    }

    pub fn is_by(&self, key: &PublicKey) -> bool {
        key.has_signed(&self.message, &self.signature)
    }
}

/// A bundle that signs `subject`: its manifest, its config and its layer.
pub fn sign(subject: &Descriptor, key: &SigningKey) -> Result<[Vec<u8>; 3], Diagnostic> {
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1", "subject": [{"digest": {"sha256": subject.digest.hex()}}],
        "predicateType": SIGNS, "predicate": {},
    });
    let payload = statement.to_string().into_bytes();
    let signature = BASE64.encode(key.sign(&pae(IN_TOTO, &payload))?);
    let bundle = json!({
        "mediaType": BUNDLE, "verificationMaterial": {"publicKey": {"hint": key.public().hint()}},
        "dsseEnvelope": {"payload": BASE64.encode(payload), "payloadType": IN_TOTO, "signatures": [{"sig": signature}]},
    });
    let config = b"{}".to_vec();
    let bundle = bundle.to_string().into_bytes();
    let manifest = json!({
        "schemaVersion": 2, "mediaType": MANIFEST, "artifactType": BUNDLE, "subject": subject,
        "config": Descriptor::of(EMPTY, &config), "layers": [Descriptor::of(BUNDLE, &bundle)],
        "annotations": {"dev.sigstore.bundle.content": "dsse-envelope", "dev.sigstore.bundle.predicateType": SIGNS},
    });
    Ok([manifest.to_string().into_bytes(), config, bundle])
}

#[cfg(test)]
mod tests {
    use unwedge_dev::fuzz::{rounds, spoil};
    use unwedge_input::InputText;

    use super::*;

    #[test]
    fn fuzzed_signatures_vouch_for_nothing_else() {
        let pem = InputText::new(
            "key",
            rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_pem(),
        );
        let (key, subject) = (SigningKey::read(&pem, String::new).unwrap(), Descriptor::of(MANIFEST, b"a plugin"));
        let critical =
            json!({"type": "cosign container image signature", "image": {"docker-manifest-digest": subject.digest}});
        let (legacy, [_, _, bundle]) =
            (json!({"critical": critical}).to_string().into_bytes(), sign(&subject, &key).unwrap());
        let mut signed = Descriptor::of(LEGACY, &legacy);
        signed
            .annotations
            .insert("dev.cosignproject.cosign/signature".into(), BASE64.encode(key.sign(&legacy).unwrap()));
        for (layer, blob) in [(signed, legacy), (Descriptor::of(BUNDLE, &bundle), bundle)] {
            let holds = |blob: &[u8]| {
                let claim = Claim::read(&layer, blob).filter(|claim| claim.is_by(&key.public()));
                claim.inspect(|claim| assert_eq!(claim.subjects, std::slice::from_ref(&subject.digest))).is_some()
            };
            rounds(3000, |rng| if rng.u8(..50) == 0 { blob.clone() } else { spoil(&blob, rng) }, holds);
        }
    }
}
