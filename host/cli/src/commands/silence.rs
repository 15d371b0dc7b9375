//! `unwedge silence`: stops a subject's notices and actions for a time.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::control::{Signer, change, print_line};
use crate::flags::duration;

#[derive(clap::Args)]
pub struct Silence {
    /// A subject's name or id. What belongs to it is silenced too
    pub subject: String,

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
}

pub async fn run(args: &Silence, config: &Config) -> anyhow::Result<Exit> {
    let length = humantime::format_duration(args.length).to_string();
    let body = json!({"subject": args.subject, "policy": args.policy, "for": length, "reason": args.reason});
    let silence: unwedge_guard::Silence =
        serde_json::from_value(change(&args.signer, config, Method::POST, &["silences"], body).await?)?;
    print_line(&format!(
        "{} is silenced until {:.0}. To end that early: unwedge unsilence {}",
        silence.subject, silence.until, silence.id
    ))
}
