//! `unwedge unsilence`: ends a silence early.

use reqwest::Method;
use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::control::{Signer, change, print_line};

#[derive(clap::Args)]
pub struct Unsilence {
    /// The silence's id, from `unwedge actions`
    pub silence: String,

    /// Why, for the ledger
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub reason: String,

    #[command(flatten)]
    pub signer: Signer,
}

pub async fn run(args: &Unsilence, config: &Config) -> anyhow::Result<Exit> {
    let silence =
        change(&args.signer, config, Method::DELETE, &["silences", &args.silence], json!({"reason": args.reason}))
            .await?;
    print_line(&format!(
        "The silence of {} has ended.",
        serde_json::from_value::<unwedge_guard::Silence>(silence)?.scope()
    ))
}
