use std::sync::Arc;

/// A readable identity: `provider/source/kind/[namespace/]name`. The UID is no part of it.
pub type Id = Arc<str>;

/// The name of the source in an id.
pub fn source_of(id: &str) -> &str {
    id.split('/').nth(1).unwrap_or_default()
}

/// The source of a snapshot, and of events that name none.
pub const FILES: &str = "files";
