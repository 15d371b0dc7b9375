//! Gives the loader the plugins of registries, and notes which ones it asked for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use unwedge_engine::Origin;
use unwedge_input::Diagnostic;
use unwedge_loader::Registries;
use unwedge_model::Content;
use unwedge_registry::{Lock, Network, Reference, RegistryClient, SignedArtifact, Verified};

/// The folder for registries' artifacts, within the cache.
pub const CACHE: &str = "oci";

/// The plugin of one policy.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wanted {
    policy: String,
    reference: String,
    folder: PathBuf,
}

impl Wanted {
    pub fn get(&self, client: &RegistryClient) -> Result<Verified, Diagnostic> {
        let reference = self.reference.parse()?;
        if self.policy.is_empty() {
            client.get(&reference)
        } else {
            client.locked(&self.policy, &reference, &self.folder)
        }
    }
}

/// The registries as a loader sees them. It notes what a daemon has to watch or to fetch.
pub struct Remote {
    client: RegistryClient,
    /// Why the fetcher could not get these. Only an offline client has any.
    failures: BTreeMap<Wanted, Diagnostic>,
    /// The value says whether the plugin was there.
    asked: Mutex<BTreeMap<Wanted, bool>>,
}

pub fn origin(verified: &Verified) -> Origin {
    Origin { reference: verified.reference.to_string(), signer: verified.signer.clone() }
}

impl Remote {
    pub fn new(client: RegistryClient, failures: BTreeMap<Wanted, Diagnostic>) -> Self {
        Self { client, failures, asked: Mutex::default() }
    }

    fn asked(&self) -> MutexGuard<'_, BTreeMap<Wanted, bool>> {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn locks(&self) -> Vec<PathBuf> {
        self.asked().keys().map(|wanted| Lock::path(&wanted.folder)).collect()
    }

    pub fn lacking(&self) -> Vec<Wanted> {
        self.asked().iter().filter(|(_, was_there)| !**was_there).map(|(wanted, _)| wanted.clone()).collect()
    }
}

impl Registries for Remote {
    fn fetch(&self, policy: &str, reference: &str, folder: &Path) -> Result<Vec<u8>, Diagnostic> {
        let wanted = Wanted { policy: policy.into(), reference: reference.into(), folder: folder.into() };
        let verified = match self.failures.get(&wanted) {
            Some(failure) => {
                let network = Network::Offline { last_failure: Some(failure.clone()) };
                wanted.get(&RegistryClient { network, ..self.client.clone() })
            }
            None => wanted.get(&self.client),
        };
        let artifact = verified.map(|verified| verified.artifact.pack());
        self.asked().insert(wanted, artifact.is_ok());
        artifact
    }

    fn open(&self, reference: &str, artifact: &[u8]) -> Result<(Content, Origin), Diagnostic> {
        let reference: Reference = reference.parse()?;
        let artifact = SignedArtifact::unpack(artifact)
            .ok_or_else(|| Diagnostic::new(&reference, "was kept damaged", "pull it again"))?;
        let verified = artifact.verify(&reference, &self.client.config.trust)?;
        Ok((verified.content.clone(), origin(&verified)))
    }
}
