//! Remembers which hosts have answered 429, so that this process does not ask them again before their time.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use unwedge_input::Diagnostic;

/// For a host that names no wait.
const USUAL_PAUSE: Duration = Duration::from_secs(5);
/// A host may name too long a wait, and a new login may lift its limit.
const LONGEST_PAUSE: Duration = Duration::from_mins(15);

static BY_ORIGIN: Mutex<BTreeMap<String, Limit>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub struct Limit {
    since: Instant,
    /// From `Retry-After`.
    wait: Option<Duration>,
}

impl Limit {
    pub fn explain(self, name: &str) -> Diagnostic {
        let when = match self.wait {
            Some(wait) => {
                format!("in {} seconds", wait.as_secs().saturating_sub(self.since.elapsed().as_secs()).max(1))
            }
            None => "in a few minutes".into(),
        };
        let fix = format!("try again {when}; a login may raise the limit");
        Diagnostic::new(name, "was answered with 429 Too Many Requests", fix)
    }
}

pub fn note(url: &Url, wait: Option<Duration>) -> Limit {
    let limit = Limit { since: Instant::now(), wait };
    BY_ORIGIN.lock().unwrap_or_else(PoisonError::into_inner).insert(url.origin().ascii_serialization(), limit);
    limit
}

pub fn in_force(url: &Url) -> Option<Limit> {
    let mut limits = BY_ORIGIN.lock().unwrap_or_else(PoisonError::into_inner);
    limits.retain(|_, limit| limit.since.elapsed() < limit.wait.unwrap_or(USUAL_PAUSE).min(LONGEST_PAUSE));
    limits.get(&url.origin().ascii_serialization()).copied()
}
