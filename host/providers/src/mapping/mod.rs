//! Subjects that an object describes in the model's own words. A [`Mapping`] makes such objects of any other kind, and
//! a policy's tests write them by hand.

mod described;
mod document;
mod expression;
mod kinds;
mod manifest;
mod part;
mod set;
mod subject;

pub use described::{DescribedSpec, FACTS};
pub use document::MappingDocument;
pub use kinds::ServedKind;
pub(crate) use manifest::BULK;
pub use manifest::Mapping;
pub use set::Mappings;
pub(crate) use subject::read_described;
