//! Finds bootstrap secrets and tokens that a pool's next machine cannot use.

mod flaw;

use flaw::Flaw;
use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Basis, Duration, Finding, Hold, Kind, Policy, Subject, Time, Verdict};

unwedge_sdk::export!(StaleSecret);

const ROLES: [&str; 4] = ["bootstrap-secret", "provisioning-secret", "bootstrap-token", "profile"];

/// When a prerequisite counts as stale.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct StaleSecret {
    /// How long a secret may lag behind its deployment, as it does briefly in every rollout.
    grace: Duration,
    /// Also warn about a secret that is current but older than this.
    max_age: Option<Duration>,
}

impl Default for StaleSecret {
    fn default() -> Self {
        Self { grace: Duration::minutes(5), max_age: None }
    }
}

impl Policy for StaleSecret {
    const ABOUT: About = About::new("Finds bootstrap secrets and tokens that new machines cannot use")
        .kinds(&[Kind::Pool])
        .verbs(&["notify", "nudge", "restart", "regenerate"]);

    fn evaluate(&self, pool: &Subject, now: Time) -> Option<Finding> {
        let mut prerequisites = pool.children(Kind::Prerequisite);
        prerequisites.retain(|prerequisite| prerequisite.role().is_some_and(|role| ROLES.contains(&&*role)));
        if prerequisites.is_empty() || pool.holds().contains(&Hold::Deleting) {
            return None;
        }
        let mut flaws = Vec::new();
        let mut lost_profile = None;
        let mut recheck: Option<Time> = None;
        let mut wake = |at: Time| {
            if at > now && recheck.is_none_or(|earliest| at < earliest) {
                recheck = Some(at);
            }
        };
        for prerequisite in prerequisites {
            match prerequisite.role().as_deref() {
                Some("bootstrap-secret" | "provisioning-secret") => {
                    flaws.extend(self.secret(prerequisite, now, &mut wake))
                }
                Some("bootstrap-token") => flaws.extend(self.token(prerequisite, now, &mut wake)),
                Some("profile") if prerequisite.exists() == Some(false) => lost_profile = Some(prerequisite.name()),
                _ => {}
            }
        }
        for flaw in &mut flaws {
            flaw.escalate(pool);
        }
        flaws.sort_by_key(|flaw| std::cmp::Reverse(flaw.verdict as u8));
        let finding = report(flaws, lost_profile).recheck(recheck);
        // Until a machine waits on it, it is the cause of nothing.
        Some(if finding.verdict == Verdict::Wedged { finding.cause() } else { finding })
    }
}

/// One finding for the pool, led by the worst flaw.
fn report(flaws: Vec<Flaw>, lost_profile: Option<String>) -> Finding {
    let Some(worst) = flaws.first() else { return Finding::ok("current", "Its bootstrap secrets are current.") };
    let mut sentences: Vec<_> = flaws.iter().map(|flaw| flaw.text.clone()).collect();
    let proposes = |verb| flaws.iter().any(|flaw| flaw.verb == Some(verb));
    if worst.verdict == Verdict::Waiting {
        sentences.push("That is normal for a moment while the controller catches up.".into());
    } else if worst.since.is_some_and(|since| since.basis == Basis::Assumed) {
        sentences.push("Without its current MachineSet, the start is assumed from the deployment's creation.".into());
    }
    match &lost_profile {
        Some(profile) if proposes("regenerate") => sentences.push(format!(
            "Its profile {profile} is missing too. Restore that first: a deleted secret could not be rebuilt."
        )),
        None if proposes("regenerate") => {
            let must_go = flaws.iter().any(|flaw| flaw.verb == Some("regenerate") && flaw.code != "secret-missing");
            let advice = if must_go {
                "Delete the secret, then wake its controller to build a new one. A restart alone does nothing."
            } else {
                "Wake its controller, which builds a secret that is missing."
            };
            sentences.push(advice.into());
        }
        _ if proposes("restart") => sentences.push("Restart its controller, which renews the token.".into()),
        _ if proposes("nudge") => sentences.push("Wake its controller, which renews the token.".into()),
        _ => {}
    }
    sentences.dedup();
    let mut finding = Finding::new(worst.verdict, worst.code, sentences.join(" ")).since(worst.since);
    if matches!(worst.verdict, Verdict::Warn | Verdict::Wedged) {
        finding = finding.propose("notify");
    }
    let mut shown = Vec::new();
    for flaw in flaws {
        for fact in flaw.evidence {
            if !shown.contains(&fact) {
                shown.push(fact);
            }
        }
        finding = match flaw.verb {
            Some("regenerate") if lost_profile.is_none() => finding.propose_on("regenerate", flaw.prerequisite),
            Some(verb @ ("nudge" | "restart")) => finding.propose(verb),
            _ => finding,
        };
    }
    for fact in shown {
        finding = finding.evidence(fact.name, fact.value);
    }
    finding
}
