//! Compiles one rule, and decides whether it fires.

use unwedge_sdk::{Basis, Moment, Refusal, Time, Verdict, declare};

use crate::expression::{Evaluated, Expression, Output, Scope, refusal};
use crate::failure::Failure;
use crate::model::{Evaluation, NamedPath, Trace};
use crate::settings::{RuleSettings, Verb};

pub struct Rule {
    pub settings: RuleSettings,
    /// Whether it reads anything but specs, so that `unwedge lint` has to skip it.
    pub reads_status: bool,
    when: Expression<bool>,
    /// What `when` may read.
    pub evidence: Vec<NamedPath>,
    since: Option<Expression<Time>>,
    message: Option<Expression<String>>,
    suggest: Option<Edit<Expression<String>>>,
}

pub struct Edit<T> {
    pub from: T,
    pub to: T,
}

/// A rule whose condition holds.
pub struct Firing {
    pub message: String,
    pub since: Option<Moment>,
    /// When its `after` ends, while it has not.
    pub due: Option<Time>,
    pub edit: Option<Edit<String>>,
    /// What the condition read.
    pub trace: Trace,
}

/// An expression of a rule that gave no value.
pub struct Undecided {
    pub setting: &'static str,
    pub failure: Failure,
}

pub struct Decision {
    pub outcome: Result<Option<Firing>, Undecided>,
    pub read_now: bool,
    pub read_cause: bool,
}

struct Compiler<'a> {
    scope: &'a Scope,
    index: String,
    reads_status: bool,
}

impl Compiler<'_> {
    fn setting<'a>(&'a self, keys: &[&'a str]) -> Vec<&'a str> {
        [&["rules", &self.index], keys].concat()
    }

    fn compile<T: Output>(&mut self, source: &str, keys: &[&str]) -> Result<Expression<T>, Refusal> {
        let setting = self.setting(keys);
        let expression = self.scope.compile(source).map_err(|mistake| refusal(source, &mistake, &setting))?;
        for path in &expression.paths {
            declare(&path.keys, &setting);
        }
        self.reads_status |= expression.reads_status;
        Ok(expression)
    }

    /// Refuses keys that do not go together.
    fn validate(&self, rule: &RuleSettings) -> Result<(), Refusal> {
        let refuse = |keys, message, fix| Err(Refusal::new(&self.setting(keys), message, fix));
        let has_suggest = rule.propose.contains(&Verb::Suggest);
        if rule.message.is_none() && rule.message_expression.is_none() {
            refuse(&[], "has no message", "add `message` or `messageExpression`")
        } else if rule.message.is_some() && rule.message_expression.is_some() {
            refuse(&["messageExpression"], "is set beside `message`", "keep one of them")
        } else if rule.after.is_some() && rule.since.is_none() {
            refuse(&["after"], "has no time to count from", "add `since`, such as `since: subject.shortfall.since`")
        } else if rule.propose.contains(&Verb::Deny) && Verdict::from(rule.verdict) != Verdict::Reject {
            refuse(&["propose"], "has `deny`, which only a `reject` can do", "set `verdict: reject`, or remove `deny`")
        } else if has_suggest && rule.suggest.is_none() {
            refuse(&["propose"], "has `suggest`, but no edit", "add `suggest` with `field`, `from` and `to`")
        } else if !has_suggest && rule.suggest.is_some() {
            refuse(&["suggest"], "is never proposed", "add `suggest` to `propose`")
        } else {
            Ok(())
        }
    }
}

impl Rule {
    pub fn compile(settings: &RuleSettings, index: usize, scope: &Scope) -> Result<Self, Refusal> {
        let mut compiler = Compiler { scope, index: index.to_string(), reads_status: settings.since.is_some() };
        compiler.validate(settings)?;
        let when = compiler.compile(&settings.when, &["when"])?;
        let since = settings.since.as_ref().map(|source| compiler.compile(source, &["since"])).transpose()?;
        let message = settings.message_expression.as_ref();
        let message = message.map(|source| compiler.compile(source, &["messageExpression"])).transpose()?;
        let mut suggest = None;
        if let Some(edit) = &settings.suggest {
            let from = compiler.compile(&edit.from, &["suggest", "from"])?;
            suggest = Some(Edit { from, to: compiler.compile(&edit.to, &["suggest", "to"])? });
        }
        let evidence = when.paths.iter().map(NamedPath::new).collect();
        Ok(Self {
            settings: settings.clone(),
            reads_status: compiler.reads_status,
            when,
            evidence,
            since,
            message,
            suggest,
        })
    }

    pub fn decide(&self, evaluation: &Evaluation<'_>) -> Decision {
        let mut run = Run { evaluation, read_now: false, read_cause: false };
        let outcome = self.fire(&mut run);
        Decision { outcome, read_now: run.read_now, read_cause: run.read_cause }
    }

    fn fire(&self, run: &mut Run<'_>) -> Result<Option<Firing>, Undecided> {
        let Evaluated { result, trace } = run.evaluate(&self.when);
        if !result.map_err(|failure| Undecided { setting: "when", failure })? {
            return Ok(None);
        }
        let mut since = None;
        if let Some(expression) = &self.since {
            let Evaluated { result, trace } = run.evaluate(expression);
            match result {
                Ok(at) => since = Some(Moment { at, basis: trace.basis.unwrap_or(Basis::Reported) }),
                // Without `after` the time only dates the finding.
                Err(Failure::Absent(_) | Failure::Unknown { .. }) if self.settings.after.is_none() => {}
                // No clock is running, as in a pool that is scaled to zero and so has no shortfall.
                Err(Failure::Absent(_)) => return Ok(None),
                Err(failure) => return Err(Undecided { setting: "since", failure }),
            }
        }
        let due = since.zip(self.settings.after).map(|(since, after)| since.at + after);
        let message = match &self.message {
            Some(expression) => run.text(expression, "messageExpression")?,
            None => self.settings.message.clone().unwrap_or_default(),
        };
        let mut edit = None;
        if let Some(Edit { from, to }) = &self.suggest {
            edit = Some(Edit { from: run.text(from, "suggest.from")?, to: run.text(to, "suggest.to")? });
        }
        Ok(Some(Firing { message, since, due: due.filter(|due| run.evaluation.now < *due), edit, trace }))
    }
}

/// Evaluates the expressions of one rule, and notes what any of them reads.
struct Run<'a> {
    evaluation: &'a Evaluation<'a>,
    read_now: bool,
    read_cause: bool,
}

impl Run<'_> {
    fn evaluate<T: Output>(&mut self, expression: &Expression<T>) -> Evaluated<T> {
        let evaluated = expression.evaluate(self.evaluation);
        self.read_now |= evaluated.trace.now;
        self.read_cause |= evaluated.trace.cause;
        evaluated
    }

    fn text(&mut self, expression: &Expression<String>, setting: &'static str) -> Result<String, Undecided> {
        self.evaluate(expression).result.map_err(|failure| Undecided { setting, failure })
    }
}
