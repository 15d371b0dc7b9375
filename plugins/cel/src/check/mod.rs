//! Checks an expression against the model, and finds what it reads.
//!
//! An object is cut down to the declared paths, so a read that goes unnoticed would look like an absent field. Hence a
//! part of an object is declared whole wherever the checker loses track of it, and it may not lose track of a record.

mod call;
mod kind;
mod operator;
mod reads;
mod select;
pub mod shape;
#[cfg(test)]
mod tests;

use cel::IdedExpr;
use cel::common::ast::{ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr};

pub use self::reads::{KeyRead, ObjectPath, Reads, with_key};
use self::reads::{PathRead, add_new};
pub use self::select::text_of;
use self::shape::{BOOL, BYTES, DOUBLE, INT, NULL, STRING, Shape, TIMESTAMP, TYPE, UINT};
use crate::functions::IN_ORDER;
use crate::macros::{Builder, UNUSED};
use crate::mistake::{Mistake, Place, choose_from};
use crate::model::{FieldType, NOW, ROOT, SUBJECT};
use crate::syntax::DEEPEST;

const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

type Checked = Result<Shape, Mistake>;

/// One of the `variables`, once it is checked.
pub struct Variable {
    pub name: String,
    pub shape: Shape,
    pub reads: Reads,
}

/// A macro's variable.
struct Local {
    name: String,
    shape: Shape,
}

/// It also rewrites the tree, wherever evaluation needs what only the checker knows.
pub struct Checker<'a> {
    variables: &'a [Variable],
    locals: Vec<Local>,
    depth: usize,
    /// The nodes that read the `kind` of a subject.
    kinds: Vec<u64>,
    pub reads: Reads,
}

impl<'a> Checker<'a> {
    pub fn new(variables: &'a [Variable]) -> Self {
        Self { variables, locals: Vec::new(), depth: 0, kinds: Vec::new(), reads: Reads::default() }
    }

    pub fn check(&mut self, node: &mut IdedExpr) -> Checked {
        if self.depth >= DEEPEST {
            return Err(Mistake::too_deep(Place::Node(node.id)));
        }
        self.depth += 1;
        let shape = match &mut node.expr {
            Expr::Literal(literal) => Ok(literal_shape(literal)),
            Expr::Ident(_) => self.name(node),
            Expr::Select(_) => self.select(node),
            Expr::Call(_) => self.call(node),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(each) => self.comprehension(each),
            Expr::Struct(_) | Expr::Unspecified => {
                Err(Mistake::at(node.id, "there are no message types", "write a map, such as {'a': 1}"))
            }
        };
        self.depth -= 1;
        shape
    }

    /// Checks an expression that has to give one type.
    pub fn expect(&mut self, node: &mut IdedExpr, wanted: &Shape) -> Result<(), Mistake> {
        let shape = self.check(node)?;
        if !shape.may_be(wanted) {
            return Err(wrong_type(node.id, &shape, wanted));
        }
        self.consume(&shape, node.id)
    }

    /// Notes that all of a value is read.
    fn consume(&mut self, shape: &Shape, node: u64) -> Result<(), Mistake> {
        match shape.innermost() {
            Shape::Object(paths) if paths.iter().any(|path| path.keys.is_empty()) => {
                Err(Mistake::at(node, "`object` cannot be read as a whole", "name a field, such as `object.spec`"))
            }
            Shape::Object(paths) => {
                self.reads.paths.extend(paths.iter().map(|path| PathRead { path: path.clone(), is_whole: true }));
                Ok(())
            }
            Shape::Record(record) => Err(Mistake::at(
                node,
                format!("`{}` cannot be used as a value here", record.name),
                format!("name one of its fields, such as `{}`", record.fields[0].name),
            )),
            _ => Ok(()),
        }
    }

