//! Reports where the SDK's walk ends, for the other SDKs to be held against.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Policy, Subject, Time, Trouble};

unwedge_sdk::export!(Walks);

#[derive(Deserialize, JsonSchema)]
struct Walks {}

impl Policy for Walks {
    const ABOUT: About = About::new("Walks");

    fn evaluate(&self, subject: &Subject, _: Time) -> Option<Finding> {
        let cause = subject.walk()?;
        let summary = cause.fault().map(|it| it.summary.clone()).unwrap_or_default();
        let (code, about) = match &cause.trouble {
            Trouble::Missing => ("missing", summary),
            Trouble::Failing(_) => ("failing", summary),
            Trouble::Held(blocker) => ("held", blocker.about.clone()),
            _ => ("pending", summary),
        };
        Some(Finding::ok(code, about).first_move("Look.").caused_by(cause.path, "key", "note"))
    }
}
