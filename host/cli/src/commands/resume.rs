//! `unwedge resume`: ends a pause.

use reqwest::Method;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::control::{Signer, change, print_with_pauses};

#[derive(clap::Args)]
pub struct Resume {
    /// End everybody's pauses, and not only your own
    #[arg(long)]
    pub all: bool,

    /// Why, for the ledger
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub reason: String,

    #[command(flatten)]
    pub signer: Signer,
}

pub async fn run(args: &Resume, config: &Config) -> anyhow::Result<Exit> {
    let body = json!({"reason": args.reason, "all": args.all});
    let state = change(&args.signer, config, Method::POST, &["resume"], body).await?;
    let text =
        if state["pause"].is_null() { "Changes may start again." } else { "Your pause has ended, but another holds." };
    print_with_pauses(text, &state, 1)
}
