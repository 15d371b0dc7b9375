//! Subjects that an object describes in the model's own words. A [`Mapping`] makes such objects of any other kind, and
//! a policy's tests write them by hand.

mod expression;
mod manifest;
mod subject;

pub use manifest::{Mapping, Mappings};
pub use subject::FACTS;
pub(crate) use subject::read_described;
