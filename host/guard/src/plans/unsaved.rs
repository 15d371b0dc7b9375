//! What the plan manager hands to the store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::alerts::{Alert, AlertKey};
use crate::controls::Controls;
use crate::ledger::LedgerLine;
use crate::notices::Delivery;
use crate::plan::Plan;

/// One thing that the plan manager remembers. The store keeps it as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PersistedState(pub(super) Persisted);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Persisted {
    Plan(Box<Plan>),
    Alert(Box<Alert>),
    Controls(Controls),
}

/// What has to be stored before a step request is passed on.
#[derive(Debug, Default)]
pub struct Unsaved {
    /// `None` means that the key is to be deleted.
    pub state: BTreeMap<String, Option<PersistedState>>,
    /// Lines for the ledger.
    pub records: Vec<LedgerLine>,
    /// Notices for the outbox.
    pub notices: Vec<Delivery>,
}

impl Unsaved {
    pub(super) fn save_plan(&mut self, plan: &Plan) {
        self.state.insert(format!("plan {}", plan.id), Some(PersistedState(Persisted::Plan(plan.clone().into()))));
    }

    pub(super) fn delete_plan(&mut self, plan: &Plan) {
        self.state.insert(format!("plan {}", plan.id), None);
    }

    pub(super) fn save_controls(&mut self, controls: &Controls) {
        self.state.insert("controls".into(), Some(PersistedState(Persisted::Controls(controls.clone()))));
    }

    pub(super) fn set_alert(&mut self, key: &AlertKey, alert: Option<&Alert>) {
        let state = alert.map(|alert| PersistedState(Persisted::Alert(alert.clone().into())));
        self.state.insert(format!("alert {} {}", key.name, key.subject), state);
    }
}
