//! One actor for each shard. Each side goes by its own clock, so none has to agree with another's.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};
use unwedge_sources::{LocalClusterClient, Write};

#[derive(Default)]
struct Known {
    held_until: Option<Instant>,
    has_held: bool,
    /// Another holder's record, and since when it has been the same.
    seen: Option<(Value, Instant)>,
}

pub struct Lease {
    collection: String,
    name: String,
    /// The store's name, which it keeps from one process to the next.
    pub identity: String,
    /// That, and this process's own.
    holder: String,
    pub length: Duration,
    known: Mutex<Known>,
}

impl Lease {
    pub fn new(namespace: &str, name: String, identity: String, length: Duration) -> Result<Self, getrandom::Error> {
        let collection = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases");
        let holder = format!("{identity}-{:08x}", getrandom::u32()?);
        Ok(Self { collection, name, identity, holder, length, known: Mutex::default() })
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_held(&self) -> bool {
        self.known().held_until.is_some_and(|until| Instant::now() < until)
    }

    fn is_free(&self, spec: &Value) -> bool {
        let holder = spec["holderIdentity"].as_str().unwrap_or_default();
        let mut known = self.known();
        // A new process on a store takes over at once. The one before it, if it was only frozen, cannot take it back.
        if holder.is_empty() || holder == self.holder || (holder.starts_with(&self.identity) && !known.has_held) {
            return true;
        }
        let since = known.seen.take().filter(|(seen, _)| seen == spec).map_or_else(Instant::now, |(_, since)| since);
        (known.held_until, known.seen) = (None, Some((spec.clone(), since)));
        since.elapsed() > spec["leaseDurationSeconds"].as_u64().map_or(self.length, Duration::from_secs)
    }

    /// Takes or renews it, unless another holds it.
    pub async fn renew(&self, home: &LocalClusterClient) -> Result<(), String> {
        let (asked, path) = (Instant::now(), format!("{}/{}", self.collection, self.name));
        let (how, to, mut lease) = match home.get(&path).await? {
            Some(lease) if !self.is_free(&lease["spec"]) => return Ok(()),
            Some(lease) => (Write::Replace, &path, lease),
            None => (Write::Create, &self.collection, json!({"metadata": {"name": self.name}})),
        };
        let now = format!("{:.6}", Timestamp::now());
        lease["spec"] =
            json!({"holderIdentity": self.holder, "leaseDurationSeconds": self.length.as_secs(), "renewTime": now});
        if home.write(how, to, &lease).await?.is_some() {
            // It ends here well before anyone else may take it.
            *self.known() = Known { held_until: Some(asked + self.length * 3 / 4), has_held: true, seen: None };
        }
        Ok(())
    }
}
