//! Subjects that an object describes in the model's own words. A [`Mapping`] makes such objects of any other kind, and
//! a policy's tests write them by hand.

mod expression;
mod mapping;
mod subject;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, PoisonError};

pub use mapping::{Mapping, Mappings};
pub use subject::FACTS;

use crate::record::Type;

/// Their `apiVersion`. Their kind can be anything, and each kind is a listing of its own.
pub const DESCRIBED: &str = "unwedge-subject";

/// Types live for ever, so no input may make more than this.
const MOST_KINDS: usize = 4096;

pub(crate) fn type_of(kind: &str) -> Option<&'static Type> {
    static TYPES: LazyLock<Mutex<HashMap<&str, &Type>>> = LazyLock::new(Mutex::default);
    let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
    if !types.contains_key(kind) && types.len() < MOST_KINDS && (1..400).contains(&kind.len()) {
        let kind = &*kind.to_owned().leak();
        types.insert(kind, Box::leak(Box::new(Type::new(DESCRIBED, kind, "", subject::read))));
    }
    types.get(kind).copied()
}
