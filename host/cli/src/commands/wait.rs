//! `unwedge wait`: blocks until a subject is ready or stuck.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;
use unwedge_daemon::Config;
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, print_text};

use crate::client::{Client, Response, accept};
use crate::flags::{Server, duration};

#[derive(clap::Args)]
pub struct Wait {
    /// A subject's name or id. It need not exist yet
    pub subject: String,

    /// How long to wait, such as 45m [default: for ever]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,

    #[command(flatten)]
    pub server: Server,
}

const POLL: Duration = Duration::from_millis(250);

/// Long enough for a daemon to restart under a `wait`.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

pub async fn run(wait: &Wait, config: &Config) -> anyhow::Result<Exit> {
    let client = Client::new(&wait.server, config)?;
    let mut last = Outcome { exit: Exit::Unknown, text: format!("no subject named {} has been seen", wait.subject) };
    let watch = async {
        let mut answered_at = None::<tokio::time::Instant>;
        loop {
            match client.send(&["subjects", &wait.subject], &[]).await {
                Err(error) if answered_at.is_none_or(|answered_at| answered_at.elapsed() > LONGEST_OUTAGE) => {
                    return Err(error);
                }
                Err(_)
                | Ok(Response { status: StatusCode::SERVICE_UNAVAILABLE | StatusCode::TOO_MANY_REQUESTS, .. }) => {}
                Ok(Response { status: StatusCode::NOT_FOUND, .. }) => answered_at = Some(tokio::time::Instant::now()),
                Ok(answer) => {
                    answered_at = Some(tokio::time::Instant::now());
                    last = outcome(&serde_json::from_str(&accept(answer)?)?);
                    if last.exit != Exit::Unknown {
                        return Ok(());
                    }
                }
            }
            tokio::time::sleep(POLL).await;
        }
    };
    let ended = tokio::time::timeout(wait.timeout.unwrap_or(Duration::MAX), watch).await.ok().transpose()?;
    print_text(|out| writeln!(out, "{}{}", if ended.is_some() { "" } else { "Timed out: " }, inert(&last.text)))?;
    Ok(last.exit)
}

/// How the wait would end now.
struct Outcome {
    exit: Exit,
    text: String,
}

fn outcome(state: &Value) -> Outcome {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let title = format!("{} {}", text(&state["subject"]["kind"]), text(&state["subject"]["name"]));
    let with_verdict =
        |verdict: &Value| state["findings"].as_array()?.iter().find(|finding| finding["verdict"] == *verdict);
    let describe = |finding: &Value| {
        let state = match finding["verdict"].as_str().unwrap_or_default() {
            "reject" => "rejected",
            "warn" | "error" | "ok" => "not ready",
            other => other,
        };
        format!("{title} is {state}: {}", text(&finding["message"]))
    };
    match ["reject", "wedged"].iter().find_map(|verdict| with_verdict(&(*verdict).into())) {
        Some(finding) => Outcome { exit: Exit::Stuck, text: describe(finding) },
        None if state["ready"] == true => Outcome { exit: Exit::Clean, text: format!("{title} is ready.") },
        None if !state["goneAt"].is_null() => Outcome { exit: Exit::Unknown, text: format!("{title} was deleted.") },
        None => Outcome {
            exit: Exit::Unknown,
            text: with_verdict(&state["verdict"]).map_or(format!("{title} is not ready."), describe),
        },
    }
}
