//! The HTTP API. `openapi.json` describes it, and a test holds the two together.

mod actions;
mod auth;
mod causes;
mod connections;
mod merge;
mod metrics;
mod page;
mod places;
pub mod queries;
mod routes;
pub mod spread;
pub mod trial;

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::Context;
pub use auth::{Auth, TOKEN_FILE};
use axum_server::tls_rustls::RustlsAcceptor;
pub use connections::Connections;
pub use routes::Daemon;

use crate::config::Api;

const IDLE: Duration = Duration::from_secs(30);

/// The timer ends a request whose headers take 30 seconds, however they trickle in.
pub fn server(listener: TcpListener) -> std::io::Result<axum_server::Server<SocketAddr>> {
    let mut server = axum_server::from_tcp(listener)?;
    server.http_builder().http1().timer(hyper_util::rt::TokioTimer::new());
    Ok(server)
}

pub struct Server {
    listener: TcpListener,
    auth: Auth,
}

impl Server {
    pub async fn bind(address: SocketAddr, config: &Api, state: &std::path::Path) -> anyhow::Result<Self> {
        let auth = Auth::new(address, config, state).await?;
        let listener =
            TcpListener::bind(address).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener
            .map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}. Fix: name another with --listen"))?;
        Ok(Self { listener, auth })
    }

    pub fn auth(&self) -> Auth {
        self.auth.clone()
    }

    pub async fn serve(self, daemon: Daemon) -> anyhow::Result<()> {
        let scheme = if self.auth.tls.is_some() { "https" } else { "http" };
        tracing::info!(url = format!("{scheme}://{}", self.listener.local_addr()?), "listening");
        let guard = axum::middleware::from_fn_with_state(self.auth.clone(), auth::guard);
        let service = routes::router(daemon).layer(guard).into_make_service_with_connect_info::<SocketAddr>();
        let (server, connections) = (server(self.listener)?, Connections::closing_after(IDLE));
        let served = match self.auth.tls {
            Some(tls) => server.acceptor(RustlsAcceptor::new(tls).acceptor(connections)).serve(service).await,
            None => server.acceptor(connections).serve(service).await,
        };
        served.context("the API has stopped")
    }
}
