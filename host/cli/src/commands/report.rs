//! `unwedge report`: prints a subject's timeline as Markdown.

use unwedge_daemon::Config;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::client::{Client, accept};
use crate::flags::Server;

#[derive(clap::Args)]
pub struct Report {
    /// A subject's name or id. It may have been deleted
    pub subject: String,

    #[command(flatten)]
    pub server: Server,
}

pub async fn run(report: &Report, config: &Config) -> anyhow::Result<Exit> {
    let page = accept(Client::new(&report.server, config)?.send(&["reports", &report.subject], &[]).await?)?;
    print_text(|out| page.lines().try_for_each(|line| writeln!(out, "{}", inert(line))))?;
    Ok(Exit::Clean)
}
