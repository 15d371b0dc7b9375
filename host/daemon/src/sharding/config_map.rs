//! The ConfigMap that holds the shared state. Each write names the version that it read, so two never both succeed.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Api, ObjectMeta};
use serde_json::json;
use unwedge_net::Failure;

use crate::local_cluster::{LocalClusterClient, post_params};
use crate::state::SharedState;

const KEY: &str = "board.json";

pub struct SharedStateConfigMap {
    pub namespace: String,
    pub name: String,
}

pub struct Snapshot {
    pub state: SharedState,
    /// This is `None` if the ConfigMap does not exist yet.
    object: Option<ConfigMap>,
}

impl SharedStateConfigMap {
    pub async fn read(&self, client: &LocalClusterClient) -> Result<Snapshot, Failure> {
        let api = Api::<ConfigMap>::namespaced(client.connect().await?, &self.namespace);
        let object = client.read(api.get(&self.name)).await?;
        let text = object.as_ref().and_then(|object| object.data.as_ref()?.get(KEY));
        let state = serde_json::from_str(text.map_or("{}", String::as_str)).map_err(|error| {
            Failure::new(format!("has a ConfigMap {} that cannot be read ({error}), which can be deleted", self.name))
        })?;
        Ok(Snapshot { state, object })
    }

    /// Gives `false` if the ConfigMap has changed since the snapshot.
    pub async fn write(&self, client: &LocalClusterClient, old: Snapshot, new: &SharedState) -> Result<bool, Failure> {
        let api = Api::<ConfigMap>::namespaced(client.connect().await?, &self.namespace);
        let data = Some([(KEY.to_owned(), json!(new).to_string())].into());
        match old.object {
            Some(object) => client.write(api.replace(&self.name, &post_params(), &ConfigMap { data, ..object })).await,
            None => {
                let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
                client.write(api.create(&post_params(), &ConfigMap { metadata, data, ..ConfigMap::default() })).await
            }
        }
    }
}
