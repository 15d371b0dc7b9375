//! The ConfigMap that holds the shared state. Each write names the version that it read, so two never both win.

use serde_json::{Value, json};
use unwedge_sources::{LocalClusterClient, Write};

use crate::state::SharedState;

const KEY: &str = "board.json";

pub struct SharedStateConfigMap {
    collection: String,
    name: String,
}

impl SharedStateConfigMap {
    pub fn new(namespace: &str, name: String) -> Self {
        Self { collection: format!("/api/v1/namespaces/{namespace}/configmaps"), name }
    }

    /// The state, and its object if there is one yet.
    pub async fn read(&self, home: &LocalClusterClient) -> Result<(SharedState, Option<Value>), String> {
        let object = home.get(&format!("{}/{}", self.collection, self.name)).await?;
        let text = object.as_ref().and_then(|it| it["data"][KEY].as_str()).unwrap_or("{}");
        let damaged =
            |error| format!("has a ConfigMap {} that cannot be read ({error}), which can be deleted", self.name);
        Ok((serde_json::from_str(text).map_err(damaged)?, object))
    }

    /// False if it has changed since it was read.
    pub async fn write(
        &self,
        home: &LocalClusterClient,
        shared_state: &SharedState,
        read: Option<Value>,
    ) -> Result<bool, String> {
        let (how, path, mut object) = match read {
            Some(object) => (Write::Replace, format!("{}/{}", self.collection, self.name), object),
            None => (Write::Create, self.collection.clone(), json!({"metadata": {"name": self.name}})),
        };
        object["data"] = json!({KEY: json!(shared_state).to_string()});
        Ok(home.write(how, &path, &object).await?.is_some())
    }
}
