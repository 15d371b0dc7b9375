use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unwedge_input::Diagnostic;
use unwedge_model::{Content, Signer};

use crate::oci::{Descriptor, Document, LARGEST_PLUGIN};
use crate::reference::{Digest, Reference};
use crate::signature::{Claim, is_signature};
use crate::trust::Trust;

/// Bounds the work that a registry can cause.
const MOST_SIGNATURES: usize = 64;
const LARGEST_SMALL_BLOB: u64 = 256 << 10;

/// A registry, or a folder that stands for one. Nothing that it gives is checked yet.
pub(crate) trait Store {
    /// By tag or digest.
    fn manifest(&self, name: &str) -> Result<Option<Vec<u8>>, Diagnostic>;
    fn blob(&self, blob: &Descriptor) -> Result<Option<Vec<u8>>, Diagnostic>;
    fn referrers(&self, subject: &Digest) -> Result<Vec<Descriptor>, Diagnostic>;
}

/// A plugin with all that is needed to verify it again. Each part is held under its own hash.
#[derive(Clone)]
pub struct SignedArtifact {
    /// The digest of the plugin's manifest.
    pub(crate) digest: Digest,
    /// The manifests of its signatures.
    pub(crate) signatures: Vec<Digest>,
    pub(crate) parts: BTreeMap<Digest, Vec<u8>>,
}

/// A plugin or a package that may be used.
pub struct Verified {
    /// Where it is from, with its digest.
    pub reference: Reference,
    /// `None` where the operator asks for no signature.
    pub signer: Option<Signer>,
    pub artifact: SignedArtifact,
    pub content: Content,
}

impl Verified {
    /// The digest of its manifest.
    pub fn digest(&self) -> &Digest {
        &self.artifact.digest
    }
}

/// The first line of a packed artifact. The parts follow it, end to end.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    digest: Digest,
    signatures: Vec<Digest>,
    sizes: Vec<usize>,
}

fn altered(reference: &Reference, expected: &Digest) -> Diagnostic {
    let message = format!("has been altered: what came for {expected} has another digest");
    reference.problem(message, "do not use it, and tell its publisher")
}

impl SignedArtifact {
    /// Fetches only the manifest that a reference leads to.
    pub(crate) fn begin(store: &dyn Store, reference: &Reference) -> Result<Self, Diagnostic> {
        let name = reference.digest().map(Digest::to_string).or(reference.tag.clone());
        let name =
            name.ok_or_else(|| reference.problem("has no tag", "add one, as in `:1.0.0`, or `@` and a digest"))?;
        let manifest =
            store.manifest(&name)?.ok_or_else(|| reference.problem("does not exist", "check its name and its tag"))?;
        let digest = Digest::of(&manifest);
        match reference.digest().filter(|wanted| **wanted != digest) {
            Some(wanted) => Err(altered(reference, wanted)),
            None => Ok(Self { parts: [(digest.clone(), manifest)].into(), digest, signatures: Vec::new() }),
        }
    }

    /// Fetches the component last, and only if its signature holds.
    pub(crate) fn gather(store: &dyn Store, reference: &Reference, trust: &Trust) -> Result<Verified, Diagnostic> {
        let mut artifact = Self::begin(store, reference)?;
        let manifest = artifact.document(&artifact.digest);
        let layer = manifest.layer(reference)?;
        let missed = artifact.gather_signatures(store, reference)?;
        let claims = artifact.claims();
        trust.verify(reference, &artifact.digest, &claims).map_err(|refusal| match missed {
            None => refusal,
            Some(missed) if claims.is_empty() => missed,
            Some(missed) => {
                Diagnostic { message: format!("{}. It also {}", refusal.message, missed.message), ..refusal }
            }
        })?;
        if let Some(config) = &manifest.config {
            artifact.fetch(store, reference, config, LARGEST_SMALL_BLOB)?;
        }
        artifact.fetch(store, reference, layer, LARGEST_PLUGIN)?;
        artifact.verify(reference, trust)
    }

