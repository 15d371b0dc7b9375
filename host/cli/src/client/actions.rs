//! The commands that show plans, and those by which a person steers them.

use std::io::Write;

use anyhow::Context;
use reqwest::Method;
use serde_json::{Value, json};
use unwedge_guard::Attribution;

use super::{Client, accept};
use crate::args::{Actions, Answer, Approve, Ledger, Pause, Resume, Signer, Silence, Unsilence, state_folder};
use unwedge_daemon::{Config, TOKEN_FILE};
use unwedge_report::plans::{self, Overview, PlanView};
use unwedge_report::terminal::{InertJson, inert};
use unwedge_report::{Exit, Output, print_json, print_text};

pub async fn list(args: &Actions, config: &Config) -> anyhow::Result<Exit> {
    let client = Client::new(&args.server, config)?;
    let answer = match &args.plan {
        Some(plan) => client.json(&["actions", plan], &[]).await?,
        None => {
            client
                .json(&["actions"], &args.states.iter().map(|states| ("state", &**states)).collect::<Vec<_>>())
                .await?
        }
    };
    match (args.format.output, &args.plan) {
        (Output::Json, _) => print_json(&answer)?,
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
                    writeln!(out, "{:.0}  {}", record.at, inert(&plans::happening(&record.event)))
                })
            })?;
        }
    }
    Ok(Exit::Clean)
}

async fn change(
    signer: &Signer,
    config: &Config,
    method: Method,
    path: &[&str],
    mut body: Value,
) -> anyhow::Result<Value> {
    let mut client = Client::new(&signer.server, config)?;
    // The token of a daemon on this machine goes to no other.
    if client.token.is_none() && unwedge_net::is_loopback(&client.base) {
        let kept =
            state_folder(signer.state.as_ref()).and_then(|state| std::fs::read_to_string(state.join(TOKEN_FILE)).ok());
        client.token = kept.map(|token| token.trim().to_owned());
    }
    body["by"] = json!(signer.by);
    let answer = accept(client.call(method, path, |request| request.json(&body)).await?)?;
    serde_json::from_str(&answer).context("the server is no unwedge daemon")
}

fn say(text: &str) -> anyhow::Result<Exit> {
    print_text(|out| writeln!(out, "{}", inert(text))).map(|()| Exit::Clean)
}

pub async fn approve(args: &Approve, config: &Config) -> anyhow::Result<Exit> {
    let mut body = json!({"reason": args.answer.reason});
    if args.undo_dismissal {
        let plan = Client::new(&args.answer.signer.server, config)?.json(&["actions", &args.answer.plan], &[]).await?;
        body["dismissal"] = plan["dismissal"]["at"].clone();
    }
    answer("approve", &args.answer, body, config).await
}

pub async fn dismiss(args: &Answer, config: &Config) -> anyhow::Result<Exit> {
    answer("dismiss", args, json!({"reason": args.reason}), config).await
}

async fn answer(word: &str, args: &Answer, body: Value, config: &Config) -> anyhow::Result<Exit> {
    let plan = change(&args.signer, config, Method::POST, &["actions", &args.plan, word], body).await?;
    let plan: PlanView = serde_json::from_value(plan)?;
    print_text(|out| plan.write(out)).map(|()| Exit::Clean)
}

/// Says `text`, and then who keeps actions paused, if that is at least so many.
fn say_with_pauses(text: &str, state: &Value, least: usize) -> anyhow::Result<Exit> {
    let pauses: Vec<Attribution> = serde_json::from_value(state["pauses"].clone())?;
    say(text)?;
    print_text(|out| pauses.iter().filter(|_| pauses.len() >= least).try_for_each(|it| plans::write_pause(it, out)))?;
    Ok(Exit::Clean)
}

pub async fn pause(args: &Pause, config: &Config) -> anyhow::Result<Exit> {
    let state = change(&args.signer, config, Method::POST, &["pause"], json!({"reason": args.reason})).await?;
    let running =
        state["running"].as_u64().filter(|it| *it > 0).map(|it| format!(" Under way, and left to finish: {it}."));
    say_with_pauses(&format!("No change will start until `unwedge resume`.{}", running.unwrap_or_default()), &state, 2)
}

pub async fn resume(args: &Resume, config: &Config) -> anyhow::Result<Exit> {
    let body = json!({"reason": args.reason, "all": args.all});
    let state = change(&args.signer, config, Method::POST, &["resume"], body).await?;
    let text =
        if state["pause"].is_null() { "Changes may start again." } else { "Your pause has ended, but another holds." };
    say_with_pauses(text, &state, 1)
}

pub async fn silence(args: &Silence, config: &Config) -> anyhow::Result<Exit> {
    let length = humantime::format_duration(args.length).to_string();
    let body = json!({"subject": args.subject, "policy": args.policy, "for": length, "reason": args.reason});
    let silence: unwedge_guard::Silence =
        serde_json::from_value(change(&args.signer, config, Method::POST, &["silences"], body).await?)?;
    say(&format!(
        "{} is silenced until {:.0}. To end that early: unwedge unsilence {}",
        silence.subject, silence.until, silence.id
    ))
}

pub async fn unsilence(args: &Unsilence, config: &Config) -> anyhow::Result<Exit> {
    let silence =
        change(&args.signer, config, Method::DELETE, &["silences", &args.silence], json!({"reason": args.reason}))
            .await?;
    say(&format!("The silence of {} has ended.", silence["subject"].as_str().unwrap_or_default()))
}

pub async fn ledger(args: &Ledger, config: &Config) -> anyhow::Result<Exit> {
    let (client, mut after) = (Client::new(&args.server, config)?, args.after);
    loop {
        let page = accept(client.send(&["ledger"], &[("after", &after.to_string())]).await?)?;
        let Some(last) = page.lines().last() else { return Ok(Exit::Clean) };
        let seq = serde_json::from_str::<Value>(last).ok().and_then(|line| line["seq"].as_u64());
        after = seq.filter(|seq| *seq > after).context("the server is no unwedge daemon")?;
        print_text(|out| InertJson(out).write_all(page.as_bytes()))?;
    }
}
