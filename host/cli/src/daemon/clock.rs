//! The daemon's time. It is the wall clock's, except in the demo.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use jiff::Timestamp;

struct Fast {
    began: (Instant, Timestamp),
    speed: u32,
    /// In real time. After it, the clock goes on at the usual pace.
    lasts: Duration,
}

static FAST: OnceLock<Fast> = OnceLock::new();

/// From now on, `length` passes `speed` times as fast.
pub fn hurry(speed: u32, length: Duration) {
    FAST.get_or_init(|| Fast { began: (Instant::now(), Timestamp::now()), speed, lasts: length / speed });
}

pub fn is_simulated() -> bool {
    FAST.get().is_some()
}

pub fn now() -> Timestamp {
    let Some(Fast { began, speed, lasts }) = FAST.get() else { return Timestamp::now() };
    let real = began.0.elapsed();
    began.1 + (real + real.min(*lasts) * (speed - 1))
}

/// How long to sleep for this much to pass, at most.
pub fn real(length: Duration) -> Duration {
    length / FAST.get().filter(|it| it.began.0.elapsed() < it.lasts).map_or(1, |it| it.speed)
}
