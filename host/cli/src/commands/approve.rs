//! `unwedge approve`: lets one plan run.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::client::Client;
use crate::control::{Answer, answer};

#[derive(clap::Args)]
pub struct Approve {
    #[command(flatten)]
    pub answer: Answer,

    /// Approve it although it has been dismissed
    #[arg(long)]
    pub undo_dismissal: bool,
}

pub async fn run(args: &Approve, config: &Config) -> anyhow::Result<Exit> {
    let mut body = json!({"reason": args.answer.reason});
    if args.undo_dismissal {
        let plan = Client::new(&args.answer.signer.server, config)?.json(&["actions", &args.answer.plan], &[]).await?;
        body["dismissal"] = plan["dismissal"]["at"].clone();
    }
    answer("approve", &args.answer, body, config).await
}
