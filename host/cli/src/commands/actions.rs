//! `unwedge actions`: lists plans.

use unwedge_daemon::Config;
use unwedge_report::plans::{self, Overview, PlanView};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, Output, print_data, print_text};

use crate::client::Client;
use crate::flags::{Format, Server};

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

pub async fn run(args: &Actions, config: &Config) -> anyhow::Result<Exit> {
    let client = Client::new(&args.server, config)?;
    let answer = match &args.plan {
        Some(plan) => client.json(&["actions", plan], &[]).await?,
        None => match &args.states {
            Some(states) => client.json(&["actions"], &[("state", states)]).await?,
            None => client.json(&["actions"], &[]).await?,
        },
    };
    match (args.format.output, &args.plan) {
        (Output::Json | Output::Yaml, _) => print_data(args.format.output, &answer)?,
        (Output::Text, None) => {
            let overview: Overview = serde_json::from_value(answer)?;
            print_text(|out| overview.write(out))?;
        }
        (Output::Text, Some(_)) => {
            let records: Vec<unwedge_guard::LedgerLine> = serde_json::from_value(answer["ledger"].clone())?;
            let plan: PlanView = serde_json::from_value(answer)?;
            print_text(|out| {
                plan.write(out)?;
                records.iter().try_for_each(|record| {
                    writeln!(out, "{:.0}  {}", record.at, inert(&plans::describe_event(&record.event)))
                })
            })?;
        }
    }
    Ok(Exit::Clean)
}
