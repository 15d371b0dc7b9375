use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, Field};

/// Where a secret value is kept. The config never holds one itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Credential {
    /// In an environment variable.
    Env(String),
    /// In a file.
    File(PathBuf),
}

impl Credential {
    /// Reads `{env: NAME}` or `{file: PATH}`, with the path relative to `base`.
    pub fn read(field: Field<'_>, base: &Path) -> Result<Option<Self>, Diagnostic> {
        let wrong = || field.problem("must say where the value is kept", "write `{env: NAME}` or `{file: PATH}`");
        if !field.is_present() {
            return Ok(None);
        }
        match field.entries().map_err(|_| wrong())?[..] {
            [("env", name)] => Ok(Some(Self::Env(name.string()?.ok_or_else(wrong)?))),
            [("file", path)] => Ok(Some(Self::File(base.join(path.text()?.ok_or_else(wrong)?)))),
            _ => Err(wrong()),
        }
    }

    /// The same, for a key that has to be there.
    pub fn required(parent: Field<'_>, key: &str, base: &Path) -> Result<Self, Diagnostic> {
        let missing = || parent.problem(format_args!("lacks `{key}`"), format!("add `{key}: {{env: NAME}}`"));
        Self::read(parent.get(key), base)?.ok_or_else(missing)
    }

    /// The value as it is now, or a sentence on why there is none.
    pub fn value(&self) -> Result<String, String> {
        let (value, place) = match self {
            Self::Env(name) => (std::env::var(name).ok(), format!("the environment variable {name}")),
            Self::File(path) => (std::fs::read_to_string(path).ok(), format!("the file {}", path.display())),
        };
        let value = value.map(|value| value.trim_start_matches('\u{feff}').trim().to_owned());
        value.filter(|value| !value.is_empty()).ok_or_else(|| format!("{place} is empty or cannot be read"))
    }

    /// The file that holds it.
    pub fn file(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}
