//! Calls everything in the contract, and reports each answer as evidence.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, ChildState, Finding, Kind, Level, Moment, Policy, Subject, Time, log, query};

unwedge_sdk::export!(ReadsEverything);

#[derive(Deserialize, JsonSchema)]
struct ReadsEverything {}

fn names(subjects: impl IntoIterator<Item = Subject>) -> String {
    subjects.into_iter().map(|subject| subject.name()).collect::<Vec<_>>().join(" ")
}

impl Policy for ReadsEverything {
    const ABOUT: About = About::new("Reads everything").verbs(&["notify", "nudge", "suggest"]);

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let mut finding = Finding::warn("read", format!("read {}", subject.name()));
        macro_rules! read {
            ($($fact:ident($($key:expr)?))*) => {$(
                let value = format!("{:?}", subject.$fact($($key)?));
                log(Level::Info, &value);
                finding = finding.evidence(stringify!($fact), value);
            )*};
        }
        read! {
            id() uid() provider() kind() namespace() cluster() region() created()
            label("team") labels() attribute("cloud") attributes()
            counts() shortfall() has_served() phase() conditions() faults() attempts() holds() gap("ready")
            disks() machine_type() zones() image() versions() networks() bid_price() market_price()
            role() exists() revisions() wanted_since() expires() siblings() regions() past_actions() verbs()
            deletion() expected_by() object_kind() source() object() deliveries()
        }
        unwedge_sdk::in_force("everything", true);
        let finding = finding
            .evidence("parent", names(subject.parent()))
            .evidence("children", names(subject.children(Kind::Machine)))
            .evidence("first child", names(subject.first_children(Kind::Machine, ChildState::Any, 1)))
            .evidence("linked", names(subject.linked("waiting")))
            .evidence("query", names(query(Kind::Pool)))
            .since(Moment::reported(now))
            .recheck(now)
            .first_move(if unwedge_sdk::is_linting() { "Edit it." } else { "Look." })
            .caused_by(Vec::new(), "key", "note")
            .propose("notify")
            .suggest("spec.size", "1", "2");
        Some(subject.parent().into_iter().fold(finding, |finding, parent| finding.propose_on("nudge", parent)))
    }
}
