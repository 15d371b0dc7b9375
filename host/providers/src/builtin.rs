//! The public functions and defaults that use the built-in adapters.

use std::str::FromStr;
use std::sync::LazyLock;

use unwedge_input::{Diagnostic, Field, InputText, documents};
use unwedge_model::{Finding, Hint, Impossible, Procedure, SubjectGraph, SubjectIndex, Verb, Waits};

use crate::adapter::{Admitted, ProcedureRequest, Wanted, Watch};
use crate::catalog::Catalogs;
use crate::ingest::{Listed, ListedError, Redactor};
use crate::mapping::{Mapping, Mappings, ServedKind};
use crate::options::{Options, Projection};
use crate::registry::REGISTRY;

impl Default for Options {
    fn default() -> Self {
        Self {
            spot_pool_label: "nodepool.ngpc.rxt.io/name".into(),
            // This is the longest that any installer is known to set.
            join_timeout: std::time::Duration::from_mins(25),
            startup_taints: Vec::new(),
            focus: None,
            mappings: Mappings::default(),
            catalogs: Catalogs::default(),
            paths: Default::default(),
            is_linting: false,
            registry: &REGISTRY,
        }
    }
}

/// `cargo assets` copies these from `mappings/`. A test shows that all of them read.
static SHIPPED: LazyLock<Vec<Mapping>> = LazyLock::new(|| {
    let files = [
        ("builtin:gardener", include_str!("../assets/gardener.yaml")),
        ("builtin:crossplane", include_str!("../assets/crossplane.yaml")),
    ];
    let read = |(name, text)| documents(&InputText::new(name, text), Mapping::read);
    files.into_iter().flat_map(read).flatten().flatten().collect()
});

impl Default for Mappings {
    fn default() -> Self {
        Self::with_shipped(&SHIPPED)
    }
}

impl Mappings {
    /// What to watch of a kind that a server has, if a Mapping of many kinds takes it.
    pub fn watch_of(&self, served: &ServedKind) -> Option<Watch> {
        self.watch_with(served, &REGISTRY.types)
    }
}

impl Default for Redactor {
    fn default() -> Self {
        Self::with(Projection::default())
    }
}

impl Redactor {
    /// A redactor that keeps these kinds and paths too.
    pub fn with(projection: Projection) -> Self {
        Self::new(&REGISTRY, projection)
    }
}

impl Mapping {
    /// Reads one document.
    pub fn read(document: Field<'_>) -> Result<Self, Diagnostic> {
        Self::read_with(document, &REGISTRY)
    }
}

impl FromStr for Listed {
    type Err = ListedError;

    fn from_str(text: &str) -> Result<Self, ListedError> {
        Self::parse(text, &REGISTRY.types)
    }
}

impl Wanted {
    /// What to watch for it. For Pods that is the budgets, since Pods are only ever listed by Node.
    pub fn watch(&self) -> Option<Watch> {
        self.watch_with(&REGISTRY.types)
    }
}

/// What messages, the manual and the chart say about an adapter.
pub struct ProviderInfo {
    /// Its name in a `match`.
    pub name: &'static str,
    /// Its name in prose. The adapter for Kubernetes' own kinds has none.
    pub title: Option<&'static str>,
    /// What it watches. A provider that is polled has none.
    pub watches: &'static [Watch],
    /// The resources that are watched once an object names them, as `PLURAL.GROUP` or `*.GROUP`.
    pub on_demand: &'static [&'static str],
}

/// The built-in providers, in order of title.
pub fn providers() -> Vec<ProviderInfo> {
    let mut providers = Vec::new();
    for adapter in REGISTRY.adapters {
        providers.push(ProviderInfo {
            name: adapter.provider,
            title: adapter.title,
            watches: adapter.watches,
            on_demand: adapter.on_demand,
        });
    }
    providers.sort_by_key(|provider| provider.title);
    providers
}

/// The names that subjects give as their provider.
pub fn provider_names() -> Vec<&'static str> {
    let mut names: Vec<_> = REGISTRY.provider_names().chain(SHIPPED.iter().map(|mapping| &*mapping.provider)).collect();
    names.dedup();
    names
}

/// All that the adapters want of a cluster. What holds credentials comes before what may quote them. Of several
/// watches of one type and namespace, the first that the server has is used.
pub fn watches() -> impl Iterator<Item = Watch> {
    watches_of(None)
}

/// The same, of some providers alone. Kubernetes' own kinds are always among them.
pub fn watches_of(providers: Option<&[String]>) -> impl Iterator<Item = Watch> {
    let is_chosen = move |name: &str| providers.is_none_or(|chosen| chosen.iter().any(|own| own == name));
    let adapters =
        REGISTRY.adapters.iter().filter(move |adapter| adapter.title.is_none() || is_chosen(adapter.provider));
    adapters.flat_map(|adapter| adapter.watches).cloned()
}

/// The resources whose objects can be judged at admission: those of the adapters, and the mapped ones.
pub fn admitted(mappings: &Mappings) -> Vec<Admitted> {
    let mut admitted = REGISTRY.admitted();
    admitted.extend(mappings.iter().filter_map(Mapping::admitted));
    admitted
}

/// A part of each `apiVersion` whose objects an adapter or a Mapping may read, other than Kubernetes' own.
pub fn api_groups(mappings: &Mappings) -> Vec<String> {
    let of_adapters = REGISTRY.types.all.iter().map(|of| of.group).filter(|group| !group.ends_with(".k8s.io"));
    let on_demand = REGISTRY.adapters.iter().flat_map(|adapter| adapter.on_demand);
    let on_demand = on_demand.filter_map(|resource| Some(resource.split_once('.')?.1));
    let mut groups: Vec<&str> = of_adapters.chain(on_demand).collect();
    groups.extend(mappings.iter().map(Mapping::group_ending));
    groups.into_iter().filter(|group| group.contains('.')).map(str::to_owned).collect()
}

/// The commands for a finding, in order, and then its first move in words.
pub fn next_hints(graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<Hint> {
    REGISTRY.next_hints(graph, index, finding)
}

/// The steps of a verb on a target, or the reason that a proposal stores for having none.
pub fn procedure(
    graph: &SubjectGraph,
    target: SubjectIndex,
    verb: Verb,
    waits: &Waits,
    may_restart: bool,
) -> Result<Procedure, Impossible> {
    REGISTRY.procedure(&ProcedureRequest { graph, target, verb, waits, may_restart }).map_err(Impossible::because)
}
