//! Judges subjects by rules that are written in CEL.

mod check;
mod expression;
mod failure;
mod finding;
mod functions;
mod macros;
mod masked;
mod mistake;
mod model;
mod optimize;
mod quick;
mod rule;
mod settings;
mod syntax;

use std::sync::LazyLock;

use unwedge_sdk::{About, Finding, Policy, Refusal, Subject, Time, is_linting};

use crate::expression::Scope;
use crate::model::Evaluation;
use crate::rule::Rule;
use crate::settings::{Settings, Verb};

unwedge_sdk::export!(Settings, name = "cel");

impl Policy for Settings {
    const ABOUT: About = About::new("Judges subjects by rules that are written in CEL").verbs(&Verb::NAMES).lints();

    fn validate(&self) -> Result<(), Refusal> {
        // Otherwise the first evaluation might pay for it.
        LazyLock::force(&functions::ENV);
        let mut scope = Scope::default();
        for (index, variable) in self.variables.iter().enumerate() {
            let index = index.to_string();
            scope.define(&variable.name, &variable.expression, &["variables", &index])?;
        }
        let rules = self.rules.iter().enumerate().map(|(index, rule)| Rule::compile(rule, index, &scope));
        let rules = rules.collect::<Result<_, _>>()?;
        self.compiled.get_or_init(|| rules);
        Ok(())
    }

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let rules = self.compiled.get()?;
        let skips_status = rules.iter().any(|rule| rule.reads_status) && is_linting();
        let mut rules = rules.iter().filter(|rule| !(skips_status && rule.reads_status)).peekable();
        rules.peek()?;
        finding::judge(rules, &Evaluation::new(subject, now))
    }
}
