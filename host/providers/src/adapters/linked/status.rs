//! The part of a status that all of Cluster API's kinds share, its providers' included.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Condition, Conditions, Fault};

use crate::adapter::{condition, conditions, terminal};

#[derive(Default)]
pub(crate) struct Status {
    /// The old conditions and the new, each version keeping one set aside. The new come first, and win.
    pub conditions: Conditions,
    /// The old ones that lost, where neither is true. They often have the error that the new ones leave out.
    older: Vec<Condition>,
    pub failure: Vec<Fault>,
}

impl Status {
    pub fn read(status: Field<'_>) -> Result<Self, Diagnostic> {
        let deprecated = status.get("deprecated").get("v1beta1");
        let mut all = Vec::<Condition>::new();
        let mut older = Vec::new();
        for place in [status.get("v1beta2"), status, deprecated] {
            for own in conditions(place.get("conditions"))?.iter() {
                match condition(&all, &own.name) {
                    None => all.push(own.clone()),
                    Some(newer) if newer.status != Some(true) && own.status != Some(true) => older.push(own.clone()),
                    Some(_) => {}
                }
            }
        }
        let read = |key| status.get(key).or(deprecated.get(key)).string();
        Ok(Self { conditions: all.into(), older, failure: terminal(read("failureReason")?, read("failureMessage")?) })
    }

    pub fn with_older(&self) -> Vec<Condition> {
        self.conditions.iter().chain(&self.older).cloned().collect()
    }

    /// The first of these conditions that has this status.
    pub fn any(&self, names: &[&str], status: bool) -> Option<&Condition> {
        names
            .iter()
            .filter_map(|name| condition(&self.conditions, name))
            .find(|condition| condition.status == Some(status))
    }

    /// The condition by which a control plane is on its way to another size or spec.
    pub fn change_under_way(&self) -> Option<&Condition> {
        self.any(&["RollingOut", "ScalingUp", "ScalingDown"], true)
            .or(self.any(&["Resized", "MachinesSpecUpToDate"], false))
    }

    /// The first of these conditions that is there at all.
    pub fn first(&self, names: &[&str]) -> Option<&Condition> {
        names.iter().find_map(|name| condition(&self.conditions, name))
    }
}
