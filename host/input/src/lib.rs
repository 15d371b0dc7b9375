//! Reads YAML and JSON as people save them, and says where and how to mend what it cannot read.
//!
//! ```text
//! bytes ─▶ InputText ─▶ JSON or YAML events ─▶ DocumentBuilder ─▶ Field ─▶ typed values
//! ```
//!
//! A long file is cut into pieces, and the items of a list are handed over one at a time and then forgotten. No
//! [`Diagnostic`] quotes a value from the input, since any value may be a secret.

mod block;
mod builder;
mod deserialize;
mod diagnostic;
mod field;
mod files;
mod invalid;
mod json;
mod kinds;
mod limits;
mod lines;
mod located;
mod manifest;
mod node;
mod objects;
mod parse;
mod split;
mod stream;
mod text;
mod time;
mod values;
mod visitor;
mod write;
mod yaml;

pub use builder::Unread;
pub use diagnostic::{Diagnostic, did_you_mean, misspelling_of};
pub use field::Field;
pub use files::{files, files_but, is_data};
pub use invalid::Invalid;
pub use lines::Lines;
pub use located::{Located, Place};
pub use manifest::{API_VERSION, ManifestOf, expect_type};
pub use objects::{Entry, List, Object, objects};
pub use parse::documents;
pub use stream::{Input, InputStream};
pub use text::InputText;
pub use time::{TIME_FORMAT, parse_time};
pub use values::{
    AnyDuration, BoundedDuration, ByShape, FilePath, Metadata, Name, OneOrMany, OrDefault, Price, Scalar, WrittenTime,
    even_if_null, exactly_one_kind, is_plain_name, known_word, unless_null,
};
pub use write::write_whole;
