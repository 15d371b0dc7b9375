//! What a provider's folder declares about itself.

use unwedge_input::Object;
use unwedge_model::{Hint, Kind, Procedure};

use super::hints::HintContext;
use super::procedure::{NoProcedure, ProcedureRequest};
use super::record::ReadFn;
use super::resource_type::{NODE, ResourceType, SecretFields, TypeName};
use super::view::{ClaimFn, OffersFn, StandaloneFn};
use super::watch::Watch;

/// A type, and the function that reads its objects.
pub(crate) struct Reader {
    pub of: &'static ResourceType,
    pub read: ReadFn,
}

/// A type that people write, and the kinds of subject that an edit of it can break.
pub(crate) struct Admits {
    pub of: &'static ResourceType,
    pub subjects: &'static [Kind],
}

/// Gives the steps of a verb, or says why there can be none.
type ProcedureFn = fn(&ProcedureRequest<'_>) -> Result<Procedure, NoProcedure>;

/// All that the rest of the host knows about one provider. Start from [`Adapter::new`].
pub(crate) struct Adapter {
    /// The name that its subjects give as their provider.
    pub provider: &'static str,
    /// Its name in messages and in the manual. The adapter for Kubernetes' own kinds has none.
    pub title: Option<&'static str>,
    pub readers: &'static [Reader],
    pub watches: &'static [Watch],
    /// The resources that are watched once an object names them, as `PLURAL.GROUP` or `*.GROUP`. The chart grants them.
    pub on_demand: &'static [&'static str],
    pub admits: &'static [Admits],
    pub secret_fields: Option<&'static SecretFields>,
    /// Finds the type of an object from an API that gives no `apiVersion` and `kind`.
    pub detect_type: Option<fn(Object<'_>) -> Option<&'static ResourceType>>,
    /// Whether a custom kind counts as read, and not as ignored, even if no reference names it.
    pub owns_kind: fn(TypeName) -> bool,
    pub claim: Option<ClaimFn>,
    /// Whether its Nodes are in another cluster than its own objects.
    pub has_remote_nodes: bool,
    pub standalone: Option<StandaloneFn>,
    pub offers: Option<OffersFn>,
    /// The commands that a person can copy to follow up a finding.
    pub hints: fn(&HintContext<'_>) -> Vec<Hint>,
    pub act: Option<ProcedureFn>,
}

impl Adapter {
    /// An adapter that reads nothing and has no verb.
    pub const fn new(provider: &'static str) -> Self {
        Self {
            provider,
            title: None,
            readers: &[],
            watches: &[],
            on_demand: &[],
            admits: &[],
            secret_fields: None,
            detect_type: None,
            owns_kind: |_| false,
            claim: None,
            has_remote_nodes: false,
            standalone: None,
            offers: None,
            hints: |context| context.look(),
            act: None,
        }
    }

    /// Whether its subjects can depend on objects of this type.
    pub fn reads(&self, of: TypeName) -> bool {
        of == NODE.id()
            || self.readers.iter().any(|reader| reader.of.id() == of)
            || self.watches.iter().any(|watch| !watch.is_optional && watch.of.id() == of)
    }
}
