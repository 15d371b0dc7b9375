//! The documents of a registry, and the CNCF layout of a component in them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use unwedge_input::Diagnostic;

use crate::about::About;
use crate::reference::{Digest, Reference};

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const EMPTY: &str = "application/vnd.oci.empty.v1+json";
const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";
const WASM: &str = "application/wasm";

/// What a registry must accept as a manifest.
pub const LARGEST_DOCUMENT: u64 = 4 << 20;
/// As for a plugin in a file.
pub const LARGEST_PLUGIN: u64 = 256 << 20;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_type: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
}

impl Descriptor {
    pub fn of(media_type: &str, bytes: &[u8]) -> Self {
        let media_type = media_type.into();
        let digest = Digest::of(bytes);
        let size = bytes.len() as u64;
        Self { media_type, digest, size, artifact_type: None, annotations: BTreeMap::new() }
    }

    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.annotations.insert(key.into(), value.into());
        self
    }
}

/// A manifest or a list of them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub artifact_type: Option<String>,
    pub config: Option<Descriptor>,
    pub layers: Vec<Descriptor>,
    pub subject: Option<Descriptor>,
    /// Kept as raw JSON, because other tools wrote these entries and they may be written back.
    pub manifests: Option<Vec<serde_json::Value>>,
}

impl Document {
    /// Bytes that are not a document read as an empty one.
    pub fn read(bytes: &[u8]) -> Self {
        serde_json::from_slice(bytes).unwrap_or_default()
    }

    pub fn listed(&self) -> impl Iterator<Item = Descriptor> {
        self.manifests.iter().flatten().filter_map(|entry| Descriptor::deserialize(entry).ok())
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Descriptor> {
        self.config.iter().chain(&self.layers)
    }

    /// The layer that is the component.
    pub fn component(&self, reference: &Reference) -> Result<&Descriptor, Diagnostic> {
        let wrong = |message: String| {
            let fix = format!(
                "publish it with `unwedge push`, or with `oras push REF --artifact-type {WASM_CONFIG} FILE:{WASM}`"
            );
            Err(reference.problem(message, fix))
        };
        match (self.config.as_ref().map(|config| config.media_type.as_str()), &self.layers[..]) {
            (None, _) if self.manifests.is_some() => wrong("is a list of images, not a plugin".into()),
            (None, _) => wrong("has no manifest that can be read".into()),
            (Some(WASM_CONFIG | EMPTY), [layer]) if layer.media_type == WASM => Ok(layer),
            (Some(WASM_CONFIG | EMPTY), [layer]) => {
                wrong(format!("has a layer of type {:.100}, not {WASM}", layer.media_type))
            }
            (Some(WASM_CONFIG | EMPTY), layers) => wrong(format!("has {} layers, and a plugin has one", layers.len())),
            (Some(other), _) => wrong(format!("has a config of type {other:.100}, not {WASM_CONFIG}")),
        }
    }
}

pub fn list(manifests: impl Serialize) -> Vec<u8> {
    json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests}).to_string().into_bytes()
}

/// A plugin to publish.
pub struct Component<'a> {
    pub wasm: &'a [u8],
    pub about: About,
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

impl Component<'_> {
    /// Its manifest and its config. All comes from the bytes, so that they always give the same digest.
    pub(crate) fn documents(&self) -> [Vec<u8>; 2] {
        let layer = Descriptor::of(WASM, self.wasm).annotated("org.opencontainers.image.title", "plugin.wasm");
        let config = json!({
            "created": "1970-01-01T00:00:00Z", "architecture": "wasm", "os": "wasip2", "layerDigests": [layer.digest],
            "component": {"exports": self.exports, "imports": self.imports},
        });
        let config = config.to_string().into_bytes();
        let manifest = json!({
            "schemaVersion": 2, "mediaType": MANIFEST, "config": Descriptor::of(WASM_CONFIG, &config), "layers": [layer],
            "annotations": {
                "org.opencontainers.image.description": self.about.summary,
                "org.opencontainers.image.version": self.about.version,
            },
        });
        [manifest.to_string().into_bytes(), config]
    }
}
