//! How many dry runs may go on at once. Nothing that one policy or one caller does can crowd out another's `deny`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use unwedge_engine::Policy;

/// How many of a pool's permits one policy may hold.
const PER_POLICY: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Admission, by a policy of the operator's that may deny.
    Deny,
    /// Admission, by a tenant's policy that may deny.
    TenantDeny,
    /// Admission, by a policy that can only warn.
    Advise,
    /// `POST /v1/check`.
    Check,
}

#[derive(PartialEq, Eq, Hash)]
struct PolicyKey {
    purpose: Purpose,
    policy: Arc<str>,
}

pub struct DryRunLimits {
    pub admission_parsing: Semaphore,
    pub check_parsing: Semaphore,
    /// By purpose. Each permit stands for one instance in the sandbox's pool.
    pools: [Semaphore; 4],
    policies: Mutex<HashMap<PolicyKey, Weak<Semaphore>>>,
}

pub struct Permit<'a> {
    _of_policy: OwnedSemaphorePermit,
    _of_pool: SemaphorePermit<'a>,
}

impl Default for DryRunLimits {
    fn default() -> Self {
        Self {
            admission_parsing: Semaphore::new(32),
            check_parsing: Semaphore::new(4),
            pools: [64, 16, 16, 16].map(Semaphore::new),
            policies: Mutex::default(),
        }
    }
}

impl DryRunLimits {
    pub async fn acquire(&self, purpose: Purpose, policy: &Policy) -> Option<Permit<'_>> {
        let own = self.semaphore_of(PolicyKey { purpose, policy: policy.manifest().name.clone() });
        Some(Permit {
            _of_policy: own.acquire_owned().await.ok()?,
            _of_pool: self.pools[purpose as usize].acquire().await.ok()?,
        })
    }

    fn semaphore_of(&self, key: PolicyKey) -> Arc<Semaphore> {
        let mut policies = self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(semaphore) = policies.get(&key).and_then(Weak::upgrade) {
            return semaphore;
        }
        let semaphore = Arc::new(Semaphore::new(PER_POLICY));
        policies.retain(|_, other| other.strong_count() > 0);
        policies.insert(key, Arc::downgrade(&semaphore));
        semaphore
    }
}
