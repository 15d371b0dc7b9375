//! `unwedge silence`: stops the notices and actions of some subjects for a time.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::client::Client;
use crate::control::{Signer, change, print_line};
use crate::flags::{Selector, duration};

pub const EXAMPLES: &str = "\
Examples:
  unwedge silence gpu --for 4h --reason 'waiting for quota'
  unwedge silence --source prod-eu --for 2h --reason upgrade     also what appears meanwhile, and its loss
  unwedge silence -n batch -l team=video --for 1d --reason move";

#[derive(clap::Args)]
pub struct Silence {
    /// A subject's name or id. What belongs to it is silenced too
    #[arg(required_unless_present = "selector", conflicts_with = "selector")]
    pub subject: Option<String>,

    /// For how long, such as 4h
    #[arg(long = "for", value_name = "DURATION", value_parser = duration)]
    pub length: Duration,

    /// Why
    #[arg(long, value_name = "TEXT")]
    pub reason: String,

    /// Silence only this policy
    #[arg(long, value_name = "NAME")]
    pub policy: Option<String>,

    #[command(flatten)]
    pub signer: Signer,

    #[command(flatten)]
    pub selector: Selector,
}

pub async fn run(args: &Silence, config: &Config) -> anyhow::Result<Exit> {
    args.selector.check()?;
    let length = humantime::format_duration(args.length).to_string();
    let body = json!({"subject": args.subject, "match": args.selector.to_match(), "policy": args.policy, "for": length, "reason": args.reason});
    let silence: unwedge_guard::Silence =
        serde_json::from_value(change(&args.signer, config, Method::POST, &["silences"], body).await?)?;
    if silence.matches.is_some() && takes_nothing_yet(args, config).await {
        tracing::warn!("no subject fits yet. If one should, check the spelling");
    }
    print_line(&format!(
        "Silenced {} until {:.0}. To end that early: unwedge unsilence {}",
        silence.scope(),
        silence.until,
        silence.id
    ))
}

/// In doubt it says no: the filters of a list take no wildcards, and reading may need a token that was not given.
async fn takes_nothing_yet(args: &Silence, config: &Config) -> bool {
    let filters = args.selector.query();
    let query: Vec<_> = filters.iter().map(|(name, value)| (*name, value.as_str())).chain([("limit", "1")]).collect();
    let Ok(client) = Client::new(&args.signer.server, config) else { return false };
    query.iter().all(|(_, value)| !value.contains(['*', '?']))
        && client.json(&["subjects"], &query).await.is_ok_and(|page| page["subjects"] == json!([]))
}
