//! The built-in policies and packages. `cargo assets` generates their files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use unwedge_engine::Manifest;
use unwedge_input::InputText;
use unwedge_model::Package;
use unwedge_providers::provider_names;

use crate::package::summary_of;

pub(crate) struct Builtin {
    pub name: &'static str,
    pub wasm: &'static [u8],
    manifest: &'static str,
}

macro_rules! builtins {
    ($($name:literal),*) => {
        [$(Builtin {
            name: $name,
            wasm: include_bytes!(concat!("../assets/", $name, ".wasm")),
            manifest: include_str!(concat!("../assets/", $name, ".yaml")),
        }),*]
    };
}

pub(crate) const BUILTINS: [Builtin; 7] =
    builtins!["capacity", "demand", "disk-type", "retry-loop", "stale-secret", "stuck-deletion", "wedge"];

/// The one built-in plugin that has no default policy, so it is compiled only for a manifest that names it.
const CEL: (&str, &[u8]) = ("cel", include_bytes!("../assets/cel.wasm"));

/// Every plugin that `builtin:` can name, with its component.
pub(crate) fn plugins() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    BUILTINS.iter().map(|builtin| (builtin.name, builtin.wasm)).chain([CEL])
}

pub fn is_builtin_plugin(name: &str) -> bool {
    plugins().map(|(own, _)| own).chain(package_names()).any(|own| own == name)
}

/// The text of each rule and Mapping of the library, by name. A test shows that it reads.
static LIBRARY: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../assets/library.json")).unwrap_or_default());

pub fn package_names() -> impl Iterator<Item = &'static str> {
    LIBRARY.keys().map(String::as_str)
}

pub fn builtin_package(name: &str) -> Option<Package> {
    // This saves every command from reading the library.
    if plugins().any(|(own, _)| own == name) {
        return None;
    }
    let files = [("policy.yaml".into(), LIBRARY.get(name)?.as_bytes().into())].into();
    let summary = summary_of(&files).unwrap_or_default();
    Some(Package { name: name.into(), version: env!("CARGO_PKG_VERSION").into(), summary, files })
}

pub(crate) static DEFAULTS: LazyLock<Vec<Manifest>> = LazyLock::new(|| {
    let read = |(name, text)| Manifest::read(&InputText::new(format!("builtin:{name}"), text), &provider_names());
    let mut all: Vec<_> = builtin_manifests().into_iter().flat_map(read).flatten().collect();
    for manifest in &mut all {
        manifest.is_default = true;
    }
    all
});

pub fn builtin_names() -> [&'static str; BUILTINS.len()] {
    BUILTINS.map(|builtin| builtin.name)
}

pub fn builtin_manifests() -> [(&'static str, &'static str); BUILTINS.len()] {
    BUILTINS.map(|builtin| (builtin.name, builtin.manifest))
}
