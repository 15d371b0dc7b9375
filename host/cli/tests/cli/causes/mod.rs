//! A finding names the cause and the first move.

mod catalogs;
mod controllers;
mod drains;
mod live;
mod real;
mod references;
mod report;

use serde_json::{Value, json};

use crate::fixtures::cluster_api::Capi;
use crate::fixtures::{Patch, condition, object};
use crate::support::command::Outcome;

/// A kind of infrastructure that no adapter has heard of, in a group of its own.
const ACME: &str = "metal.acme.example/v1alpha3";

/// A Machine whose server is an `AcmeBox` of the same name.
fn on_acme(v: Capi, name: &str, age: i64) -> Value {
    let place = v.either(json!({"apiVersion": ACME}), json!({"apiGroup": "metal.acme.example"}));
    let spec = json!({"infrastructureRef": place.with(json!({"kind": "AcmeBox"})), "bootstrap": {"configRef": null, "dataSecretName": "s"}});
    v.machine(name, age).with(json!({"spec": spec}))
}

fn with_conditions<const N: usize>(all: [Value; N]) -> Value {
    json!({"status": {"conditions": Vec::from(all)}})
}

fn acme_box(name: &str, error: &str, since: i64) -> Value {
    let failing = condition("Racked", "False", "RackFull", error, since);
    object(ACME, "AcmeBox", "default", name, since).with(with_conditions([failing]))
}

fn catalog(entries: &str) -> String {
    format!("apiVersion: unwedge.dev/v1\nkind: Catalog\nmetadata: {{name: team}}\nspec:\n  errors: [{entries}]\n")
}

const RACK_FULL: &str = "{name: rack-full, phrases: no free slot, cause: The rack is full., move: Ask facilities for a rack., \
                         example: rack 7 has no free slot}";

impl Outcome {
    /// Asserts the path to a finding's cause, as a report draws it, and a part of its next steps.
    #[track_caller]
    fn leads(&self, policy: &str, name: &str, path: &str, next: &str) -> &Self {
        let finding = self.finding(policy, name);
        let steps = finding["cause"]["path"].as_array().unwrap_or_else(|| panic!("no cause in {finding:#}"));
        assert_eq!(Vec::from_iter(steps.iter().map(|it| it["title"].as_str().unwrap())).join(" → "), path);
        assert!(finding["next"].to_string().contains(next), "{next} is not in {:#}", finding["next"]);
        self
    }
}
