use std::fmt;

use serde::{Deserialize, Serialize};

/// Something wrong with an input: where, what, and how to mend it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, schemars::JsonSchema)]
#[schemars(rename = "Problem")]
pub struct Diagnostic {
    /// The file, or what stands in for one.
    pub file: String,
    /// The line, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The path of the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub message: String,
    pub fix: String,
}

impl Diagnostic {
    /// The same problem, in a text that has so many more lines above it.
    pub(crate) fn further_down(self, lines: u32) -> Self {
        Self { line: self.line.map(|line| line.saturating_add(lines)), ..self }
    }

    /// A problem with a file as a whole.
    pub fn new(file: impl fmt::Display, message: impl fmt::Display, fix: impl Into<String>) -> Self {
        Self { file: file.to_string(), line: None, field: None, message: message.to_string(), fix: fix.into() }
    }

    /// From an error in words, which may end with its own fix.
    pub fn worded(file: impl fmt::Display, text: &str, usual_fix: &str) -> Self {
        let (message, fix) = text.split_once(". Fix: ").unwrap_or((text, usual_fix));
        Self::new(file, message, fix)
    }

    /// The same as [`Diagnostic::unreadable`], with the fix that fits the error.
    pub fn of_io(file: impl fmt::Display, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{FileTooLarge, OutOfMemory};
        let problem = Self::unreadable(file, error);
        match error.kind() {
            FileTooLarge | OutOfMemory => Self { fix: "see that it is the right input, or split it".into(), ..problem },
            _ => problem,
        }
    }

    /// A file that could not be written.
    pub fn unwritable(file: impl fmt::Display, error: impl fmt::Display) -> Self {
        Self::new(file, format_args!("cannot be written: {error}"), "check its folder's permissions and space")
    }

    /// A file that could not be opened or read.
    pub fn unreadable(file: impl fmt::Display, error: impl fmt::Display) -> Self {
        Self::new(file, format_args!("cannot be read: {error}"), "check the path and its permissions")
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if let Some(field) = &self.field {
            write!(f, ": {field}")?;
        }
        write!(f, ": {}. Fix: {}", self.message, self.fix)
    }
}

/// A fix for a word that is not among `known`: the nearest of them, or else all.
pub fn did_you_mean(word: &str, known: &[&str]) -> String {
    let distance = |name: &str| strsim::damerau_levenshtein(&word.to_lowercase(), &name.to_lowercase());
    match known.iter().min_by_key(|name| distance(name)) {
        Some(name) if distance(name) <= name.len().div_ceil(3) => format!("did you mean `{name}`?"),
        Some(_) => format!("use one of: {}", known.join(", ")),
        None => "remove it".to_owned(),
    }
}

/// The one of `known` that a word is a slip of the hand away from, unless it is one of them itself.
pub fn misspelling_of<'k>(word: &str, known: &[&'k str]) -> Option<&'k str> {
    let distance = |name: &&str| strsim::damerau_levenshtein(&word.to_lowercase(), &name.to_lowercase());
    known.iter().copied().min_by_key(distance).filter(|name| distance(name) == 1)
}
