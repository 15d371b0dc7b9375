//! Turns a [`Policy`] into the contract's three exports. Only `export!` uses it.

use std::any::Any;
use std::sync::Once;

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::json;

use crate::bindings::exports::unwedge::policy::plugin;
use crate::{Level, Policy, Refusal, Subject, Time, host};

/// Names the policy of one plugin.
pub trait Exported {
    /// The rule.
    type Policy: Policy;
    /// The plugin's name.
    const NAME: &str;
    /// The plugin's version.
    const VERSION: &str;
}

thread_local! {
    static SETTINGS: std::cell::OnceCell<Box<dyn Any>> = const { std::cell::OnceCell::new() };
}

impl<E: Exported> plugin::Guest for E {
    fn describe() -> String {
        report_panics();
        let about = E::Policy::ABOUT;
        let schemas = SchemaSettings::default().with_transform(RecursiveTransform(close)).into_generator();
        let kinds: Vec<_> = about.kinds.iter().map(|kind| kind.name()).collect();
        let description = json!({
            "name": E::NAME,
            "version": E::VERSION,
            "summary": about.summary,
            "match": {"providers": about.providers, "kinds": kinds},
            "settings": schemas.into_root_schema_for::<E::Policy>(),
            "verbs": about.verbs,
            "paths": about.paths,
            "lints": about.lints,
        });
        description.to_string()
    }

    fn configure(settings: String) -> Result<(), plugin::Refusal> {
        report_panics();
        let policy = serde_json::from_str::<E::Policy>(&settings)
            .map_err(|error| Refusal::new(&[], error.to_string(), "correct the setting"))
            .and_then(|policy| policy.validate().map(|()| policy))
            .map_err(|Refusal { pointer, message, fix }| plugin::Refusal { field: pointer, message, fix })?;
        SETTINGS.with(|cell| drop(cell.set(Box::new(policy))));
        Ok(())
    }

    fn evaluate(subject: &host::Subject, now: i64) -> Option<host::Finding> {
        SETTINGS.with(|cell| {
            let policy: &E::Policy = cell.get().and_then(|any| any.downcast_ref()).expect("configure comes first");
            Subject::with_borrowed(subject, |subject| policy.evaluate(subject, Time::from_millis(now)))
                .map(crate::Finding::send)
        })
    }
}

/// Refuses a misspelt setting even when the author has not asked serde to.
fn close(schema: &mut Schema) {
    let is_struct = schema.get("properties").is_some();
    // A flattened enum keeps its fields in subschemas, which `additionalProperties` cannot see.
    let has_variants = ["oneOf", "anyOf", "allOf", "$ref"].iter().any(|key| schema.get(*key).is_some());
    if is_struct && !has_variants && schema.get("additionalProperties").is_none() {
        schema.insert("additionalProperties".into(), false.into());
    }
}

/// A component has no stderr, so a panic would otherwise show only as a trap.
fn report_panics() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| std::panic::set_hook(Box::new(|panic| host::log(Level::Error, &panic.to_string()))));
}
