//! Checks calls of functions and operators.

use cel::common::ast::operators::{
    CONDITIONAL, INDEX, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NEGATE, OPT_INDEX, OPT_SELECT,
};
use cel::common::ast::{CallExpr, Expr};
use cel::common::decls::OverloadDecl;
use cel::common::types::{Kind, Type};
use cel::{Context, IdedExpr, Value};

use super::operator::is_binary;
use super::select::text_of;
use super::shape::{BOOL, INT, Shape, plain};
use super::{Checked, Checker, UNWRAP};
use crate::functions::{self, ENV, regex};
use crate::macros::{Builder, MAP_INSERT, SORT_BY_KEYS, USAGES};
use crate::mistake::{Mistake, nearest};

const NAMESPACES: [&str; 6] = ["cel", "ip", "lists", "optional", "sets", "strings"];

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Call(call) = &mut node.expr else { return Ok(Shape::Dyn) };
        match (call.func_name.as_str(), &mut call.args[..]) {
            (LOGICAL_AND | LOGICAL_OR | LOGICAL_NOT, operands) => {
                for operand in operands {
                    self.expect(operand, &BOOL)?;
                }
                Ok(BOOL)
            }
            (CONDITIONAL, [condition, one, other]) => {
                self.expect(condition, &BOOL)?;
                let one = self.check(one)?;
                let other = self.check(other)?;
                self.join(one, other, node.id)
            }
            (NEGATE, [operand]) => {
                let shape = self.check(operand)?;
                self.consume(&shape, node.id)?;
                Ok(shape)
            }
            (operator @ (INDEX | OPT_INDEX | OPT_SELECT), [operand, index]) => {
                self.index(node.id, operator, operand, index)
            }
            (operator, [left, right]) if is_binary(operator) => {
                let left_shape = self.check(left)?;
                let right_shape = self.check(right)?;
                self.compare_kind(operator, left, right)?;
                self.binary(node.id, operator, left_shape, right_shape)
            }
            _ => self.function(node),
        }
    }

    #[inline(never)]
    fn function(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Call(call) = &mut node.expr else { return Ok(Shape::Dyn) };
        self.resolve(node.id, call)?;
        let mut args = Vec::new();
        for argument in call.target.as_deref_mut().into_iter().chain(&mut call.args) {
            args.push(self.check(argument)?);
        }
        find_overload(node.id, call, &args)?;
        let shape = self.result(node.id, &call.func_name, args)?;
        try_literals(node)?;
        defer_default(node);
        Ok(shape)
    }

    /// Makes a namespace part of the function's name, and refuses a name that there is no function for.
    #[inline(never)]
    fn resolve(&self, node: u64, call: &mut CallExpr) -> Result<(), Mistake> {
        if let Some(target) = &call.target
            && let Some(namespace) = NAMESPACES.iter().find(|namespace| self.is_global(target, namespace))
        {
            call.func_name = format!("{namespace}.{}", call.func_name);
            call.target = None;
        }
        let name = call.func_name.as_str();
        if ENV.function(name).is_some() {
            return Ok(());
        }
        let macro_name = |usage: &'static str| usage.split('(').next().unwrap_or_default();
        if let Some(usage) = USAGES.into_iter().find(|usage| macro_name(usage) == name) {
            return Err(Mistake::at(node, format!("`{name}` is not called like this"), format!("write `{usage}`")));
        }
        let fix = match nearest(name, functions::names().chain(USAGES.map(macro_name))) {
            Some(near) => format!("write `{near}`"),
            None => "use one of the functions in docs/cel.md".into(),
        };
        Err(Mistake::at(node, format!("there is no function `{name}`"), fix))
    }

    /// Follows records and parts of objects through the functions that only pass them on.
    #[inline(never)]
    fn result(&mut self, node: u64, function: &str, args: Vec<Shape>) -> Checked {
        Ok(match (function, &args[..]) {
            ("size", [Shape::List(_) | Shape::Map(_)]) => INT,
            ("hasValue", [Shape::Optional(_)]) => BOOL,
            ("value", [Shape::Optional(inner)]) => (**inner).clone(),
            ("orValue", [Shape::Optional(inner), default]) => self.join((**inner).clone(), default.clone(), node)?,
            ("or", [one, other]) => self.join(one.clone(), other.clone(), node)?,
            ("optional.of", [value]) => value.clone().optional(),
            ("optional.none", []) => Shape::Nothing.optional(),
            ("first" | "last", [Shape::List(item)]) => (**item).clone().optional(),
            ("flatten", [Shape::List(item)]) if matches!(**item, Shape::List(_)) => (**item).clone(),
            ("slice" | "reverse" | SORT_BY_KEYS, [list @ Shape::List(_), rest @ ..]) => {
                self.consume_all(rest, node)?;
                list.clone()
            }
            (MAP_INSERT, [map, _, value]) => self.join(map.clone(), value.clone().map(), node)?,
            (MAP_INSERT, [map, entries]) => self.join(map.clone(), entries.clone(), node)?,
            _ => {
                self.consume_all(&args, node)?;
                functions::result(function, &args)
            }
        })
    }

    fn consume_all(&mut self, shapes: &[Shape], node: u64) -> Result<(), Mistake> {
        shapes.iter().try_for_each(|shape| self.consume(shape, node))
    }
}

