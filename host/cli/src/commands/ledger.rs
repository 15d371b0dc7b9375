//! `unwedge ledger`: prints the ledger.

use std::io::Write;

use anyhow::Context;
use serde_json::Value;
use unwedge_daemon::Config;
use unwedge_report::terminal::InertJson;
use unwedge_report::{Exit, print_text};

use crate::client::{Client, accept};
use crate::flags::Server;

#[derive(clap::Args)]
pub struct Ledger {
    /// Begin after the line with this `seq`
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    pub after: u64,

    #[command(flatten)]
    pub server: Server,
}

pub async fn run(args: &Ledger, config: &Config) -> anyhow::Result<Exit> {
    let client = Client::new(&args.server, config)?;
    let mut after = args.after;
    loop {
        let page = accept(client.send(&["ledger"], &[("after", &after.to_string())]).await?)?;
        let Some(last) = page.lines().last() else { return Ok(Exit::Clean) };
        let seq = serde_json::from_str::<Value>(last).ok().and_then(|line| line["seq"].as_u64());
        after = seq.filter(|seq| *seq > after).context("the server is no unwedge daemon")?;
        print_text(|out| InertJson(out).write_all(page.as_bytes()))?;
    }
}
