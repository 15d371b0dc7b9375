//! A list that can grow beyond the memory, since all but a short one is in a temporary file.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use tempfile::SpooledTempFile;

const IN_MEMORY: usize = 1 << 20;

/// It has no name on the disk, so nothing is left behind however the process ends.
pub fn temporary_file() -> SpooledTempFile {
    SpooledTempFile::new(IN_MEMORY)
}

/// Items are pushed, and then read once.
pub struct Spool<T> {
    file: RefCell<BufWriter<SpooledTempFile>>,
    length: u64,
    items: PhantomData<T>,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Self { file: BufWriter::new(temporary_file()).into(), length: 0, items: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn push(&mut self, item: &T) -> io::Result<()> {
        let file = self.file.get_mut();
        serde_json::to_writer(&mut *file, item)?;
        self.length += 1;
        file.write_all(b"\n")
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Takes the items, in the order in which they were pushed.
    pub fn read(&self) -> io::Result<impl Iterator<Item = io::Result<T>> + use<T>> {
        let mut file = self.file.replace(BufWriter::new(temporary_file())).into_inner()?;
        file.rewind()?;
        Ok(BufReader::new(file).lines().map(|line| Ok(serde_json::from_str(&line?)?)))
    }
}

/// Serializes a list as it is read back.
pub fn serialize_all<S: Serializer, T: Serialize>(
    items: io::Result<impl Iterator<Item = io::Result<T>>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for item in items.map_err(S::Error::custom)? {
        list.serialize_element(&item.map_err(S::Error::custom)?)?;
    }
    list.end()
}

impl<T: Serialize + DeserializeOwned> Serialize for Spool<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_all(self.read(), serializer)
    }
}
