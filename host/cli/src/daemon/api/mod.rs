//! The HTTP API. `openapi.json` describes it, and a test holds the two together.

mod actions;
mod causes;
pub mod fleet;
mod gate;
mod metrics;
mod page;
pub mod queries;
mod routes;
pub mod trial;

use std::net::{SocketAddr, TcpListener};

use anyhow::Context;
pub use gate::{Gate, TOKEN_FILE};
pub use routes::Daemon;

use crate::config::Api;

pub struct Server {
    listener: TcpListener,
    gate: Gate,
}

impl Server {
    pub async fn bind(address: SocketAddr, config: &Api, state: &std::path::Path) -> anyhow::Result<Self> {
        let gate = Gate::new(address, config, state).await?;
        let listener =
            TcpListener::bind(address).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listener
            .map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}. Fix: name another with --listen"))?;
        Ok(Self { listener, gate })
    }

    pub fn gate(&self) -> Gate {
        self.gate.clone()
    }

    pub async fn serve(self, daemon: Daemon) -> anyhow::Result<()> {
        let scheme = if self.gate.tls.is_some() { "https" } else { "http" };
        tracing::info!(url = format!("{scheme}://{}", self.listener.local_addr()?), "listening");
        let guard = axum::middleware::from_fn_with_state(self.gate.clone(), gate::guard);
        let service = routes::router(daemon).layer(guard).into_make_service();
        let served = match self.gate.tls {
            Some(tls) => axum_server::from_tcp_rustls(self.listener, tls)?.serve(service).await,
            None => axum_server::from_tcp(self.listener)?.serve(service).await,
        };
        served.context("the API has stopped")
    }
}
