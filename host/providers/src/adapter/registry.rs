//! A set of adapters. The rest of the crate is given one, and so names no provider.

use unwedge_input::Object;
use unwedge_model::{Finding, Hint, Procedure, SubjectGraph, SubjectIndex};

use super::definition::{Adapter, Admits};
use super::hints::HintContext;
use super::procedure::{NoProcedure, ProcedureRequest};
use super::record::ReadFn;
use super::resource_type::{KnownTypes, ResourceType};
use super::shell::add_context;
use super::view::Hooks;
use super::watch::{Admitted, Watch};

/// The adapters that objects are read with.
pub struct Registry {
    pub(crate) adapters: &'static [&'static Adapter],
    pub(crate) types: KnownTypes,
    pub(crate) hooks: Hooks,
    /// Reads the custom kinds that no adapter lists.
    pub(crate) read_custom: ReadFn,
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.provider_names()).finish()
    }
}

impl PartialEq for Registry {
    fn eq(&self, other: &Self) -> bool {
        self.provider_names().eq(other.provider_names())
    }
}

impl Eq for Registry {}

impl Registry {
    pub(crate) fn new(adapters: &'static [&'static Adapter], read_custom: ReadFn) -> Self {
        let types = KnownTypes {
            all: adapters.iter().flat_map(|adapter| adapter.readers).map(|reader| reader.of).collect(),
            secret_fields: adapters.iter().filter_map(|adapter| adapter.secret_fields).collect(),
        };
        let hooks = Hooks {
            claims: adapters.iter().filter_map(|adapter| adapter.claim).collect(),
            standalones: adapters.iter().filter_map(|adapter| adapter.standalone).collect(),
            offers: adapters.iter().filter_map(|adapter| adapter.offers).collect(),
        };
        Self { adapters, types, hooks, read_custom }
    }

    pub(crate) fn provider_names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.adapters.iter().map(|adapter| adapter.provider)
    }

    pub(crate) fn adapter(&self, provider: &str) -> Option<&'static Adapter> {
        self.adapters.iter().copied().find(|adapter| adapter.provider == provider)
    }

    pub(crate) fn watches(&self) -> impl Iterator<Item = &'static Watch> + use<> {
        self.adapters.iter().flat_map(|adapter| adapter.watches)
    }

    pub(crate) fn type_of(&self, object: Object<'_>) -> Option<&'static ResourceType> {
        let detected = || self.adapters.iter().find_map(|adapter| adapter.detect_type?(object));
        self.types.named(object.api_version, object.kind).or_else(detected)
    }

    pub(crate) fn reader(&self, of: &ResourceType) -> ReadFn {
        let mut readers = self.adapters.iter().flat_map(|adapter| adapter.readers);
        readers.find(|reader| std::ptr::eq(reader.of, of)).map_or(self.read_custom, |reader| reader.read)
    }

    pub(crate) fn admitted(&self) -> Vec<Admitted> {
        let mut admitted = Vec::new();
        for adapter in self.adapters {
            for Admits { of, subjects } in adapter.admits {
                let Some(watch) = adapter.watches.iter().find(|watch| watch.of.id() == of.id()) else { continue };
                admitted.push(Admitted {
                    resource: of.resource,
                    kind: of.kind.into(),
                    api_version: &watch.api_version,
                    provider: adapter.provider.into(),
                    subjects: subjects.to_vec(),
                });
            }
        }
        admitted
    }

    pub(crate) fn next_hints(&self, graph: &SubjectGraph, index: SubjectIndex, finding: &Finding) -> Vec<Hint> {
        let has_remote_nodes = |provider: &str| self.adapter(provider).is_some_and(|adapter| adapter.has_remote_nodes);
        let context =
            HintContext { graph, index, subject: &graph[index], finding, has_remote_nodes: &has_remote_nodes };
        let mut hints = context.commands(|| match self.adapter(&context.subject.provider) {
            Some(adapter) => (adapter.hints)(&context),
            None => context.look(),
        });
        for hint in &mut hints {
            add_context(&mut hint.command, context.subject);
        }
        if let Some(text) = &finding.first_move {
            hints.push(Hint::new(text, String::new()));
        }
        hints
    }

    pub(crate) fn procedure(&self, request: &ProcedureRequest<'_>) -> Result<Procedure, NoProcedure> {
        let subject = &request.graph[request.target];
        if subject.verbs.contains(&request.verb)
            && let Some(act) = self.adapter(&subject.provider).and_then(|adapter| adapter.act)
        {
            let mut procedure = act(request)?;
            let of_steps = procedure.steps.iter_mut().filter_map(|step| step.command.as_mut());
            for command in of_steps.chain(procedure.by_hand.iter_mut().map(|hint| &mut hint.command)) {
                add_context(command, subject);
            }
            return Ok(procedure);
        }
        Err(match (subject.attribute("autoscaled"), subject.attribute("owner")) {
            (Some(_), _) => NoProcedure::Autoscaled,
            (_, Some(owner)) => NoProcedure::ManagedBy(owner.into()),
            _ => request.unsupported(),
        })
    }
}
