//! `unwedge status`: shows the state of a daemon.

use std::io::{self, Write};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_daemon::Config;
use unwedge_guard::Plan;
use unwedge_input::{Diagnostic, did_you_mean};
use unwedge_model::{SubjectRef, Verdict};
use unwedge_report::facts::line;
use unwedge_report::plugin::signed;
use unwedge_report::terminal::{ALARM, STRONG, ago, inert, style};
use unwedge_report::{Exit, Output, describe_unjudged, plans, plural, print_data, print_text};
use unwedge_sources::Health;

use crate::client::Client;
use crate::commands::doctor::describe;
use crate::flags::{Format, Selector, Server};

#[derive(clap::Args)]
pub struct Status {
    #[command(flatten)]
    pub server: Server,

    #[command(flatten)]
    pub format: Format,

    #[command(flatten)]
    pub selector: Selector,
}

/// The API has the rest.
const FINDINGS_SHOWN: usize = 20;

pub async fn run(args: &Status, config: &Config) -> anyhow::Result<Exit> {
    args.selector.check()?;
    let client = Client::new(&args.server, config)?;
    let mut all = client.json(&["status"], &[]).await?;
    // While a shard is unreachable, regions and findings are left out, because a part would pass for the whole.
    let is_whole = list(&all["shards"]).iter().all(|shard| shard["error"].is_null());
    for part in ["sources", "policies", "regions"].into_iter().take(if is_whole { 3 } else { 2 }) {
        let mut page = client.json(&[part], &[]).await?;
        all[part] = page[part].take();
        let unlisted = list(&page["mappings"]).iter().map(|mapping| mapping["error"].clone()).filter(Value::is_object);
        all["errors"] = list(&all["errors"]).iter().cloned().chain(unlisted).collect();
    }
    let filters = args.selector.query();
    let mut sources: Vec<unwedge_sources::Status> = serde_json::from_value(all["sources"].clone())?;
    let known: Vec<_> = sources.iter().map(|source| &*source.name).collect();
    if let Some(name) = args.selector.source.iter().find(|name| !known.contains(&name.as_str())) {
        anyhow::bail!("there is no source {name}. Fix: {}", did_you_mean(name, &known));
    }
    sources.retain(|source| args.selector.source.is_empty() || args.selector.source.contains(&source.name));
    all["sources"] = json!(sources);
    let mut findings = Vec::new();
    for verdict in Verdict::ALL.into_iter().rev().filter(|verdict| is_whole && *verdict > Verdict::Waiting) {
        let query = [&filters[..], &[("verdict", verdict.name().into())]].concat();
        findings.extend(every_page(&client, "findings", &query).await?.into_iter().map(|finding| (verdict, finding)));
    }
    if is_whole && !filters.is_empty() {
        let subjects = every_page(&client, "subjects", &filters).await?;
        let count = |verdict: Verdict| subjects.iter().filter(|subject| subject["verdict"] == verdict.name()).count();
        all["subjects"] = Verdict::ALL.into_iter().map(|verdict| (verdict.name(), count(verdict))).collect();
        // These are of the whole fleet.
        all["unjudged"] = json!({});
        all["regions"] = json!([]);
        all["unrouted"] = json!(findings.iter().filter(|(_, finding)| finding["sinks"] == json!([])).count());
    }
    let errors: Vec<Diagnostic> = serde_json::from_value(all["errors"].clone())?;
    all["findings"] = findings.iter().map(|(_, finding)| finding.clone()).collect();
    match args.format.output {
        Output::Json | Output::Yaml => print_data(args.format.output, &all)?,
        Output::Text => print_text(|out| {
            if all["ready"] != true {
                writeln!(
                    out,
                    "{ALARM}The daemon is not ready,{ALARM:#} so this may be incomplete. See the sources and errors below."
                )?;
            }
            if is_whole {
                write_findings(&all, &findings, out)?;
            } else {
                writeln!(
                    out,
                    "{STRONG}Subjects:{STRONG:#} unknown while a shard is. `--local` shows this shard's own."
                )?;
            }
            if let Some(count @ 1..) = all["unrouted"].as_u64() {
                let alerts = plural(count as usize, "alert");
                writeln!(
                    out,
                    "{ALARM}No sink takes {alerts}.{ALARM:#} Add a sink with no `match`, to catch the rest."
                )?;
            }
            write_actions(&all["actions"], out)?;
            write_regions(list(&all["regions"]), out)?;
            writeln!(out, "\n{STRONG}Sources{STRONG:#}")?;
            sources.iter().try_for_each(|source| describe(source, false, out))?;
            write_shards(list(&all["shards"]), out)?;
            writeln!(out, "\n{STRONG}Policies{STRONG:#}")?;
            for policy in list(&all["policies"]) {
                let name = text(&policy["name"]);
                let plugin = text(&policy["plugin"]);
                let version = text(&policy["version"]);
                let mode = text(&policy["mode"]);
                let capped =
                    if policy["mode"] == policy["manifestMode"] { "" } else { ", as the ceiling allows no more" };
                let signer = signed(policy);
                let origin = if policy["builtIn"] == true { ", built in" } else { "" };
                writeln!(out, "{name} ({plugin} {version}{signer}{origin}, {mode}{capped}){}", pace(policy))?;
            }
            errors
                .iter()
                .try_for_each(|problem| writeln!(out, "{ALARM}error:{ALARM:#} {}", inert(&problem.to_string())))
        })?,
    }
    // A source that is not fresh may hide anything, and so may a policy that is behind. Nothing judged is not all clear.
    let is_blind = all["ready"] != true
        || sources.iter().any(|source| source.state != Health::Fresh)
        || list(&all["policies"]).iter().any(|policy| policy["behind"].as_u64() > Some(0))
        || all["subjects"].as_object().into_iter().flatten().all(|(_, count)| *count == 0);
    let mut verdicts: Vec<_> = findings.iter().map(|(verdict, _)| *verdict).collect();
    if is_blind {
        verdicts.push(Verdict::Unknown);
    }
    if !errors.is_empty() {
        verdicts.push(Verdict::Error);
    }
    Ok(Exit::of(verdicts.into_iter()))
}

