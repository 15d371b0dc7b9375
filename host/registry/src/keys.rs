//! Keys as `cosign generate-key-pair` writes them: ECDSA on P-256.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use crypto_secretbox::XSalsa20Poly1305;
use crypto_secretbox::aead::{Aead, KeyInit};
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, KeyPair, UnparsedPublicKey,
};
use sha2::{Digest as _, Sha256};
use unwedge_input::{Diagnostic, InputText};
use unwedge_model::Signer;

use crate::reference::Digest;

/// In DER, every P-256 public key is this and then its point.
const P256: &[u8] =
    b"\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42\x00";
const MAKE_ONE: &str = "make a pair with `cosign generate-key-pair`";

fn block(source: &InputText) -> Result<pem::Pem, Diagnostic> {
    let text: Vec<_> = source.lines().map(str::trim).collect();
    pem::parse(text.join("\n")).map_err(|_| Diagnostic::new(source.name(), "holds no key in PEM", MAKE_ONE))
}

/// A key that verifies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey(Vec<u8>);

impl PublicKey {
    /// Reads a `cosign.pub`.
    pub fn read(source: &InputText) -> Result<Self, Diagnostic> {
        let block = block(source)?;
        match block.contents().strip_prefix(P256) {
            _ if block.tag().contains("PRIVATE") => {
                Err(Diagnostic::new(source.name(), "is a private key", "give its public half, such as cosign.pub"))
            }
            Some(point) if point.len() == 65 => Ok(Self(block.into_contents())),
            _ => Err(Diagnostic::new(source.name(), "is no ECDSA P-256 public key", MAKE_ONE)),
        }
    }

    /// The signer that this key stands for, under a name. The fingerprint is the digest of its DER.
    pub fn signer(&self, name: &str) -> Signer {
        Signer { name: name.into(), fingerprint: Digest::of(&self.0).to_string() }
    }

    pub(crate) fn hint(&self) -> String {
        BASE64.encode(Sha256::digest(&self.0))
    }

    pub(crate) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &self.0[P256.len()..]).verify(message, signature).is_ok()
    }
}

/// A key that signs. It has no `Debug`.
pub struct SigningKey(EcdsaKeyPair);

impl SigningKey {
    /// Reads a `cosign.key`. `password` is asked only if the key has one.
    pub fn read(source: &InputText, password: impl FnOnce() -> String) -> Result<Self, Diagnostic> {
        let block = block(source)?;
        let name = source.name();
        let der = match block.tag() {
            "ENCRYPTED SIGSTORE PRIVATE KEY" | "ENCRYPTED COSIGN PRIVATE KEY" => {
                let sealed =
                    Sealed::read(block.contents()).ok_or_else(|| Diagnostic::new(name, "is damaged", MAKE_ONE))?;
                let wrong =
                    || Diagnostic::new(name, "does not open with that password", "set COSIGN_PASSWORD to its own");
                sealed.open(&password()).ok_or_else(wrong)?
            }
            "PRIVATE KEY" => block.into_contents(),
            "PUBLIC KEY" => {
                return Err(Diagnostic::new(name, "is a public key", "give the private one, such as cosign.key"));
            }
            _ => return Err(Diagnostic::new(name, "is no cosign key", "convert it with `cosign import-key-pair`")),
        };
        let pair = EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_ASN1_SIGNING, &der, &SystemRandom::new());
        pair.map(Self).map_err(|_| Diagnostic::new(name, "is no ECDSA P-256 key", MAKE_ONE))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey([P256, self.0.public_key().as_ref()].concat())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let signature = self.0.sign(&SystemRandom::new(), message).map(|signature| signature.as_ref().to_vec());
        signature.map_err(|_| Diagnostic::new("the key", "cannot sign, for want of random numbers", "try again"))
    }
}

/// A NaCl secret box, whose key comes from a password by scrypt.
struct Sealed {
    cost: scrypt::Params,
    salt: Vec<u8>,
    nonce: [u8; 24],
    ciphertext: Vec<u8>,
}

impl Sealed {
    fn read(json: &[u8]) -> Option<Self> {
        let all: serde_json::Value = serde_json::from_slice(json).ok()?;
        let bytes = |pointer| BASE64.decode(all.pointer(pointer)?.as_str()?).ok();
        // Beyond cosign's own strongest setting, a damaged number would only exhaust the memory.
        let number =
            |key: &str, most| u32::try_from(all["kdf"]["params"][key].as_u64()?).ok().filter(|number| *number <= most);
        let log = u8::try_from(number("N", 1 << 18)?.checked_ilog2()?).ok()?;
        Some(Self {
            cost: scrypt::Params::new(log, number("r", 8)?, number("p", 4)?, 32).ok()?,
            salt: bytes("/kdf/salt")?,
            nonce: bytes("/cipher/nonce")?.try_into().ok()?,
            ciphertext: bytes("/ciphertext")?,
        })
    }

    fn open(&self, password: &str) -> Option<Vec<u8>> {
        let mut key = [0; 32];
        scrypt::scrypt(password.as_bytes(), &self.salt, &self.cost, &mut key).ok()?;
        XSalsa20Poly1305::new(&key.into()).decrypt(&self.nonce.into(), &self.ciphertext[..]).ok()
    }
}
