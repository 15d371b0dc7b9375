//! The arguments of the commands about actions.

use std::path::PathBuf;
use std::time::Duration;

use super::{Format, Server, duration};

#[derive(clap::Args)]
pub struct Actions {
    /// Show only this plan, with its lines of the ledger
    pub plan: Option<String>,

    /// Show only the plans in these states, such as pending,running
    #[arg(long, value_name = "STATES", conflicts_with = "plan")]
    pub states: Option<String>,

    #[command(flatten)]
    pub server: Server,

    #[command(flatten)]
    pub format: Format,
}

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
pub struct Approve {
    #[command(flatten)]
    pub answer: Answer,

    /// Approve it although it has been dismissed
    #[arg(long)]
    pub undo_dismissal: bool,
}

#[derive(clap::Args)]
pub struct Pause {
    /// Why. Every refusal will say it
    #[arg(long, value_name = "TEXT")]
    pub reason: String,

    #[command(flatten)]
    pub signer: Signer,
}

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

#[derive(clap::Args)]
pub struct Ledger {
    /// Begin after the line with this `seq`
    #[arg(long, value_name = "SEQ", default_value_t = 0)]
    pub after: u64,

    #[command(flatten)]
    pub server: Server,
}

#[derive(clap::Args)]
pub struct Signer {
    /// Your name, for the ledger
    #[arg(long, value_name = "NAME", env = "USER", default_value = "an operator")]
    pub by: String,

    /// The state folder of a daemon on this machine, which has its token if no other is set
    #[arg(long, value_name = "DIR", env = "UNWEDGE_STATE")]
    pub state: Option<PathBuf>,

    #[command(flatten)]
    pub server: Server,
}
