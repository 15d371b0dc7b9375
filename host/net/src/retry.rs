use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

const FIRST: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(60);
/// A server cannot silence a source for longer than this.
const LONGEST_ASKED: Duration = Duration::from_secs(3600);

/// Why a request gave nothing to use.
#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    pub status: Option<StatusCode>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None, retry_after: None }
    }

    /// An error of the connection, with its causes, which is where TLS says what is wrong.
    pub fn transport(error: &dyn std::error::Error) -> Self {
        let causes = std::iter::successors(Some(error), |error| error.source());
        Self::new(format!("cannot be reached: {}", causes.last().unwrap_or(error)))
    }

    /// The body is left out: an error page can repeat the request's credentials.
    pub fn answer(status: StatusCode, headers: &HeaderMap) -> Self {
        let asked = headers.get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|text| {
            let until = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
            text.trim().parse().ok().map(Duration::from_secs).or_else(until)
        });
        Self {
            message: format!("answered {status}"),
            status: Some(status),
            retry_after: asked.map(|it| it.min(LONGEST_ASKED)),
        }
    }

    pub fn is(&self, status: u16) -> bool {
        self.status.is_some_and(|own| own.as_u16() == status)
    }

    pub fn with_fix(self, fix: impl std::fmt::Display) -> Self {
        Self { message: format!("{}. Fix: {fix}", self.message), ..self }
    }
}

/// An interval, give or take a tenth, so that sources that started together drift apart.
pub fn jitter(interval: Duration) -> Duration {
    interval.mul_f64(0.9 + fastrand::f64() / 5.0)
}

/// Waits that double, with jitter so that many watches do not come back at once.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    pub fn after(&mut self, failure: &Failure) -> Duration {
        let full = (FIRST * (1 << self.0.min(10))).min(LONGEST);
        self.0 = self.0.saturating_add(1);
        full.mul_f64(0.5 + fastrand::f64() / 2.0).max(failure.retry_after.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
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
