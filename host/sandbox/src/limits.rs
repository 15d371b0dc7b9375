use std::time::Duration;

/// How often the wall-clock backstop is checked.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// What one policy may use. All but `memory` hold for each call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Roughly, WebAssembly instructions. Host calls cost fuel too.
    pub fuel: u64,
    /// A backstop on the wall clock, for work that fuel undercounts.
    pub timeout: Duration,
    /// Bytes in all of an instance's memories and tables together.
    pub memory: usize,
    /// Bytes in the findings that one call builds.
    pub result: usize,
    /// Bytes of log.
    pub log: usize,
}

impl Limits {
    /// The most that `memory` can be: the size of one slot in the instance pool.
    pub const MAX_MEMORY: usize = 2 << 30;
    /// The most that `result` and `log` can be, and that a plugin can pass to the host at once.
    pub const MAX_TRANSFER: usize = 1 << 20;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 1_000_000_000,
            timeout: Duration::from_secs(5),
            memory: 128 << 20,
            result: 64 << 10,
            log: 64 << 10,
        }
    }
}
