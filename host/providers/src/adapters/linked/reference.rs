//! A reference from one object to another.

use unwedge_input::{Diagnostic, Field};

use crate::adapter::{KnownTypes, ResourceType, Wanted};

/// An object, as another one names it.
#[derive(Clone)]
pub(crate) struct Reference {
    /// What it is to the object that names it.
    pub role: &'static str,
    /// The path of the field that holds its name.
    pub field: String,
    pub kind: String,
    pub name: String,
    /// Where it is, if that is not where the other is.
    pub namespace: Option<String>,
    /// Its group, with a version in the older contract.
    pub api_version: Option<String>,
}

impl Reference {
    /// Reads either contract's reference. One without a kind cannot be followed.
    pub fn read(role: &'static str, reference: Field<'_>) -> Result<Option<Self>, Diagnostic> {
        let api_version =
            reference.get("apiGroup").or(reference.get("group")).or(reference.get("apiVersion")).string()?;
        let name = reference.get("name");
        let namespace = reference.get("namespace").string()?;
        let named = reference.get("kind").string()?.zip(name.string()?);
        Ok(named.map(|(kind, own)| Self { role, field: name.path(), kind, name: own, namespace, api_version }))
    }

    /// A reference whose kind goes without saying.
    pub fn to(role: &'static str, api_version: &str, kind: &str, name: Field<'_>) -> Result<Option<Self>, Diagnostic> {
        let api_version = Some(api_version.into());
        let kind = kind.into();
        Ok(name.string()?.map(|own| Self { role, field: name.path(), kind, name: own, namespace: None, api_version }))
    }

    pub fn of(&self, types: &KnownTypes) -> Option<&'static ResourceType> {
        match &self.api_version {
            Some(version) => types.named_or_custom(version, &self.kind),
            None => {
                types.all.iter().copied().find(|known| known.is_linked && known.kind.eq_ignore_ascii_case(&self.kind))
            }
        }
    }

    /// What a live source has to watch for it.
    pub fn wanted(&self, types: &KnownTypes) -> Option<Wanted> {
        self.of(types).filter(|of| of.is_linked).map(|of| Wanted::Kind(of.id()))
    }
}
