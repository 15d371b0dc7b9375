//! What the commands for policy authors share: a project's files, its toolchain and the schemas.

pub mod kit;
pub mod project;
pub mod schema;
pub mod test_config;
pub mod test_document;
pub mod toolchain;
