//! A Sigstore instance for tests: a certificate authority, a certificate transparency log and a Rekor v1 log.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, CustomExtension, DistinguishedName, ExtendedKeyUsagePurpose,
    IsCa, KeyPair, KeyUsagePurpose, PublicKeyData, SanType, SigningKey,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use x509_cert::der::asn1::{OctetString, Utf8StringRef};
use x509_cert::der::{Decode, Encode};

pub const BUNDLE: &str = "application/vnd.dev.sigstore.bundle.v0.3+json";
pub const SIGNS: &str = "https://sigstore.dev/cosign/sign/v1";
const IN_TOTO: &str = "application/vnd.in-toto+json";
/// 2024-01-01T00:01:00Z. Each certificate is valid for the first ten minutes of that day.
pub const SIGNED_AT: u64 = 1_704_067_260;
const ISSUER_OID: &[u64] = &[1, 3, 6, 1, 4, 1, 57264, 1, 8];
const SCT_LIST_OID: &[u64] = &[1, 3, 6, 1, 4, 1, 11129, 2, 4, 2];

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub fn p256_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()
}

fn key_id(key: &KeyPair) -> sha2::digest::Output<Sha256> {
    Sha256::digest(key.subject_public_key_info())
}

/// As TLS writes a list: its length in `width` bytes, and then the list.
fn with_length(width: usize, bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_be_bytes()[8 - width..], bytes].concat()
}

/// What to sign, and as whom.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub issuer: &'a str,
    pub identity: &'a str,
    pub digest: &'a str,
    pub predicate_type: &'a str,
    pub logged_at: u64,
}

pub struct Authority {
    ca: CertifiedIssuer<'static, KeyPair>,
    ct_log: KeyPair,
    rekor: KeyPair,
}

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        // The public instance's CA has this curve too.
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        Self { ca: CertifiedIssuer::self_signed(params, key).unwrap(), ct_log: p256_key(), rekor: p256_key() }
    }

    pub fn trusted_root(&self) -> String {
        let valid = json!({"start": "2023-01-01T00:00:00Z"});
        let log = |key: &KeyPair| {
            json!({
                "baseUrl": "http://localhost", "hashAlgorithm": "SHA2_256", "logId": {"keyId": base64(key_id(key))},
                "publicKey": {
                    "rawBytes": base64(key.subject_public_key_info()), "keyDetails": "PKIX_ECDSA_P256_SHA_256",
                    "validFor": valid,
                },
            })
        };
        let ca = json!({
            "subject": {"commonName": "test"}, "uri": "http://localhost", "validFor": valid,
            "certChain": {"certificates": [{"rawBytes": base64(self.ca.der())}]},
        });
        let root = json!({
            "mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
            "certificateAuthorities": [ca], "ctlogs": [log(&self.ct_log)], "tlogs": [log(&self.rekor)],
        });
        root.to_string()
    }

    pub fn certify(&self, key: &KeyPair, request: Request<'_>) -> rcgen::Certificate {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.not_before = rcgen::date_time_ymd(2024, 1, 1);
        params.not_after = params.not_before + Duration::from_mins(10);
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::CodeSigning];
        let name = request.identity.try_into().unwrap();
        params.subject_alt_names =
            vec![if request.identity.contains("://") { SanType::URI(name) } else { SanType::Rfc822Name(name) }];
        let issuer = Utf8StringRef::new(request.issuer).unwrap().to_der().unwrap();
        params.custom_extensions.push(CustomExtension::from_oid_content(ISSUER_OID, issuer));
        let timestamps = self.certificate_timestamps(&params.signed_by(key, &self.ca).unwrap());
        params.custom_extensions.push(CustomExtension::from_oid_content(SCT_LIST_OID, timestamps));
        params.signed_by(key, &self.ca).unwrap()
    }

    /// The CT log's promise to publish a certificate, as RFC 6962 lays it out in sections 3.2 and 3.3.
    fn certificate_timestamps(&self, draft: &rcgen::Certificate) -> Vec<u8> {
        const V1: &[u8] = &[0];
        const CERTIFICATE_TIMESTAMP: &[u8] = &[0];
        const PRECERTIFICATE: &[u8] = &[0, 1];
        const NO_EXTENSIONS: &[u8] = &[0, 0];
        const SHA256_ECDSA: &[u8] = &[4, 3];
        let draft = x509_cert::Certificate::from_der(draft.der()).unwrap().tbs_certificate.to_der().unwrap();
        let time = (SIGNED_AT * 1000).to_be_bytes();
        let ca = key_id(self.ca.key());
        let signed = [V1, CERTIFICATE_TIMESTAMP, &time, PRECERTIFICATE, &ca, &with_length(3, &draft), NO_EXTENSIONS];
        let signature = with_length(2, &self.ct_log.sign(&signed.concat()).unwrap());
        let timestamp = [V1, &key_id(&self.ct_log), &time, NO_EXTENSIONS, SHA256_ECDSA, &signature].concat();
        OctetString::new(with_length(2, &with_length(2, &timestamp))).unwrap().to_der().unwrap()
    }

    /// The entry of a log that holds nothing else, so that its leaf is its root.
    fn log(&self, body: &str, time: u64) -> Value {
        let id = key_id(&self.rekor);
        let encoded = base64(body);
        let promise = format!(r#"{{"body":"{encoded}","integratedTime":{time},"logID":"{id:x}","logIndex":0}}"#);
        let root = base64(Sha256::digest([&[0], body.as_bytes()].concat()));
        let note = format!("localhost - 1\n1\n{root}\n");
        let signature = base64([&id[..4], &self.rekor.sign(note.as_bytes()).unwrap()].concat());
        json!({
            "logIndex": "0", "logId": {"keyId": base64(id)}, "kindVersion": {"kind": "dsse", "version": "0.0.1"},
            "integratedTime": time.to_string(), "canonicalizedBody": encoded,
            "inclusionPromise": {"signedEntryTimestamp": base64(self.rekor.sign(promise.as_bytes()).unwrap())},
            "inclusionProof": {
                "logIndex": "0", "treeSize": "1", "rootHash": root, "hashes": [],
                "checkpoint": {"envelope": format!("{note}\n\u{2014} localhost {signature}\n")},
            },
        })
    }

    /// A bundle as `cosign sign` makes it.
    pub fn sign(&self, request: Request<'_>) -> Value {
        let key = p256_key();
        let certificate = self.certify(&key, request);
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1", "predicateType": request.predicate_type, "predicate": {},
            "subject": [{"digest": {"sha256": request.digest.trim_start_matches("sha256:")}, "annotations": {}}],
        })
        .to_string();
        let message = format!("DSSEv1 {} {IN_TOTO} {} {statement}", IN_TOTO.len(), statement.len());
        let signature = base64(key.sign(message.as_bytes()).unwrap());
        let envelope =
            json!({"payload": base64(&statement), "payloadType": IN_TOTO, "signatures": [{"sig": signature}]});
        let hash = |text: &str| json!({"algorithm": "sha256", "value": format!("{:x}", Sha256::digest(text))});
        let body = json!({"apiVersion": "0.0.1", "kind": "dsse", "spec": {
            "envelopeHash": hash(&envelope.to_string()), "payloadHash": hash(&statement),
            "signatures": [{"signature": signature, "verifier": base64(certificate.pem())}],
        }});
        let material = json!({
            "certificate": {"rawBytes": base64(certificate.der())},
            "tlogEntries": [self.log(&body.to_string(), request.logged_at)],
        });
        json!({"mediaType": BUNDLE, "verificationMaterial": material, "dsseEnvelope": envelope})
    }
}
