//! Built, without the SDK, against a contract that has gained a method.
#![cfg(target_arch = "wasm32")]
#![allow(missing_docs, unsafe_code, reason = "generated bindings")]

use exports::unwedge::policy::plugin::{Finding, Guest, Refusal, Subject};
use unwedge::policy::host::Verdict;

wit_bindgen::generate!({
    inline: "
        package unwedge:policy@1.2.0;
        interface host {
            enum verdict { ok, waiting, unknown, warn, wedged, reject }
            resource subject { added-later: func() -> u32; }
            resource finding { constructor(verdict: verdict, code: string, message: string); }
        }
        interface plugin {
            use host.{subject, finding};
            record refusal { field: string, message: string, fix: string }
            describe: func() -> string;
            configure: func(settings: string) -> result<_, refusal>;
            evaluate: func(subject: borrow<subject>, now: s64) -> option<finding>;
        }
        world policy { import host; export plugin; }
    ",
});

struct Newer;

export!(Newer);

impl Guest for Newer {
    fn describe() -> String {
        r#"{"name": "newer-contract", "version": "1", "addedLater": true}"#.into()
    }

    fn configure(_: String) -> Result<(), Refusal> {
        Ok(())
    }

    fn evaluate(subject: &Subject, _: i64) -> Option<Finding> {
        Some(Finding::new(Verdict::Ok, "new", &subject.added_later().to_string()))
    }
}
