//! Makes one finding of what all the rules say.

use diagnosis::Diagnosis;
use unwedge_sdk::{Basis, Duration, Finding, Verdict, fail};

use crate::failure::Failure;
use crate::model::{Evaluation, evidence};
use crate::rule::{Firing, Rule, Undecided};
use crate::settings::{RuleVerdict, Verb};

/// Nothing tells when an expression over `now` would change, so it is evaluated again this often.
const RECHECK: Duration = Duration::minutes(1);

/// What one rule has to say.
struct Answer<'a> {
    rule: &'a Rule,
    verdict: RuleVerdict,
    message: String,
    /// `None` if the rule needs an unknown fact.
    firing: Option<Firing>,
    read_cause: bool,
}

/// Orders answers by their verdict first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    verdict: Verdict,
    is_undecided: bool,
}

impl Answer<'_> {
    /// A warning passes a gate, so it must not stand for a rule that might not have passed.
    fn rank(&self) -> Rank {
        let is_undecided = self.firing.is_none();
        let might_block = is_undecided && Verdict::from(self.rule.settings.verdict) > Verdict::Warn;
        Rank { verdict: if might_block { Verdict::Warn } else { self.verdict.into() }, is_undecided }
    }

    fn proposals(&self) -> &[Verb] {
        match &self.firing {
            Some(Firing { due: None, .. }) => &self.rule.settings.propose,
            _ => &[],
        }
    }
}

pub fn judge<'a>(rules: impl Iterator<Item = &'a Rule>, evaluation: &Evaluation<'_>) -> Option<Finding> {
    let mut answers = Vec::new();
    let mut errors = Vec::new();
    let mut wakeups = Vec::new();
    for rule in rules {
        let code = &rule.settings.code;
        let decision = rule.decide(evaluation);
        if decision.read_now {
            wakeups.push(evaluation.now + RECHECK);
        }
        match decision.outcome {
            Ok(None) => {}
            Ok(Some(firing)) => {
                wakeups.extend(firing.due);
                let verdict = if firing.due.is_some() { RuleVerdict::Waiting } else { rule.settings.verdict };
                let message = message(rule, &firing);
                answers.push(Answer { rule, verdict, message, firing: Some(firing), read_cause: decision.read_cause });
            }
            Err(Undecided { failure: Failure::Unknown { fact, advice }, .. }) => {
                let message = format!("The rule {code} needs {fact}, which is unknown. {advice}");
                answers.push(Answer { rule, verdict: RuleVerdict::Unknown, message, firing: None, read_cause: false });
            }
            Err(Undecided { setting, failure: Failure::Absent(why) | Failure::Error(why) }) => {
                errors.push(format!("`{setting}` of the rule {code} cannot be evaluated: {why}"));
            }
        }
    }
    if !errors.is_empty() {
        for Answer { rule, verdict, .. } in &answers {
            errors.push(format!("The rule {} says {}.", rule.settings.code, verdict.name()));
        }
        fail(&errors.join(" "));
        return None;
    }
    // Between equals the first rule leads.
    let finding = match answers.iter().rev().max_by_key(|answer| answer.rank()) {
        Some(worst) => lead_with(worst, &answers, evaluation),
        None => Finding::ok("no-rule-fires", "No rule fires."),
    };
    Some(finding.recheck(wakeups.into_iter().min()))
}

fn message(rule: &Rule, firing: &Firing) -> String {
    let mut message = firing.message.trim().to_owned();
    if let Some(due) = firing.due {
        message = format!("If this lasts until {due}, it is {}: {message}", rule.settings.verdict.name());
    }
    if firing.since.is_some_and(|since| since.basis == Basis::Assumed) {
        message += " The start is assumed from its creation time.";
    }
    message
}

fn lead_with(worst: &Answer<'_>, answers: &[Answer<'_>], evaluation: &Evaluation<'_>) -> Finding {
    let settings = &worst.rule.settings;
    let mut finding = Finding::new(worst.verdict.into(), settings.code.clone(), worst.message.clone());
    if let Some(firing) = &worst.firing {
        finding.since = firing.since;
        finding.first_move.clone_from(&settings.first_move);
        for (name, value) in evidence(&worst.rule.evidence, &firing.trace, evaluation) {
            finding = finding.evidence(name, value);
        }
    }
    let mut verbs = worst.proposals().to_vec();
    for other in answers.iter().filter(|answer| !std::ptr::eq(*answer, worst)) {
        let name = format!("rule {} ({})", other.rule.settings.code, other.verdict.name());
        finding = finding.evidence(name, &other.message);
        // A worse rule must not silence a page or let a request in. A change is planned only under its own code.
        for verb in [Verb::Notify, Verb::Deny] {
            if other.proposals().contains(&verb) && !verbs.contains(&verb) {
                verbs.push(verb);
            }
        }
    }
    for verb in verbs {
        let edit = worst.firing.as_ref().and_then(|firing| firing.edit.as_ref());
        finding = match edit.zip(settings.suggest.as_ref()) {
            Some((edit, suggest)) if verb == Verb::Suggest => finding.suggest(&suggest.field, &edit.from, &edit.to),
            _ => finding.propose(verb.name()),
        };
    }
    if worst.read_cause
        && let Some(cause) = evaluation.subject.walk()
    {
        finding = Diagnosis::of(evaluation.subject, &cause).attach(finding, cause);
    }
    finding
}
