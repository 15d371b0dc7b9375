//! A document as a flat list of nodes, in which each node is followed by its children.

use std::borrow::Cow;
use std::cell::Cell;

#[derive(Clone)]
pub(crate) struct Node<'t> {
    /// Empty for the root and for the items of a list.
    pub key: Cow<'t, str>,
    pub value: Value<'t>,
    pub line: u32,
    /// How many nodes it covers, itself included. Its children follow it directly.
    pub size: u32,
    pub used: Cell<Use>,
}

/// How much of a node a reader has looked at.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    #[default]
    Nothing,
    Presence,
    Value,
}

#[derive(Clone)]
pub(crate) enum Value<'t> {
    Null,
    /// A string for certain.
    Quoted(Cow<'t, str>),
    /// A scalar as it was written, which may spell a number or a truth value.
    Plain(Cow<'t, str>),
    Map,
    List,
}

/// The positions of the children of the node at `parent`.
pub(crate) fn children(nodes: &[Node<'_>], parent: usize) -> impl Iterator<Item = usize> {
    let end = parent + nodes[parent].size as usize;
    let within = move |at: usize| (at < end).then_some(at);
    std::iter::successors(within(parent + 1), move |&at| within(at + nodes[at].size as usize))
}
