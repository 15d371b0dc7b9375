//! Finds where the steps begin in a recording that a daemon wrote.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};

/// The offset of each header line, and of the first line of each step. A step's lines all start with its time.
pub fn step_starts(mut file: &File) -> io::Result<impl Iterator<Item = io::Result<u64>>> {
    file.rewind()?;
    let mut offset = 0;
    let mut last_time = None;
    let mut start_of = move |line: Vec<u8>| {
        let start = offset;
        offset += line.len() as u64 + 1;
        let time =
            line.split(|byte| *byte == b',').next().filter(|key| key.starts_with(b"{\"at\"")).map(<[u8]>::to_vec);
        let is_start = time.is_none() || time != last_time;
        last_time = time;
        is_start.then_some(start)
    };
    Ok(BufReader::new(file).split(b'\n').filter_map(move |line| line.map(&mut start_of).transpose()))
}
