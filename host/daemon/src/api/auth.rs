//! Who may use the API.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_server::tls_rustls::RustlsConfig;
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use unwedge_guard::Proof;
use unwedge_input::Diagnostic;

use super::bodies::Access;
use super::error::ApiError;
use super::reviews::Reviewer;
use super::web_page::CONTENT_SECURITY_POLICY;
use crate::config::{Api, Role};

/// This file in the state folder holds the token for changes, unless the config sets one.
pub const TOKEN_FILE: &str = "token";
/// How many requests may be under way. An open stream does not count.
const AT_ONCE: usize = 64;
/// Checks have a limit of their own, since each can take seconds.
const CHECKS_AT_ONCE: usize = 16;
const LARGEST_BODY: usize = 2 << 20;
const LONGEST_UPLOAD: Duration = Duration::from_secs(30);

const IN_THE_CLEAR: &str = "a token would cross the network in the clear. Fix: set `api.tls` in the config or, if \
                            something else encrypts the connection, `api.plainHttp: true`";

struct KnownToken {
    value: String,
    /// The shared tokens have none.
    name: Option<String>,
    role: Role,
}

#[derive(Default)]
struct Rules {
    tokens: Vec<KnownToken>,
    /// Whether anyone who can connect may read, as when no token is set up.
    is_open_to_read: bool,
    hosts: Vec<String>,
    plain_http: bool,
}

#[derive(Clone)]
pub struct Auth {
    address: SocketAddr,
    own_token: Arc<str>,
    rules: Arc<RwLock<Rules>>,
    request_limit: Arc<Semaphore>,
    check_limit: Arc<Semaphore>,
    pub tls: Option<RustlsConfig>,
    /// Whether the cluster's tokens are taken. The reviewer is set once the daemon has joined it.
    takes_cluster_tokens: bool,
    pub reviewer: Arc<OnceLock<Reviewer>>,
}

fn config_problem(config: &Api, field: &str, message: impl std::fmt::Display, fix: &str) -> Diagnostic {
    Diagnostic { field: Some(field.into()), ..Diagnostic::new(&config.file, message, fix) }
}

async fn certificate(config: &Api) -> Result<Option<RustlsConfig>, Diagnostic> {
    let Some((certificate, key)) = &config.tls else { return Ok(None) };
    let loaded = RustlsConfig::from_pem_file(certificate, key).await;
    loaded.map(Some).map_err(|error| {
        config_problem(
            config,
            "api.tls",
            format_args!("cannot be used: {error}"),
            "name a certificate and its key, in PEM",
        )
    })
}

/// Reads or makes the daemon's own token. With it `unwedge pause` works with no config, but only for whoever can read
/// the state folder.
fn own_token(state: &Path) -> std::io::Result<String> {
    let path = state.join(TOKEN_FILE);
    if let Some(kept) =
        std::fs::read_to_string(&path).ok().map(|text| text.trim().to_owned()).filter(|token| token.len() >= 32)
    {
        return Ok(kept);
    }
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    let token = hex::encode(bytes);
    // A temporary file is made for its owner alone.
    let mut file = tempfile::NamedTempFile::new_in(state)?;
    writeln!(file, "{token}")?;
    file.persist(path)?;
    Ok(token)
}

impl Auth {
    pub async fn new(
        address: SocketAddr,
        config: &Api,
        takes_cluster_tokens: bool,
        state: &Path,
    ) -> Result<Self, Diagnostic> {
        let unwritable = |error| {
            Diagnostic::new(
                state.join(TOKEN_FILE).display(),
                format_args!("cannot be written: {error}"),
                "free space, or name another folder with --state",
            )
        };
        let auth = Self {
            address,
            own_token: own_token(state).map_err(unwritable)?.into(),
            rules: Arc::default(),
            request_limit: Semaphore::new(AT_ONCE).into(),
            check_limit: Semaphore::new(CHECKS_AT_ONCE).into(),
            tls: certificate(config).await?,
            takes_cluster_tokens,
            reviewer: Arc::default(),
        };
        auth.configure(config).await.map(|()| auth)
    }

