use std::path::Path;

use unwedge_input::Diagnostic;

use crate::artifact::{SignedArtifact, Verified};
use crate::cache::ArtifactCache;
use crate::config::{HostConfig, MarketConfig};
use crate::distribution::Registry;
use crate::http::Progress;
use crate::layout::Layout;
use crate::lock::{Lock, Pin};
use crate::reference::{Digest, Reference};

/// The registries, as one operator may use them, behind a cache.
#[derive(Clone)]
pub struct RegistryClient {
    pub config: MarketConfig,
    pub cache: Option<ArtifactCache>,
    pub progress: Option<Progress>,
    pub network: Network,
}

/// Whether a client may ask a registry for what its cache lacks.
#[derive(Clone)]
pub enum Network {
    Online,
    /// If somebody else has tried to fetch the plugin, `last_failure` is given as the reason why it is missing.
    Offline {
        last_failure: Option<Diagnostic>,
    },
}

impl RegistryClient {
    pub(crate) fn registry(&self, reference: &Reference, actions: &'static str) -> Result<Registry, Diagnostic> {
        if let Network::Offline { last_failure } = &self.network {
            let not_fetched = || reference.problem("has not been fetched yet", "wait for it");
            return Err(last_failure.clone().unwrap_or_else(not_fetched));
        }
        let own = self.config.registries.iter().find(|registry| registry.host == reference.host);
        Registry::new(reference, own.unwrap_or(&HostConfig::default()), actions, self.progress.clone())
    }

    /// Puts a plugin into the cache.
    pub fn keep(&self, plugin: &Verified) -> Result<&ArtifactCache, Diagnostic> {
        let none = || Diagnostic::new("the cache", "has no folder", "name one in UNWEDGE_CACHE_DIR");
        let cache = self.cache.as_ref().ok_or_else(none)?;
        cache.write(plugin).map(|()| cache)
    }

    /// Asks the registry, whatever the cache has.
    pub fn download(&self, reference: &Reference) -> Result<Verified, Diagnostic> {
        self.config.trust.knows(reference)?;
        SignedArtifact::gather(&self.registry(reference, "pull")?, reference, &self.config.trust)
    }

    /// Reads what [`RegistryClient::export`] wrote, or any other OCI layout.
    pub fn import(&self, reference: &Reference, folder: &Path) -> Result<Verified, Diagnostic> {
        let none = || Diagnostic::new(folder.display(), "holds no plugins", "name a folder that `pull --export` wrote");
        SignedArtifact::gather(&Layout::open(folder, reference)?.ok_or_else(none)?, reference, &self.config.trust)
    }

    /// Adds a plugin and its signatures to an OCI layout.
    pub fn export(plugin: &Verified, folder: &Path) -> Result<(), Diagnostic> {
        Layout::add(folder, plugin)
    }

    /// From the cache if the reference has a digest that is there, and else into it.
    pub fn get(&self, reference: &Reference) -> Result<Verified, Diagnostic> {
        let artifact = reference.digest().and_then(|digest| self.cache.as_ref()?.read(digest));
        let refusal = match artifact.map(|artifact| artifact.verify(reference, &self.config.trust)) {
            Some(Ok(plugin)) => return Ok(plugin),
            // It may have been signed again since, with a new key.
            refused => refused.and_then(Result::err),
        };
        let plugin = self.download(reference).map_err(|problem| refusal.unwrap_or(problem))?;
        if let Err(problem) = self.keep(&plugin) {
            tracing::warn!("{problem}");
        }
        Ok(plugin)
    }

    /// The digest that a tag has now.
    pub fn resolve(&self, reference: &Reference) -> Result<Digest, Diagnostic> {
        Ok(SignedArtifact::begin(&self.registry(reference, "pull")?, &reference.at(None))?.digest)
    }

    /// The tags of a reference's repository.
    pub fn tags(&self, reference: &Reference) -> Result<Vec<String>, Diagnostic> {
        self.registry(reference, "pull")?.tags()
    }

    /// The plugin of a policy in `folder`. A tag is looked up once, and the lock holds it from then on.
    pub fn locked(&self, policy: &str, plugin: &Reference, folder: &Path) -> Result<Verified, Diagnostic> {
        let lock = Lock::read(folder);
        // What `rollback` would go back to is in use too.
        if let (Some(cache), Ok(lock)) = (&self.cache, &lock) {
            lock.pins(policy).for_each(|pin| cache.touch(&pin.digest));
        }
        if plugin.digest().is_some() {
            return self.get(plugin);
        }
        let lock = lock?;
        // A folder that cannot be written, such as a mounted ConfigMap, gets a spare lock in the cache.
        let folder_hash =
            Digest::of(std::path::absolute(folder.join(".")).unwrap_or_default().as_os_str().as_encoded_bytes());
        let spare = self.cache.as_ref().map(|cache| cache.0.join("locks").join(folder_hash.hex()));
        if let Some(digest) = lock.digest(policy, plugin) {
            return self.get(&plugin.at(Some(digest)));
        }
        let kept = spare.as_ref().and_then(|spare| Lock::read(spare).ok()?.digest(policy, plugin).cloned());
        let known = lock.digest_of_any_policy(plugin).cloned().or(kept);
        let verified = self.get(&plugin.at(known.as_ref()))?;
        let pin = |lock: &mut Lock| lock.pin(policy, Pin { plugin: plugin.clone(), digest: verified.digest().clone() });
        if let Err(problem) = Lock::change(folder, pin) {
            let spare = spare.filter(|spare| std::fs::create_dir_all(spare).is_ok());
            let fix = format!("put a lock beside the manifest, or write the plugin as {}", verified.reference);
            let problem = Diagnostic { fix, ..problem };
            spare.and_then(|spare| Lock::change(&spare, pin).ok()).ok_or_else(|| problem.clone())?;
            if known.is_none() {
                tracing::warn!("the pin is kept in the cache alone, since {problem}");
            }
        }
        Ok(verified)
    }
}
