//! What one input may cost. `docs/inputs.md` states these; keep the two in step.

/// Ten times a fleet of 100,000 objects.
pub const BYTES: u64 = 2 << 30;

/// A pipe does not say how long it is, and one that never closes has to be refused before it fills the memory.
pub const PIPE_BYTES: u64 = 1 << 30;
pub const PIPE_OBJECTS: usize = 200_000;
/// How far the process may grow while it reads one, by the text that it holds and by what it keeps of the objects.
pub const PIPE_MEMORY: u64 = 350 << 20;
/// Text of a pipe that is held whole. Parsing may copy it once.
pub const PIPE_PIECE: u64 = PIPE_MEMORY / 2;

/// Keeps every recursive walk far from the end of the stack. Real objects reach about 20.
pub const DEPTH: usize = 100;

/// Values in one object; the items of a list count separately. etcd stores no object near this size.
pub const VALUES: usize = 2_000_000;

/// Values that YAML aliases may copy in any file. Stops a few lines from expanding to gigabytes.
pub const ALIASED: usize = 1_000_000;

/// Further copies earned by each value that is written out, so that a large file may use more aliases.
pub const ALIASED_PER_VALUE: usize = 20;
