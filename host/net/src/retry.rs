//! The waits between tries.

use std::time::Duration;

use crate::Failure;

/// An interval, give or take a tenth, so that sources that started together drift apart.
pub fn jitter(interval: Duration) -> Duration {
    interval.mul_f64(0.9 + fastrand::f64() / 5.0)
}

/// Waits that double. Each is shortened at random by up to half, so that many clients do not come back at once.
#[derive(Clone, Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    next: Duration,
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new(Duration::from_millis(500), Duration::from_secs(60))
    }
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, next: first }
    }

    pub fn next_wait(&mut self) -> Duration {
        let full = self.next.min(self.longest);
        self.next = full.saturating_mul(2);
        full.mul_f64(0.5 + fastrand::f64() / 2.0)
    }

    /// The next wait, or the one that the server asked for if that is longer.
    pub fn after(&mut self, failure: &Failure) -> Duration {
        self.next_wait().max(failure.retry_after.unwrap_or_default())
    }

    /// Goes back to the first wait.
    pub fn reset(&mut self) {
        self.next = self.first;
    }
}

#[cfg(test)]
mod tests {
    use http::{HeaderMap, StatusCode};

    use super::*;

    fn asking(retry_after: &str) -> Failure {
        let headers = HeaderMap::from_iter([(http::header::RETRY_AFTER, retry_after.parse().unwrap())]);
        Failure::answer(StatusCode::TOO_MANY_REQUESTS, &headers)
    }

    #[test]
    fn waits_double_with_jitter_up_to_a_minute() {
        let mut backoff = Backoff::default();
        let waits: Vec<_> = (0..40).map(|_| backoff.after(&Failure::new("")).as_secs_f64()).collect();
        for (wait, most) in waits.iter().zip([0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 60.0, 60.0]) {
            assert!((most / 2.0..=most).contains(wait), "{waits:?}");
        }
        assert!(waits[10..].iter().any(|wait| *wait != waits[10]));
    }

    #[test]
    fn retry_after_is_a_floor_in_either_form() {
        let wait = |text: &str| Backoff::default().after(&asking(text)).as_secs();
        assert_eq!([wait("120"), wait("Fri, 01 Jan 2100 00:00:00 GMT"), wait("soon")], [120, 3600, 0]);
    }
}
