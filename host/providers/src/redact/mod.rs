//! Masks credentials in the free text that is copied from objects, and shortens that text.

mod credentials;
mod declared;
mod shapes;
mod summary;

pub(crate) use credentials::{Credentials, is_harmless};
pub(crate) use declared::cut;
pub use declared::forbidden_key;
