//! Expands the macros of CEL's extensions. The Pratt parser expands only the standard ones.

use cel::IdedExpr;
use cel::common::ast::operators::{ADD, CONDITIONAL, EQUALS, LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, NOT_STRICTLY_FALSE};
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue, MapExpr, SelectExpr};

use crate::mistake::Mistake;
use crate::syntax::children;

/// The crate's own names for what its macros expand to.
pub const MAP_INSERT: &str = "cel.@mapInsert";
pub const SORT_BY_KEYS: &str = "@sortByAssociatedKeys";
/// The variable of the empty loop that `cel.bind` expands to.
pub const UNUSED: &str = "#unused";
const RESULT: &str = "@result";
const TARGET: &str = "@target";

/// How each macro is called.
pub const USAGES: [&str; 14] = [
    "all(x, condition)",
    "exists(x, condition)",
    "exists_one(x, condition)",
    "existsOne(x, condition)",
    "filter(x, condition)",
    "map(x, value)",
    "optMap(x, value)",
    "optFlatMap(x, optional)",
    "sortBy(x, key)",
    "transformList(index, x, value)",
    "transformMap(key, x, value)",
    "transformMapEntry(key, x, map)",
    "has(a.b)",
    "cel.bind(name, value, expression)",
];

/// Builds nodes that stand where the node with this id does.
#[derive(Clone, Copy)]
pub struct Builder(pub u64);

impl Builder {
    pub fn node(self, expr: Expr) -> IdedExpr {
        IdedExpr { id: self.0, expr }
    }

    pub fn name(self, name: &str) -> IdedExpr {
        self.node(Expr::Ident(name.into()))
    }

    pub fn select(self, operand: IdedExpr, field: &str) -> IdedExpr {
        self.node(Expr::Select(SelectExpr { operand: operand.into(), field: field.into(), test: false }))
    }

    pub fn call(self, function: &str, args: Vec<IdedExpr>) -> IdedExpr {
        self.node(Expr::Call(CallExpr { func_name: function.into(), target: None, args }))
    }

    pub fn list(self, elements: Vec<IdedExpr>) -> IdedExpr {
        self.node(Expr::List(ListExpr::new(elements)))
    }

    fn method(self, target: IdedExpr, function: &str, args: Vec<IdedExpr>) -> IdedExpr {
        self.node(Expr::Call(CallExpr { func_name: function.into(), target: Some(target.into()), args }))
    }

    pub fn bool(self, value: bool) -> IdedExpr {
        self.node(Expr::Literal(LiteralValue::Boolean(value.into())))
    }

    fn int(self, value: i64) -> IdedExpr {
        self.node(Expr::Literal(LiteralValue::Int(value.into())))
    }

    fn bind(self, name: &str, value: IdedExpr, result: IdedExpr) -> IdedExpr {
        self.node(Expr::Comprehension(Box::new(ComprehensionExpr {
            iter_range: self.list(Vec::new()),
            iter_var: UNUSED.into(),
            iter_var2: None,
            accu_var: name.into(),
            accu_init: value,
            loop_cond: self.bool(false),
            loop_step: self.name(name),
            result,
        })))
    }

    /// `some` of the optional's value if it has one, and otherwise `none`. Only one of them is evaluated.
    pub fn unwrap(self, optional: IdedExpr, some: impl FnOnce(IdedExpr) -> IdedExpr, none: IdedExpr) -> IdedExpr {
        let has_value = self.method(self.name(TARGET), "hasValue", Vec::new());
        let value = self.method(self.name(TARGET), "value", Vec::new());
        self.bind(TARGET, optional, self.call(CONDITIONAL, vec![has_value, some(value), none]))
    }

    /// A loop that builds an empty list, for the caller to fill in.
    fn each(self, range: IdedExpr, first: String, second: Option<String>) -> Box<ComprehensionExpr> {
        Box::new(ComprehensionExpr {
            iter_range: range,
            iter_var: first,
            iter_var2: second,
            accu_var: RESULT.into(),
            accu_init: self.list(Vec::new()),
            loop_cond: self.bool(true),
            loop_step: self.name(RESULT),
            result: self.name(RESULT),
        })
    }
}

