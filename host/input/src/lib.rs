//! Reads YAML and JSON as people save them, and says where and how to mend what it cannot read.
//!
//! ```text
//! bytes ─▶ InputText ─▶ JSON or YAML events ─▶ DocumentBuilder ─▶ Field ─▶ typed values
//! ```
//!
//! The items of a list are handed over one at a time and then forgotten. No [`Diagnostic`] quotes a value from the
//! input, since any value may be a secret.

mod builder;
mod deserialize;
mod diagnostic;
mod field;
mod files;
mod invalid;
mod json;
mod kinds;
mod limits;
mod located;
mod manifest;
mod node;
mod objects;
mod parse;
mod parser_thread;
mod text;
mod time;
mod values;
mod visitor;
mod write;
mod yaml;

pub use diagnostic::{Diagnostic, did_you_mean, misspelling_of};
pub use field::Field;
pub use files::{files, files_but, is_data};
pub use invalid::Invalid;
pub use located::{Located, Place};
pub use manifest::{API_VERSION, ManifestOf, expect_type};
pub use objects::{Entry, List, Object, objects};
pub use parse::documents;
pub use text::InputText;
pub use time::{TIME_FORMAT, parse_time};
pub use values::{
    AnyDuration, BoundedDuration, ByShape, FilePath, Metadata, Name, OneOrMany, OrDefault, Price, Scalar, WrittenTime,
    even_if_null, exactly_one_kind, is_plain_name, known_word, unless_null,
};
pub use write::write_whole;
