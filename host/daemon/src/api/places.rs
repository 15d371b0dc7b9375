//! How many dry runs may go on at once. Nothing that one policy or one caller does can crowd out another's `deny`.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use unwedge_engine::Policy;

/// What one policy may hold of a pool.
const PER_POLICY: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Admission, by a policy of the operator's that may deny.
    Deny,
    TenantDeny,
    Advise,
    /// `POST /v1/check`.
    Check,
}

pub struct Places {
    /// For reading a request's objects.
    pub reviews: Semaphore,
    pub checks: Semaphore,
    /// By purpose. Each place is one in the sandbox's pool.
    pools: [Semaphore; 4],
    policies: Mutex<HashMap<(Purpose, Arc<str>), Weak<Semaphore>>>,
}

impl Default for Places {
    fn default() -> Self {
        let pools = [64, 16, 16, 16].map(Semaphore::new);
        Self { reviews: Semaphore::new(32), checks: Semaphore::new(4), pools, policies: Mutex::default() }
    }
}

impl Places {
    pub async fn take(&self, purpose: Purpose, policy: &Policy) -> Option<(OwnedSemaphorePermit, SemaphorePermit<'_>)> {
        let own = self.of((purpose, policy.manifest().name.clone())).acquire_owned().await.ok()?;
        Some((own, self.pools[purpose as usize].acquire().await.ok()?))
    }

    fn of(&self, key: (Purpose, Arc<str>)) -> Arc<Semaphore> {
        let mut all = self.policies.lock().unwrap_or_else(PoisonError::into_inner);
        all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let new = Arc::new(Semaphore::new(PER_POLICY));
            all.retain(|_, it| it.strong_count() > 0);
            all.insert(key, Arc::downgrade(&new));
            new
        })
    }
}
