//! Shows the model to CEL.

mod evaluation;
mod fields;
mod json;
mod object;
mod record;
mod value;

pub use evaluation::{Evaluation, Lack, Trace};
pub use fields::{LINKED, SUBJECT, relation};
#[cfg(test)]
pub use json::Document;
pub use json::Json;
#[cfg(test)]
pub use object::to_value;
pub use object::{NamedPath, evidence};
pub use record::{Absence, FieldType, Record};
pub use value::RecordValue;

// No expression can spell these names, so only the checker's rewrites use them.

/// The variable that holds the subject that is judged.
pub const ROOT: &str = "@subject";
/// The field of that variable that holds the time.
pub const NOW: &str = "@now";
/// Marks a field that is read by `has()` or `?`.
pub const TESTED: char = '?';
