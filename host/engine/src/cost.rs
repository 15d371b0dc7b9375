use std::time::Duration;

/// A policy is slow if it takes longer than this for a subject, on average.
const SLOW_CALL: Duration = Duration::from_millis(5);
/// A first call starts an instance, so an average over less time than this shows nothing.
const MIN_SAMPLE_TIME: Duration = Duration::from_secs(1);

/// What a policy has used since it was loaded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Times that it was asked about a subject.
    pub calls: u64,
    /// Roughly, WebAssembly instructions.
    pub fuel: u64,
    /// Time on the wall clock.
    pub time: Duration,
}

impl Cost {
    pub(crate) fn add(&mut self, more: Self) {
        self.calls += more.calls;
        self.fuel = self.fuel.saturating_add(more.fuel);
        self.time += more.time;
    }

    /// The mean time of a call.
    pub fn per_call(&self) -> Duration {
        self.time.div_f64(self.calls.max(1) as f64)
    }

    /// Whether its calls take long enough to hold up a fleet.
    pub fn is_slow(&self) -> bool {
        self.time > MIN_SAMPLE_TIME && self.per_call() > SLOW_CALL
    }
}