    /// Takes all of a new config, or none.
    pub async fn configure(&self, config: &Api) -> Result<(), Diagnostic> {
        let mut tokens = known_tokens(config)?;
        let is_open_to_read = tokens.is_empty() && !self.takes_cluster_tokens;
        if config.token.is_none() {
            tokens.push(KnownToken { value: self.own_token.to_string(), name: None, role: Role::Approver });
        }
        if is_open_to_read && !self.address.ip().is_loopback() {
            let message = format!("is needed to listen on {}, which is not loopback", self.address.ip());
            return Err(config_problem(config, "api.token", message, "add `api: {token: {env: NAME}}` to the config"));
        }
        if !(self.address.ip().is_loopback() || config.tls.is_some() || config.plain_http) {
            tracing::warn!("other machines cannot use the API: {IN_THE_CLEAR}");
        }
        match (&self.tls, certificate(config).await?) {
            (Some(running), Some(new)) => running.reload_from_config(new.get_inner()),
            (None, None) => {}
            _ => {
                return Err(config_problem(
                    config,
                    "api.tls",
                    "cannot be turned on or off while running",
                    "restart the daemon",
                ));
            }
        }
        *self.rules.write().unwrap_or_else(PoisonError::into_inner) =
            Rules { tokens, is_open_to_read, hosts: config.hosts.clone(), plain_http: config.plain_http };
        Ok(())
    }

    /// What the config's own tokens allow.
    fn access(&self, request: &Parts) -> Result<Access, ApiError> {
        let rules = self.rules.read().unwrap_or_else(PoisonError::into_inner);
        let text = |name| request.headers.get(name).and_then(|value| value.to_str().ok());
        let authority = request.uri.authority().cloned().or_else(|| text(header::HOST)?.parse::<Authority>().ok());
        // A web page can point a name of its own at this address, but cannot make an address its origin.
        let is_known_host = authority.is_some_and(|authority| {
            let host = authority.host().trim_matches(['[', ']']).to_lowercase();
            host == "localhost" || host.parse::<IpAddr>().is_ok() || rules.hosts.contains(&host)
        });
        if !is_known_host {
            return Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "this Host is not allowed. Fix: add it to `api.hosts` in the config",
            ));
        }
        let given = bearer_token(&request.headers);
        let peer = request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip().to_canonical());
        let takes_tokens = self.tls.is_some() || rules.plain_http || peer.is_some_and(|peer| peer.is_loopback());
        if given.is_some() && !takes_tokens {
            return Err(ApiError::new(StatusCode::FORBIDDEN, IN_THE_CLEAR));
        }
        let is_given =
            |known: &&KnownToken| given.is_some_and(|given| given.as_bytes().ct_eq(known.value.as_bytes()).into());
        let anonymous = Access { may_read: rules.is_open_to_read, takes_tokens, ..Access::default() };
        Ok(match rules.tokens.iter().find(is_given) {
            Some(known) => anonymous.granting(Some(known.role), known.name.clone().zip(Some(Proof::Token))),
            None => anonymous,
        })
    }

    async fn authorize(&self, request: &Parts) -> Result<Access, ApiError> {
        let mut access = self.access(request)?;
        let path = request.uri.path();
        if !access.is_known
            && let Some((reviewer, token)) = self.reviewer.get().zip(bearer_token(&request.headers))
        {
            let unreviewed =
                |why| ApiError::unavailable(format_args!("the token cannot be checked: the cluster {why}"));
            if let Some(user) = reviewer.user(token, !request.method.is_safe()).await.map_err(unreviewed)? {
                access = access.granting(user.role, Some((user.name, Proof::Kubernetes)));
            }
        }
        // Probes and the page's files carry no token, and learn nothing.
        let is_open = matches!(path, "/" | "/healthz" | "/readyz" | "/v1/access") || path.starts_with("/page/");
        let needed = match path {
            _ if path.starts_with("/shard/") && access.name.is_some() => None,
            _ if request.method.is_safe() || path == "/v1/check" => Some(Role::Viewer),
            _ if path.ends_with("/approve") || path.starts_with("/shard/") => Some(Role::Approver),
            _ => Some(Role::Operator),
        };
        let is_open_read = access.may_read && access.role.is_none() && request.method.is_safe();
        if is_open || is_open_read || needed.is_some_and(|needed| access.role >= Some(needed)) {
            return Ok(access);
        }
        if access.is_known {
            return Err(ApiError::new(StatusCode::FORBIDDEN, lacking_role(&access, needed)));
        }
        let fix = if access.may_read {
            "pass the daemon's --state, or set UNWEDGE_TOKEN to what the file `token` there holds"
        } else {
            "set UNWEDGE_TOKEN"
        };
        Err(ApiError::new(StatusCode::UNAUTHORIZED, format!("the bearer token is missing or wrong. Fix: {fix}")))
    }
}

