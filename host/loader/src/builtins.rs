//! The built-in policies. `cargo assets` generates their files.

use std::sync::LazyLock;

use unwedge_engine::Manifest;
use unwedge_input::InputText;
use unwedge_providers::provider_names;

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
    plugins().any(|(own, _)| own == name)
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