pub fn expand(node: &mut IdedExpr) -> Result<(), Mistake> {
    for child in children(node) {
        expand(child)?;
    }
    if let Expr::Call(call) = &mut node.expr
        && let Some(expanded) = expansion(Builder(node.id), call)?
    {
        *node = expanded;
    }
    Ok(())
}

#[inline(never)]
fn expansion(build: Builder, call: &mut CallExpr) -> Result<Option<IdedExpr>, Mistake> {
    let Some(target) = call.target.as_deref_mut() else { return Ok(None) };
    let namespace = if let Expr::Ident(name) = &target.expr { name.as_str() } else { "" };
    let function = call.func_name.as_str();
    let take = std::mem::take;
    Ok(Some(match (function, &mut call.args[..]) {
        ("bind", [name, value, result]) if namespace == "cel" => {
            build.bind(&variable(name)?, take(value), take(result))
        }
        ("optMap" | "optFlatMap", [name, body]) => {
            let name = variable(name)?;
            let body = if function == "optMap" { build.call("optional.of", vec![take(body)]) } else { take(body) };
            build.unwrap(take(target), |value| build.bind(&name, value, body), build.call("optional.none", Vec::new()))
        }
        ("sortBy", [name, key]) => {
            let mut keys = build.each(build.name(TARGET), variable(name)?, None);
            keys.loop_step = build.call(ADD, vec![build.name(RESULT), build.list(vec![take(key)])]);
            let sorted = build.method(build.name(TARGET), SORT_BY_KEYS, vec![build.node(Expr::Comprehension(keys))]);
            build.bind(TARGET, take(target), sorted)
        }
        ("all" | "exists" | "existsOne" | "exists_one", [key, value, condition]) => {
            let mut each = build.each(take(target), variable(key)?, Some(variable(value)?));
            quantify(build, &mut each, function, take(condition));
            build.node(Expr::Comprehension(each))
        }
        ("transformList" | "transformMap" | "transformMapEntry", [key, value, filter @ .., item])
            if filter.len() < 2 =>
        {
            let mut each = build.each(take(target), variable(key)?, Some(variable(value)?));
            transform(build, &mut each, function, take(item));
            if let [filter] = filter {
                let step = take(&mut each.loop_step);
                each.loop_step = build.call(CONDITIONAL, vec![take(filter), step, build.name(RESULT)]);
            }
            build.node(Expr::Comprehension(each))
        }
        _ => return Ok(None),
    }))
}

fn quantify(build: Builder, each: &mut ComprehensionExpr, function: &str, condition: IdedExpr) {
    let result = || build.name(RESULT);
    match function {
        "all" => {
            each.accu_init = build.bool(true);
            each.loop_cond = build.call(NOT_STRICTLY_FALSE, vec![result()]);
            each.loop_step = build.call(LOGICAL_AND, vec![result(), condition]);
        }
        "exists" => {
            each.accu_init = build.bool(false);
            each.loop_cond = build.call(NOT_STRICTLY_FALSE, vec![build.call(LOGICAL_NOT, vec![result()])]);
            each.loop_step = build.call(LOGICAL_OR, vec![result(), condition]);
        }
        _ => {
            let one_more = build.call(ADD, vec![result(), build.int(1)]);
            each.accu_init = build.int(0);
            each.loop_step = build.call(CONDITIONAL, vec![condition, one_more, result()]);
            each.result = build.call(EQUALS, vec![result(), build.int(1)]);
        }
    }
}

fn transform(build: Builder, each: &mut ComprehensionExpr, function: &str, item: IdedExpr) {
    let result = build.name(RESULT);
    each.loop_step = match function {
        "transformList" => build.call(ADD, vec![result, build.list(vec![item])]),
        "transformMap" => build.call(MAP_INSERT, vec![result, build.name(&each.iter_var), item]),
        _ => build.call(MAP_INSERT, vec![result, item]),
    };
    if function != "transformList" {
        each.accu_init = build.node(Expr::Map(MapExpr::default()));
    }
}

fn variable(argument: &IdedExpr) -> Result<String, Mistake> {
    match &argument.expr {
        Expr::Ident(name) => Ok(name.clone()),
        _ => Err(Mistake::at(argument.id, "this argument names a variable", "write a plain name, such as `x`")),
    }
}
