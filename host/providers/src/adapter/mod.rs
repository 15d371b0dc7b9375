//! What adapters are written against: the traits, the record that is kept of an object, and the lookup of other
//! records. Nothing here imports an adapter.

mod boot_log;
mod definition;
mod faults;
mod fields;
mod fold;
mod hints;
mod listing;
mod memo;
mod meta;
mod placement;
mod procedure;
mod record;
mod registry;
mod resource_type;
mod shell;
mod subject;
mod view;
mod watch;

pub(crate) use definition::{Adapter, Admits, Reader};
pub(crate) use faults::{
    FAULTS_KEPT, blocked, drop_repeats, fault, fault_in_own_conditions, in_conditions, progress, terminal,
};
pub(crate) use fields::{Owner, condition, conditions, count, is, labels, named, owner, status_time, word};
pub(crate) use fold::Summary;
pub use hints::patch_of;
pub(crate) use hints::{CHANGE_SPEC, HintContext};
pub(crate) use meta::{Meta, identity, members_key, name_key, type_key};
pub(crate) use placement::{
    Growth, NodeTemplate, Offer, Operator, Requirement, Resources, Taint, amount_of, describe_amount, quantity,
    resources,
};
pub(crate) use procedure::{NoProcedure, ProcedureRequest, object_ref};
pub(crate) use record::{ReadContext, ReadFn, Record, Resource};
pub use registry::Registry;
pub(crate) use resource_type::{
    BOUND_POD, BUDGET, EVENT, KnownTypes, NODE, POD, ResourceType, SECRET, SecretFields, UNBOUND_POD, custom_type,
    described_type,
};
pub use resource_type::{DESCRIBED, TypeName};
pub(crate) use shell::{kubectl, object, on, quote};
pub(crate) use subject::{DRAINING, MISSING, PROVIDER_ID, deleting, hold, inherit_errors, prerequisite};
pub use view::PodName;
pub(crate) use view::{Caches, Claim, ListingState, Lookup, NodeIdentity, Position, Settings, View};
pub use watch::{Admitted, REPORTER, Wanted, Watch};
