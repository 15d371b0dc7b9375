//! Rewrites a checked expression into an equal one that the interpreter evaluates faster.

use std::mem::take;

use cel::IdedExpr;
use cel::common::ast::operators::{CONDITIONAL, INDEX, LOGICAL_NOT};
use cel::common::ast::{Expr, LiteralValue};

use crate::macros::Builder;
use crate::syntax::children;

pub fn optimize(node: &mut IdedExpr) {
    for child in children(node) {
        optimize(child);
    }
    let build = Builder(node.id);
    match &mut node.expr {
        // For `a.b.c` it would look for the variables `a.b.c` and `a.b` in every scope.
        Expr::Select(select) if !select.test => {
            let key = build.node(Expr::Literal(LiteralValue::String(take(&mut select.field).into())));
            *node = build.call(INDEX, vec![take(&mut select.operand), key]);
        }
        // For `!a` it builds an error before it knows whether it needs one.
        Expr::Call(call) if call.func_name == LOGICAL_NOT => {
            *node = build.call(CONDITIONAL, vec![call.args.remove(0), build.bool(false), build.bool(true)]);
        }
        _ => {}
    }
}
