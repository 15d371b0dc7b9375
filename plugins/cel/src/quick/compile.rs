//! Turns a checked expression into a `Condition`, if all of it has a quick form.

use std::cmp::Ordering;

use cel::IdedExpr;
use cel::common::ast::operators::{
    CONDITIONAL, EQUALS, GREATER, GREATER_EQUALS, IN, INDEX, LESS, LESS_EQUALS, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR,
    NOT_EQUALS, OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, LiteralValue};

use super::{Condition, Key, Operand};
use crate::check::text_of;
use crate::functions::IN_ORDER;
use crate::macros::UNUSED;
use crate::model::ROOT;

/// Variables are written out where they are read, and each may read the one before it twice.
const MOST_NODES: usize = 2000;

/// `variables` holds the trees of the variables, by their position.
pub fn compile(tree: &IdedExpr, variables: &[&IdedExpr]) -> Option<Condition> {
    Compiler { variables, locals: Vec::new(), nodes: 0, is_in_variable: false }.condition(tree)
}

struct Compiler<'a> {
    variables: &'a [&'a IdedExpr],
    locals: Vec<&'a str>,
    nodes: usize,
    is_in_variable: bool,
}

fn arguments(call: &CallExpr) -> Vec<&IdedExpr> {
    call.target.as_deref().into_iter().chain(&call.args).collect()
}

fn is_name(node: &IdedExpr, name: &str) -> bool {
    matches!(&node.expr, Expr::Ident(written) if written == name)
}

fn literal(node: &IdedExpr) -> Option<Operand> {
    match &node.expr {
        Expr::Literal(LiteralValue::Null) => Some(Operand::Null),
        Expr::Literal(LiteralValue::Boolean(value)) => Some(Operand::Bool(*value.inner())),
        Expr::Literal(LiteralValue::Int(value)) => Some(Operand::Int(*value.inner())),
        _ => text_of(node).map(|text| Operand::Text(text.into())),
    }
}

fn is_optional(operand: &Operand) -> bool {
    matches!(operand, Operand::Path(_, keys) if keys.iter().any(|key| key.is_optional))
}

impl<'a> Compiler<'a> {
    fn condition(&mut self, node: &'a IdedExpr) -> Option<Condition> {
        Some(match self.operand(node)? {
            Operand::Condition(condition) => *condition,
            operand => Condition::Value(operand),
        })
    }

    fn operand(&mut self, node: &'a IdedExpr) -> Option<Operand> {
        self.any(node).filter(|operand| !is_optional(operand))
    }

    fn optional(&mut self, node: &'a IdedExpr) -> Option<Operand> {
        self.any(node).filter(is_optional)
    }

