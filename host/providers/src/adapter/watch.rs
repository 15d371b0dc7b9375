//! What a live source lists and watches for the adapters.

use std::borrow::Cow;

use unwedge_model::Kind;

use super::resource_type::{BOUND_POD, BUDGET, EVENT, KnownTypes, ResourceType, SECRET, TypeName, UNBOUND_POD};

/// Something that is watched only once an object has named it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// Every object of a custom kind.
    Kind(TypeName),
    /// The metadata of the Secrets in a namespace.
    Secrets(String),
    /// The Pods on a Node that is being drained, and the budgets that may hold them.
    Pods(String),
}

/// Something to list and watch on a Kubernetes API server.
#[derive(Clone)]
pub struct Watch {
    pub(crate) of: &'static ResourceType,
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
    /// For the manual: which part of its objects is read, in words that follow the resource's name.
    pub note: &'static str,
}

impl Watch {
    pub(crate) const fn of(of: &'static ResourceType, api_version: &'static str) -> Self {
        Self::part_of(of, api_version, None, None, None)
    }

    pub(crate) const fn part_of(
        of: &'static ResourceType,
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
            note: "",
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

    pub(crate) const fn note(mut self, note: &'static str) -> Self {
        self.note = note;
        self
    }

    /// The Pods on one Node.
    pub fn pods_on(node: &str) -> Self {
        let node = node.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        Self { selector: Some(format!("spec.nodeName={node}").into()), ..Self::of(&BOUND_POD, "v1").optional() }
    }

    /// The same, of one namespace alone. The warnings about objects that have no namespace are in `default`, so those
    /// are asked for everywhere.
    pub fn within(self, namespace: &str) -> Self {
        if self.namespace.is_some() || self.of.id() == EVENT.id() || self.only_name().is_some() {
            return self;
        }
        Self { namespace: Some(namespace.to_owned().into()), ..self }
    }

    /// The name of the one object that it is for, if it selects by name.
    pub fn only_name(&self) -> Option<&str> {
        self.selector.as_deref()?.strip_prefix("metadata.name=")
    }

    /// Whether it is the watch of the Pods that wait for a Node.
    pub fn is_of_demand(&self) -> bool {
        self.of.id() == UNBOUND_POD.id()
    }

    /// The type of its objects.
    pub fn type_name(&self) -> TypeName {
        self.of.id()
    }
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

impl Wanted {
    pub(crate) fn watch_with(&self, types: &KnownTypes) -> Option<Watch> {
        let watch = match self {
            Self::Kind((group, kind)) => Watch::of(types.named_or_custom(group, kind)?, group),
            Self::Secrets(namespace) => {
                let namespace = Some(namespace.clone().into());
                Watch { namespace, metadata_only: true, ..Watch::of(&SECRET, "v1") }
            }
            Self::Pods(_) => Watch::of(&BUDGET, "policy/v1"),
        };
        Some(watch.optional())
    }
}

/// The name under which the daemon writes Events.
pub const REPORTER: &str = "unwedge.dev/daemon";
