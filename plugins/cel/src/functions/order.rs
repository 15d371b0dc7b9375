//! Makes a loop visit a map's keys in order.
//!
//! The crate's maps are hash maps, whose order differs from one call to the next. A message that lists their keys
//! would differ too, and the host would take the policy for one that keeps state.

use cel::Env;
use cel::common::traits::{Indexer, Iterable};
use cel::common::types::{CelList, CelMap, DYN_TYPE, MAP_TYPE, Type};
use cel::common::value::{CowVal, Val};

use super::{Declared, global};

/// The checker calls this on each range that may be a map.
pub const IN_ORDER: &str = "@inOrder";

pub fn declare(env: &mut Env) -> Declared {
    global(env, IN_ORDER, &[&DYN_TYPE], |mut args| {
        let range = args.remove(0);
        let Some(map) = range.downcast_ref::<CelMap>() else { return Ok(range) };
        let mut keys: Vec<_> = map.keys().collect();
        keys.sort_unstable();
        let keys = CelList::from(keys.into_iter().map(|key| key.inner().clone_as_boxed()).collect::<Vec<_>>());
        Ok(CowVal::owned(OrderedMap { keys, map: map.clone() }))
    })
}

#[derive(Clone, Debug)]
struct OrderedMap<'v> {
    keys: CelList<'v>,
    map: CelMap<'v>,
}

impl Val for OrderedMap<'_> {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &MAP_TYPE
    }

    fn as_indexer<'b, 'w>(&'b self) -> Option<&'b (dyn Indexer + 'w)>
    where
        Self: 'w,
    {
        Some(&self.map)
    }

    fn as_iterable<'b, 'w>(&'b self) -> Option<&'b (dyn Iterable + 'w)>
    where
        Self: 'w,
    {
        Some(&self.keys)
    }

    fn clone_as_boxed<'w>(&self) -> Box<dyn Val + 'w>
    where
        Self: 'w,
    {
        Box::new(self.clone())
    }
}
