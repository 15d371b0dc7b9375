//! Write an unwedge policy in Rust: a struct of settings, and a function from a subject to a finding.
//!
//! ```
//! use unwedge_sdk::{About, Finding, Kind, Policy, Subject, Time};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct PoolSize {
//!     /// The most machines that one pool may ask for.
//!     most: u32,
//! }
//!
//! impl Policy for PoolSize {
//!     const ABOUT: About = About::new("Keeps pools small").kinds(&[Kind::Pool]);
//!
//!     fn evaluate(&self, pool: &Subject, _now: Time) -> Option<Finding> {
//!         let desired = pool.counts().desired?;
//!         (desired > self.most).then(|| Finding::warn("too-large", format!("{desired} is too many. Split the pool.")))
//!     }
//! }
//!
//! unwedge_sdk::export!(PoolSize);
//! ```
#![warn(missing_docs)]

mod facts;
mod finding;
mod object;
mod policy;
mod subject;
mod time;
mod walk;

#[doc(hidden)]
pub mod glue;

#[doc(hidden)]
#[allow(missing_docs, unsafe_code, clippy::undocumented_unsafe_blocks, reason = "generated")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "assets/policy.wit",
        pub_export_macro: true,
        export_macro_name: "export_component",
        default_bindings_module: "$crate::bindings",
        additional_derives: [PartialEq],
    });
}

use bindings::unwedge::policy::host;
pub use facts::{
    Attempt, ChildState, Condition, Deletion, Delivery, Fault, Hold, Kind, Outcome, PastAction, Shortfall, Totals,
};
pub use finding::Finding;
pub use host::{Basis, Blocker, Counts, Disk, KnownError, Level, Revision, Verdict, log};
pub use policy::{About, Policy, Refusal, declare, fail, in_force, is_linting};
pub use subject::{Subject, query};
pub use time::{Duration, Moment, Time};
pub use walk::{Cause, Trouble};

/// Makes a [`Policy`] the plugin that this crate builds. Its version is the crate's, and so is its name unless you give
/// one, as in `export!(PoolSize, name = "size")`.
#[macro_export]
macro_rules! export {
    ($policy:ty) => {
        $crate::export!($policy, name = env!("CARGO_PKG_NAME"));
    };
    ($policy:ty, name = $name:expr) => {
        const _: () = {
            struct Component;

            impl $crate::glue::Exported for Component {
                type Policy = $policy;
                const NAME: &str = $name;
                const VERSION: &str = env!("CARGO_PKG_VERSION");
            }

            // Native linkers refuse the names of a component's exports.
            #[cfg(target_arch = "wasm32")]
    $crate::bindings::export_component!(Component with_types_in $crate::bindings);
            let _ = Component;
        };
    };
}
