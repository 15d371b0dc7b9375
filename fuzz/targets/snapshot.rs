//! Any bytes as a file for `check`: the readers of JSON and YAML, and every adapter.
#![no_main]

use unwedge_input::InputText;
use unwedge_providers::{Options, Redactor, Snapshot};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(source) = InputText::read("in", bytes) else { return };
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&source);
    assert!(snapshot.finish().problems.iter().all(|it| !it.message.is_empty() && !it.fix.is_empty()));
    Redactor::default().redact(&source, None);
});
