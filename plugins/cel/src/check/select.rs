//! Checks `a.b`, `a[b]`, their optional forms and `has()`.

use cel::IdedExpr;
use cel::common::ast::operators::{INDEX, OPT_INDEX, OPT_SELECT};
use cel::common::ast::{Expr, LiteralValue};

use super::reads::{KeyRead, PathRead, add_new, with_key};
use super::shape::{BOOL, INT, STRING, Shape};
use super::{Checked, Checker, wrong_type};
use crate::macros::Builder;
use crate::mistake::{Mistake, Place, choose_from, nearest};
use crate::model::{FieldType, LINKED, Record, SUBJECT, TESTED, relation};

/// One read of a key that the expression spells out.
struct Access<'a> {
    node: u64,
    /// What it is a key of, as written.
    operand: String,
    key: &'a mut String,
    /// Whether the expression says what to do without it, by `has()` or `?`.
    is_tested: bool,
    is_index: bool,
}

impl Access<'_> {
    fn mistake(&self, message: String, fix: impl Into<String>) -> Mistake {
        Mistake::new(Place::Name { node: self.node, name: self.key.clone() }, message, fix)
    }
}

pub fn text_of(node: &IdedExpr) -> Option<&str> {
    if let Expr::Literal(LiteralValue::String(text)) = &node.expr { Some(text.inner()) } else { None }
}

/// The node as it was written, as far as it is a chain of keys.
fn written(node: &IdedExpr) -> String {
    match &node.expr {
        Expr::Ident(name) => name.clone(),
        Expr::Select(select) => with_key(&written(&select.operand), &select.field),
        Expr::Call(call) if [INDEX, OPT_INDEX, OPT_SELECT].contains(&call.func_name.as_str()) => {
            let operand = written(&call.args[0]);
            text_of(&call.args[1]).map_or(format!("{operand}[…]"), |key| with_key(&operand, key))
        }
        _ => "(…)".into(),
    }
}

impl Checker<'_> {
    #[inline(never)]
    pub(super) fn select(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Select(select) = &mut node.expr else { return Ok(Shape::Dyn) };
        if !select.test && self.is_global(&select.operand, "variables") {
            let index = self.variable(node.id, &select.field)?;
            *node = Builder(node.id).name(&format!("@index{index}"));
            return Ok(self.variables[index].shape.clone());
        }
        let operand = written(&select.operand);
        let shape = self.check(&mut select.operand)?;
        let access = Access { node: node.id, operand, key: &mut select.field, is_tested: select.test, is_index: false };
        let shape = self.key(shape, access)?;
        Ok(if select.test { BOOL } else { shape })
    }

    #[inline(never)]
    fn variable(&mut self, node: u64, name: &str) -> Result<usize, Mistake> {
        let names: Vec<_> = self.variables.iter().map(|variable| variable.name.as_str()).collect();
        let Some(index) = names.iter().position(|known| *known == name) else {
            let fix = if names.is_empty() {
                "define it in `variables`, above its use".into()
            } else {
                choose_from(name, &names)
            };
            let place = Place::Name { node, name: name.into() };
            return Err(Mistake::new(place, format!("no variable `{name}` is defined before this"), fix));
        };
        self.reads.include(&self.variables[index].reads);
        add_new(&mut self.reads.variables, &[index]);
        Ok(index)
    }

    #[inline(never)]
    pub(super) fn index(&mut self, node: u64, operator: &str, operand: &mut IdedExpr, index: &mut IdedExpr) -> Checked {
        let text = written(operand);
        let shape = self.check(operand)?;
        let is_tested = operator != INDEX;
        let found = if let Some(mut key) = text_of(index).map(str::to_owned) {
            let access = Access { node, operand: text, key: &mut key, is_tested, is_index: operator != OPT_SELECT };
            let found = self.key(shape, access)?;
            index.expr = Expr::Literal(LiteralValue::String(key.into()));
            found
        } else {
            let key = self.check(index)?;
            self.consume(&key, index.id)?;
            self.computed_key(shape, &key, node)?
        };
        Ok(if is_tested && !matches!(found, Shape::Optional(_)) { found.optional() } else { found })
    }

    #[inline(never)]
    fn computed_key(&mut self, shape: Shape, key: &Shape, node: u64) -> Checked {
        Ok(match shape {
            Shape::Optional(inner) => self.computed_key(*inner, key, node)?.optional(),
            Shape::List(_) if !key.may_be(&INT) && !key.is_number() => return Err(wrong_type(node, key, &INT)),
            Shape::List(item) | Shape::Map(item) => *item,
            Shape::Facts => STRING,
            // Only a list has numbers for keys, and a path passes through lists.
            Shape::Object(_) if key.is_number() => shape,
            Shape::Scalar(_) => return Err(wrong_type(node, &shape, &Shape::Dyn.list())),
            _ => {
                self.consume(&shape, node)?;
                Shape::Dyn
            }
        })
    }

    #[inline(never)]
    fn key(&mut self, shape: Shape, access: Access<'_>) -> Checked {
        if !access.is_tested && !matches!(shape, Shape::Optional(_) | Shape::Record(_)) {
            let is_fact = matches!(shape, Shape::Facts);
            add_new(
                &mut self.reads.keys,
                &[KeyRead { key: access.key.clone(), operand: access.operand.clone(), is_fact }],
            );
        }
        match shape {
            Shape::Optional(inner) => Ok(self.key(*inner, access)?.optional()),
            Shape::Record(record) => self.field(record, access),
            Shape::Object(mut paths) => {
                for path in &mut paths {
                    path.keys.push(access.key.clone());
                    self.reads.status |= path.is_status();
                    self.reads.paths.push(PathRead { path: path.clone(), is_whole: false });
                }
                Ok(Shape::Object(paths))
            }
            Shape::Map(value) => Ok(*value),
            Shape::Facts => Ok(STRING),
            Shape::Dyn | Shape::Nothing => Ok(Shape::Dyn),
            Shape::List(_) | Shape::Scalar(_) => {
                let fix = match shape {
                    _ if ["size", "length"].contains(&access.key.as_str()) => "write `.size()`",
                    Shape::List(_) => "go through its items, as in `.exists(x, …)` or `.map(x, …)`",
                    _ => "use the value itself",
                };
                let message = format!("`{}` has the type {shape}, and no field `{}`", access.operand, access.key);
                Err(access.mistake(message, fix))
            }
        }
    }

    fn field(&mut self, record: &'static Record, access: Access<'_>) -> Checked {
        let mut name = access.key.as_str();
        // A mapping may define any relation, so one in brackets is refused only if it looks misspelt.
        if access.is_index && std::ptr::eq(record, &LINKED) {
            let names = record.names();
            match names.iter().find(|known| relation(known) == name) {
                Some(known) => name = known,
                None if nearest(name, names.iter().copied()).is_none() => {
                    return Ok(Shape::of(record.fields[0].of, true));
                }
                None => {}
            }
        }
        let Some(field) = record.field(name) else {
            let message = format!("`{}` has no field `{name}`", access.operand);
            return Err(access.mistake(message, choose_from(name, &record.names())));
        };
        self.reads.status |= !field.is_spec;
        if std::ptr::eq(record, &SUBJECT) && field.name == "kind" {
            self.kinds.push(access.node);
        }
        *access.key = if access.is_tested { format!("{TESTED}{}", field.name) } else { field.name.into() };
        let is_own =
            matches!(field.of, FieldType::Object) && access.operand == "subject" && self.local("subject").is_none();
        Ok(Shape::of(field.of, !is_own))
    }
}