async fn every_page(client: &Client, route: &str, query: &[(&str, String)]) -> anyhow::Result<Vec<Value>> {
    let mut items = Vec::new();
    let mut next = Some(String::new());
    while let Some(after) = next {
        let query: Vec<_> =
            query.iter().map(|(name, value)| (*name, value.as_str())).chain([("after", &*after)]).collect();
        let page = client.json(&[route], &query).await?;
        items.extend_from_slice(list(&page[route]));
        next = page["next"].as_str().map(Into::into);
    }
    Ok(items)
}

/// The end of the line of a policy that is slow or behind.
fn pace(policy: &Value) -> String {
    let seconds = policy["cost"]["seconds"].as_f64().unwrap_or_default();
    let calls = policy["cost"]["calls"].as_f64().unwrap_or_default();
    let mut text = String::new();
    if policy["slow"] == true {
        text += &format!(" It is slow, at {:.0} ms for each subject.", seconds * 1000.0 / calls);
    }
    if let Some(behind @ 1..) = policy["behind"].as_u64() {
        text += &format!(" It has yet to judge {}.", plural(behind as usize, "subject"));
    }
    text
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    inert(value.as_str().unwrap_or_default()).into_owned()
}

fn write_findings(all: &Value, findings: &[(Verdict, Value)], out: &mut dyn Write) -> io::Result<()> {
    let time = |value: &Value| value.as_str()?.parse::<Timestamp>().ok();
    for (verdict, finding) in findings.iter().take(FINDINGS_SHOWN) {
        let kind = text(&finding["subject"]["kind"]);
        let name = text(&finding["subject"]["name"]);
        let region = text(&finding["subject"]["region"]);
        let mut about = Vec::new();
        if !region.is_empty() {
            about.push(region);
        }
        let place = SubjectRef::deserialize(&finding["subject"]).map(|subject| inert(&subject.place()).into_owned());
        about.extend(place.into_iter().filter(|place| !place.is_empty()));
        if let Some(now) = time(&all["now"])
            && let Some(since) = time(&finding["since"])
        {
            about.push(format!("began {}", ago(now.duration_since(since))));
        }
        if let Some(until) = time(&finding["silence"]["until"]) {
            about.push(format!("silenced until {until:.0}"));
        }
        if finding["sinks"] == json!([]) {
            about.push("sent to no sink".into());
        }
        about.push(format!("policy {}", text(&finding["policy"])));
        let about = about.join(", ");
        let colour = style(*verdict);
        let word = verdict.name().to_uppercase();
        writeln!(
            out,
            "{colour}{word}{colour:#} {STRONG}{kind} {name}{STRONG:#} ({about})\n  {}",
            text(&finding["message"])
        )?;
    }
    if findings.len() > FINDINGS_SHOWN {
        writeln!(out, "There are more: see `-o json`, or /v1/findings.")?;
    }
    let counts = Verdict::ALL.into_iter().rev().map(|verdict| (&all["subjects"][verdict.name()], verdict.name()));
    let counts: Vec<_> =
        counts.filter(|(count, _)| **count != 0).map(|(count, name)| format!("{count} {name}")).collect();
    writeln!(
        out,
        "{STRONG}Subjects:{STRONG:#} {}.{}",
        if counts.is_empty() { "none judged".into() } else { counts.join(", ") },
        describe_unjudged(&serde_json::from_value(all["unjudged"].clone()).unwrap_or_default())
    )
}

