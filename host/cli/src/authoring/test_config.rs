use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_daemon::ProvidersConfig;
use unwedge_engine::{ActionsConfig, BudgetsConfig, CeilingConfig, NoticesConfig};

/// The sections of the operator's config that a test may set.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TestConfig {
    pub ceiling: CeilingConfig,
    pub budgets: BudgetsConfig,
    pub actions: ActionsConfig,
    pub notices: NoticesConfig,
    pub providers: ProvidersConfig,
}