    /// A broken signature does not affect the others. Its problem is returned, in case it was the one that was needed.
    pub(crate) fn gather_signatures(
        &mut self,
        store: &dyn Store,
        reference: &Reference,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let mut missed = None;
        let mut referrers = store.referrers(&self.digest).unwrap_or_else(|problem| {
            missed = Some(problem);
            Vec::new()
        });
        // The type in a list is not reliable, so it only decides the order.
        referrers.sort_by_key(|referrer| {
            !referrer.artifact_type.as_ref().is_some_and(|kind| kind.contains("sigstore") || kind.contains("cosign"))
        });
        let names = referrers.iter().take(MOST_SIGNATURES).map(|referrer| referrer.digest.to_string());
        let mut room = MOST_SIGNATURES;
        for name in [self.digest.as_tag() + ".sig"].into_iter().chain(names) {
            let bytes = match store.manifest(&name) {
                Ok(Some(bytes)) => bytes,
                Ok(None) => continue,
                Err(problem) => {
                    missed.get_or_insert(problem);
                    continue;
                }
            };
            let digest = Digest::of(&bytes);
            let manifest = Document::read(&bytes);
            let is_small =
                manifest.blobs().all(|blob| blob.size <= LARGEST_SMALL_BLOB) && manifest.layers.len() <= room;
            if is_small && manifest.layers.iter().any(is_signature) && !self.signatures.contains(&digest) {
                room -= manifest.layers.len();
                match manifest.blobs().try_for_each(|blob| self.fetch(store, reference, blob, LARGEST_SMALL_BLOB)) {
                    Ok(()) => {
                        self.signatures.push(digest.clone());
                        self.parts.insert(digest, bytes);
                    }
                    Err(problem) => missed = Some(problem),
                }
            }
        }
        Ok(missed)
    }

    pub(crate) fn with_signatures_of(&self, mut other: Self) -> Self {
        let mut all = self.clone();
        for digest in std::mem::take(&mut other.signatures)
            .into_iter()
            .filter(|signature| !self.signatures.contains(signature))
            .take(MOST_SIGNATURES)
        {
            let needed =
                Vec::from_iter(other.document(&digest).blobs().map(|blob| blob.digest.clone()).chain([digest.clone()]));
            all.parts
                .extend(needed.into_iter().filter_map(|part| Some((part.clone(), other.parts.get(&part)?.clone()))));
            all.signatures.push(digest);
        }
        all
    }

    fn fetch(
        &mut self,
        store: &dyn Store,
        reference: &Reference,
        blob: &Descriptor,
        most: u64,
    ) -> Result<(), Diagnostic> {
        let Descriptor { digest, size, .. } = blob;
        let wrong = |message: String| reference.problem(message, "try again, and if that fails tell its publisher");
        if *size > most {
            return Err(reference
                .problem(format_args!("has a part of {size} bytes, and the limit is {most}"), "tell its publisher"));
        }
        if !self.parts.contains_key(digest) {
            let bytes = store.blob(blob)?.ok_or_else(|| wrong(format!("lacks its part {digest}")))?;
            if (bytes.len() as u64) < *size {
                return Err(wrong(format!("was cut short: {} of {size} bytes came", bytes.len())));
            }
            if Digest::of(&bytes) != *digest {
                return Err(altered(reference, digest));
            }
            self.parts.insert(digest.clone(), bytes);
        }
        Ok(())
    }

    pub(crate) fn document(&self, digest: &Digest) -> Document {
        self.parts.get(digest).map(|bytes| Document::read(bytes)).unwrap_or_default()
    }

    pub(crate) fn claims(&self) -> Vec<Claim> {
        let layers = self.signatures.iter().flat_map(|digest| self.document(digest).layers).filter(is_signature);
        layers.filter_map(|layer| Claim::read(&layer, self.parts.get(&layer.digest)?)).collect()
    }

    /// Checks it against the current trust rules, wherever it has been kept.
    pub fn verify(self, reference: &Reference, trust: &Trust) -> Result<Verified, Diagnostic> {
        let manifest = self.document(&self.digest);
        let layer = &manifest.layer(reference)?.digest;
        let is_wanted = reference.digest().is_none_or(|wanted| *wanted == self.digest);
        let Some(bytes) = self.parts.get(layer).filter(|_| is_wanted) else {
            return Err(altered(reference, reference.digest().unwrap_or(layer)));
        };
        let signer = trust.verify(reference, &self.digest, &self.claims())?;
        let content = manifest.content(reference, bytes)?;
        Ok(Verified { reference: reference.at(Some(&self.digest)), signer, artifact: self, content })
    }

    /// Serializes it for the cache.
    pub fn pack(&self) -> Vec<u8> {
        let sizes = self.parts.values().map(Vec::len).collect();
        let header = Header { version: 1, digest: self.digest.clone(), signatures: self.signatures.clone(), sizes };
        let mut packed = format!("{}\n", serde_json::json!(header)).into_bytes();
        self.parts.values().for_each(|part| packed.extend(part));
        packed
    }

    /// Hashes each part again, so that an altered part counts as missing.
    pub fn unpack(packed: &[u8]) -> Option<Self> {
        let (header, mut rest) = packed.split_at(packed.iter().position(|byte| *byte == b'\n')? + 1);
        let Header { version: 1, digest, signatures, sizes } = serde_json::from_slice(header).ok()? else {
            return None;
        };
        let parts = sizes.into_iter().map(|size| rest.split_off(..size).map(|part| (Digest::of(part), part.to_vec())));
        Some(Self { digest, signatures, parts: parts.collect::<Option<_>>()? })
    }
}
