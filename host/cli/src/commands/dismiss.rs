//! `unwedge dismiss`: keeps one plan from running.

use serde_json::json;
use unwedge_daemon::Config;
use unwedge_report::Exit;

use crate::control::{Answer, answer};

pub async fn run(args: &Answer, config: &Config) -> anyhow::Result<Exit> {
    answer("dismiss", args, json!({"reason": args.reason}), config).await
}
