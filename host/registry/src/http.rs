//! A client for hosts that may be wrong or hostile. It bounds every answer, and follows redirects itself.

use std::cell::OnceCell;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use reqwest::header::LOCATION;
use reqwest::{Certificate, Url};
use unwedge_input::Diagnostic;
use unwedge_net::{Backoff, Failure, Roots, client_builder, is_loopback, retry_after, root_cause};

use crate::rate_limit;

const SILENCE: Duration = Duration::from_secs(20);
pub const LONGEST_TRANSFER: Duration = Duration::from_mins(15);
const MOST_REDIRECTS: usize = 8;
/// A host that asks for a short wait gets it this often.
const RETRIES: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Called with the size of each chunk that is sent or received, and dropped at the end.
pub type Transfer = Box<dyn FnMut(u64) + Send>;
/// Begins a [`Transfer`], given its name and its size.
pub type Progress = Arc<dyn Fn(&str, u64) -> Transfer + Send + Sync>;

/// Like [`is_loopback`], but also for the other ways to write a local address. A name that resolves to it is not caught.
fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']', '.']);
    let address = host.parse::<std::net::IpAddr>().map(|ip| ip.to_canonical());
    host.rsplit('.').next() == Some("localhost") || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

fn certificates(path: &Path) -> Result<Vec<Certificate>, Diagnostic> {
    let pem = std::fs::read(path).map_err(|error| Diagnostic::unreadable(path.display(), error))?;
    let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|certificates| !certificates.is_empty());
    certificates
        .ok_or_else(|| Diagnostic::new(path.display(), "holds no certificate in PEM", "give the CA's certificate"))
}

pub struct Http {
    client: Client,
    pub home: Url,
    /// What problems are about.
    name: String,
    /// Why `home` did not answer. It is not asked again, since each request could wait out its timeout.
    unreachable: OnceCell<Diagnostic>,
}

impl Http {
    pub fn new(name: String, home: Url, ca_file: Option<&Path>) -> Result<Self, Diagnostic> {
        let roots = match ca_file {
            Some(path) => Roots::SystemAnd(certificates(path)?),
            None => Roots::System,
        };
        let mut builder = ClientBuilder::from(client_builder(roots)).timeout(SILENCE).connect_timeout(SILENCE / 2);
        if is_loopback(&home) {
            builder = builder.no_proxy();
        }
        let client = builder
            .build()
            .map_err(|error| Diagnostic::new(&name, root_cause(&error), "install the system's CA certificates"))?;
        Ok(Self { client, home, name, unreachable: OnceCell::new() })
    }

    pub fn problem(&self, message: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
        Diagnostic::new(&self.name, message, fix)
    }

    pub fn is_home(&self, url: &Url) -> bool {
        url.origin() == self.home.origin()
    }

    /// Where an answer from `from` points. Plain HTTP is not entered from HTTPS, nor loopback from elsewhere.
    pub fn next(&self, from: &Url, to: &str) -> Result<Url, Diagnostic> {
        let is_allowed = |url: &Url| match url.scheme() {
            _ if is_local(url) && !is_local(&self.home) => false,
            "http" => self.home.scheme() == "http" && (is_loopback(url) || url.host() == self.home.host()),
            scheme => scheme == "https",
        };
        let refuse =
            || self.problem("points to an address that is not HTTPS, or is this machine's", "tell its operator");
        from.join(to).ok().filter(|url| is_allowed(url) && url.username().is_empty()).ok_or_else(refuse)
    }

    pub fn location(&self, response: &Response) -> Result<Url, Diagnostic> {
        let to = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        self.next(response.url(), to.ok_or_else(|| self.problem("answered with no location", "tell its operator"))?)
    }

