//! Who may use the API.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_server::tls_rustls::RustlsConfig;
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use unwedge_input::Problem;

use super::routes::Refusal;
use crate::config::Api;

/// In the state folder: the token for changes, where the config sets none.
pub const TOKEN_FILE: &str = "token";
/// Requests that may be under way. An open stream is not one.
const AT_ONCE: usize = 64;

#[derive(Default)]
struct Rules {
    token: Option<String>,
    read_token: Option<String>,
    hosts: Vec<String>,
}

/// What a request's token is good for.
#[derive(Clone, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    is_known: bool,
    may_read: bool,
    may_change: bool,
}

#[derive(Clone)]
pub struct Gate {
    address: SocketAddr,
    own_token: Arc<str>,
    rules: Arc<RwLock<Rules>>,
    places: Arc<Semaphore>,
    pub tls: Option<RustlsConfig>,
}

fn wrong(config: &Api, field: &str, message: impl std::fmt::Display, fix: &str) -> Problem {
    Problem { field: Some(field.into()), ..Problem::new(&config.file, message, fix) }
}

async fn certificate(config: &Api) -> Result<Option<RustlsConfig>, Problem> {
    let Some((certificate, key)) = &config.tls else { return Ok(None) };
    let loaded = RustlsConfig::from_pem_file(certificate, key).await;
    loaded.map(Some).map_err(|error| {
        wrong(config, "api.tls", format_args!("cannot be used: {error}"), "name a certificate and its key, in PEM")
    })
}

/// So that `unwedge pause` works with no config, and only for whoever can read the state.
fn own_token(state: &Path) -> std::io::Result<String> {
    let path = state.join(TOKEN_FILE);
    if let Some(kept) =
        std::fs::read_to_string(&path).ok().map(|text| text.trim().to_owned()).filter(|it| it.len() >= 32)
    {
        return Ok(kept);
    }
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    let token: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    // A temporary file is made for its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(state)?;
    writeln!(file, "{token}")?;
    file.persist(path)?;
    Ok(token)
}

impl Gate {
    pub async fn new(address: SocketAddr, config: &Api, state: &Path) -> Result<Self, Problem> {
        let unwritable = |error| {
            Problem::new(
                state.join(TOKEN_FILE).display(),
                format_args!("cannot be written: {error}"),
                "free space, or name another folder with --state",
            )
        };
        let gate = Self {
            address,
            own_token: own_token(state).map_err(unwritable)?.into(),
            rules: Arc::default(),
            places: Semaphore::new(AT_ONCE).into(),
            tls: certificate(config).await?,
        };
        gate.configure(config).await.map(|()| gate)
    }

    /// Takes all of a new config, or none.
    pub async fn configure(&self, config: &Api) -> Result<(), Problem> {
        let token = config.token.as_ref().map(|token| token.value()).transpose();
        let token = token.map_err(|why| wrong(config, "api.token", why, "put a long random text there"))?;
        let read_token = config.read_token.as_ref().map(|token| token.value()).transpose();
        let read_token =
            read_token.map_err(|why| wrong(config, "api.readToken", why, "put a long random text there"))?;
        if read_token.is_some() && (token.is_none() || token == read_token) {
            return Err(wrong(config, "api.readToken", "needs an `api.token` that differs from it", "set both"));
        }
        if token.is_none() && !self.address.ip().is_loopback() {
            let message = format!("is needed to listen on {}, which is not loopback", self.address.ip());
            return Err(wrong(config, "api.token", message, "add `api: {token: {env: NAME}}` to the config"));
        }
        match (&self.tls, certificate(config).await?) {
            (Some(running), Some(new)) => running.reload_from_config(new.get_inner()),
            (None, None) => {}
            _ => {
                return Err(wrong(config, "api.tls", "cannot be turned on or off while running", "restart the daemon"));
            }
        }
        *self.rules.write().unwrap_or_else(PoisonError::into_inner) =
            Rules { token, read_token, hosts: config.hosts.clone() };
        Ok(())
    }

    fn admit(&self, request: &Request) -> Result<Access, Refusal> {
        let rules = self.rules.read().unwrap_or_else(PoisonError::into_inner);
        let text = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
        let authority = request.uri().authority().cloned().or_else(|| text(header::HOST)?.parse::<Authority>().ok());
        // A web page can point a name of its own at this address, but cannot make an address its origin.
        let is_known = authority.is_some_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']).to_lowercase();
            host == "localhost" || host.parse::<IpAddr>().is_ok() || rules.hosts.contains(&host)
        });
        if !is_known {
            return Err(Refusal::new(
                StatusCode::FORBIDDEN,
                "this Host is not allowed. Fix: add it to `api.hosts` in the config",
            ));
        }
        let given = text(header::AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("Bearer"));
        let is_proven =
            |token: &str| given.is_some_and(|(_, given)| given.trim().as_bytes().ct_eq(token.as_bytes()).into());
        let may_change = is_proven(rules.token.as_deref().unwrap_or(&self.own_token));
        let is_known = may_change || rules.read_token.as_deref().is_some_and(is_proven);
        let (access, path) =
            (Access { is_known, may_read: is_known || rules.token.is_none(), may_change }, request.uri().path());
        // Probes and the page's files carry no token, and learn nothing.
        let is_open = matches!(path, "/" | "/healthz" | "/readyz" | "/v1/access") || path.starts_with("/page/");
        let fix = match rules.token {
            Some(_) => "set UNWEDGE_TOKEN",
            None => "pass the daemon's --state, or set UNWEDGE_TOKEN to what the file `token` there holds",
        };
        match () {
            () if may_change || is_open || (is_known && path == "/v1/check") => Ok(access),
            () if access.may_read && request.method().is_safe() => Ok(access),
            () if is_known => {
                Err(Refusal::new(StatusCode::FORBIDDEN, "this token may only read. Fix: use `api.token`"))
            }
            () => {
                Err(Refusal::new(StatusCode::UNAUTHORIZED, format!("the bearer token is missing or wrong. Fix: {fix}")))
            }
        }
    }
}

pub async fn guard(State(gate): State<Gate>, mut request: Request, next: Next) -> Response {
    let mut response = match gate.admit(&request) {
        Ok(access) => {
            // No flood may keep a probe from passing, or an operator from pausing.
            let path = request.uri().path();
            let is_urgent = matches!(path, "/healthz" | "/readyz") || (access.may_change && path == "/v1/pause");
            request.extensions_mut().insert(access);
            match gate.places.try_acquire() {
                Err(_) if !is_urgent => {
                    let busy =
                        Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are waiting. Fix: try again");
                    ([(header::RETRY_AFTER, "1")], busy).into_response()
                }
                _place => next.run(request).await,
            }
        }
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(super::page::POLICY));
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
