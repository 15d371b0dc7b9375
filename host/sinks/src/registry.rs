//! The list of every kind of sink.

use unwedge_guard::{AlertType, MatchFields};
use unwedge_input::{BoundedDuration, FilePath, Name, OneOrMany, config_kinds};
use unwedge_model::Verdict;

use crate::kind::SinkKind;

config_kinds! {
    struct SinkFields {
        name: Name,
        timeout: Option<BoundedDuration>,
        ca_file: Option<FilePath>,
        give_up_after: Option<BoundedDuration>,
        r#match: Option<MatchFields>,
        verdicts: Option<OneOrMany<Verdict>>,
        types: Option<OneOrMany<AlertType>>,
        tenants: Option<OneOrMany<String>>,
    }

    // The key in the config, a variant, and the module whose `Config` implements `SinkKind`.
    enum Kind: SinkKind {
        "webhook" => Webhook(webhook),
        "slack" => Slack(slack),
        "alertmanager" => Alertmanager(alertmanager),
        "pagerDuty" => PagerDuty(pager_duty),
        "heartbeat" => Heartbeat(heartbeat),
    }
}
