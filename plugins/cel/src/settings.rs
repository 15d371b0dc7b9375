//! The settings, as a manifest gives them.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{Duration, Verdict};

use crate::rule::Rule;

/// Rules over `subject`, `object` and `now`.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// If several fire, the finding is the worst.
    #[schemars(length(min = 1))]
    pub rules: Vec<RuleSettings>,
    /// Named expressions. The rules and later variables read them as `variables.NAME`.
    #[serde(default)]
    pub variables: Vec<VariableSettings>,
    #[serde(skip)]
    pub compiled: OnceCell<Vec<Rule>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct VariableSettings {
    /// A CEL identifier.
    pub name: String,
    /// It is evaluated only if it is read.
    pub expression: String,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
pub struct RuleSettings {
    /// A stable name for what the rule finds.
    #[schemars(length(min = 1))]
    pub code: String,
    /// An expression that is true when the rule fires.
    pub when: String,
    /// The verdict when it fires.
    pub verdict: RuleVerdict,
    /// What is wrong, in words.
    pub message: Option<String>,
    /// An expression that gives the message.
    pub message_expression: Option<String>,
    /// What a person should do first, in words.
    pub first_move: Option<String>,
    /// An expression that gives the time at which the problem began.
    pub since: Option<String>,
    /// The rule is `waiting` until this long after `since`.
    pub after: Option<Duration>,
    /// The verbs to propose when it fires.
    #[serde(default)]
    pub propose: Vec<Verb>,
    /// The edit that the verb `suggest` proposes.
    pub suggest: Option<SuggestSettings>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[schemars(inline)]
pub struct SuggestSettings {
    /// The path of the field, such as `spec.replicas`.
    pub field: String,
    /// An expression that gives the present value as a string.
    pub from: String,
    /// An expression that gives the proposed value as a string.
    pub to: String,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum RuleVerdict {
    Waiting,
    Unknown,
    Warn,
    Wedged,
    Reject,
}

impl RuleVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Unknown => "unknown",
            Self::Warn => "warn",
            Self::Wedged => "wedged",
            Self::Reject => "reject",
        }
    }
}

impl From<RuleVerdict> for Verdict {
    fn from(verdict: RuleVerdict) -> Self {
        match verdict {
            RuleVerdict::Waiting => Self::Waiting,
            RuleVerdict::Unknown => Self::Unknown,
            RuleVerdict::Warn => Self::Warn,
            RuleVerdict::Wedged => Self::Wedged,
            RuleVerdict::Reject => Self::Reject,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Verb {
    Notify,
    Suggest,
    Deny,
    Nudge,
    Restart,
    Regenerate,
    Replace,
    Recycle,
}

impl Verb {
    /// In the order of the variants.
    pub const NAMES: [&str; 8] = ["notify", "suggest", "deny", "nudge", "restart", "regenerate", "replace", "recycle"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}
