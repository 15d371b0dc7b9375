//! What a registry holds under one reference.

use std::collections::BTreeMap;
use std::sync::Arc;

/// A plugin alone, or a package.
#[derive(Clone, Debug)]
pub enum Content {
    Component(Arc<[u8]>),
    Package(Package),
}

/// A folder with a policy, Mappings or Catalogs, as it is published.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    pub version: String,
    pub summary: String,
    /// By their path within the folder, with `/` between its parts.
    pub files: BTreeMap<String, Arc<[u8]>>,
}