fn write_actions(actions: &Value, out: &mut dyn Write) -> io::Result<()> {
    let counts = Plan::STATES.iter().filter(|state| actions["plans"][state].as_u64() > Some(0));
    let counts: Vec<_> = counts.map(|state| format!("{} {state}", actions["plans"][state])).collect();
    if !counts.is_empty() {
        writeln!(out, "{STRONG}Plans:{STRONG:#} {}. `unwedge actions` lists them.", counts.join(", "))?;
    }
    let mut pauses = list(&actions["pauses"]).iter().filter_map(|pause| serde_json::from_value(pause.clone()).ok());
    pauses.try_for_each(|pause| plans::write_pause(&pause, out))
}

fn write_shards(shards: &[Value], out: &mut dyn Write) -> io::Result<()> {
    if shards.len() < 2 {
        return Ok(());
    }
    writeln!(out, "\n{STRONG}Shards{STRONG:#}")?;
    shards.iter().try_for_each(|shard| {
        let trouble = shard["error"].as_str().map(|why| format!(" ({why})")).unwrap_or_default();
        writeln!(out, "{}", inert(&format!("{}: {}{trouble}", line(&shard["shard"]), line(&shard["sources"]))))
    })
}

fn write_regions(regions: &[Value], out: &mut dyn Write) -> io::Result<()> {
    let name = |region: &Value| format!("{} {}", text(&region["provider"]), text(&region["region"]));
    let Some(width) = regions.iter().map(|region| name(region).chars().count()).max() else { return Ok(()) };
    writeln!(out, "\n{STRONG}{:width$}  {:24}  First node, last 24h{STRONG:#}", "Region", "Stuck pools")?;
    for region in regions {
        let mut stuck = Vec::new();
        if let Some(share) = region["stuckShare"].as_f64() {
            stuck.push(format!("{} of {} ({:.0}%)", region["stuck"], region["pools"], share * 100.0));
        }
        if region["unknown"] != 0 {
            stuck.push(format!("{} unknown", region["unknown"]));
        }
        let stuck = stuck.join(", ");
        let median = region["medianSecondsToFirstNode"].as_i64();
        let wait = median.map_or("none seen".into(), |seconds| {
            format!("{}m{:02}s, median of {}", seconds / 60, seconds % 60, region["firstNodes"])
        });
        writeln!(out, "{:width$}  {stuck:24}  {wait}", name(region))?;
    }
    Ok(())
}
