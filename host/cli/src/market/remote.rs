use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use unwedge_embed::loading::Registries;
use unwedge_engine::Origin;
use unwedge_input::Problem;
use unwedge_market::{Lock, Market, Parcel, Reference, Verified};

/// The market as a loader sees it. It notes what a daemon has to watch or try again.
pub struct Remote {
    market: Market,
    locks: Mutex<BTreeSet<PathBuf>>,
    has_failed: AtomicBool,
}

pub fn origin(verified: &Verified) -> Origin {
    Origin { reference: verified.reference.to_string(), signer: verified.signer.as_ref().map(ToString::to_string) }
}

impl Remote {
    pub fn new(market: Market) -> Self {
        Self { market, locks: Mutex::default(), has_failed: AtomicBool::default() }
    }

    pub fn locks(&self) -> BTreeSet<PathBuf> {
        self.locks.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }
}

impl Registries for Remote {
    fn fetch(&self, policy: &str, reference: &str, folder: &Path) -> Result<Vec<u8>, Problem> {
        let reference: Reference = reference.parse()?;
        self.locks.lock().unwrap_or_else(PoisonError::into_inner).insert(Lock::path(folder));
        let verified = if policy.is_empty() {
            self.market.get(&reference)
        } else {
            self.market.locked(policy, &reference, folder)
        };
        self.has_failed.fetch_or(verified.is_err(), Ordering::Relaxed);
        Ok(verified?.parcel.pack())
    }

    fn open(&self, reference: &str, parcel: &[u8]) -> Result<(Vec<u8>, Origin), Problem> {
        let reference: Reference = reference.parse()?;
        let parcel =
            Parcel::unpack(parcel).ok_or_else(|| Problem::new(&reference, "was kept damaged", "pull it again"))?;
        let verified = parcel.verify(&reference, &self.market.config.trust)?;
        Ok((verified.wasm().into(), origin(&verified)))
    }
}
