//! Masks credentials in the free text that is copied from objects, and shortens that text.

mod credentials;
mod shapes;
mod summary;

pub(crate) use credentials::{Credentials, is_harmless};
