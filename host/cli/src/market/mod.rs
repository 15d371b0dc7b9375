//! What the commands that publish, find and update policies share.

pub mod changes;
pub mod describe;
pub mod fetch;
pub mod folder;
pub mod indexes;
pub mod installed;
pub mod newer;
pub mod switch;
