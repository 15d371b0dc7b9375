//! Sums over the records that share a key, such as a pool's machines.
//!
//! The partial sums of a large group are kept in a tree, so a change of one member costs a few members and not all.

use std::any::{Any, TypeId};
use std::hash::Hash;

use super::meta::Meta;
use super::view::{Position, View};
use crate::key::{IndexKey, KeyMap, index_key};

/// A smaller group is summed anew each time.
const WORTH_A_TREE: usize = 16;
const LEAF: usize = 6;
/// A subtree is split again once one half is this many times the other.
const MOST_SKEW: usize = 4;

/// What is known of some members. The default is that of none.
pub(crate) trait Summary: Clone + Default + Send + Sync + 'static {
    /// Takes in members that come later in order of name. The result must not depend on how they are grouped.
    fn add(&mut self, later: &Self);
}

#[derive(Clone, Default)]
struct Sum<S> {
    summary: S,
    /// The kind of the first stale record that it rests on.
    stale: Option<&'static str>,
}

impl<S: Summary> Sum<S> {
    fn with(mut self, later: &Self) -> Self {
        self.summary.add(&later.summary);
        Self { stale: self.stale.or(later.stale), ..self }
    }
}

/// A run of neighbours among the members. It knows only how many they are, since the index has them in order.
struct Node {
    length: usize,
    /// A [`Sum`], unless a member has changed since.
    sum: Option<Box<dyn Any + Send + Sync>>,
    halves: Option<Box<[Node; 2]>>,
}

impl Node {
    fn new(length: usize) -> Self {
        Self { length, sum: None, halves: None }
    }

    fn change(&mut self, place: usize, growth: isize) {
        self.sum = None;
        self.length = self.length.saturating_add_signed(growth);
        match self.halves.as_deref_mut() {
            Some([first, _]) if place < first.length => first.change(place, growth),
            Some([first, second]) => second.change(place - first.length, growth),
            None => {}
        }
    }

    fn sum<S: Summary>(&mut self, members: &[Position], of: &mut impl FnMut(Position) -> Sum<S>) -> Sum<S> {
        if let Some(sum) = self.sum.as_ref().and_then(|sum| sum.downcast_ref::<Sum<S>>()) {
            return sum.clone();
        }
        let is_even =
            |[one, other]: &[Node; 2]| one.length.max(other.length) <= MOST_SKEW * one.length.min(other.length);
        self.halves.take_if(|halves| self.length <= LEAF || !is_even(halves));
        let sum = if self.length <= LEAF {
            sum_of(members, of)
        } else {
            let half = self.length / 2;
            let [first, second] =
                &mut **self.halves.get_or_insert_with(|| [Node::new(half), Node::new(self.length - half)].into());
            let (before, after) = members.split_at(first.length);
            first.sum(before, of).with(&second.sum(after, of))
        };
        self.sum = Some(Box::new(sum.clone()));
        sum
    }
}

/// It goes by halves too, so that a summary which keeps its parts stays shallow.
fn sum_of<S: Summary>(members: &[Position], of: &mut impl FnMut(Position) -> Sum<S>) -> Sum<S> {
    match members {
        [] => Sum::default(),
        [only] => of(*only),
        _ => {
            let (before, after) = members.split_at(members.len() / 2);
            sum_of(before, of).with(&sum_of(after, of))
        }
    }
}

struct Tree {
    summary: TypeId,
    variant: IndexKey,
    root: Node,
}

/// The trees of one source.
#[derive(Default)]
pub(crate) struct Folds {
    trees: KeyMap<Vec<Tree>>,
    /// What was read for each member since the index last took these. It has to tell of a change to any of that.
    pub reads: Vec<(Position, Vec<IndexKey>)>,
}

impl Folds {
    pub fn is_empty(&self) -> bool {
        self.trees.is_empty()
    }

    pub fn has(&self, key: IndexKey) -> bool {
        self.trees.contains_key(&key)
    }

    /// The member at this place has come (1), has gone (-1) or has changed (0).
    pub fn change(&mut self, key: IndexKey, place: usize, growth: isize) {
        let Some(trees) = self.trees.get_mut(&key) else { return };
        trees.iter_mut().for_each(|tree| tree.root.change(place, growth));
        if trees.iter().all(|tree| tree.root.length == 0) {
            self.trees.remove(&key);
        }
    }

    fn take(&mut self, key: IndexKey, summary: TypeId) -> Option<Tree> {
        self.trees.get_mut(&key)?.extract_if(.., |tree| tree.summary == summary).next()
    }
}

impl View<'_> {
    /// The sum of what `of` gives for each record with a key. One key and one type of summary must always go with the
    /// same `of`, which may rest only on its arguments.
    pub fn fold<T: Any, S: Summary>(&self, key: IndexKey, of: fn(&Meta, &T, &View<'_>) -> S) -> S {
        self.fold_with(key, (), |meta, body, (), view| of(meta, body, view))
    }

    /// The same, where `of` also takes a value of the caller's.
    pub fn fold_with<T: Any, S: Summary, V: Copy + Hash>(
        &self,
        key: IndexKey,
        value: V,
        of: impl Fn(&Meta, &T, V, &View<'_>) -> S,
    ) -> S {
        self.reads.borrow_mut().push(key);
        let members = self.index.positions(key);
        let mut reads = Vec::new();
        let mut of_member = |at: Position| {
            let Some((meta, body)) = self.index.record_at(at) else { return Sum::default() };
            let Some(body) = body.downcast_ref() else { return Sum::default() };
            let view = self.of(meta);
            let summary = of(meta, body, value, &view);
            let own = (self.index.has_stale() && self.index.is_stale(meta)).then(|| meta.of.whole().kind);
            let stale = own.or(view.stale.get());
            reads.extend(Some((at, view.reads.into_inner())).filter(|(_, keys)| !keys.is_empty()));
            Sum { summary, stale }
        };
        let sum = match self.index.caches().filter(|_| members.len() >= WORTH_A_TREE) {
            None => {
                let sum = sum_of(members, &mut of_member);
                self.reads.borrow_mut().extend(reads.into_iter().flat_map(|(_, keys)| keys));
                sum
            }
            Some(caches) => {
                let (summary, variant) = (TypeId::of::<S>(), index_key(value));
                let known = caches.lock().folds.take(key, summary).filter(|tree| tree.variant == variant);
                let mut tree = known.unwrap_or(Tree { summary, variant, root: Node::new(members.len()) });
                let sum = tree.root.sum(members, &mut of_member);
                let folds = &mut caches.lock().folds;
                folds.trees.entry(key).or_default().push(tree);
                folds.reads.append(&mut reads);
                sum
            }
        };
        self.stale.set(self.stale.get().or(sum.stale));
        sum.summary
    }
}
