use std::sync::Arc;

use anyhow::bail;
use jiff::Timestamp;
use unwedge_engine::{Engine, History, Policies};
use unwedge_guard::{PlanManager, Rules};
use unwedge_input::did_you_mean;
use unwedge_model::{Changes, Subject, SubjectGraph, SubjectIndex};

use crate::args::Explain;
use crate::dating::time_of;
use crate::{block_on, check, client};
use unwedge_daemon::Config;
use unwedge_report::{Exit, Output, complain_of, explanation, print_json, print_text};

pub fn run(args: &Explain, config: Config) -> anyhow::Result<Exit> {
    let (check, mut problems) = (&args.check, Vec::new());
    let explained = if check.paths.is_empty() && !check.cluster.is_named() {
        if !check.policies.paths.is_empty() || check.policies.no_builtins || check.now.is_some() {
            bail!(
                "a daemon explains with its own policies and clock. Fix: name files too, or leave out --policies and --now"
            );
        }
        block_on(client::explanation(&args.subject, &args.server, &config))?
    } else {
        let (manifests, unloaded) = crate::loading::loader_for(&config, &check.policies)?.load(&check.policies.paths);
        let (rules, reading) = (config.rules.clone(), check::read(check, check::texts(check), config, &manifests)?);
        problems = [unloaded, reading.problems].concat();
        complain_of(&problems);
        let (graph, now) = (Arc::new(SubjectGraph::new(reading.subjects.clone())), time_of(check, reading.times).0);
        let index = find(&graph, &args.subject).map_err(|why| anyhow::anyhow!("{} {why}", args.subject))?;
        let engine = first_sight(manifests.policies, reading.subjects, rules, now);
        explanation::Explanation::of(&engine, &graph, index, now).run()
    };
    match check.format.output {
        Output::Json => print_json(&explained)?,
        Output::Text => print_text(|out| explanation::write(&explained, out))?,
    }
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}

/// A snapshot has no guard. Its answers are those of a daemon that has just been started on these subjects.
pub fn first_sight(policies: Policies, put: Vec<Subject>, rules: Rules, now: Timestamp) -> Engine {
    let mut engine = Engine::new(policies, History::default(), PlanManager::dry_run(rules));
    let is_incomplete = put.iter().any(|subject| subject.doubt.is_some());
    engine.step(Changes { put, is_incomplete, ..Changes::default() }, now);
    engine
}

/// The one subject with a name or id, or the rest of a sentence on why there is none.
pub fn find(graph: &SubjectGraph, name: &str) -> Result<SubjectIndex, String> {
    match graph.named(name)[..] {
        [index] => Ok(index),
        [] if graph.is_empty() => Err("is no subject, and there are none. Fix: supply its object".into()),
        [] => {
            let mut names: Vec<_> = graph.iter().map(|(_, subject)| &*subject.name).collect();
            names.sort_by_cached_key(|known| {
                std::cmp::Reverse(known.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count())
            });
            Err(format!("is no subject. Fix: {}", did_you_mean(name, &names[..names.len().min(10)])))
        }
        ref several => {
            let ids: Vec<_> = several.iter().take(10).map(|&index| &*graph[index].id).collect();
            Err(format!("is the name of several subjects. Fix: use one of: {}", ids.join(", ")))
        }
    }
}
