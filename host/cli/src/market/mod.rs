//! What the commands that publish, find and update policies share.

pub mod changes;
pub mod fetch;
pub mod indexes;
pub mod installed;
pub mod switch;
