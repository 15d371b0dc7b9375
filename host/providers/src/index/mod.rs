//! Keeps the records of one source by key, and builds their subjects.

mod deleted;
mod listings;
mod source;

pub(crate) use listings::Scope;
pub(crate) use source::{Outline, SourceIndex};
