//! Any text as a recording.
#![no_main]

use unwedge_providers::{Event, Normalizer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut fleet = Normalizer::default();
    for (at, event) in text.lines().filter_map(|line| Event::from_line(line).ok().flatten()) {
        assert!(Event::from_line(&event.to_line(at)).is_ok());
        fleet.apply(&event);
        fleet.settle();
    }
});