    /// The shape of a value that is one or the other.
    fn join(&mut self, one: Shape, other: Shape, node: u64) -> Checked {
        let is_untracked = |shape: &Shape| {
            !matches!(shape, Shape::Optional(_)) && !matches!(shape.innermost(), Shape::Object(_) | Shape::Record(_))
        };
        Ok(match (one, other) {
            (Shape::Nothing, shape) | (shape, Shape::Nothing) => shape,
            (Shape::List(one), Shape::List(other)) => self.join(*one, *other, node)?.list(),
            (Shape::Map(one), Shape::Map(other)) => self.join(*one, *other, node)?.map(),
            (Shape::Optional(one), Shape::Optional(other)) => self.join(*one, *other, node)?.optional(),
            (Shape::Object(mut paths), Shape::Object(more)) => {
                add_new(&mut paths, &more);
                Shape::Object(paths)
            }
            (object @ Shape::Object(_), shape) | (shape, object @ Shape::Object(_)) if is_untracked(&shape) => object,
            (one @ (Shape::Scalar(_) | Shape::Record(_)), other) if one.is(&other) => one,
            (one, other) => {
                self.consume(&one, node)?;
                self.consume(&other, node)?;
                Shape::Dyn
            }
        })
    }

    fn local(&self, name: &str) -> Option<&Shape> {
        self.locals.iter().rfind(|local| local.name == name).map(|local| &local.shape)
    }

    /// Whether the node is this name, and no macro has given the name another meaning.
    fn is_global(&self, node: &IdedExpr, name: &str) -> bool {
        matches!(&node.expr, Expr::Ident(written) if written == name) && self.local(name).is_none()
    }

    #[inline(never)]
    fn name(&mut self, node: &mut IdedExpr) -> Checked {
        let Expr::Ident(name) = &node.expr else { return Ok(Shape::Dyn) };
        if let Some(shape) = self.local(name) {
            return Ok(shape.clone());
        }
        let build = Builder(node.id);
        match name.as_str() {
            "subject" => {
                *node = build.name(ROOT);
                Ok(Shape::Record(&SUBJECT))
            }
            "object" => {
                *node = build.select(build.name(ROOT), "object");
                Ok(Shape::of(FieldType::Object, false))
            }
            "now" => {
                *node = build.select(build.name(ROOT), NOW);
                self.reads.status = true;
                Ok(TIMESTAMP)
            }
            "variables" => Err(Mistake::at(node.id, "`variables` is not a value", "write `variables.NAME`")),
            name if TYPES.contains(&name) => Ok(TYPE),
            name => {
                let locals = self.locals.iter().map(|local| local.name.as_str());
                let mut names: Vec<_> = locals.filter(|name| !name.starts_with(['@', '#'])).collect();
                names.extend(["subject", "object", "now", "variables"]);
                let fix = if self.variables.iter().any(|variable| variable.name == name) {
                    format!("write `variables.{name}`")
                } else {
                    choose_from(name, &names)
                };
                Err(Mistake::at(node.id, format!("there is no variable `{name}`"), fix))
            }
        }
    }

    /// Checks an item of a list or map. One that is marked with `?` stands for its value.
    fn item(&mut self, all: Shape, node: &mut IdedExpr, is_optional: bool) -> Checked {
        match self.check(node)? {
            Shape::Optional(inner) if is_optional => self.join(all, *inner, node.id),
            shape => self.join(all, shape, node.id),
        }
    }

    #[inline(never)]
    fn list(&mut self, list: &mut ListExpr) -> Checked {
        let mut items = Shape::Nothing;
        for (index, element) in list.elements.iter_mut().enumerate() {
            items = self.item(items, element, list.optional_indices.contains(&index))?;
        }
        Ok(items.list())
    }

