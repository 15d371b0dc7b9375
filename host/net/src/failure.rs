//! Why a request failed, and how long the server asked the client to wait.

use std::error::Error;
use std::fmt;
use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

/// A server cannot silence a client for longer than this.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// Why a request gave nothing to use.
#[derive(Clone, Debug)]
pub struct Failure {
    /// A sentence without its subject, such as "answered 403 Forbidden".
    pub message: String,
    pub status: Option<StatusCode>,
    pub retry_after: Option<Duration>,
    /// Whether TLS rejected the server's certificate.
    pub is_bad_certificate: bool,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None, retry_after: None, is_bad_certificate: false }
    }

    /// A connection that could not be made, or broke.
    pub fn transport(error: &(dyn Error + 'static)) -> Self {
        let cause = root_cause(error);
        // `openssl req -x509` makes such a certificate unless it is told otherwise, and rustls gives only a code for it.
        let cause = if cause.contains("CaUsedAsEndEntity") {
            "its certificate is marked as a CA's, and a server needs one that is issued with `CA:FALSE`"
        } else {
            &cause
        };
        let message = format!("cannot be reached: {cause}");
        Self { is_bad_certificate: is_bad_certificate(error), ..Self::new(message) }
    }

    /// An error status. The body is left out, because an error page can repeat the request's credentials.
    pub fn answer(status: StatusCode, headers: &HeaderMap) -> Self {
        Self {
            status: Some(status),
            retry_after: retry_after(headers).map(|wait| wait.min(LONGEST_RETRY_AFTER)),
            ..Self::new(format!("answered {status}"))
        }
    }

    pub fn is(&self, status: u16) -> bool {
        self.status.is_some_and(|own| own.as_u16() == status)
    }

    pub fn is_any(&self, statuses: &[u16]) -> bool {
        statuses.iter().any(|status| self.is(*status))
    }

    pub fn with_fix(self, fix: impl fmt::Display) -> Self {
        Self { message: format!("{}. Fix: {fix}", self.message), ..self }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Failure {}

/// The URL is left out, because it can hold a token.
impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::transport(&error.without_url())
    }
}

/// The innermost cause of an error, which is where TLS and the operating system say what is wrong.
pub fn root_cause(error: &dyn Error) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}

fn is_bad_certificate(error: &(dyn Error + 'static)) -> bool {
    if let Some(tls) = error.downcast_ref::<rustls::Error>() {
        return matches!(tls, rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented);
    }
    // The `source` of an I/O error skips the error that it wraps.
    match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
        Some(wrapped) => is_bad_certificate(wrapped),
        None => error.source().is_some_and(is_bad_certificate),
    }
}

/// The wait that a `Retry-After` header asks for, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?;
    match text.trim().parse() {
        Ok(seconds) => Some(Duration::from_secs(seconds)),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
    }
}
