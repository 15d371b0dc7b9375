//! The daemon's time. It is the wall clock's, except in the demo and for a while after that has jumped.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;

/// A smaller change of the wall clock is followed at once.
const JUMP: Duration = Duration::from_secs(30);
/// A jump that lasts this long was a correction, or a machine that slept.
const BELIEVED_AFTER: Duration = Duration::from_mins(5);

/// Both clocks, read at one moment.
struct Reading {
    monotonic: Instant,
    wall: Timestamp,
}

impl Reading {
    fn now() -> Self {
        Self { monotonic: Instant::now(), wall: Timestamp::now() }
    }
}

/// The last reading at which the wall clock agreed with the monotonic one.
static IN_STEP: LazyLock<Mutex<Reading>> = LazyLock::new(|| Reading::now().into());

struct CheckedTime {
    now: Timestamp,
    out_of_step_for: Option<Duration>,
}

/// One wrong reading would meet every deadline and expire all history, so after a jump the monotonic clock counts on.
fn checked_now() -> CheckedTime {
    let mut in_step = IN_STEP.lock().unwrap_or_else(PoisonError::into_inner);
    let reading = Reading::now();
    let elapsed = reading.monotonic.duration_since(in_step.monotonic);
    let counted = in_step.wall.checked_add(elapsed).unwrap_or(reading.wall);
    if reading.wall.duration_since(counted).unsigned_abs() > JUMP {
        return CheckedTime { now: counted, out_of_step_for: Some(elapsed) };
    }
    *in_step = reading;
    CheckedTime { now: in_step.wall, out_of_step_for: None }
}

/// How long the wall clock has been out of step, if it is.
pub fn jump() -> Option<Duration> {
    checked_now().out_of_step_for
}

/// Waits until the wall clock is to be believed again, for which the daemon has to start again.
pub async fn wait_for_lasting_jump() {
    while jump().is_none_or(|lasted| lasted < BELIEVED_AFTER) {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

struct Fast {
    began: Reading,
    speed: u32,
    /// In real time. After it, the clock goes on at the usual pace.
    lasts: Duration,
}

static FAST: OnceLock<Fast> = OnceLock::new();

/// From now on, `length` passes `speed` times as fast.
pub fn set_speed(speed: u32, length: Duration) {
    FAST.get_or_init(|| Fast { began: Reading::now(), speed, lasts: length / speed });
}

pub fn is_simulated() -> bool {
    FAST.get().is_some()
}

pub fn now() -> Timestamp {
    let Some(Fast { began, speed, lasts }) = FAST.get() else { return checked_now().now };
    let real = began.monotonic.elapsed();
    began.wall + (real + real.min(*lasts) * (speed - 1))
}

/// How long to sleep for this much to pass, at most.
pub fn real(length: Duration) -> Duration {
    length / FAST.get().filter(|fast| fast.began.monotonic.elapsed() < fast.lasts).map_or(1, |fast| fast.speed)
}
