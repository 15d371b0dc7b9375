//! The objects that a subject's own object names, of whatever vendor, as subjects that it is linked to.

mod object;
mod reference;

pub(crate) use object::{Linked, NO_STATUS, namesake, read, type_of};
pub(crate) use reference::{Evidence, MISSING, Reference, inherit_errors, prerequisite};
