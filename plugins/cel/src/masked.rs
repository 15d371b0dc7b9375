//! Keeps a rule from deciding on a value that the host has masked.
//!
//! The crate's `==` cannot fail, so a mask cannot be a value that refuses to be compared. Instead the expression gets a
//! guard around each value that it uses. Guards cost fuel, so they run only for an object that has a mask.

use std::mem::take;
use std::sync::Arc;

use cel::common::ast::operators::{
    ADD, CONDITIONAL, IN, INDEX, LOGICAL_AND, LOGICAL_OR, NOT_STRICTLY_FALSE, OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{EntryExpr, Expr};
use cel::common::types::{CelList, CelMap, CelOptional, CelString, DYN_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError, IdedExpr};

use crate::functions::{Declared, IN_ORDER, global};
use crate::macros::{Builder, MAP_INSERT, SORT_BY_KEYS};
use crate::syntax::children;

/// What the host gives in place of a value that may hold credentials or user data.
pub const MASK: &str = "***";

/// Fails for a mask.
const ITSELF: &str = "@unmasked";
/// Fails for a value that holds a mask anywhere.
const WHOLE: &str = "@whollyUnmasked";
/// As `WHOLE`, but of a map only the keys are searched.
const SEARCHED: &str = "@searchable";

pub fn declare(env: &mut Env) -> Declared {
    global(env, ITSELF, &[&DYN_TYPE], |mut args| refuse(args.remove(0), is_mask))?;
    global(env, WHOLE, &[&DYN_TYPE], |mut args| refuse(args.remove(0), holds_mask))?;
    global(env, SEARCHED, &[&DYN_TYPE], |mut args| {
        refuse(args.remove(0), |value| value.downcast_ref::<CelMap>().is_none() && holds_mask(value))
    })
}

/// A `?` would swallow `NoSuchKey`, so this fails as an unknown fact does.
fn refuse<'b, 'v>(value: CowVal<'b, 'v>, test: fn(&dyn Val) -> bool) -> Result<CowVal<'b, 'v>, ExecutionError> {
    if test(&*value) { Err(ExecutionError::UndeclaredReference(Arc::new(MASK.into()))) } else { Ok(value) }
}

fn is_mask(value: &dyn Val) -> bool {
    match value.downcast_ref::<CelOptional>() {
        Some(optional) => optional.inner().is_some_and(is_mask),
        None => value.downcast_ref::<CelString>().is_some_and(|text| text.inner() == MASK),
    }
}

fn holds_mask(value: &dyn Val) -> bool {
    if let Some(items) = value.downcast_ref::<CelList>() {
        items.iter().any(|item| holds_mask(&**item))
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        map.values().any(|item| holds_mask(&**item))
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.inner().is_some_and(holds_mask)
    } else {
        is_mask(value)
    }
}

/// The same optimized expression, which fails wherever it would use a mask.
pub fn guarded(tree: &IdedExpr) -> IdedExpr {
    let mut tree = tree.clone();
    guard_within(&mut tree);
    guard(&mut tree, ITSELF);
    tree
}

fn guard_within(node: &mut IdedExpr) {
    for child in children(node) {
        guard_within(child);
    }
    match &mut node.expr {
        Expr::Select(select) => guard(&mut select.operand, ITSELF),
        Expr::Call(call) => {
            for (position, argument) in call.target.as_deref_mut().into_iter().chain(&mut call.args).enumerate() {
                if let Some(function) = guard_for(&call.func_name, position) {
                    guard(argument, function);
                }
            }
        }
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    guard(&mut entry.key, ITSELF);
                }
            }
        }
        _ => {}
    }
}

/// `None` for an argument that is only passed on.
fn guard_for(function: &str, position: usize) -> Option<&'static str> {
    match (function, position) {
        ("cel.@block" | "hasValue" | "value" | "orValue" | "or" | "optional.of" | "dyn" | NOT_STRICTLY_FALSE, _)
        | (CONDITIONAL, 1 | 2)
        | (MAP_INSERT, 0 | 2) => None,
        (INDEX | OPT_INDEX | OPT_SELECT | ADD | CONDITIONAL | LOGICAL_AND | LOGICAL_OR | IN_ORDER | MAP_INSERT, _)
        | ("size" | "type" | "first" | "last" | "slice" | "reverse" | SORT_BY_KEYS, 0) => Some(ITSELF),
        (IN, 1) => Some(SEARCHED),
        _ => Some(WHOLE),
    }
}

fn guard(node: &mut IdedExpr, function: &str) {
    let is_needless = match &node.expr {
        Expr::Literal(_) => true,
        // The crate knows its loops by their shape, and is slower at others.
        Expr::Ident(name) => name == "@result",
        Expr::List(_) => function == ITSELF,
        // Long chains of these would otherwise take twice the stack.
        Expr::Call(call) => {
            [LOGICAL_AND, LOGICAL_OR].contains(&call.func_name.as_str())
                || (call.func_name == ADD && function == ITSELF)
        }
        _ => false,
    };
    if !is_needless {
        *node = Builder(node.id).call(function, vec![take(node)]);
    }
}
