//! `unwedge pause`: lets no change start.

use reqwest::Method;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::control::{Signer, change, print_with_pauses};

#[derive(clap::Args)]
pub struct Pause {
    /// Why. Every refusal will say it
    #[arg(long, value_name = "TEXT")]
    pub reason: String,

    #[command(flatten)]
    pub signer: Signer,
}

pub async fn run(args: &Pause, config: &Config) -> anyhow::Result<Exit> {
    let state = change(&args.signer, config, Method::POST, &["pause"], json!({"reason": args.reason})).await?;
    let running = state["running"]
        .as_u64()
        .filter(|count| *count > 0)
        .map(|count| format!(" Under way, and left to finish: {count}."));
    print_with_pauses(
        &format!("No change will start until `unwedge resume`.{}", running.unwrap_or_default()),
        &state,
        2,
    )
}
