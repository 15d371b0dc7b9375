//! Checks the operators that take two values.

use cel::common::ast::operators::{
    ADD, DIVIDE, EQUALS, GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS, MODULO, MULTIPLY, NOT_EQUALS, SUBSTRACT,
};

use super::shape::{BOOL, BYTES, DURATION, NULL, STRING, Shape, TIMESTAMP};
use super::{Checked, Checker, UNWRAP};
use crate::mistake::Mistake;

const ORDERINGS: [&str; 4] = [LESS, LESS_EQUALS, GREATER, GREATER_EQUALS];
const OTHERS: [&str; 8] = [EQUALS, NOT_EQUALS, IN, ADD, SUBSTRACT, MULTIPLY, DIVIDE, MODULO];

pub fn is_binary(function: &str) -> bool {
    ORDERINGS.contains(&function) || OTHERS.contains(&function)
}

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn binary(&mut self, node: u64, operator: &str, left: Shape, right: Shape) -> Checked {
        let is_list = |shape: &Shape| matches!(shape, Shape::List(_));
        let may_be_list = |shape: &Shape| shape.may_be(&Shape::Dyn.list());
        if operator == ADD && (is_list(&left) || is_list(&right)) && may_be_list(&left) && may_be_list(&right) {
            return self.join(left, right, node);
        }
        let result = match operator {
            EQUALS | NOT_EQUALS => left.may_equal(&right).then_some(BOOL),
            IN => may_contain(&right, &left).then_some(BOOL),
            _ if ORDERINGS.contains(&operator) => {
                (is_scalar(&left) && is_scalar(&right) && left.may_equal(&right)).then_some(BOOL)
            }
            _ => arithmetic(operator, &left, &right),
        };
        let result = result.ok_or_else(|| mismatch(node, operator, &left, &right))?;
        self.consume(&left, node)?;
        if !(operator == IN && matches!(right, Shape::Map(_))) {
            self.consume(&right, node)?;
        }
        Ok(result)
    }
}

fn is_scalar(shape: &Shape) -> bool {
    shape.type_name().is_none() || matches!(shape, Shape::Scalar(_))
}

fn may_contain(container: &Shape, item: &Shape) -> bool {
    match container {
        Shape::List(known) => known.may_equal(item),
        Shape::Scalar(_) | Shape::Optional(_) | Shape::Record(_) => false,
        _ => !matches!(item, Shape::Optional(_)),
    }
}

fn arithmetic(operator: &str, left: &Shape, right: &Shape) -> Option<Shape> {
    let is_time = |shape: &Shape| shape.is(&TIMESTAMP) || shape.is(&DURATION);
    if !is_scalar(left) || !is_scalar(right) {
        return None;
    }
    if is_time(left) || is_time(right) {
        return match operator {
            _ if [left, right].iter().any(|shape| matches!(shape, Shape::Object(_))) => None,
            ADD | SUBSTRACT if left.type_name().is_none() || right.type_name().is_none() => Some(Shape::Dyn),
            ADD | SUBSTRACT if is_time(left) && right.is(&DURATION) => Some(left.clone()),
            ADD if left.is(&DURATION) && right.is(&TIMESTAMP) => Some(TIMESTAMP),
            SUBSTRACT if left.is(&TIMESTAMP) && right.is(&TIMESTAMP) => Some(DURATION),
            _ => None,
        };
    }
    let Some(known) = [left, right].into_iter().find(|shape| shape.type_name().is_some()) else {
        return Some(Shape::Dyn);
    };
    let has_operator = known.is_number() || (operator == ADD && (known.is(&STRING) || known.is(&BYTES)));
    (has_operator && left.may_be(known) && right.may_be(known)).then(|| known.clone())
}

fn mismatch(node: u64, operator: &str, left: &Shape, right: &Shape) -> Mistake {
    let either = |test: fn(&Shape) -> bool| test(left) || test(right);
    let fix = if either(|shape| matches!(shape, Shape::Optional(_))) {
        UNWRAP
    } else if either(|shape| shape.is(&NULL)) {
        "test for a field with `has(…)`"
    } else if operator == IN && right.is(&STRING) {
        "write `text.contains(part)`"
    } else if either(|shape| shape.is(&TIMESTAMP) || shape.is(&DURATION)) {
        "convert the other side with `timestamp(…)` or `duration(…)`"
    } else {
        "convert one side, as with `int(…)`, `double(…)`, `string(…)` or `quantity(…)`"
    };
    Mistake::at(node, format!("`{}` does not apply to {left} and {right}", operator.trim_matches(['_', '@'])), fix)
}
