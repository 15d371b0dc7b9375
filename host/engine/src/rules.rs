//! The sections of the operator's config that the guard obeys.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_guard::{Budgets, Ceiling, Limit, Mode, Rules};
use unwedge_input::{BoundedDuration, Diagnostic, Field, Invalid, OneOrMany, OrDefault, Scalar, even_if_null};
use unwedge_model::{Verb, Waits};
use unwedge_providers::provider_names;

use crate::grants::{mode_schema, verbs_schema};
use unwedge_guard::MatchFields;

/// The four sections that make up the guard's [`Rules`], each under the key of its name.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RulesConfig {
    pub ceiling: CeilingConfig,
    pub budgets: BudgetsConfig,
    pub actions: ActionsConfig,
    pub notices: NoticesConfig,
}

impl RulesConfig {
    /// Fills in the defaults.
    pub fn into_rules(self) -> Result<Rules, Invalid> {
        let Self { ceiling, budgets, actions, notices } = self;
        let default = Rules::default();
        Ok(Rules {
            ceiling: ceiling.into_ceiling().map_err(|invalid| invalid.under("ceiling"))?,
            budgets: budgets.into_budgets(),
            waits: actions.waits.into_waits(),
            retry: actions.retry.or_default_to(default.retry),
            approval_lasts: actions.approval_lasts.or_default_to(default.approval_lasts),
            rollout_stalls_after: actions.rollout_stalls_after.or_default_to(default.rollout_stalls_after),
            source_grace: notices.source_grace.or_default_to(default.source_grace),
            notice_labels: notices.labels.into_vec(),
            group_wait: notices.group_wait.or_default_to(default.group_wait),
            group_interval: notices.group_interval.or_default_to(default.group_interval),
            ..default
        })
    }
}

/// Reads a mapping that holds only those four sections.
pub fn read_rules(config: Field<'_>) -> Result<Rules, Diagnostic> {
    config.read::<RulesConfig>()?.into_rules().map_err(|invalid| config.locate(invalid))
}

/// The most that any manifest may grant.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CeilingConfig {
    #[schemars(schema_with = "mode_schema")]
    mode: Option<Mode>,
    #[serde(deserialize_with = "even_if_null")]
    #[schemars(schema_with = "verbs_schema")]
    allow: Option<OneOrMany<Verb>>,
    scope: MatchFields,
}

impl CeilingConfig {
    fn into_ceiling(self) -> Result<Ceiling, Invalid> {
        // In a match, an empty list allows all. Here that would lift the ceiling just when its last entry is taken out.
        if let Some(key) = self.scope.empty_key() {
            let fix = "name what may be changed or, to allow nothing, set `mode: observe`";
            return Err(Invalid::new("is empty", fix).under(key).under("scope"));
        }
        let scope = self.scope.into_match(&provider_names()).map_err(|invalid| invalid.under("scope"))?;
        // The guard must not depend on what the policies happen to have declared.
        if !scope.paths().is_empty() {
            return Err(Invalid::new("cannot go by annotations", "use `labels`").under("scope"));
        }
        Ok(Ceiling { mode: self.mode, allow: self.allow.map(OneOrMany::into_vec), scope })
    }
}

/// How many plans may start, and how often.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct BudgetsConfig {
    window: Option<BoundedDuration>,
    per_target: Option<u32>,
    per_policy: Option<u32>,
    per_cluster: Option<CountOrShare>,
    overall: Option<CountOrShare>,
    cooldown: Option<BoundedDuration>,
    together: Option<Positive>,
    failures: Option<Positive>,
    forget_after: Option<BoundedDuration>,
}

impl BudgetsConfig {
    fn into_budgets(self) -> Budgets {
        let default = Budgets::default();
        Budgets {
            window: self.window.or_default_to(default.window),
            per_target: self.per_target.unwrap_or(default.per_target),
            per_policy: self.per_policy.unwrap_or(default.per_policy),
            per_cluster: self.per_cluster.map_or(default.per_cluster, |limit| limit.0),
            overall: self.overall.map_or(default.overall, |limit| limit.0),
            cooldown: self.cooldown.or_default_to(default.cooldown),
            together: self.together.map_or(default.together, |count| count.0),
            failures: self.failures.map_or(default.failures, |count| count.0),
            memory: self.forget_after.or_default_to(default.memory),
        }
    }
}

/// A count, or a share such as 20%.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "Scalar")]
struct CountOrShare(Limit);

impl TryFrom<String> for CountOrShare {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let limit = match text.strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|share| (1..=100).contains(share)).map(Limit::Percent),
            None => text.parse().ok().map(Limit::Count),
        };
        limit.map(Self).ok_or_else(|| Invalid::new("must be a count or a percentage", "write it as in 5 or 20%"))
    }
}

/// A whole number above 0.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "std::num::NonZeroU32")]
struct Positive(u32);

impl TryFrom<String> for Positive {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let count = text.parse().ok().filter(|count| *count > 0);
        count.map(Self).ok_or_else(|| Invalid::new("must be a whole number above 0", "write it in digits"))
    }
}

/// The timing of plans.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ActionsConfig {
    approval_lasts: Option<BoundedDuration>,
    retry: Option<BoundedDuration>,
    rollout_stalls_after: Option<BoundedDuration>,
    waits: WaitsConfig,
}

/// How long a plan waits for the effect of each verb.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WaitsConfig {
    nudge: Option<BoundedDuration>,
    restart: Option<BoundedDuration>,
    replace: Option<BoundedDuration>,
    recycle: Option<BoundedDuration>,
    at_zero: Option<BoundedDuration>,
}

impl WaitsConfig {
    fn into_waits(self) -> Waits {
        let default = Waits::default();
        Waits {
            nudge: self.nudge.or_default_to(default.nudge),
            restart: self.restart.or_default_to(default.restart),
            replace: self.replace.or_default_to(default.replace),
            recycle: self.recycle.or_default_to(default.recycle),
            at_zero: self.at_zero.or_default_to(default.at_zero),
        }
    }
}

/// How notices of one cause are grouped.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NoticesConfig {
    group_wait: Option<BoundedDuration>,
    group_interval: Option<BoundedDuration>,
    source_grace: Option<BoundedDuration>,
    #[serde(default)]
    labels: OneOrMany<String>,
}
