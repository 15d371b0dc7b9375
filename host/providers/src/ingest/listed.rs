//! The `--listed` flag.

use unwedge_input::did_you_mean;

use crate::adapter::{KnownTypes, ResourceType, TypeName};
use crate::index::Scope;

/// The operator's word that the input holds every object of a kind: `KIND` or `KIND@CLUSTER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Several providers can have a kind of that name.
    of: Vec<TypeName>,
    cluster: Option<String>,
}

impl Listed {
    /// The cluster that it is limited to.
    pub fn cluster(&self) -> Option<&str> {
        self.cluster.as_deref()
    }

    pub(crate) fn scopes(&self) -> impl Iterator<Item = Scope> {
        self.kinds().map(|of| Scope { of: Some(of), cluster: self.cluster.clone(), namespace: None })
    }

    /// Each `apiVersion` and kind by which an event can name its types.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.of.iter().copied()
    }
}

/// Why a text names no listing.
#[derive(Debug, thiserror::Error)]
pub enum ListedError {
    #[error("name a cluster after the `@`, or leave it out")]
    NoCluster,
    #[error("no adapter reads this kind; {fix}. Write a kind that a reference names as KIND.GROUP")]
    UnknownKind { fix: String },
}

impl Listed {
    pub(crate) fn parse(text: &str, types: &KnownTypes) -> Result<Self, ListedError> {
        let (kind, cluster) = text.split_once('@').map_or((text, None), |(kind, cluster)| (kind, Some(cluster)));
        if cluster == Some("") {
            return Err(ListedError::NoCluster);
        }
        let listable =
            || types.all.iter().copied().filter(|known| !known.resource.is_empty() && known.id() == known.whole().id());
        let names =
            |known: &ResourceType| [known.kind, known.resource, known.resource.split('.').next().unwrap_or_default()];
        let mut of: Vec<_> = listable()
            .filter(|known| names(known).iter().any(|name| name.eq_ignore_ascii_case(kind)))
            .map(ResourceType::id)
            .collect();
        let custom = kind.split_once('.').filter(|_| of.is_empty() && kind.starts_with(char::is_uppercase));
        of.extend(custom.and_then(|(kind, group)| types.named_or_custom(group, kind)).map(ResourceType::id));
        if of.is_empty() {
            let kinds = Vec::from_iter(listable().map(|known| known.kind).collect::<std::collections::BTreeSet<_>>());
            return Err(ListedError::UnknownKind { fix: did_you_mean(kind, &kinds) });
        }
        Ok(Self { of, cluster: cluster.map(Into::into) })
    }
}
