//! The documents of a registry, and how a component or a package is laid out in them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use unwedge_input::Diagnostic;
use unwedge_model::{Content, Package};

use crate::about::About;
use crate::archive::{self, ArchiveError};
use crate::reference::{Digest, Reference, is_listed_name};

pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const EMPTY: &str = "application/vnd.oci.empty.v1+json";
const WASM_CONFIG: &str = "application/vnd.wasm.config.v0+json";
const WASM: &str = "application/wasm";
const PACKAGE: &str = "application/vnd.unwedge.package.v1";
const ARCHIVE: &str = "application/vnd.unwedge.package.layer.v1.tar+gzip";
const TITLE: &str = "org.opencontainers.image.title";
const DESCRIPTION: &str = "org.opencontainers.image.description";
const VERSION: &str = "org.opencontainers.image.version";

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
    annotations: Option<BTreeMap<String, serde_json::Value>>,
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

    /// The layer that is the component or the package.
    pub fn layer(&self, reference: &Reference) -> Result<&Descriptor, Diagnostic> {
        let wrong = |message: String| {
            let fix = format!(
                "publish it with `unwedge push`, or with `oras push REF --artifact-type {WASM_CONFIG} FILE:{WASM}`"
            );
            Err(reference.problem(message, fix))
        };
        match (self.config.as_ref().map(|config| config.media_type.as_str()), &self.layers[..]) {
            (None, _) if self.manifests.is_some() => wrong("is a list of images, not a plugin".into()),
            (None, _) => wrong("has no manifest that can be read".into()),
            (Some(WASM_CONFIG | EMPTY), [layer]) if [WASM, ARCHIVE].contains(&&*layer.media_type) => Ok(layer),
            (Some(WASM_CONFIG | EMPTY), [layer]) => {
                wrong(format!("has a layer of type {:.100}, not {WASM}", layer.media_type))
            }
            (Some(WASM_CONFIG | EMPTY), layers) => wrong(format!("has {} layers, and a plugin has one", layers.len())),
            (Some(other), _) => wrong(format!("has a config of type {other:.100}, not {WASM_CONFIG}")),
        }
    }

    /// What the bytes of that layer are.
    pub fn content(&self, reference: &Reference, bytes: &[u8]) -> Result<Content, Diagnostic> {
        let layer = self.layer(reference)?;
        if layer.media_type == WASM {
            return Ok(Content::Component(bytes.into()));
        }
        let fix = "do not use it, and ask its publisher to publish it with `unwedge push`";
        let said = |key| self.annotations.as_ref()?.get(key)?.as_str().map(str::to_owned);
        let name = layer.annotations.get(TITLE).filter(|name| is_listed_name(name)).cloned();
        let (name, version) =
            name.zip(said(VERSION)).ok_or_else(|| reference.problem("is a package with no name or no version", fix))?;
        let files = archive::unpack(bytes, &name).map_err(|error| reference.problem(error, fix))?;
        Ok(Content::Package(Package { name, version, summary: said(DESCRIPTION).unwrap_or_default(), files }))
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

/// An artifact that is ready to be pushed. All comes from its content, so that it always has the same digest.
pub struct Publication {
    pub(crate) version: String,
    pub(crate) manifest: Vec<u8>,
    /// Its config and its layer.
    pub(crate) blobs: [Vec<u8>; 2],
}

impl Publication {
    /// In the CNCF layout for Wasm.
    pub fn of_component(Component { wasm, about, imports, exports }: Component<'_>) -> Self {
        let layer = Descriptor::of(WASM, wasm).annotated(TITLE, "plugin.wasm");
        let config = json!({
            "created": "1970-01-01T00:00:00Z", "architecture": "wasm", "os": "wasip2", "layerDigests": [layer.digest],
            "component": {"exports": exports, "imports": imports},
        });
        let config = config.to_string().into_bytes();
        let manifest = json!({
            "schemaVersion": 2, "mediaType": MANIFEST, "config": Descriptor::of(WASM_CONFIG, &config), "layers": [layer],
            "annotations": {DESCRIPTION: about.summary, VERSION: about.version},
        });
        Self { version: about.version, manifest: manifest.to_string().into_bytes(), blobs: [config, wasm.into()] }
    }

    pub fn of_package(package: &Package) -> Result<Self, ArchiveError> {
        let archive = archive::pack(package)?;
        let layer = Descriptor::of(ARCHIVE, &archive).annotated(TITLE, &package.name);
        let config = b"{}".to_vec();
        let manifest = json!({
            "schemaVersion": 2, "mediaType": MANIFEST, "artifactType": PACKAGE, "config": Descriptor::of(EMPTY, &config),
            "layers": [layer.annotated("io.deis.oras.content.unpack", "true")],
            "annotations": {DESCRIPTION: package.summary, VERSION: package.version},
        });
        let version = package.version.clone();
        Ok(Self { version, manifest: manifest.to_string().into_bytes(), blobs: [config, archive] })
    }
}
