//! Cosign's two forms of a signature by a key. Both sign the digest of the plugin's manifest.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Value, json};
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

/// What a layer claims. It means nothing until a trusted key verifies it.
pub struct Claim {
    /// The digests that it signs. An attestation, such as of a scan, signs none.
    pub subjects: Vec<Digest>,
    message: Vec<u8>,
    signatures: Vec<Vec<u8>>,
}

fn digest(text: String) -> Option<Digest> {
    text.try_into().ok()
}

/// DSSE signs the type with the payload.
fn envelope_message(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {IN_TOTO} {} ", IN_TOTO.len(), payload.len()).as_bytes(), payload].concat()
}

impl Claim {
    pub fn read(layer: &Descriptor, blob: &[u8]) -> Option<Self> {
        let all: Value = serde_json::from_slice(blob).ok()?;
        if layer.media_type == LEGACY {
            let critical =
                Some(&all["critical"]).filter(|critical| critical["type"] == "cosign container image signature")?;
            return Some(Self {
                subjects: vec![digest(critical["image"]["docker-manifest-digest"].as_str()?.into())?],
                message: blob.to_vec(),
                signatures: vec![BASE64.decode(layer.annotations.get("dev.cosignproject.cosign/signature")?).ok()?],
            });
        }
        let envelope = Some(&all["dsseEnvelope"]).filter(|envelope| envelope["payloadType"] == IN_TOTO)?;
        let decode = |encoded: &Value| BASE64.decode(encoded.as_str()?).ok();
        let payload = decode(&envelope["payload"])?;
        let statement =
            serde_json::from_slice::<Value>(&payload).ok().filter(|statement| statement["predicateType"] == SIGNS)?;
        let subject = |subject: &Value| digest(format!("sha256:{}", subject["digest"]["sha256"].as_str()?));
        Some(Self {
            subjects: statement["subject"].as_array()?.iter().filter_map(subject).collect(),
            message: envelope_message(&payload),
            signatures: envelope["signatures"]
                .as_array()?
                .iter()
                .take(8)
                .filter_map(|signature| decode(&signature["sig"]))
                .collect(),
        })
    }

    pub fn is_by(&self, key: &PublicKey) -> bool {
        self.signatures.iter().any(|signature| key.has_signed(&self.message, signature))
    }
}

/// A bundle that signs `subject`: its manifest, its config and its layer.
pub fn sign(subject: &Descriptor, key: &SigningKey) -> Result<[Vec<u8>; 3], Diagnostic> {
    let statement = json!({
        "_type": "https://in-toto.io/Statement/v1", "subject": [{"digest": {"sha256": subject.digest.hex()}}],
        "predicateType": SIGNS, "predicate": {},
    });
    let payload = statement.to_string().into_bytes();
    let signature = BASE64.encode(key.sign(&envelope_message(&payload))?);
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
