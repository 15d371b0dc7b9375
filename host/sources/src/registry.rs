//! The list of every kind of source.

use std::collections::BTreeMap;

use unwedge_input::{BoundedDuration, Name, Scalar, config_kinds};

use crate::source::Source;

config_kinds! {
    struct SourceFields {
        name: Name,
        interval: Option<BoundedDuration>,
        timeout: Option<BoundedDuration>,
        shard: Option<u32>,
        kubectl_context: Option<String>,
        labels: Option<BTreeMap<String, Scalar>>,
    }

    // The key in the config, a variant, and the module whose `Config` implements `Source`.
    enum Kind: Source {
        "kubernetes" => Kubernetes(kubernetes),
        "rackspaceSpot" => Spot(spot),
        "otcCce" => Cce(cce),
        "files" => Folder(folder),
    }
}
