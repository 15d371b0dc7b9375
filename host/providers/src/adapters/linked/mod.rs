//! The objects that a subject's own object names, of whatever vendor, as subjects that it is linked to.

mod follow;
mod object;
mod reference;
mod status;

pub(crate) use follow::OwnerState;
pub(crate) use object::{Linked, NO_STATUS, infrastructure_machine_key, read};
pub(crate) use reference::Reference;
pub(crate) use status::Status;
