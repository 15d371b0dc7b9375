//! Says what a subject's label tells it to, as in `wedged code recycle nudge.parent`, once the subject has been short
//! for long enough.

use std::cell::Cell;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Duration, Finding, Kind, Policy, Subject, Time, Verdict, query};

unwedge_sdk::export!(Proposes);

#[derive(Deserialize, JsonSchema)]
struct Proposes {
    /// The label to obey.
    label: String,
    /// How long a shortfall has to have lasted.
    after: Option<Duration>,
    /// The message.
    #[serde(default)]
    message: String,
}

thread_local! {
    static IS_WARM: Cell<bool> = const { Cell::new(false) };
}

impl Policy for Proposes {
    const ABOUT: About = About::new("Proposes anything").verbs(&[
        "notify",
        "suggest",
        "deny",
        "nudge",
        "restart",
        "regenerate",
        "replace",
        "recycle",
    ]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let is_warm = IS_WARM.replace(true);
        let script: &'static str = subject.label(&self.label)?.leak();
        let mut words = script.split([' ', '_']);
        let verdict = match words.next()? {
            "ok" => Verdict::Ok,
            "unknown" => Verdict::Unknown,
            "warn" => Verdict::Warn,
            _ => Verdict::Wedged,
        };
        let since = subject.shortfall().and_then(|shortfall| shortfall.since);
        if let Some(due) = since.zip(self.after).map(|(since, after)| since.at + after).filter(|due| now < *due) {
            return Some(Finding::waiting("early", "").recheck(due));
        }
        let mut finding = Finding::new(verdict, words.next()?, self.message.clone());
        for (verb, aim) in words.map(|word| word.split_once('.').unwrap_or((word, ""))) {
            let target = match aim {
                "" => None,
                "warm" if is_warm => None,
                "warm" => continue,
                "parent" => subject.parent(),
                "machine" => subject.children(Kind::Machine).pop(),
                "secret" => subject.children(Kind::Prerequisite).pop(),
                name => query(Kind::Pool).into_iter().find(|pool| pool.name() == name),
            };
            finding = match target {
                _ if verb == "suggest" => finding.suggest("spec.desired", "3", "2"),
                Some(target) => finding.propose_on(verb, target),
                None => finding.propose(verb),
            };
        }
        Some(finding)
    }
}
