//! The kinds of object that adapters read.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

/// An `apiVersion`, or just its group, and a kind.
pub type TypeName = (&'static str, &'static str);

/// The `apiVersion` of objects that describe a subject in the model's own words. Their kind can be anything, and each
/// kind is a listing of its own.
pub const DESCRIBED: &str = "unwedge-subject";

/// Types that are made at run time are never freed, so no input may make more than this.
const MOST_KINDS: usize = 4096;

/// A kind of object that an adapter reads.
pub(crate) struct ResourceType {
    /// What comes before the `/` in `apiVersion`, or all of it.
    pub group: &'static str,
    pub kind: &'static str,
    /// Its name for `kubectl get`. Empty for what no Kubernetes API serves.
    pub resource: &'static str,
    /// Whether two of these can share a name, because the object does not say which cluster it is from.
    pub keyed_by_uid: bool,
    /// Whether an action can change it. The generation of any other only makes noise.
    pub is_changeable: bool,
    /// Whether it matters only where a reference names it. Losing sight of one then costs that link alone.
    pub is_linked: bool,
    /// Whether its adapter reads only a few of its objects, so that a Mapping may be written for it all the same.
    pub is_partly_read: bool,
    /// The type of whose objects it has some. A live source lists each such part by itself.
    part_of: Option<&'static ResourceType>,
}

impl ResourceType {
    pub const fn new(group: &'static str, kind: &'static str, resource: &'static str) -> Self {
        Self {
            group,
            kind,
            resource,
            keyed_by_uid: false,
            is_changeable: false,
            is_linked: false,
            is_partly_read: false,
            part_of: None,
        }
    }

    pub const fn keyed_by_uid(self) -> Self {
        Self { keyed_by_uid: true, ..self }
    }

    pub const fn changeable(self) -> Self {
        Self { is_changeable: true, ..self }
    }

    pub const fn linked(self) -> Self {
        Self { is_linked: true, ..self }
    }

    pub const fn partly_read(self) -> Self {
        Self { is_partly_read: true, ..self }
    }

    pub const fn part_of(self, whole: &'static Self) -> Self {
        Self { part_of: Some(whole), ..self }
    }

    /// The type as Kubernetes knows it. An object keeps its identity when it moves from one part to another.
    pub fn whole(&self) -> &Self {
        self.part_of.unwrap_or(self)
    }

    pub fn id(&self) -> TypeName {
        (self.group, self.kind)
    }
}

// The types that every cluster has. The `kubernetes` adapter reads them.
pub(crate) static NODE: ResourceType = ResourceType::new("v1", "Node", "nodes").keyed_by_uid();
pub(crate) static SECRET: ResourceType = ResourceType::new("v1", "Secret", "secrets");
pub(crate) static EVENT: ResourceType = ResourceType::new("v1", "Event", "events");
pub(crate) static POD: ResourceType = ResourceType::new("v1", "Pod", "pods").linked();
pub(crate) static BOUND_POD: ResourceType = ResourceType::new("v1", "BoundPod", "pods").linked().part_of(&POD);
pub(crate) static UNBOUND_POD: ResourceType = ResourceType::new("v1", "UnboundPod", "pods").linked().part_of(&POD);
pub(crate) static BUDGET: ResourceType =
    ResourceType::new("policy", "PodDisruptionBudget", "poddisruptionbudgets.policy").linked();

/// What an adapter reads of some Secrets, beyond the fact that they exist.
pub(crate) struct SecretFields {
    /// The namespace whose Secrets have these annotations. They are also read from bootstrap tokens.
    pub namespace: &'static str,
    pub annotations: &'static [&'static str],
    /// A label by whose value the adapter finds Secrets, in any namespace.
    pub label: &'static str,
}

/// The types of all adapters, for code that has to resolve a kind which an object names.
pub(crate) struct KnownTypes {
    pub all: Vec<&'static ResourceType>,
    pub secret_fields: Vec<&'static SecretFields>,
}

impl KnownTypes {
    /// An adapter's type, or a described one.
    pub fn named(&self, api_version: &str, kind: &str) -> Option<&'static ResourceType> {
        if api_version == DESCRIBED {
            return described_type(kind);
        }
        let group = api_version.split('/').next().unwrap_or_default();
        self.all
            .iter()
            .copied()
            .find(|known| known.kind.eq_ignore_ascii_case(kind) && known.group.eq_ignore_ascii_case(group))
    }

    /// The same, or else the type of a custom kind that a reference may name.
    pub fn named_or_custom(&self, api_version: &str, kind: &str) -> Option<&'static ResourceType> {
        self.named(api_version, kind).or_else(|| custom_type(api_version, kind))
    }

    /// Whether an adapter reads the annotations of the Secrets in this namespace.
    pub fn reads_secrets_in(&self, namespace: &str) -> bool {
        self.secret_fields.iter().any(|fields| fields.namespace == namespace)
    }
}

/// The type of a custom resource that no adapter knows. Its names go into URLs and commands, so they have to be plain.
pub(crate) fn custom_type(api_version: &str, kind: &str) -> Option<&'static ResourceType> {
    static TYPES: LazyLock<Mutex<HashMap<(String, String), &ResourceType>>> = LazyLock::new(Mutex::default);
    let group = api_version.split('/').next().unwrap_or_default().to_ascii_lowercase();
    let is_plain = |text: &str, more: &[u8]| {
        text.len() <= 253
            && text.starts_with(|character: char| character.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || more.contains(&byte))
    };
    let is_custom = group.contains('.') && !group.ends_with(".k8s.io") && group != "unwedge.dev";
    if !(is_custom && is_plain(&group, b".-") && is_plain(kind, b"")) {
        return None;
    }
    let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (group, kind.to_owned());
    if !types.contains_key(&key) && types.len() < MOST_KINDS {
        let resource = format!("{}.{}", plural(&kind.to_ascii_lowercase()), key.0).leak();
        let new = ResourceType::new(key.0.clone().leak(), kind.to_owned().leak(), resource).linked();
        types.insert(key.clone(), Box::leak(Box::new(new)));
    }
    types.get(&key).copied()
}

/// As Cluster API's contract derives a CRD's name from its kind.
fn plural(kind: &str) -> String {
    match kind.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if kind.ends_with(['s', 'x']) || kind.ends_with("ch") || kind.ends_with("sh") => format!("{kind}es"),
        None => format!("{kind}s"),
    }
}

/// The type of a kind whose `apiVersion` is [`DESCRIBED`].
pub(crate) fn described_type(kind: &str) -> Option<&'static ResourceType> {
    static TYPES: LazyLock<Mutex<HashMap<&str, &ResourceType>>> = LazyLock::new(Mutex::default);
    let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
    if !types.contains_key(kind) && types.len() < MOST_KINDS && (1..400).contains(&kind.len()) {
        let kind = &*kind.to_owned().leak();
        types.insert(kind, Box::leak(Box::new(ResourceType::new(DESCRIBED, kind, ""))));
    }
    types.get(kind).copied()
}