#[inline(never)]
fn find_overload(node: u64, call: &CallExpr, args: &[Shape]) -> Result<(), Mistake> {
    let accepts = |(wanted, shape): (&Type, &Shape)| match shape {
        _ if matches!(wanted.kind(), Kind::Dyn | Kind::TypeParam) => true,
        // An object holds only what JSON can.
        Shape::Object(_) => !matches!(wanted.kind(), Kind::Opaque | Kind::Timestamp | Kind::Duration),
        _ => shape.type_name().is_none_or(|name| name == wanted.name()),
    };
    let fits = |overload: &OverloadDecl| {
        overload.is_member_function() == call.target.is_some()
            && overload.arg_types().len() == args.len()
            && overload.arg_types().zip(args).all(accepts)
    };
    let overloads = || ENV.function(&call.func_name).into_iter().flat_map(|function| function.overloads());
    if overloads().any(fits) {
        return Ok(());
    }
    let name = call.func_name.as_str();
    let takes_optional = ["orValue", "hasValue", "value", "or"].contains(&name);
    let fix = if takes_optional && !matches!(args.first(), Some(Shape::Optional(_))) {
        "make the field optional, as in `a.?b`".into()
    } else if !takes_optional && args.iter().any(|shape| matches!(shape, Shape::Optional(_))) {
        UNWRAP.into()
    } else {
        let usage = |overload: &OverloadDecl| {
            let types = overload.arg_types().map(|wanted| plain(wanted.name())).collect();
            signature(name, overload.is_member_function(), types)
        };
        format!("call it as {}", overloads().map(usage).collect::<Vec<_>>().join(" or "))
    };
    let given = signature(name, call.target.is_some(), args.iter().map(Shape::to_string).collect());
    Err(Mistake::at(node, format!("there is no function {given}"), fix))
}

fn signature(name: &str, is_member: bool, mut types: Vec<String>) -> String {
    let receiver = if is_member { types.remove(0) + "." } else { String::new() };
    format!("`{receiver}{name}({})`", types.join(", "))
}

/// Refuses a literal that would fail for every subject, as in `duration('1d')`.
#[inline(never)]
fn try_literals(node: &IdedExpr) -> Result<(), Mistake> {
    let Expr::Call(call) = &node.expr else { return Ok(()) };
    let name = call.func_name.as_str();
    if regex::FUNCTIONS.contains(&name)
        && let Some(argument) = call.args.get(usize::from(call.target.is_none()))
        && let Some(pattern) = text_of(argument)
    {
        return regex::precompile(pattern)
            .map_err(|error| Mistake::at(argument.id, format!("this pattern is not valid: {error}"), "correct it"));
    }
    if let Some(example) = functions::example(name)
        && call.target.is_none()
        && call.args.iter().all(|argument| matches!(argument.expr, Expr::Literal(_)))
        && Value::resolve_val(node, &Context::with_env(ENV.clone())).is_err()
    {
        return Err(Mistake::at(
            node.id,
            format!("`{name}` cannot read this value"),
            format!("write it like {example}"),
        ));
    }
    Ok(())
}

/// Kubernetes evaluates the argument of `orValue` and `or` only if it is needed, and the crate always does.
#[inline(never)]
fn defer_default(node: &mut IdedExpr) {
    let build = Builder(node.id);
    let Expr::Call(CallExpr { func_name, target: Some(target), args }) = &mut node.expr else { return };
    let [default] = &mut args[..] else { return };
    let is_constant = match &default.expr {
        Expr::List(list) => list.elements.is_empty(),
        Expr::Map(map) => map.entries.is_empty(),
        other => matches!(other, Expr::Literal(_)),
    };
    if is_constant || !["orValue", "or"].contains(&func_name.as_str()) {
        return;
    }
    let some = |value| if func_name == "or" { build.call("optional.of", vec![value]) } else { value };
    *node = build.unwrap(std::mem::take(target), some, std::mem::take(default));
}
