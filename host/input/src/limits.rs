//! What one input may cost. `docs/inputs.md` states these; keep the two in step.

/// Ten times a fleet of 100,000 objects.
pub const BYTES: u64 = 2 << 30;

/// A pipe does not say how long it is, and one that never closes has to be refused before it fills the memory. This
/// is for one that is held whole, and for a document in one that cannot be cut.
pub const STREAM_BYTES: u64 = 400 << 20;

/// The same for a pipe that is read in pieces, where it is the objects that take memory.
pub const PIPE_BYTES: u64 = 1 << 30;
pub const PIPE_OBJECTS: usize = 200_000;
/// How far the process may grow while it reads one. What is kept of an object can be larger than its text.
pub const PIPE_MEMORY: usize = 350 << 20;

/// Keeps every recursive walk far from the end of the stack. Real objects reach about 20.
pub const DEPTH: usize = 100;

/// Values in one object; the items of a list count separately. etcd stores no object near this size.
pub const VALUES: usize = 2_000_000;

/// Values that YAML aliases may copy in any file. Stops a few lines from expanding to gigabytes.
pub const ALIASED: usize = 1_000_000;

/// Further copies earned by each value that is written out, so that a large file may use more aliases.
pub const ALIASED_PER_VALUE: usize = 20;
