//! Breaks whichever limit its settings name.

use std::cell::{Cell, RefCell};
use std::hint::black_box;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Kind, Level, Policy, Refusal, Subject, Time, log, query};

unwedge_sdk::export!(Misbehaves);

#[derive(Deserialize, JsonSchema)]
struct Misbehaves {
    how: How,
    /// Misbehave only on the subject with this name.
    only: Option<String>,
    /// Misbehave before any subject is seen.
    #[serde(default)]
    early: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum How {
    Loop,
    CallHost,
    Hoard,
    HoardHandles,
    Recurse,
    FillStack,
    Panic,
    Flood,
    LargeResult,
    HugeResult,
    ManyActions,
    BadTime,
    KeepHandle,
    Count,
    Markup,
    Slow,
}

thread_local! {
    static KEPT: RefCell<Vec<Subject>> = const { RefCell::new(Vec::new()) };
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

#[inline(never)]
fn recurse<const FRAME: usize>(depth: u64) -> u64 {
    if FRAME > 0 {
        black_box(&mut [0_u8; FRAME]);
    }
    if depth == u64::MAX { 0 } else { recurse::<FRAME>(depth + 1).rotate_left(7) ^ depth }
}

fn forever(mut step: impl FnMut()) -> ! {
    loop {
        step();
    }
}

fn misbehave(how: How) -> Finding {
    let says = |message: String| Finding::ok("done", message);
    match how {
        How::Loop => forever(|| _ = black_box(0)),
        How::CallHost => forever(|| drop(query(Kind::Pool))),
        How::Hoard => forever(|| std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20)))),
        How::HoardHandles => forever(|| query(Kind::Pool).into_iter().for_each(std::mem::forget)),
        How::Recurse => says(recurse::<0>(black_box(0)).to_string()),
        How::FillStack => says(recurse::<8192>(black_box(0)).to_string()),
        How::Panic => panic!("the plugin's own words"),
        How::Flood => forever(|| log(Level::Error, "")),
        How::LargeResult => says("x".repeat(100 << 10)),
        How::HugeResult => says("x".repeat(20 << 20)),
        How::ManyActions => (0..100_000).fold(says(String::new()), |finding, _| finding.propose("")),
        How::BadTime => says(String::new()).recheck(Time::from_millis(i64::MAX)),
        How::KeepHandle => KEPT.with_borrow_mut(|kept| {
            kept.extend(query(Kind::Pool));
            says(kept[0].name())
        }),
        How::Count => says(CALLS.replace(CALLS.get() + 1).to_string()),
        // Some 30 ms, and well within the default fuel.
        How::Slow => {
            says((0..30_000_000_u64).fold(1_u64, |sum, step| black_box(sum.rotate_left(7) ^ step)).to_string())
        }
        How::Markup => {
            log(Level::Error, "\x1b[2Jlogged");
            Finding::warn("\x1b[31m", "\x1b]0;title\x07\nREJECT forged\u{202e}").evidence("\r", "\u{9b}2J")
        }
    }
}

impl Policy for Misbehaves {
    const ABOUT: About = About::new("Misbehaves").kinds(&[Kind::Pool]);

    fn validate(&self) -> Result<(), Refusal> {
        drop(self.early.then(|| misbehave(self.how)));
        Ok(())
    }

    fn evaluate(&self, pool: &Subject, _now: Time) -> Option<Finding> {
        let spared = self.only.as_ref().is_some_and(|name| *name != pool.name());
        Some(if spared { Finding::ok("spared", "") } else { misbehave(self.how) })
    }
}