    fn any(&mut self, node: &'a IdedExpr) -> Option<Operand> {
        self.nodes += 1;
        if self.nodes > MOST_NODES {
            return None;
        }
        match &node.expr {
            Expr::Ident(name) => self.name(name),
            Expr::Select(select) if select.test => {
                let path = self.key(&select.operand, &select.field, true)?;
                Some(Operand::Condition(Condition::IsPresent(path).into()))
            }
            Expr::Select(select) if select.field == "object" && is_name(&select.operand, ROOT) => Some(Operand::Object),
            Expr::Select(select) => self.key(&select.operand, &select.field, false),
            Expr::List(list) if list.optional_indices.is_empty() => {
                list.elements.iter().map(literal).collect::<Option<_>>().map(Operand::List)
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(each) => self.each(each),
            _ => literal(node),
        }
    }

    #[inline(never)]
    fn name(&mut self, name: &str) -> Option<Operand> {
        if let Some(depth) = self.locals.iter().rev().position(|local| *local == name) {
            return Some(Operand::Local(depth));
        }
        let tree = *self.variables.get(name.strip_prefix("@index")?.parse::<usize>().ok()?)?;
        let was_in_variable = std::mem::replace(&mut self.is_in_variable, true);
        let operand = self.any(tree);
        self.is_in_variable = was_in_variable;
        operand
    }

    /// After a `?`, all later keys are optional too.
    #[inline(never)]
    fn key(&mut self, operand: &'a IdedExpr, name: &str, is_tested: bool) -> Option<Operand> {
        let operand = self.any(operand)?;
        let key = Key { name: name.into(), is_optional: is_tested || is_optional(&operand) };
        Some(match operand {
            Operand::Path(start, mut keys) => {
                keys.push(key);
                Operand::Path(start, keys)
            }
            start => Operand::Path(start.into(), vec![key]),
        })
    }

    #[inline(never)]
    fn call(&mut self, call: &'a CallExpr) -> Option<Operand> {
        let condition = match (call.func_name.as_str(), &arguments(call)[..]) {
            (function @ (INDEX | OPT_INDEX | OPT_SELECT), [operand, key]) => {
                return self.key(operand, text_of(key)?, function != INDEX);
            }
            // Only lists are gone through here.
            (IN_ORDER, [range]) => return self.operand(range),
            ("size", [operand]) => return Some(Operand::Size(self.operand(operand)?.into())),
            ("orValue", [optional, default]) => {
                return Some(Operand::OrValue(self.optional(optional)?.into(), self.operand(default)?.into()));
            }
            (CONDITIONAL, [condition, one, other]) => {
                let condition = self.condition(condition)?.into();
                return Some(Operand::Choice(condition, self.operand(one)?.into(), self.operand(other)?.into()));
            }
            ("hasValue", [optional]) => Condition::IsPresent(self.optional(optional)?),
            (LOGICAL_NOT, [inner]) => Condition::Not(self.condition(inner)?.into()),
            (function @ (LOGICAL_AND | LOGICAL_OR), [left, right]) => Condition::Either {
                decisive: function == LOGICAL_OR,
                left: self.condition(left)?.into(),
                right: self.condition(right)?.into(),
            },
            (function, [left, right]) => binary(function, self.operand(left)?, self.operand(right)?)?,
            _ => return None,
        };
        Some(Operand::Condition(condition.into()))
    }

    /// Knows `all` and `exists` by what their macros expand to.
    #[inline(never)]
    fn each(&mut self, each: &'a ComprehensionExpr) -> Option<Operand> {
        let Operand::Bool(start) = literal(&each.accu_init)? else { return None };
        let Expr::Call(step) = &each.loop_step.expr else { return None };
        let [result, body] = &step.args[..] else { return None };
        let is_quantifier = step.func_name == if start { LOGICAL_AND } else { LOGICAL_OR }
            && is_name(result, &each.accu_var)
            && is_name(&each.result, &each.accu_var);
        // The interpreter runs a variable's loop once, however often the variable is read.
        if !is_quantifier || each.iter_var2.is_some() || each.iter_var == UNUSED || self.is_in_variable {
            return None;
        }
        let range = self.operand(&each.iter_range)?;
        self.locals.push(&each.iter_var);
        let body = self.condition(body)?.into();
        self.locals.pop();
        Some(Operand::Condition(Condition::Each { decisive: !start, range, body }.into()))
    }
}

#[inline(never)]
fn binary(function: &str, left: Operand, right: Operand) -> Option<Condition> {
    Some(match function {
        EQUALS => Condition::Equals(left, right),
        NOT_EQUALS => Condition::Not(Condition::Equals(left, right).into()),
        IN => Condition::In(left, right),
        LESS => Condition::Orders(left, right, Ordering::is_lt),
        LESS_EQUALS => Condition::Orders(left, right, Ordering::is_le),
        GREATER => Condition::Orders(left, right, Ordering::is_gt),
        GREATER_EQUALS => Condition::Orders(left, right, Ordering::is_ge),
        "startsWith" => Condition::Texts(left, right, |text, part| text.starts_with(part)),
        "endsWith" => Condition::Texts(left, right, |text, part| text.ends_with(part)),
        "contains" => Condition::Texts(left, right, |text, part| text.contains(part)),
        _ => return None,
    })
}
