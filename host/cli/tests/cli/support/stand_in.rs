//! A scripted HTTP server on loopback.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use axum::http::HeaderMap;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum_server::tls_rustls::RustlsConfig;

use crate::support::daemon::{RUNTIME, until};

/// A status, its `Retry-After` and a body.
pub type Mishap = (u16, &'static str, &'static str);

#[derive(Default)]
pub struct Script<S> {
    pub state: S,
    /// Answers to give, in turn, to requests whose path ends so.
    pub mishaps: VecDeque<(&'static str, Mishap)>,
    /// The same, for as long as it is set.
    pub outage: Option<(&'static str, Mishap)>,
    pub requests: Vec<(Instant, String)>,
}

pub struct StandIn<S> {
    script: Arc<Mutex<Script<S>>>,
    answer: fn(&mut S, &Parts, &str) -> Response,
}

impl<S: Default + Send + 'static> StandIn<S> {
    pub fn new(answer: fn(&mut S, &Parts, &str) -> Response) -> Self {
        Self { script: Arc::default(), answer }
    }

    pub fn script(&self) -> MutexGuard<'_, Script<S>> {
        self.script.lock().unwrap()
    }

    /// Serves on a free port, and gives the address.
    pub fn serve(&self, tls: Option<&rcgen::CertifiedKey<rcgen::KeyPair>>) -> String {
        let (script, answer) = (self.script.clone(), self.answer);
        let handler = move |parts: Parts, body: String| async move {
            let (mut script, path) = (script.lock().unwrap(), parts.uri.path());
            script.requests.push((Instant::now(), path.into()));
            let next = script.mishaps.pop_front_if(|(ending, _)| path.ends_with(*ending));
            match next.or(script.outage.filter(|(ending, _)| path.ends_with(ending))) {
                Some((_, (status, after, body))) => (status_of(status), [("Retry-After", after)], body).into_response(),
                None => answer(&mut script.state, &parts, &body),
            }
        };
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let (address, service) =
            (listener.local_addr().unwrap(), axum::Router::new().fallback(handler).into_make_service());
        let pems = tls.map(|own| (own.cert.pem().into_bytes(), own.signing_key.serialize_pem().into_bytes()));
        RUNTIME.spawn(async move {
            match pems {
                Some((cert, key)) => {
                    axum_server::from_tcp_rustls(listener, RustlsConfig::from_pem(cert, key).await?)?
                        .serve(service)
                        .await
                }
                None => axum_server::from_tcp(listener)?.serve(service).await,
            }
        });
        address.to_string()
    }

    pub fn asked(&self, ending: &str) -> Vec<Instant> {
        self.script().requests.iter().filter(|(_, path)| path.ends_with(ending)).map(|(at, _)| *at).collect()
    }

    /// Waits until a whole poll has begun and ended since now.
    pub fn polled_again(&self, first_request: &str) {
        let before = self.asked(first_request).len();
        until("more polls", || {
            (self.script().mishaps.is_empty() && self.asked(first_request).len() > before + 4)
                .then_some(())
                .ok_or("too few".into())
        });
    }
}

pub fn status_of(status: u16) -> axum::http::StatusCode {
    status.try_into().unwrap()
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).map_or("", |value| value.to_str().unwrap())
}
