//! Reads YAML and JSON as people save them, and says where and how to mend what it cannot read.
//!
//! ```text
//! bytes ─▶ Source (decoded) ─▶ JSON or YAML events ─▶ tape ─▶ Field ─▶ typed values
//! ```
//!
//! The items of a list are handed over one at a time and then forgotten. No [`Diagnostic`] quotes a value from the
//! input, since any value may be a secret.

mod field;
mod files;
mod json;
mod limits;
mod objects;
mod own;
mod parse;
mod problem;
mod relay;
mod source;
mod tape;
mod time;
mod yaml;

pub use field::Field;
pub use files::{files, files_but};
pub use objects::{Entry, List, Object, objects};
pub use own::{API_VERSION, expect_type, is_plain_name};
pub use parse::documents;
pub use problem::{Diagnostic, did_you_mean};
pub use source::InputText;
pub use time::{TIME_FORMAT, parse_time};
