//! Why each policy says what it does about one subject. Programs rely on the JSON: add to it, and change nothing.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use unwedge_engine::{Engine, Policy};
use unwedge_guard::Mode;
use unwedge_model::{Finding, SubjectGraph, SubjectIndex, Verdict};
use unwedge_sandbox::{Read, Trace};

use crate::facts::{self, is_blank, line};
use crate::json;
use crate::plans::PlanView;
use crate::terminal::{FAINT, STRONG, inert, style};

/// The JSON has the rest.
const READS_SHOWN: usize = 40;

/// All that an explanation takes from the engine, so that the policies can be run without it.
pub struct Explanation {
    policies: Vec<Explained>,
    graph: Arc<SubjectGraph>,
    index: SubjectIndex,
    now: Timestamp,
}

struct Explained {
    policy: Policy,
    mode: Mode,
    suspension: Option<Finding>,
    plans: Vec<PlanView>,
}

impl Explanation {
    pub fn of(engine: &Engine, graph: &Arc<SubjectGraph>, index: SubjectIndex, now: Timestamp) -> Self {
        let plans: Vec<_> =
            engine.plan_manager().plans().filter(|plan| plan.proposal.subject.id == graph[index].id).collect();
        let policies = engine.policies().queues().iter().map(|queue| Explained {
            policy: queue.policy.clone(),
            mode: engine.plan_manager().rules().ceiling.cap(queue.policy.author()),
            suspension: queue.suspension(now).cloned(),
            plans: plans
                .iter()
                .filter(|plan| plan.proposal.author.policy == queue.policy.author().policy)
                .map(|plan| PlanView::of(plan, engine.plan_manager().controls()))
                .collect(),
        });
        Self { policies: policies.collect(), graph: graph.clone(), index, now }
    }

    pub fn run(self) -> json::Explanation {
        explain(self.policies, &self.graph, self.index, self.now)
    }
}

fn explain(
    policies: Vec<Explained>,
    graph: &Arc<SubjectGraph>,
    index: SubjectIndex,
    now: Timestamp,
) -> json::Explanation {
    let mut known = HashMap::new();
    let mut describe_read = |read: Read| {
        let Some(of) = read.of else {
            return json::FactRead { subject: None, fact: "query".into(), key: Some(read.key), value: Value::Null };
        };
        let all = known.entry(of).or_insert_with(|| facts::of(graph, of));
        let fact = facts::key(read.fact);
        let key = Some(read.key).filter(|key| !key.is_empty());
        let value = key.as_ref().map_or(&all[&fact], |key| &all[&fact][key]).clone();
        json::FactRead { subject: Some(graph[of].id.clone()), fact, key, value }
    };
    let describe = |Explained { policy, mode, suspension, plans }| {
        let manifest = policy.manifest();
        let not_matched = policy.mismatch_reason(&graph[index]);
        let run = not_matched.is_none().then(|| {
            let (finding, trace) = match suspension {
                Some(finding) => (Some(finding), Trace::default()),
                None => policy.explain(graph, index, now),
            };
            json::PolicyRun {
                finding: finding.map(|finding| json::finding(graph, index, &manifest.name, &finding)),
                plans,
                reads: trace.reads.into_iter().map(&mut describe_read).collect(),
                more_reads: trace.is_cut,
                log: trace.log.into_iter().map(|(level, text)| json::LogLine { level, text }).collect(),
                in_force: trace.in_force,
                fuel: trace.fuel,
            }
        });
        json::ExplainedPolicy {
            name: manifest.name.to_string(),
            file: manifest.file.clone(),
            plugin: policy.plugin().description().name.clone(),
            version: policy.plugin().description().version.clone(),
            mode,
            settings: policy.settings(),
            not_matched,
            run,
        }
    };
    json::Explanation { now, subject: facts::of(graph, index), policies: policies.into_iter().map(describe).collect() }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn fact(out: &mut dyn Write, indent: usize, name: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{:indent$}{FAINT}{}:{FAINT:#} {}", "", inert(name), inert(text))
}

pub fn write(explanation: &Value, out: &mut dyn Write) -> io::Result<()> {
    let subject = &explanation["subject"];
    writeln!(out, "{STRONG}{}{STRONG:#}", inert(&format!("{} {}", line(&subject["kind"]), line(&subject["name"]))))?;
    let shown = subject
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, value)| !is_blank(value) && !matches!(key.as_str(), "kind" | "name"));
    shown.into_iter().try_for_each(|(key, value)| fact(out, 2, key, &line(value)))?;
    for fault in
        list(&subject["faults"]).iter().filter(|fault| fault["class"] != "pending" || !fault["known"].is_null())
    {
        let name = fault["known"]["entry"]
            .as_str()
            .map_or("no catalog entry fits".into(), |entry| format!("catalog entry {entry} fits"));
        fact(
            out,
            2,
            &name,
            &line(Some(&fault["summary"]).filter(|summary| summary.is_string()).unwrap_or(&fault["message"])),
        )?;
    }
    for policy in list(&explanation["policies"]) {
        let [name, plugin, version, mode] = ["name", "plugin", "version", "mode"].map(|key| line(&policy[key]));
        write!(out, "\n{STRONG}Policy {}{STRONG:#}", inert(&name))?;
        match policy["notMatched"].as_str() {
            Some(why) => writeln!(out, " does not match: {}.", inert(why))?,
            None => {
                writeln!(out, " {}", inert(&format!("({plugin} {version}, {mode})")))?;
                write_policy(policy, &subject["id"], out)?;
            }
        }
    }
    Ok(())
}

