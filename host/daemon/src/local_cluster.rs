//! The connection to the cluster that the daemon runs in, for its own objects: Policies, Leases, Events and reports.

use kube::api::{PatchParams, PostParams};
use tokio::sync::Mutex;
use unwedge_net::Failure;
use unwedge_sources::{SourceConfig, kube_client};

const FIELD_MANAGER: &str = "unwedge";

pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.into()), ..PostParams::default() }
}

pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
}

/// Connects on first use, and again after the connection or its credentials have failed.
///
/// Build a request on the client from [`connect`](Self::connect), and pass it to one of the other methods.
pub struct LocalClusterClient {
    source: SourceConfig,
    connection: Mutex<Option<kube::Client>>,
}

impl LocalClusterClient {
    pub fn new(source: SourceConfig) -> Self {
        Self { source, connection: Mutex::default() }
    }

    pub fn source(&self) -> &SourceConfig {
        &self.source
    }

    pub async fn connect(&self) -> Result<kube::Client, Failure> {
        let mut connection = self.connection.lock().await;
        match &*connection {
            Some(client) => Ok(client.clone()),
            None => Ok(connection.insert(kube_client(&self.source).await?).clone()),
        }
    }

    pub async fn send<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        let failure = match request.await {
            Ok(response) => return Ok(response),
            Err(error) => to_failure(error),
        };
        if failure.status.is_none() || failure.is(401) {
            *self.connection.lock().await = None;
        }
        Err(failure)
    }

    /// Gives `None` if the object or its kind does not exist.
    pub async fn read<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<Option<T>, Failure> {
        match self.send(request).await {
            Err(failure) if failure.is(404) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Gives `false` if another writer was first, or if the object or its namespace is gone.
    pub async fn write<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<bool, Failure> {
        match self.send(request).await {
            Err(failure) if failure.is_any(&[404, 409]) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }
}

fn to_failure(error: kube::Error) -> Failure {
    match error {
        kube::Error::Service(error) => match error.downcast::<Failure>() {
            Ok(failure) => *failure,
            Err(error) => Failure::transport(&*error),
        },
        // The text of these can quote the response.
        kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) | kube::Error::Api(_) => {
            Failure::new("answered, but not as Kubernetes does")
        }
        error => Failure::transport(&error),
    }
}
