//! Finds the files of a recording, reads their events in order, and plays them through an engine.

mod events;
mod files;
mod player;

pub use files::Recording;
pub use player::{Loaded, Player, play};

/// Says that results or a copy could not be put in a temporary file.
pub fn no_room(error: std::io::Error) -> unwedge_input::Diagnostic {
    let fix = "free space there, or name another folder in TMPDIR";
    let message = format!("cannot hold a temporary file: {error}");
    unwedge_input::Diagnostic::new(std::env::temp_dir().display(), message, fix)
}