    #[inline(never)]
    fn map(&mut self, map: &mut MapExpr) -> Checked {
        let mut values = Shape::Nothing;
        for entry in &mut map.entries {
            if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                let key = self.check(&mut entry.key)?;
                self.consume(&key, entry.key.id)?;
                values = self.item(values, &mut entry.value, entry.optional)?;
            }
        }
        Ok(values.map())
    }

    #[inline(never)]
    fn comprehension(&mut self, each: &mut ComprehensionExpr) -> Checked {
        let outer = self.locals.len();
        let mut result = self.check(&mut each.accu_init)?;
        if each.iter_var != UNUSED {
            let range = self.check(&mut each.iter_range)?;
            self.locals.push(Local { name: each.accu_var.clone(), shape: result.clone() });
            self.bind_items(each, &range)?;
            let earlier = self.reads.paths.len();
            let step = self.check(&mut each.loop_step)?;
            result = self.join(result, step, each.loop_step.id)?;
            // A loop that reads no field of its items may be over a map, and then needs all of its keys.
            if let Shape::Object(paths) = &range {
                let is_read =
                    |path: &ObjectPath| self.reads.paths[earlier..].iter().any(|read| read.path.starts_with(path));
                if !paths.iter().all(|path| !path.keys.is_empty() && is_read(path)) {
                    self.consume(&range, each.iter_range.id)?;
                }
            }
            self.locals.truncate(outer);
        }
        self.locals.push(Local { name: each.accu_var.clone(), shape: result });
        let shape = self.check(&mut each.result);
        self.locals.truncate(outer);
        shape
    }

    #[inline(never)]
    fn bind_items(&mut self, each: &mut ComprehensionExpr, range: &Shape) -> Result<(), Mistake> {
        let node = each.iter_range.id;
        let has_two = each.iter_var2.is_some();
        let (key, value) = match range {
            Shape::List(item) => (INT, (**item).clone()),
            Shape::Map(value) => (Shape::Dyn, (**value).clone()),
            Shape::Facts => (STRING, STRING),
            Shape::Object(_) if !has_two => (Shape::Dyn, range.clone()),
            Shape::Object(_) | Shape::Dyn | Shape::Nothing => {
                self.consume(range, node)?;
                (Shape::Dyn, Shape::Dyn)
            }
            _ => return Err(wrong_type(node, range, &Shape::Dyn.list())),
        };
        if let Some(second) = &each.iter_var2 {
            self.locals.push(Local { name: each.iter_var.clone(), shape: key });
            self.locals.push(Local { name: second.clone(), shape: value });
        } else {
            let shape = if matches!(range, Shape::Map(_)) { key } else { value };
            self.locals.push(Local { name: each.iter_var.clone(), shape });
        }
        if !matches!(range, Shape::List(_)) {
            each.iter_range = Builder(node).call(IN_ORDER, vec![std::mem::take(&mut each.iter_range)]);
        }
        Ok(())
    }
}

fn literal_shape(literal: &LiteralValue) -> Shape {
    match literal {
        LiteralValue::Boolean(_) => BOOL,
        LiteralValue::Bytes(_) => BYTES,
        LiteralValue::Double(_) => DOUBLE,
        LiteralValue::Int(_) => INT,
        LiteralValue::Null => NULL,
        LiteralValue::String(_) => STRING,
        LiteralValue::UInt(_) => UINT,
    }
}

const UNWRAP: &str = "give the optional a default with `.orValue(…)`, or test it with `.hasValue()`";

#[inline(never)]
fn wrong_type(node: u64, shape: &Shape, wanted: &Shape) -> Mistake {
    let name = shape::plain(wanted.type_name().unwrap_or_default());
    let fix = match shape {
        Shape::Optional(_) => UNWRAP.into(),
        Shape::Record(record) => format!("name one of its fields: {}", record.names().join(", ")),
        Shape::Scalar(_) if wanted.is(&STRING) => "convert it with `string(…)`".into(),
        _ if wanted.is(&BOOL) => "compare it with something".into(),
        _ => format!("write an expression that gives a {name}"),
    };
    Mistake::at(node, format!("this has the type {shape}, and a {name} is needed"), fix)
}