    /// `request` is made anew for each address, so it can keep a credential from all but one.
    pub fn send(&self, mut url: Url, request: impl Fn(&Client, Url) -> RequestBuilder) -> Result<Response, Diagnostic> {
        let mut retries = 0;
        let mut backoff = Backoff::new(FIRST_WAIT, LONGEST_WAIT);
        for _ in 0..MOST_REDIRECTS {
            let response = self.send_once(&url, &request)?;
            match response.status().as_u16() {
                301 | 302 | 303 | 307 | 308 => url = self.location(&response)?,
                status @ (429 | 502..=504) => {
                    let asked = retry_after(response.headers());
                    let wait = asked.unwrap_or_else(|| backoff.next_wait());
                    if retries < RETRIES && wait <= LONGEST_WAIT {
                        retries += 1;
                        std::thread::sleep(wait);
                    } else if status == 429 {
                        return Err(rate_limit::note(&url, asked).explain(&self.name));
                    } else {
                        return Ok(response);
                    }
                }
                _ => return Ok(response),
            }
        }
        Err(self.problem("redirects without end", "tell its operator"))
    }

    fn send_once(&self, url: &Url, request: impl Fn(&Client, Url) -> RequestBuilder) -> Result<Response, Diagnostic> {
        if let Some(limit) = rate_limit::in_force(url) {
            return Err(limit.explain(&self.name));
        }
        if let Some(problem) = self.unreachable.get() {
            return Err(problem.clone());
        }
        request(&self.client, url.clone()).send().map_err(|error| {
            let fix = "check the address and the network; a private CA goes in `caFile`, and a registry with no TLS needs \
                       `plainHttp`";
            let problem = self.problem(Failure::from(error), fix);
            if self.is_home(url) { self.unreachable.get_or_init(|| problem).clone() } else { problem }
        })
    }

    /// Passes a success on, and explains anything else.
    pub fn expect(&self, response: Response) -> Result<Response, Diagnostic> {
        let fix = match response.status() {
            status if status.is_success() => return Ok(response),
            status if status.is_server_error() => "try again later",
            _ => "check the address, and that you may use it",
        };
        let status = response.status();
        let body: serde_json::Value =
            serde_json::from_slice(&self.body(response, 1 << 16, None).unwrap_or_default()).unwrap_or_default();
        let why = body["errors"][0]["message"].as_str().map(|text| format!(" ({text:.200})")).unwrap_or_default();
        Err(self.problem(format_args!("was answered with {status}{why}"), fix))
    }

    pub fn body(&self, response: Response, most: u64, mut transfer: Option<Transfer>) -> Result<Vec<u8>, Diagnostic> {
        let mut rest = response.take(most + 1);
        let mut body = Vec::new();
        let mut chunk = vec![0; 1 << 16];
        let start = Instant::now();
        loop {
            let cut = |why: String| self.problem(format_args!("was cut short: {why}"), "try again");
            let count = rest.read(&mut chunk).map_err(|error| cut(root_cause(&error)))?;
            body.extend(&chunk[..count]);
            if let Some(advance) = &mut transfer {
                advance(count as u64);
            }
            if body.len() as u64 > most {
                let message = format!("came with more than the {most} bytes that it may have");
                return Err(self.problem(message, "tell its publisher"));
            }
            if count == 0 {
                return Ok(body);
            }
            if start.elapsed() > LONGEST_TRANSFER {
                return Err(cut("it is too slow".into()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_leaves_neither_tls_nor_the_outside() {
        for (home, to, is_followed) in [
            ("https://a.example", "https://cdn.example/x", true),
            ("https://a.example", "/x", true),
            ("https://a.example", "http://a.example/x", false),
            ("https://a.example", "https://127.0.0.1/x", false),
            ("https://a.example", "https://[::ffff:127.0.0.1]/x", false),
            ("https://a.example", "https://0.0.0.0/x", false),
            ("https://a.example", "https://localhost./x", false),
            ("https://a.example", "file:///x", false),
            ("https://a.example", "https://me@cdn.example/x", false),
            ("http://a.example", "http://a.example:9000/x", true),
            ("http://a.example", "http://b.example/x", false),
            ("http://127.0.0.1:1", "http://localhost:2/x", true),
            ("http://127.0.0.1:1", "http://b.example/x", false),
        ] {
            let http = Http::new(String::new(), home.parse().expect("a URL"), None).expect("a client");
            assert_eq!(http.next(&http.home, to).is_ok(), is_followed, "{home} to {to}");
        }
    }
}
