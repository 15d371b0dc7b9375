//! Absence needs a listing. This is the account of which listings there are.

use std::collections::HashSet;
use std::str::FromStr;

use unwedge_input::did_you_mean;

use crate::adapter;
use crate::record::{Type, TypeId};

/// The operator's word that the input holds every object of a kind: `KIND` or `KIND@CLUSTER`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    of: TypeId,
    cluster: Option<String>,
}

impl Listed {
    /// The cluster that it is limited to.
    pub fn cluster(&self) -> Option<&str> {
        self.cluster.as_deref()
    }
}

impl FromStr for Listed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, cluster) = text.split_once('@').map_or((text, None), |(kind, cluster)| (kind, Some(cluster)));
        if cluster == Some("") {
            return Err("name a cluster after the `@`, or leave it out".into());
        }
        let listable = || adapter::types().filter(|known| !known.resource.is_empty());
        let names = |known: &Type| [known.kind, known.resource, known.resource.split('.').next().unwrap_or_default()];
        match listable().find(|known| names(known).iter().any(|name| name.eq_ignore_ascii_case(kind))) {
            Some(known) => Ok(Self { of: known.id(), cluster: cluster.map(Into::into) }),
            None => {
                let mut kinds: Vec<_> = listable().map(|known| known.kind).collect();
                kinds.dedup();
                Err(format!("no adapter reads this kind; {}", did_you_mean(kind, &kinds)))
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Listings {
    declared: Vec<Listed>,
    /// Types of which an empty typed list was read.
    pub empty: HashSet<TypeId>,
    /// Types that came in a list with more pages.
    pub paged: HashSet<TypeId>,
    /// Types of which an object could not be read.
    pub damaged: HashSet<TypeId>,
}

impl Listings {
    pub fn new(declared: Vec<Listed>) -> Self {
        Self { declared, ..Self::default() }
    }

    pub fn is_complete(&self, of: &Type, cluster: Option<&str>, witnessed: impl FnOnce() -> bool) -> bool {
        let of = of.id();
        let declared = self
            .declared
            .iter()
            .any(|listed| listed.of == of && listed.cluster().is_none_or(|own| Some(own) == cluster));
        let shown = || !self.paged.contains(&of) && (self.empty.contains(&of) || witnessed());
        !self.damaged.contains(&of) && (declared || shown())
    }

    pub fn advice(&self, of: &Type, cluster: Option<&str>) -> String {
        let flag = format!("--listed {}{}", of.kind, cluster.map(|name| format!("@{name}")).unwrap_or_default());
        if self.damaged.contains(&of.id()) {
            format!("A {} in the input could not be read: mend it first.", of.kind)
        } else if self.paged.contains(&of.id()) {
            format!("The input has one page of a longer list: add the rest, then pass `{flag}`.")
        } else {
            format!("Add them to the input or, if there are none, pass `{flag}`.")
        }
    }
}
