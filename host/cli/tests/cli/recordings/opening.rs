//! The state with which a rotated file starts is the state that the events before it led to.

use std::collections::BTreeMap;
use std::io::{Seek, Write};

use serde_json::{Value, json};
use unwedge_model::{Id, Subject};
use unwedge_providers::EventType::*;
use unwedge_providers::{Event, Normalizer, Options};

use crate::fixtures::*;

struct State {
    normalizer: Normalizer,
    subjects: BTreeMap<Id, Subject>,
    is_incomplete: bool,
}

impl State {
    fn after(lines: &str) -> Self {
        let normalizer = Normalizer::of_excerpts(Options::default());
        let mut state = Self { normalizer, subjects: BTreeMap::new(), is_incomplete: false };
        state.step(lines);
        state
    }

    fn step(&mut self, lines: &str) {
        for line in lines.lines() {
            assert_eq!(self.normalizer.apply(&Event::from_line(line).unwrap().unwrap().1), []);
        }
        let changes = self.normalizer.settle();
        self.subjects.retain(|id, _| !changes.removed.contains(id));
        self.subjects.extend(changes.put.into_iter().map(|subject| (subject.id.clone(), subject)));
        self.is_incomplete = changes.is_incomplete;
    }
}

fn list(like: &Value, items: &[Value]) -> Value {
    json!({"apiVersion": like["apiVersion"], "kind": format!("{}List", like["kind"].as_str().unwrap()), "items": items})
}

fn lines(event: &Event) -> String {
    event.to_lines(NOW.parse().unwrap()).map(|line| line + "\n").collect()
}

fn any_event(random: &mut fastrand::Rng) -> Event {
    let (kind, source) = (random.u8(..5), ["a", "a", "b"][random.usize(..3)]);
    let mut any_object = || {
        let (name, number) = (format!("o{}", random.u8(..3)), random.u32(..4));
        match kind {
            0 => cloudspace("cs", "east"),
            1 => spot_pool(&name, "cs", number, number, 90)
                .with(json!({"metadata": {"uid": format!("u{}", number / 2)}})),
            2 => spot_node(&name, &format!("o{number}"), 9),
            3 => joined(&name, "4", 30),
            _ => node(&name, 9),
        }
    };
    let objects = [any_object(), any_object()];
    let (event_type, object) = match random.u8(..20) {
        0..7 => (Modified, Some(objects[0].clone())),
        7..10 => (Deleted, Some(objects[0].clone())),
        10..13 => (Listed, Some(list(&objects[0], &objects[..random.usize(..3)]))),
        13..18 => ([Stale, Partial, Partial, Unserved, Dropped][random.usize(..5)], Some(list(&objects[0], &[]))),
        18 => ([Stale, Partial, Dropped][random.usize(..3)], None),
        _ => {
            let paths = &["spec.x"][..random.usize(..2)];
            (Declared, Some(json!({"paths": paths, "labels": {"team": random.u8(..2).to_string()}})))
        }
    };
    let cluster = (kind == 2 && object.is_some()).then(|| "cs".into());
    Event { cluster, ..Event::new(event_type, source, object.as_ref()) }
}

/// Asserts that a file that is rotated after any of these steps starts with the same subjects.
fn opens_alike_after_each(steps: impl Iterator<Item = String>, case: &str) {
    let (mut state, mut old) = (State::after(""), tempfile::tempfile().unwrap());
    for step in steps {
        old.write_all(step.as_bytes()).unwrap();
        state.step(&step);
        let (length, mut opening) = (old.stream_position().unwrap(), Vec::new());
        old.rewind().unwrap();
        let lacking = state.normalizer.opening().write(&old, length, NOW.parse().unwrap(), &mut opening).unwrap();
        let opening = String::from_utf8(opening).unwrap();
        let again = State::after(&opening);
        for (id, subject) in &state.subjects {
            assert_eq!(again.subjects.get(id), Some(subject), "{case}:\n{opening}");
        }
        let [found, wanted] = [&again, &state].map(|state| (state.subjects.len(), state.is_incomplete));
        assert_eq!((found, lacking), (wanted, 0), "{case}:\n{opening}");
    }
}

/// The same, for what a daemon has recorded so far.
pub fn could_be_rotated_anywhere(recording: &str) {
    let whole_lines = recording.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let events = Vec::from_iter(whole_lines.filter_map(|line| Some((Event::from_line(line).unwrap()?.0, line))));
    let steps = events.chunk_by(|one, other| one.0 == other.0);
    opens_alike_after_each(steps.map(|step| step.iter().map(|(_, line)| *line).collect()), "the recording");
}

#[test]
fn an_opening_gives_the_subjects_that_any_events_before_it_gave() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let steps = (0..12).map(|_| (0..4).map(|_| lines(&any_event(&mut random))).collect());
        opens_alike_after_each(steps, &format!("seed {seed}"));
    }
}

#[test]
fn a_long_listing_takes_many_lines_and_still_replaces_the_last() {
    let pool = |n| spot_pool(&format!("p{n}"), "cs", 1, 1, 90).with(json!({"padding": "x".repeat(1 << 20)}));
    let listing = Event::new(Listed, "a", Some(&list(&pool(0), &Vec::from_iter((1..10).map(pool)))));
    let [split, whole] = [lines(&listing), listing.to_line(NOW.parse().unwrap())].map(|text| {
        let mut state = State::after(&lines(&Event::new(Added, "a", Some(&pool(0)))));
        state.step(&text);
        (text.lines().count(), state.subjects)
    });
    assert_eq!((split.0, whole.0, split.1.len()), (10, 1, 9));
    assert_eq!(split.1, whole.1);
}
