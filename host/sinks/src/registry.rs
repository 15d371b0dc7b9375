//! The list of every kind of sink.

use unwedge_input::{BoundedDuration, FilePath, Name, config_kinds};

use crate::kind::SinkKind;

config_kinds! {
    struct SinkFields {
        name: Name,
        timeout: Option<BoundedDuration>,
        ca_file: Option<FilePath>,
    }

    // The key in the config, a variant, and the module whose `Config` implements `SinkKind`.
    enum Kind: SinkKind {
        "webhook" => Webhook(webhook),
        "slack" => Slack(slack),
        "alertmanager" => Alertmanager(alertmanager),
    }
}
