use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::Context;
use axum_server::tls_rustls::RustlsAcceptor;

use super::auth::{self, Auth};
use super::connections::{Connections, server};
use super::context::Daemon;
use super::routes;
use crate::config::Config;

const IDLE: Duration = Duration::from_secs(30);

pub struct Server {
    listener: TcpListener,
    auth: Auth,
}

impl Server {
    pub async fn bind(address: SocketAddr, config: &Config, state: &std::path::Path) -> anyhow::Result<Self> {
        let takes_cluster_tokens = config.cluster.as_ref().is_some_and(|cluster| cluster.auth);
        let auth = Auth::new(address, &config.api, takes_cluster_tokens, state).await?;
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
        let auth = axum::middleware::from_fn_with_state(self.auth.clone(), auth::middleware);
        let service = routes::router(daemon).layer(auth).into_make_service_with_connect_info::<SocketAddr>();
        let server = server(self.listener)?;
        let connections = Connections::closing_after(IDLE);
        let served = match self.auth.tls {
            Some(tls) => server.acceptor(RustlsAcceptor::new(tls).acceptor(connections)).serve(service).await,
            None => server.acceptor(connections).serve(service).await,
        };
        served.context("the API has stopped")
    }
}