fn write_policy(policy: &Value, own: &Value, out: &mut dyn Write) -> io::Result<()> {
    fact(out, 2, "settings", &line(&policy["settings"]))?;
    if !is_blank(&policy["inForce"]) {
        fact(out, 2, "in force here", &line(&policy["inForce"]))?;
    }
    let reads = list(&policy["reads"]);
    for read in reads.iter().take(READS_SHOWN) {
        let key = read["key"].as_str().map(|key| format!("[{key}]")).unwrap_or_default();
        let of = read["subject"]
            .as_str()
            .filter(|id| own != id)
            .map(|id| format!(" of {}", id.rsplit('/').next().unwrap_or(id)));
        let value = if read["subject"].is_null() { "all within its match".into() } else { line(&read["value"]) };
        fact(out, 2, &format!("read {}{key}{}", line(&read["fact"]), of.unwrap_or_default()), &value)?;
    }
    if reads.len() > READS_SHOWN {
        fact(out, 2, "read", "more, which `-o json` lists")?;
    }
    list(&policy["log"]).iter().try_for_each(|entry| {
        fact(out, 2, &format!("log, {}", line(&entry["level"])), line(&entry["text"]).trim_end())
    })?;
    fact(out, 2, "fuel", &line(&policy["fuel"]))?;
    let finding = &policy["finding"];
    let Ok(verdict) = serde_json::from_value::<Verdict>(finding["verdict"].clone()) else {
        return writeln!(out, "  It says nothing.");
    };
    let said = format!("({}) {}", line(&finding["code"]), line(&finding["message"]));
    writeln!(out, "  {0}{1}{0:#} {2}", style(verdict), verdict.name().to_uppercase(), inert(&said))?;
    for (key, name) in
        [("since", "since"), ("recheckAt", "looks again")].into_iter().filter(|(key, _)| !finding[key].is_null())
    {
        fact(out, 4, name, &line(&finding[key]))?;
    }
    if !finding["cause"].is_null() {
        let titles: Vec<_> = list(&finding["cause"]["path"]).iter().map(|step| line(&step["title"])).collect();
        fact(out, 4, "path", &format!("{}: {}", titles.join(" → "), line(&finding["cause"]["note"])))?;
    }
    list(&finding["next"])
        .iter()
        .filter(|hint| hint["command"] == "")
        .try_for_each(|hint| fact(out, 4, "first move", &line(&hint["about"])))?;
    list(&finding["evidence"])
        .iter()
        .try_for_each(|evidence| fact(out, 4, &line(&evidence["name"]), &line(&evidence["value"])))?;
    let plans = list(&policy["plans"]);
    // A `notify` that is allowed makes no plan.
    if list(&finding["actions"]).iter().any(|action| action["verb"] == "notify")
        && plans.iter().all(|plan| plan["verb"] != "notify")
    {
        fact(out, 2, "guard, notify", "allowed")?;
    }
    for plan in plans {
        let reasons = list(&plan["refusals"])
            .iter()
            .map(|refusal| format!("{} (rule {})", line(&refusal["message"]), refusal["rule"]));
        let answer = [line(&plan["state"])].into_iter().chain(reasons).collect::<Vec<_>>().join("; ");
        fact(out, 2, &format!("guard, {} {}", line(&plan["verb"]), line(&plan["target"]["name"])), &answer)?;
    }
    Ok(())
}
