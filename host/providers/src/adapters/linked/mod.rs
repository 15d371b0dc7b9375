//! The objects that a subject's own object names, of whatever vendor, as subjects that it is linked to.

mod follow;
mod object;
mod reference;
mod status;

pub(crate) use follow::Evidence;
pub(crate) use object::{Linked, NO_STATUS, namesake, read};
pub(crate) use reference::Reference;
pub(crate) use status::Status;
