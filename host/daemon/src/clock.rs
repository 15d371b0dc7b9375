//! The daemon's time. It is the wall clock's, except in the demo and for a while after that has jumped.

use std::sync::{LazyLock, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;

/// Less is followed at once.
const JUMP: Duration = Duration::from_secs(30);
/// A jump that lasts this long was a correction, or a machine that slept.
const BELIEVED_AFTER: Duration = Duration::from_mins(5);

/// When the wall clock was last in step, and what it said.
static IN_STEP: LazyLock<Mutex<(Instant, Timestamp)>> = LazyLock::new(|| (Instant::now(), Timestamp::now()).into());

/// One wrong reading would meet every deadline, and expire all history. So after a jump the time is counted on.
fn checked_now() -> (Timestamp, Option<Duration>) {
    let mut in_step = IN_STEP.lock().unwrap_or_else(PoisonError::into_inner);
    let (lasted, wall) = (in_step.0.elapsed(), Timestamp::now());
    let counted = in_step.1.checked_add(lasted).unwrap_or(wall);
    if wall.duration_since(counted).unsigned_abs() > JUMP {
        return (counted, Some(lasted));
    }
    *in_step = (Instant::now(), wall);
    (wall, None)
}

/// How long the wall clock has been out of step, if it is.
pub fn jump() -> Option<Duration> {
    checked_now().1
}

/// Waits until the wall clock is to be believed again, for which the daemon has to start again.
pub async fn wait_for_lasting_jump() {
    while jump().is_none_or(|lasted| lasted < BELIEVED_AFTER) {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

struct Fast {
    began: (Instant, Timestamp),
    speed: u32,
    /// In real time. After it, the clock goes on at the usual pace.
    lasts: Duration,
}

static FAST: OnceLock<Fast> = OnceLock::new();

/// From now on, `length` passes `speed` times as fast.
pub fn set_speed(speed: u32, length: Duration) {
    FAST.get_or_init(|| Fast { began: (Instant::now(), Timestamp::now()), speed, lasts: length / speed });
}

pub fn is_simulated() -> bool {
    FAST.get().is_some()
}

pub fn now() -> Timestamp {
    let Some(Fast { began, speed, lasts }) = FAST.get() else { return checked_now().0 };
    let real = began.0.elapsed();
    began.1 + (real + real.min(*lasts) * (speed - 1))
}

/// How long to sleep for this much to pass, at most.
pub fn real(length: Duration) -> Duration {
    length / FAST.get().filter(|it| it.began.0.elapsed() < it.lasts).map_or(1, |it| it.speed)
}
