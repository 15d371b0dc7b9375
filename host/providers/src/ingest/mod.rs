//! The ways in: a snapshot of files, a stream of events, and the redactor that live sources pass objects through.

mod declared;
mod event;
mod listed;
mod normalizer;
mod opening;
mod parse;
mod recording;
mod redactor;
mod snapshot;
mod times;
mod version;

pub use declared::Declared;
pub use event::{Event, EventType, VERSION_LINE};
pub use listed::{Listed, ListedError};
pub use normalizer::Normalizer;
pub use opening::Opening;
pub use recording::Header;
pub use redactor::{Redacted, RedactedObject, Redactor};
pub use snapshot::{Reading, Snapshot};
pub use times::Times;
pub use version::Version;
