//! Refuses to compare a subject's `kind` with text that is no kind. It is easily taken for the kind of its object.

use cel::IdedExpr;
use cel::common::ast::Expr;
use cel::common::ast::operators::{EQUALS, IN, NOT_EQUALS};
use unwedge_sdk::Kind;

use super::{Checker, text_of};
use crate::mistake::Mistake;

const KINDS: [Kind; 6] = [Kind::Cluster, Kind::Pool, Kind::Machine, Kind::Node, Kind::Prerequisite, Kind::Workload];

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn compare_kind(&self, operator: &str, left: &IdedExpr, right: &IdedExpr) -> Result<(), Mistake> {
        let is_kind = |node: &IdedExpr| self.kinds.contains(&node.id);
        match (operator, &right.expr) {
            (EQUALS | NOT_EQUALS, _) if is_kind(left) => expect_kind(right),
            (EQUALS | NOT_EQUALS, _) if is_kind(right) => expect_kind(left),
            (IN, Expr::List(list)) if is_kind(left) => list.elements.iter().try_for_each(expect_kind),
            _ => Ok(()),
        }
    }
}

fn expect_kind(node: &IdedExpr) -> Result<(), Mistake> {
    let names = KINDS.map(Kind::name);
    let Some(text) = text_of(node).filter(|text| !names.contains(text)) else { return Ok(()) };
    let fix = format!("use one of: {}. For the kind of its object, read `subject.objectKind`", names.join(", "));
    Err(Mistake::at(node.id, format!("no subject has the kind '{text}'"), fix))
}
