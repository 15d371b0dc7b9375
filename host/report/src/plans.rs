//! Plans, for programs and for people. Programs rely on the JSON: add to it, and change nothing.

use std::io::{self, Write};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unwedge_guard::{
    About, Approval, Attribution, Controls, Explained, LedgerEvent, Plan, PlanManager, Refusal, Silence,
};
use unwedge_model::{Change, DateTime, Hint, Outcome, Verdict};
use unwedge_providers::patch_of;

use super::terminal::{ALARM, COMMAND, FAINT, STRONG, inert, style};

/// Of plans that differ only in their subject, this many are shown and the rest are counted.
const ALIKE_SHOWN: usize = 3;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Overview {
    pub pause: Option<Attribution>,
    /// Every pause that holds, oldest first. `pause` is the first of them.
    #[serde(default)]
    pub pauses: Vec<Attribution>,
    pub silences: Vec<Silence>,
    /// Those that need a person first, and of each state the newest first.
    pub plans: Vec<PlanView>,
    /// How many there are, shown or not.
    pub total: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Plan")]
pub struct PlanView {
    #[serde(flatten)]
    about: About,
    #[schemars(extend("enum" = Plan::STATES))]
    state: String,
    verdict: Verdict,
    #[schemars(with = "DateTime")]
    opened_at: Timestamp,
    #[schemars(with = "Option<DateTime>")]
    began_at: Option<Timestamp>,
    #[schemars(with = "Option<DateTime>")]
    ended_at: Option<Timestamp>,
    steps: Vec<StepView>,
    change: Option<Change>,
    patch: Option<Vec<serde_json::Value>>,
    refusals: Vec<Explained>,
    approval: Option<Approval>,
    #[serde(default)]
    dismissal: Option<Attribution>,
    /// Whether it needs an approval that it does not have, whatever else holds it back.
    #[serde(default)]
    asks_approval: bool,
    detail: Option<String>,
    next: Vec<Hint>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct StepView {
    about: String,
    command: Option<String>,
    /// Whether the plan has come this far.
    begun: bool,
    #[serde(default)]
    state: StepState,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum StepState {
    #[default]
    Waiting,
    Running,
    Done,
    Failed,
}

impl StepState {
    fn of(plan: &Plan, at: usize) -> Self {
        let Some(run) = plan.run.as_ref().filter(|run| at <= run.step) else { return Self::Waiting };
        match &run.end {
            _ if run.failed_steps.contains(&at) => Self::Failed,
            _ if at < run.step => Self::Done,
            None => Self::Running,
            Some(end) if end.outcome == Outcome::Helped || run.done_steps > at => Self::Done,
            Some(_) => Self::Failed,
        }
    }
}

impl PlanView {
    pub fn of(plan: &Plan, controls: &Controls) -> Self {
        let run = plan.run.as_ref();
        let end = plan.end();
        let change = plan.proposal.change.clone();
        let steps = plan.steps().iter().enumerate().map(|(at, step)| StepView {
            about: step.about.clone(),
            command: step.command.clone(),
            begun: run.is_some_and(|run| at <= run.step),
            state: StepState::of(plan, at),
        });
        Self {
            about: plan.into(),
            state: plan.state().into(),
            verdict: plan.proposal.verdict,
            opened_at: plan.opened,
            began_at: run.map(|run| run.began),
            ended_at: end.map(|end| end.at),
            steps: steps.collect(),
            patch: change.as_ref().and_then(patch_of).map(|operation| vec![operation]),
            change,
            refusals: plan.refusals.iter().map(Into::into).collect(),
            approval: plan.approval.clone(),
            dismissal: controls.dismissal(&plan.proposal).filter(|_| run.is_none()).cloned(),
            asks_approval: plan.refusals.contains(&Refusal::NeedsApproval),
            detail: end.map(|end| end.detail.clone()).or_else(|| run?.trouble.clone()),
            next: end.map(|end| end.next.clone()).unwrap_or_default(),
        }
    }
}

/// The states that need a person come first.
fn rank(state: &str) -> Option<usize> {
    Plan::STATES.iter().position(|known| *known == state)
}

impl Overview {
    pub fn of(manager: &PlanManager, fits: impl Fn(&Plan) -> bool, limit: usize) -> Self {
        let mut plans: Vec<_> = manager.plans().filter(|plan| fits(plan)).collect();
        plans.sort_by_key(|plan| {
            let latest = plan.run.as_ref().map_or(plan.opened, |run| run.began);
            (rank(plan.state()), std::cmp::Reverse(latest))
        });
        let controls = manager.controls();
        let total = plans.len();
        let plans = plans.into_iter().take(limit).map(|plan| PlanView::of(plan, controls)).collect();
        Self {
            pause: controls.pauses.first().cloned(),
            pauses: controls.pauses.clone(),
            silences: controls.silences.clone(),
            plans,
            total,
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        for pause in &self.pauses {
            write_pause(pause, out)?;
        }
        for silence @ Silence { id, policy, until, attribution: Attribution { by, reason, .. }, .. } in &self.silences {
            let subject = silence.scope();
            let only = policy.as_ref().map(|policy| format!(" for {policy}")).unwrap_or_default();
            writeln!(
                out,
                "{STRONG}Silence {id}{STRONG:#} {}",
                inert(&format!("on {subject}{only} until {until:.0}, by {by}: {reason}"))
            )?;
        }
        if self.pause.is_some() || !self.silences.is_empty() {
            writeln!(out)?;
        }
        let mut alike = std::collections::HashMap::<_, usize>::new();
        let mut shown = 0;
        for plan in &self.plans {
            let reasons: Vec<_> = plan.refusals.iter().map(|refusal| &refusal.reason).collect();
            let count = alike.entry((&plan.state, &plan.about.policy, &plan.about.verb, reasons)).or_default();
            *count += 1;
            // A person has to see each that waits for them, and each that is under way.
            if *count <= ALIKE_SHOWN || matches!(&*plan.state, "pending" | "running") {
                shown += 1;
                plan.write(out)?;
            }
        }
        match (self.total, self.total - shown) {
            (0, _) => writeln!(out, "No plans to show."),
            (_, 0) => Ok(()),
            (_, more) => writeln!(out, "{FAINT}{more} more like these; `-o json` lists them.{FAINT:#}"),
        }
    }
}

pub fn write_pause(Attribution { by, reason, at, .. }: &Attribution, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{ALARM}All actions are paused{ALARM:#} {}", inert(&format!("since {at:.0}, by {by}: {reason}")))
}

pub fn title(about: &About) -> String {
    format!("{} {}", about.verb, about.target.full_name())
}

impl PlanView {
    /// Its place in a list of plans.
    pub fn rank(&self) -> Option<usize> {
        rank(&self.state)
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let about = &self.about;
        let colour = style(match &*self.state {
            "helped" => Verdict::Ok,
            "pending" => Verdict::Warn,
            "failed" | "did-not-help" => Verdict::Wedged,
            _ => Verdict::Waiting,
        });
        let state = self.state.replace('-', " ").to_uppercase();
        let title = title(about);
        writeln!(out, "{colour}{state}{colour:#} {STRONG}{}{STRONG:#} (plan {})", inert(&title), inert(&about.plan))?;
        let mut line = |text: String| writeln!(out, "  {}", inert(&text));
        line(format!("{} on {} {}: {}", about.policy, about.subject.kind, about.subject.name, about.message))?;
        if let Some(Change { field, from, to }) = &self.change {
            line(format!("- set {field} from {from} to {to}"))?;
        }
        if let Some(patch) = &self.patch {
            line(format!("- as a JSON Patch: {}", serde_json::json!(patch)))?;
        }
        if self.state != "pending" {
            for refusal in &self.refusals {
                line(format!("- rule {}, {}: {}", refusal.rule, refusal.reason, refusal.message))?;
            }
        }
        if let Some(Approval { attribution, until }) = &self.approval {
            let lasts = self.began_at.map_or(format!(", good until {until:.0}"), |_| String::new());
            line(format!("- approved by {}{lasts}", attribution.by))?;
        }
        if let Some(at) = self.began_at {
            line(format!("- began: {at:.0}"))?;
        }
        match (self.ended_at, &self.detail) {
            (Some(at), Some(detail)) => line(format!("- ended: {at:.0}, {detail}"))?,
            (None, Some(detail)) => line(format!("- trouble: {detail}"))?,
            (_, None) => {}
        }
        for (at, step) in self.steps.iter().enumerate().filter(|(_, step)| step.begun || self.ended_at.is_none()) {
            let is_current =
                step.begun && self.ended_at.is_none() && self.steps.get(at + 1).is_none_or(|next| !next.begun);
            writeln!(out, "  {}. {}{}", at + 1, inert(&step.about), if is_current { "  ← now" } else { "" })?;
            if let (Some(command), None) = (&step.command, self.began_at) {
                writeln!(out, "     {FAINT}{}{FAINT:#}", inert(command))?;
            }
        }
        for hint in &self.next {
            write_hint(hint, out)?;
        }
        if self.state == "pending" {
            write_hint(&Hint::new("approve it", format!("unwedge approve {}", about.plan)), out)?;
        }
        writeln!(out)
    }
}

pub fn write_hint(Hint { about, command }: &Hint, out: &mut dyn Write) -> io::Result<()> {
    if command.is_empty() {
        return writeln!(out, "  {STRONG}First move:{STRONG:#} {}", inert(about));
    }
    writeln!(out, "  {STRONG}Next:{STRONG:#} {}\n    {COMMAND}{}{COMMAND:#}", inert(about), inert(command))
}

pub fn outcome(outcome: Outcome) -> String {
    outcome.name().replace('-', " ")
}

/// A line of the ledger in words, without its plan.
pub fn describe_event(event: &LedgerEvent) -> String {
    let attributed = |what: &str, by: &str, reason: &str| {
        format!("{what} by {by}{}{reason}", if reason.is_empty() { "" } else { ": " })
    };
    match event {
        LedgerEvent::Refused { refusals } if *refusals == [(&Refusal::NeedsApproval).into()] => {
            "waits for approval".into()
        }
        LedgerEvent::Refused { refusals } => {
            format!("refused: {}", refusals.iter().map(|refusal| &*refusal.message).collect::<Vec<_>>().join("; "))
        }
        LedgerEvent::Suggested { change } => format!("suggested: set {} to {}", change.field, change.to),
        LedgerEvent::Withdrawn => "withdrawn".into(),
        LedgerEvent::Approved { by, reason, .. } => attributed("approved", by, reason),
        LedgerEvent::ApprovalExpired => "its approval expired".into(),
        LedgerEvent::Dismissed { by, reason } => attributed("dismissed", by, reason),
        LedgerEvent::Started { .. } => "started".into(),
        LedgerEvent::StepBegun { step, about, .. } => format!("step {step} begun: {about}"),
        LedgerEvent::StepDone { step, .. } => format!("step {step} done"),
        LedgerEvent::StepFailed { step, detail, .. } => format!("step {step} failed: {detail}"),
        LedgerEvent::Ended { outcome: ended, detail, .. } => format!("{}: {detail}", outcome(*ended)),
        LedgerEvent::Notified { title, .. } => format!("notice: {title}"),
        LedgerEvent::GivenUp { sink, title, detail, .. } => format!("notice given up, since {sink} {detail}: {title}"),
        LedgerEvent::Paused { by, reason } => attributed("paused", by, reason),
        LedgerEvent::Resumed { by, reason } => attributed("resumed", by, reason),
        LedgerEvent::Silenced { on, by, reason, .. } => attributed(&format!("{on} silenced"), by, reason),
        LedgerEvent::Unsilenced { silence, by, reason } => attributed(&format!("silence {silence} ended"), by, reason),
    }
}
