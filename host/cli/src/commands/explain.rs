//! `unwedge explain`: shows why each policy says what it does about a subject.

use std::sync::Arc;

use anyhow::bail;
use unwedge_daemon::Config;
use unwedge_model::SubjectGraph;
use unwedge_report::{Exit, Output, explanation, print_data, print_problems, print_text};

use crate::client::Client;
use crate::dating::time_of;
use crate::flags::Server;
use crate::runtime::block_on;
use crate::snapshot::{self, Check};
use crate::subject::{find, start_engine};

#[derive(clap::Args)]
#[command(mut_arg("paths", |arg| arg.help("YAML or JSON files, folders of them, or - [default: ask the daemon]")))]
pub struct Explain {
    /// A subject's name or id
    pub subject: String,

    #[command(flatten)]
    pub server: Server,

    #[command(flatten)]
    pub check: Check,
}

pub fn run(args: &Explain, config: Config) -> anyhow::Result<Exit> {
    let check = &args.check;
    let mut problems = Vec::new();
    let explained = if check.paths.is_empty() && !check.clusters.are_named() {
        if !check.policies.paths.is_empty() || check.policies.no_builtins || check.now.is_some() {
            bail!(
                "a daemon explains with its own policies and clock. Fix: name files too, or leave out --policies and --now"
            );
        }
        block_on(async { Client::new(&args.server, &config)?.json(&["explanations", &args.subject], &[]).await })?
    } else {
        let (manifests, unloaded) = crate::loading::loader_for(&config, &check.policies)?
            .load(&crate::flags::named_or_added(&check.policies.paths));
        let rules = config.rules.clone();
        let reading = snapshot::read(check, config, &manifests)?.reading;
        problems = [unloaded, reading.problems].concat();
        print_problems(&problems);
        let graph = Arc::new(SubjectGraph::new(reading.subjects.clone()));
        let (now, _) = time_of(check, reading.times);
        let index = find(&graph, &args.subject).map_err(|why| anyhow::anyhow!("{} {why}", args.subject))?;
        let engine = start_engine(manifests.policies, reading.subjects, rules, now);
        serde_json::to_value(explanation::Explanation::of(&engine, &graph, index, now).run())?
    };
    match check.format.output {
        Output::Json | Output::Yaml => print_data(check.format.output, &explained)?,
        Output::Text => print_text(|out| explanation::write(&explained, out))?,
    }
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
