//! The Lease that lets only one process act for a shard.
//!
//! Each process measures time on its own clock, so the clocks do not have to agree.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease as LeaseObject, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{Api, ObjectMeta};
use unwedge_net::Failure;

use crate::local_cluster::{LocalClusterClient, post_params};

#[derive(Default)]
struct LeaseState {
    held_until: Option<Instant>,
    has_held: bool,
    other_holder: Option<Observation>,
}

/// Another holder's record, which changes each time that it renews.
struct Observation {
    spec: LeaseSpec,
    unchanged_since: Instant,
}

pub struct Lease {
    namespace: String,
    name: String,
    /// The name of the store, which stays the same from one process to the next.
    pub identity: String,
    /// The identity with a suffix that is unique to this process.
    holder: String,
    pub duration: Duration,
    state: Mutex<LeaseState>,
}

impl Lease {
    pub fn new(namespace: &str, name: String, identity: String, duration: Duration) -> Result<Self, getrandom::Error> {
        let holder = format!("{identity}-{:08x}", getrandom::u32()?);
        Ok(Self { namespace: namespace.into(), name, identity, holder, duration, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, LeaseState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_held(&self) -> bool {
        self.state().held_until.is_some_and(|until| Instant::now() < until)
    }

    /// Whether this process may take the Lease. If another holds it, this notes that it is lost.
    fn observe(&self, spec: LeaseSpec) -> bool {
        let holder = spec.holder_identity.as_deref().unwrap_or_default();
        let mut state = self.state();
        // A new process on the same store takes over at once. If the old one was only frozen, it cannot do the same.
        if holder.is_empty() || holder == self.holder || (holder.starts_with(&self.identity) && !state.has_held) {
            return true;
        }
        let seconds = spec.lease_duration_seconds.and_then(|seconds| u64::try_from(seconds).ok());
        let unchanged_since = match &state.other_holder {
            Some(seen) if seen.spec == spec => seen.unchanged_since,
            _ => Instant::now(),
        };
        state.held_until = None;
        state.other_holder = Some(Observation { spec, unchanged_since });
        unchanged_since.elapsed() > seconds.map_or(self.duration, Duration::from_secs)
    }

    fn renewed_spec(&self) -> LeaseSpec {
        LeaseSpec {
            holder_identity: Some(self.holder.clone()),
            lease_duration_seconds: Some(self.duration.as_secs().try_into().unwrap_or(i32::MAX)),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        }
    }

    /// Takes or renews the Lease, unless another process holds it.
    pub async fn renew(&self, client: &LocalClusterClient) -> Result<(), Failure> {
        let started = Instant::now();
        let api = Api::<LeaseObject>::namespaced(client.connect().await?, &self.namespace);
        let is_written = match client.read(api.get(&self.name)).await? {
            Some(LeaseObject { metadata, spec }) => {
                if !self.observe(spec.unwrap_or_default()) {
                    return Ok(());
                }
                let lease = LeaseObject { metadata, spec: Some(self.renewed_spec()) };
                client.write(api.replace(&self.name, &post_params(), &lease)).await?
            }
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                let lease = LeaseObject { metadata, spec: Some(self.renewed_spec()) };
                client.write(api.create(&post_params(), &lease)).await?
            }
        };
        if is_written {
            // This process stops acting well before any other may take the Lease.
            let held_until = Some(started + self.duration * 3 / 4);
            *self.state() = LeaseState { held_until, has_held: true, other_holder: None };
        }
        Ok(())
    }
}
