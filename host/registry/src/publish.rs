use unwedge_input::Diagnostic;

use crate::artifact::{SignedArtifact, Store};
use crate::client::RegistryClient;
use crate::keys::SigningKey;
use crate::oci::{Descriptor, MANIFEST, Publication};
use crate::reference::{Reference, version_of};
use crate::signature::{self, BUNDLE};

impl RegistryClient {
    /// Publishes a plugin or a package, and gives its reference with the digest. With no tag, its version is the tag.
    ///
    /// Unless `is_forced`, a tag that is a version has to be the plugin's own, and is not moved.
    pub fn push(
        &self,
        Publication { version, manifest, blobs }: Publication,
        to: &Reference,
        key: Option<&SigningKey>,
        is_forced: bool,
    ) -> Result<Reference, Diagnostic> {
        let subject = Descriptor::of(MANIFEST, &manifest);
        if to.digest().is_some_and(|digest| *digest != subject.digest) {
            return Err(
                to.problem(format_args!("is not this plugin, which has {}", subject.digest), "leave the digest out")
            );
        }
        let to = to.tagged(to.tag().unwrap_or(&version))?;
        let registry = self.registry(&to, "pull,push")?;
        let tag = to.tag().unwrap_or_default();
        if !is_forced && version_of(tag).is_some_and(|tagged| version.parse().ok() != Some(tagged)) {
            let message = format!("is not the plugin's own version, {version}");
            return Err(to.problem(message, "change the plugin's version and build it again, or leave the tag out"));
        }
        if !is_forced && version_of(tag).is_some() && registry.manifest(tag)?.is_some_and(|old| old != manifest) {
            return Err(to.problem("exists, with other content", "give it a new version, or move the tag with --force"));
        }
        blobs.iter().try_for_each(|blob| registry.put_blob(blob))?;
        let pushed = to.at(Some(&subject.digest));
        registry.put_manifest(&subject.digest.to_string(), MANIFEST, &manifest)?;
        if let Some(key) = key {
            let mut artifact = SignedArtifact::begin(&registry, &pushed)?;
            artifact.gather_signatures(&registry, &pushed)?;
            if !artifact
                .claims()
                .iter()
                .any(|claim| claim.subjects.contains(&subject.digest) && claim.is_by(&key.public()))
            {
                let [manifest, blobs @ ..] = signature::sign(&subject, key)?;
                blobs.iter().try_for_each(|blob| registry.put_blob(blob))?;
                let own = Descriptor { artifact_type: Some(BUNDLE.into()), ..Descriptor::of(MANIFEST, &manifest) };
                if !registry.put_manifest(&own.digest.to_string(), MANIFEST, &manifest)? {
                    registry.list_referrer(&subject.digest, &own)?;
                }
            }
        }
        // The tag is set last, so that nobody finds the plugin before its signature.
        registry.put_manifest(tag, MANIFEST, &manifest).map(|_| pushed)
    }
}
