//! The one place that lists the providers.

use std::borrow::Cow;

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Hint, Kind, Procedure, Subject};

use crate::credentials::Credentials;
use crate::hints::Case;
use crate::kubernetes::{Claim, Node};
use crate::procedure::Request;
use crate::record::{Meta, Record, Type, TypeId};
use crate::view::{Tag, View};
use crate::{cce, cluster_api, described, karpenter, kubermatic, kubernetes, linked, rancher, spot};

/// What an adapter keeps of one kind of object, and what follows from it.
pub(crate) trait Body: std::any::Any + Send + Sync {
    /// The tags under which others look it up, beyond its name.
    fn tags(&self, _meta: &Meta) -> Vec<Tag> {
        Vec::new()
    }

    /// Tags that take a look at other records to work out. The view shows it no such tags of theirs.
    fn links(&self, _meta: &Meta, _view: &View<'_>) -> Vec<Tag> {
        Vec::new()
    }

    /// What a live source has to watch because of it.
    fn wants(&self, _meta: &Meta) -> Vec<Wanted> {
        Vec::new()
    }

    /// The subjects that it stands for.
    fn subjects(&self, _meta: &Meta, _view: &View<'_>) -> Vec<Subject> {
        Vec::new()
    }
}

/// Reads an object. `None` is one of a known kind that has no bearing on provisioning.
pub(crate) type Reader = fn(Object<'_>, &mut Credentials) -> Result<Option<Record>, Diagnostic>;

/// Whose Node this is, if it is this provider's.
type Claimer = fn(&Meta, &Node, &View<'_>) -> Option<Claim>;

/// The steps of a verb, or why there can be none.
type Actor = fn(&Request<'_>) -> Result<Procedure, String>;

/// Something that is watched only once an object has named it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// Every object of a custom kind.
    Kind(crate::TypeName),
    /// The metadata of the Secrets in a namespace.
    Secrets(String),
    /// The Pods on a Node that is being drained, and the budgets that may hold them.
    Pods(String),
}

impl Wanted {
    /// What to watch for it. For Pods that is the budgets, since Pods are only ever listed by Node.
    pub fn watch(&self) -> Option<Watch> {
        let watch = match self {
            Self::Kind((group, kind)) => Watch::of(any_type_named(group, kind)?, group),
            Self::Secrets(namespace) => {
                let namespace = Some(namespace.clone().into());
                Watch { namespace, metadata_only: true, ..Watch::of(&kubernetes::SECRET, "v1") }
            }
            Self::Pods(_) => Watch::of(&kubernetes::BUDGET, "policy/v1"),
        };
        Some(Watch { is_optional: true, ..watch })
    }
}

/// Something to list and watch on a Kubernetes API server.
#[derive(Clone)]
pub struct Watch {
    pub(crate) of: &'static Type,
    /// Its plural, with its group if it has one.
    pub resource: Cow<'static, str>,
    /// Its group and version. With a group alone, the server is asked for the version and the plural.
    pub api_version: Cow<'static, str>,
    /// The one namespace that matters, if there is one.
    pub namespace: Option<Cow<'static, str>>,
    /// A field selector for the objects that matter.
    pub selector: Option<Cow<'static, str>>,
    /// Whether metadata is enough, so that the data never leaves the server.
    pub metadata_only: bool,
    /// Whether it only adds detail, so that a source that may not list it is still whole.
    pub is_optional: bool,
    /// Another type, without which this one is of no interest.
    pub needs: Option<&'static Watch>,
}

impl Watch {
    pub(crate) const fn of(of: &'static Type, api_version: &'static str) -> Self {
        Self::part_of(of, api_version, None, None, None)
    }

    pub(crate) const fn part_of(
        of: &'static Type,
        api_version: &'static str,
        namespace: Option<&'static str>,
        selector: Option<&'static str>,
        needs: Option<&'static Watch>,
    ) -> Self {
        const fn borrowed(text: Option<&'static str>) -> Option<Cow<'static, str>> {
            match text {
                Some(text) => Some(Cow::Borrowed(text)),
                None => None,
            }
        }
        Self {
            of,
            resource: Cow::Borrowed(of.resource),
            api_version: Cow::Borrowed(api_version),
            namespace: borrowed(namespace),
            selector: borrowed(selector),
            metadata_only: false,
            is_optional: false,
            needs,
        }
    }

    pub(crate) const fn metadata_only(mut self) -> Self {
        self.metadata_only = true;
        self
    }

    pub(crate) const fn optional(mut self) -> Self {
        self.is_optional = true;
        self
    }

    /// The Pods on one Node.
    pub fn pods_on(node: &str) -> Self {
        let node = node.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        Self { selector: Some(format!("spec.nodeName={node}").into()), ..Self::of(&kubernetes::POD, "v1").optional() }
    }

    /// The type of its objects.
    pub fn type_name(&self) -> crate::TypeName {
        self.of.id()
    }
}

/// All that the adapters want of a cluster. What holds credentials comes before what may quote them. Of several
/// watches of one type and namespace, the first that the server has is used.
pub fn watches() -> impl Iterator<Item = Watch> {
    ADAPTERS.iter().flat_map(|adapter| adapter.watches).cloned()
}

/// A resource whose objects can be judged before they are stored.
#[derive(Clone, Debug)]
pub struct Admitted {
    /// Its plural and its group.
    pub resource: &'static str,
    /// The kind of its objects.
    pub kind: String,
    /// The newest version that is read, with its group.
    pub api_version: &'static str,
    /// The provider of their subjects.
    pub provider: String,
    /// The kinds of those.
    pub subjects: Vec<Kind>,
}

/// The adapters' resources, and the mapped ones.
pub fn admitted(mappings: &crate::Mappings) -> Vec<Admitted> {
    let own = ADAPTERS.iter().flat_map(|adapter| {
        adapter.admits.iter().filter_map(|(of, kinds)| {
            let api_version = &*adapter.watches.iter().find(|watch| watch.of.id() == of.id())?.api_version;
            Some(Admitted {
                resource: of.resource,
                kind: of.kind.into(),
                api_version,
                provider: adapter.provider.into(),
                subjects: kinds.to_vec(),
            })
        })
    });
    own.chain(mappings.iter().map(crate::Mapping::admitted)).collect()
}

pub(crate) struct Adapter {
    pub provider: &'static str,
    pub types: &'static [&'static Type],
    pub watches: &'static [Watch],
    /// The types that people write, each with the kinds of subject that an edit of it can spoil.
    pub admits: &'static [(&'static Type, &'static [Kind])],
    pub claim: Option<Claimer>,
    pub hints: fn(&Case<'_>) -> Vec<Hint>,
    pub act: Option<Actor>,
}

/// In the order in which they may claim a Node: by reference first, by label after.
pub(crate) static ADAPTERS: [&Adapter; 7] = [
    &kubermatic::ADAPTER,
    &cluster_api::ADAPTER,
    &karpenter::ADAPTER,
    &cce::ADAPTER,
    &spot::ADAPTER,
    &rancher::ADAPTER,
    &kubernetes::ADAPTER,
];

/// The names that subjects give as their provider.
pub fn provider_names() -> Vec<&'static str> {
    ADAPTERS.iter().map(|adapter| adapter.provider).collect()
}

pub(crate) fn of(provider: &str) -> Option<&'static Adapter> {
    ADAPTERS.into_iter().find(|adapter| adapter.provider == provider)
}

impl Adapter {
    /// Whether its subjects can rest on objects of this type.
    pub fn reads(&self, of: TypeId) -> bool {
        let watched = self.watches.iter().filter(|watch| !watch.is_optional).map(|watch| watch.of);
        self.types.iter().copied().chain(watched).chain([&kubernetes::NODE]).any(|known| known.id() == of)
    }
}

pub(crate) fn types() -> impl Iterator<Item = &'static Type> {
    ADAPTERS.iter().flat_map(|adapter| adapter.types).copied()
}

pub(crate) fn type_named(api_version: &str, kind: &str) -> Option<&'static Type> {
    if api_version == described::DESCRIBED {
        return described::type_of(kind);
    }
    let group = api_version.split('/').next().unwrap_or_default();
    types().find(|known| known.kind.eq_ignore_ascii_case(kind) && known.group.eq_ignore_ascii_case(group))
}

/// The same, or else the type of a custom kind that a reference may name.
pub(crate) fn any_type_named(api_version: &str, kind: &str) -> Option<&'static Type> {
    type_named(api_version, kind).or_else(|| linked::type_of(api_version, kind))
}

pub(crate) fn type_of(object: Object<'_>) -> Option<&'static Type> {
    type_named(object.api_version, object.kind).or_else(|| rancher::type_of(object))
}

impl Node {
    pub fn claim(&self, meta: &Meta, view: &View<'_>) -> Option<Claim> {
        ADAPTERS.iter().find_map(|adapter| adapter.claim?(meta, self, view))
    }
}