fn lacking_role(access: &Access, needed: Option<Role>) -> String {
    let (role, verb) = match needed {
        None => return "only shards may ask this. Fix: use `api.token`".into(),
        Some(Role::Viewer) => ("viewer", "view"),
        Some(Role::Operator) => ("operator", "operate"),
        Some(Role::Approver) => ("approver", "approve"),
    };
    match (&access.name, access.proven_by) {
        (Some(name), Some(Proof::Kubernetes)) => {
            format!("{name} lacks the role {role}. Fix: grant them `{verb}` on daemons.unwedge.dev in its namespace")
        }
        (Some(name), _) => format!("{name} lacks the role {role}. Fix: ask someone who has it"),
        (None, _) => "this token may only read. Fix: use `api.token`".into(),
    }
}

pub fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then(|| token.trim())
}

fn known_tokens(config: &Api) -> Result<Vec<KnownToken>, Diagnostic> {
    let shared = [("api.token", &config.token, Role::Approver), ("api.readToken", &config.read_token, Role::Viewer)];
    let shared =
        shared.into_iter().filter_map(|(field, token, role)| Some((field.into(), token.as_ref()?, None, role)));
    let named = config.tokens.iter().enumerate();
    let named =
        named.map(|(at, own)| (format!("api.tokens[{at}].token"), &own.token, Some(own.name.clone()), own.role));
    let mut tokens = Vec::<KnownToken>::new();
    for (field, token, name, role) in shared.chain(named) {
        let value = token.value().map_err(|why| config_problem(config, &field, why, "put a long random text there"))?;
        if tokens.iter().any(|other| other.value == value) {
            return Err(config_problem(config, &field, "is the same as another token", "give each its own"));
        }
        tokens.push(KnownToken { value, name, role });
    }
    Ok(tokens)
}

/// A request counts against no limit until all of it has come, so a stalled upload holds up nobody.
async fn read_body(request: Request) -> Result<Request, ApiError> {
    let (head, body) = request.into_parts();
    let late = |_| ApiError::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to come. Fix: try again");
    let large = |_| {
        let message =
            format!("the body is cut short, or over the limit of {} MiB. Fix: send it in parts", LARGEST_BODY >> 20);
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    let body =
        tokio::time::timeout(LONGEST_UPLOAD, to_bytes(body, LARGEST_BODY)).await.map_err(late)?.map_err(large)?;
    Ok(Request::from_parts(head, body.into()))
}

async fn authorize_and_run(auth: &Auth, request: Request, next: Next) -> Result<Response, ApiError> {
    let (head, body) = request.into_parts();
    let access = auth.authorize(&head).await?;
    let mut request = read_body(Request::from_parts(head, body)).await?;
    let limit = match request.uri().path() {
        // No flood may keep a probe from passing, an operator from pausing, or another shard from admitting.
        "/healthz" | "/readyz" | "/v1/pause" | "/shard/questions" => None,
        "/v1/check" => Some(&auth.check_limit),
        _ => Some(&auth.request_limit),
    };
    let busy = |_| ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many requests are waiting. Fix: try again");
    let _permit = limit.map(|limit| limit.try_acquire().map_err(busy)).transpose()?;
    request.extensions_mut().insert(access);
    Ok(next.run(request).await)
}

pub async fn middleware(State(auth): State<Auth>, request: Request, next: Next) -> Response {
    let mut response = authorize_and_run(&auth, request, next).await.into_response();
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(CONTENT_SECURITY_POLICY));
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_token_from_another_machine_is_refused_in_the_clear_unless_the_config_allows_that() {
        let state = tempfile::tempdir().unwrap();
        let mut api = crate::config::Config::default().api;
        let mut outcomes = Vec::new();
        for (peer, plain_http) in [("127.0.0.1:1", false), ("192.0.2.1:1", false), ("192.0.2.1:1", true)] {
            api.plain_http = plain_http;
            let auth = Auth::new(api.listen, &api, false, state.path()).await.unwrap();
            let request = Request::post("http://localhost/v1/pause")
                .header(header::AUTHORIZATION, format!("Bearer {}", auth.own_token))
                .extension(ConnectInfo(peer.parse::<SocketAddr>().unwrap()));
            outcomes
                .push(auth.authorize(&request.body(()).unwrap().into_parts().0).await.err().map(|error| error.message));
        }
        assert_eq!(outcomes, [None, Some(IN_THE_CLEAR.into()), None]);
    }
}
