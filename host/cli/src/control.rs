//! What the commands that change a daemon's plans and controls share.

use std::path::PathBuf;

use anyhow::Context;
use reqwest::Method;
use serde_json::{Value, json};
use unwedge_daemon::Config;
use unwedge_guard::Attribution;
use unwedge_report::plans::{self, PlanView};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::client::{Client, accept};
use crate::flags::Server;

#[derive(clap::Args)]
pub struct Answer {
    /// The plan's id, from `unwedge actions`
    pub plan: String,

    /// Why, for the ledger
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub reason: String,

    #[command(flatten)]
    pub signer: Signer,
}

#[derive(clap::Args)]
pub struct Signer {
    /// Your name, for the ledger. A token that has a name of its own overrules it
    #[arg(long, value_name = "NAME", env = "USER", default_value = "an operator")]
    pub by: String,

    /// The state folder of a daemon on this machine, which has its token if no other is set
    #[arg(long, value_name = "DIR", env = "UNWEDGE_STATE")]
    pub state: Option<PathBuf>,

    #[command(flatten)]
    pub server: Server,
}

pub async fn change(
    signer: &Signer,
    config: &Config,
    method: Method,
    path: &[&str],
    mut body: Value,
) -> anyhow::Result<Value> {
    let mut client = Client::new(&signer.server, config)?;
    client.fall_back_to_local_token(signer.state.as_ref());
    body["by"] = json!(signer.by);
    let answer = accept(client.call(method, path, |request| request.json(&body)).await?)?;
    serde_json::from_str(&answer).context("the server is no unwedge daemon")
}

pub fn print_line(text: &str) -> anyhow::Result<Exit> {
    print_text(|out| writeln!(out, "{}", inert(text))).map(|()| Exit::Clean)
}

pub async fn answer(word: &str, args: &Answer, body: Value, config: &Config) -> anyhow::Result<Exit> {
    let plan = change(&args.signer, config, Method::POST, &["actions", &args.plan, word], body).await?;
    let plan: PlanView = serde_json::from_value(plan)?;
    print_text(|out| plan.write(out)).map(|()| Exit::Clean)
}

/// Prints `text`, and then the pauses in force if there are at least `least` of them.
pub fn print_with_pauses(text: &str, state: &Value, least: usize) -> anyhow::Result<Exit> {
    let pauses: Vec<Attribution> = serde_json::from_value(state["pauses"].clone())?;
    print_line(text)?;
    if pauses.len() >= least {
        print_text(|out| pauses.iter().try_for_each(|pause| plans::write_pause(pause, out)))?;
    }
    Ok(Exit::Clean)
}
