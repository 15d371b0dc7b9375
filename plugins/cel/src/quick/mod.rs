//! Evaluates the common conditions over `object` without the interpreter, which allocates at nearly every step.
//!
//! It never fails. Wherever a value is not plainly of the expected type it gives up, and the interpreter starts again,
//! so that errors and the finer points of CEL remain the crate's.

mod compile;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::cmp::Ordering;

pub use self::compile::compile;
use crate::model::Json;

/// An expression that gives true or false.
pub enum Condition {
    Value(Operand),
    Not(Box<Self>),
    /// `&&` is decided by false, and `||` by true.
    Either {
        decisive: bool,
        left: Box<Self>,
        right: Box<Self>,
    },
    /// `all` is decided by false, and `exists` by true.
    Each {
        decisive: bool,
        range: Operand,
        body: Box<Self>,
    },
    IsPresent(Operand),
    Equals(Operand, Operand),
    Orders(Operand, Operand, fn(Ordering) -> bool),
    Texts(Operand, Operand, fn(&str, &str) -> bool),
    In(Operand, Operand),
}

pub enum Operand {
    Null,
    Bool(bool),
    Int(i64),
    Text(String),
    List(Vec<Self>),
    Object,
    /// The variable of a loop, counted from the innermost.
    Local(usize),
    Path(Box<Self>, Vec<Key>),
    OrValue(Box<Self>, Box<Self>),
    Size(Box<Self>),
    Choice(Box<Condition>, Box<Self>, Box<Self>),
    Condition(Box<Condition>),
}

pub struct Key {
    name: String,
    is_optional: bool,
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Json(Json<'a>),
    /// A list of literals.
    Written(&'a [Operand]),
    /// An empty optional. The compiler lets it reach only `OrValue` and `IsPresent`.
    Missing,
}

struct Local<'a> {
    value: Value<'a>,
    outer: Option<&'a Self>,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    object: &'a Json<'a>,
    has_read: &'a Cell<bool>,
    local: Option<&'a Local<'a>>,
}

pub struct Answer {
    pub holds: bool,
    pub has_read_object: bool,
}

impl Condition {
    /// `None` if the interpreter has to decide.
    pub fn answer(&self, object: Json<'_>) -> Option<Answer> {
        let has_read = Cell::new(false);
        let holds = self.holds(&Scope { object: &object, has_read: &has_read, local: None })?;
        Some(Answer { holds, has_read_object: has_read.get() })
    }

    fn holds<'a>(&'a self, scope: &Scope<'a>) -> Option<bool> {
        Some(match self {
            Self::Value(operand) => {
                let Value::Json(Json::Bool(value)) = operand.value(scope)? else { return None };
                value
            }
            Self::Not(inner) => !inner.holds(scope)?,
            Self::Either { decisive, left, right } => {
                if left.holds(scope)? == *decisive {
                    *decisive
                } else {
                    right.holds(scope)?
                }
            }
            Self::Each { decisive, range, body } => {
                let decides = |value| {
                    let local = Local { value, outer: scope.local };
                    Some(body.holds(&Scope { local: Some(&local), ..*scope })? == *decisive)
                };
                any(range.value(scope)?, scope, decides)? == *decisive
            }
            Self::IsPresent(operand) => !matches!(operand.value(scope)?, Value::Missing),
            Self::Equals(left, right) => equals(left.value(scope)?, right.value(scope)?)?,
            Self::Orders(left, right, test) => match (left.value(scope)?, right.value(scope)?) {
                (Value::Json(Json::Int(left)), Value::Json(Json::Int(right))) => test(left.cmp(&right)),
                _ => return None,
            },
            Self::Texts(left, right, test) => match (left.value(scope)?, right.value(scope)?) {
                (Value::Json(Json::Text(left)), Value::Json(Json::Text(right))) => test(left, right),
                _ => return None,
            },
            Self::In(item, container) => match (item.value(scope)?, container.value(scope)?) {
                (Value::Json(Json::Text(key)), Value::Json(Json::Map(map))) => map.get(key).is_some(),
                (item, list) => any(list, scope, |other| equals(item, other))?,
            },
        })
    }
}

fn any<'a>(list: Value<'a>, scope: &Scope<'a>, test: impl Fn(Value<'a>) -> Option<bool>) -> Option<bool> {
    match list {
        Value::Json(Json::List(items)) => {
            for item in items {
                if test(Value::Json(item))? {
                    return Some(true);
                }
            }
        }
        Value::Written(items) => {
            for item in items {
                if test(item.value(scope)?)? {
                    return Some(true);
                }
            }
        }
        _ => return None,
    }
    Some(false)
}

fn equals(left: Value<'_>, right: Value<'_>) -> Option<bool> {
    let (Value::Json(left), Value::Json(right)) = (left, right) else { return None };
    match (left, right) {
        (Json::Text(left), Json::Text(right)) => Some(left == right),
        (Json::Int(left), Json::Int(right)) => Some(left == right),
        (Json::Bool(left), Json::Bool(right)) => Some(left == right),
        (Json::Null, Json::Null) => Some(true),
        (Json::Text(_) | Json::Bool(_) | Json::Null, _) | (_, Json::Text(_) | Json::Bool(_) | Json::Null) => {
            Some(false)
        }
        _ => None,
    }
}

impl Operand {
    fn value<'a>(&'a self, scope: &Scope<'a>) -> Option<Value<'a>> {
        Some(Value::Json(match self {
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(*value),
            Self::Int(value) => Json::Int(*value),
            Self::Text(text) => Json::Text(text),
            Self::List(items) => return Some(Value::Written(items)),
            Self::Object => {
                scope.has_read.set(true);
                *scope.object
            }
            Self::Local(depth) => return Some((0..*depth).try_fold(scope.local?, |local, _| local.outer)?.value),
            Self::Path(start, keys) => {
                let Value::Json(mut value) = start.value(scope)? else { return None };
                for key in keys {
                    let Json::Map(map) = value else { return None };
                    let Some(below) = map.get(&key.name) else { return key.is_optional.then_some(Value::Missing) };
                    value = below;
                }
                value
            }
            Self::OrValue(optional, default) => {
                return match optional.value(scope)? {
                    Value::Missing => default.value(scope),
                    value => Some(value),
                };
            }
            Self::Size(operand) => {
                let size = match operand.value(scope)? {
                    Value::Json(Json::List(items)) => items.count(),
                    Value::Json(Json::Map(entries)) => entries.count(),
                    Value::Json(Json::Text(text)) if text.is_ascii() => text.len(),
                    _ => return None,
                };
                Json::Int(size.try_into().ok()?)
            }
            Self::Choice(condition, one, other) => {
                return if condition.holds(scope)? { one.value(scope) } else { other.value(scope) };
            }
            Self::Condition(condition) => Json::Bool(condition.holds(scope)?),
        }))
    }
}
