//! Values that many records read, and that change less often than the records which they come from.
//!
//! A MachineSet's status changes with each of its machines. They read only a memo of it, so they are not rebuilt.

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use super::meta::Meta;
use super::view::View;
use crate::key::{IndexKey, KeyMap, index_key};

/// Computes a memo again, and stores the result. True if that is another than before.
type Refresh = Arc<dyn Fn(&View<'_>) -> bool + Send + Sync>;

struct Memo {
    /// The record that first asked for it.
    asker: Arc<Meta>,
    refresh: Refresh,
    value: Box<dyn Any + Send + Sync>,
    stale: Option<&'static str>,
    reads: Vec<IndexKey>,
}

/// The memos of one source, each under a key that its readers depend on.
#[derive(Default)]
pub(crate) struct Memos {
    all: KeyMap<Memo>,
    /// Each key that was read, with the key of the memo that read it.
    readers: BTreeSet<(IndexKey, IndexKey)>,
}

impl Memos {
    pub fn has(&self, key: IndexKey) -> bool {
        self.all.contains_key(&key)
    }

    /// The memos that have read a key.
    pub fn reading(&self, key: IndexKey) -> impl Iterator<Item = IndexKey> {
        self.readers.range((key, IndexKey::MIN)..).take_while(move |(read, _)| *read == key).map(|(_, memo)| *memo)
    }

    /// What computes a memo again, and the record in whose view to call that.
    pub fn refresher(&self, key: IndexKey) -> Option<(Arc<Meta>, Refresh)> {
        self.all.get(&key).map(|memo| (memo.asker.clone(), memo.refresh.clone()))
    }

    pub fn remove(&mut self, key: IndexKey) {
        for read in self.all.remove(&key).into_iter().flat_map(|memo| memo.reads) {
            self.readers.remove(&(read, key));
        }
    }

    fn put(&mut self, key: IndexKey, memo: Memo) {
        self.remove(key);
        self.readers.extend(memo.reads.iter().map(|&read| (read, key)));
        self.all.insert(key, memo);
    }

    fn get<V: Any + Clone>(&self, key: IndexKey) -> Option<(V, Option<&'static str>)> {
        let memo = self.all.get(&key)?;
        Some((memo.value.downcast_ref::<V>()?.clone(), memo.stale))
    }
}

/// Computes the value in `view`, which has read nothing yet, and stores it.
fn store<A, V>(key: IndexKey, about: Arc<A>, compute: fn(&A, &View<'_>) -> V, view: &View<'_>) -> (V, bool)
where
    A: Send + Sync + 'static,
    V: Any + Clone + PartialEq + Send + Sync,
{
    let value = compute(&about, view);
    let Some(caches) = view.index.caches() else { return (value, true) };
    let memos = &mut caches.lock().memos;
    let stale = view.stale.get();
    let has_changed = memos.get::<V>(key).is_none_or(|(old, was_stale)| old != value || was_stale != stale);
    let refresh: Refresh = Arc::new(move |view| store(key, about.clone(), compute, view).1);
    let asker = view.own.clone().into();
    memos.put(key, Memo { asker, refresh, value: Box::new(value.clone()), stale, reads: view.reads.take() });
    (value, has_changed)
}

impl View<'_> {
    /// What `compute` gives. The record that asks is rebuilt only when that changes, and not whenever something that
    /// `compute` read does. One type of value must always go with the same `compute`.
    pub fn memo<A, V>(&self, about: A, compute: fn(&A, &View<'_>) -> V) -> V
    where
        A: Hash + Send + Sync + 'static,
        V: Any + Clone + PartialEq + Send + Sync,
    {
        let Some(caches) = self.index.caches() else { return compute(&about, self) };
        // A listing is looked up by the asker's cluster.
        let key = index_key((TypeId::of::<V>(), &about, &self.own.origin));
        self.reads.borrow_mut().push(key);
        let known = caches.lock().memos.get(key);
        let (value, stale) = known.unwrap_or_else(|| {
            let view = self.of(self.own);
            (store(key, about.into(), compute, &view).0, view.stale.get())
        });
        self.stale.set(self.stale.get().or(stale));
        value
    }
}
