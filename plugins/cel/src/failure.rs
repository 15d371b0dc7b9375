//! Words why an expression gave no value. The crate's own errors quote values, which may be from an object, so this
//! takes only names and types from them.

use std::sync::Arc;

use cel::common::value::Val;
use cel::{ExecutionError, Value};

use crate::check::shape::{Shape, plain};
use crate::check::{KeyRead, with_key};
use crate::functions;
use crate::masked::MASK;
use crate::model::{Absence, Evaluation, FieldType, Lack, SUBJECT, Trace};
use crate::syntax::is_identifier;

const CONVERT: &str = "Convert the value, as with int(), string() or quantity(), or test its type().";

pub enum Failure {
    /// It needs a fact that could not be observed.
    Unknown {
        fact: String,
        advice: String,
    },
    /// It reads something of which it is known that there is none.
    Absent(String),
    Error(String),
}

impl Failure {
    pub fn wrong_type(value: &dyn Val, wanted: &Shape) -> Self {
        Self::Error(format!("it gives the type {}, and a {wanted} is needed.", plain(value.get_type().name())))
    }

    pub fn of(error: &ExecutionError, trace: &Trace, keys: &[KeyRead], evaluation: &Evaluation<'_>) -> Self {
        Self::Error(match error {
            ExecutionError::UndeclaredReference(key) if **key == MASK => {
                return Self::Unknown {
                    fact: "a masked value of an object".into(),
                    advice: "No policy sees a value that may hold credentials or user data, such as text of several \
                             lines. A rule can only test that it is there, with has() or `in`."
                        .into(),
                };
            }
            ExecutionError::NoSuchKey(key) | ExecutionError::UndeclaredReference(key) => {
                return match trace.lacks.iter().find(|lack| Arc::ptr_eq(&lack.key, key)) {
                    Some(lack) => Self::of_lack(lack, evaluation),
                    None => Self::of_key(key, keys),
                };
            }
            ExecutionError::NoSuchOverload(overload) => {
                let types: Vec<_> = overload.argument_types().iter().map(|name| plain(name)).collect();
                match overload.function() {
                    "_._" | "_?._" | "_[_]" | "_[?_]" => format!(
                        "it reads a key of the type {}. Go through a list with exists() or map().",
                        types.first().map_or("", String::as_str)
                    ),
                    function => {
                        let function = function.trim_matches(['_', '@']);
                        format!("`{function}` does not apply to {}. {CONVERT}", types.join(" and "))
                    }
                }
            }
            ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
                format!("`{operator}` does not apply to {}. {CONVERT}", types(left, right))
            }
            ExecutionError::ValuesNotComparable(left, right) => {
                format!("it compares {}. {CONVERT}", types(left, right))
            }
            ExecutionError::UnexpectedType { got, want } => {
                format!("it has the type {} where it needs {}. {CONVERT}", plain(got), plain(want))
            }
            ExecutionError::FunctionError { function, .. } => match functions::example(function) {
                Some(example) => {
                    format!("`{function}` was given a value that it cannot read. It takes one like {example}.")
                }
                None if function == "value" => "it takes the value() of an empty optional. Use orValue().".into(),
                None if function == "timezone" => "a time zone must be 'UTC' or an offset such as '+02:00'.".into(),
                None => format!("`{function}` was given a value that it cannot take. Test the value first."),
            },
            ExecutionError::IndexOutOfBounds(_) => {
                "a list has no item at an index. Test its size(), or use [?index].".into()
            }
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                "it divides by zero. Test the divisor first.".into()
            }
            ExecutionError::Overflow(..) => "a number or a time is out of range.".into(),
            ExecutionError::DuplicateKey(_) => "it builds a map with the same key twice.".into(),
            _ => format!("a value has a type that does not fit. {CONVERT}"),
        })
    }

    fn of_lack(Lack { node, record, field, .. }: &Lack, evaluation: &Evaluation<'_>) -> Self {
        let subject = node.subject(evaluation);
        let name = field.name;
        let is_object = matches!(field.of, FieldType::Object);
        let is_top = std::ptr::eq(*record, &SUBJECT);
        let path = if is_top { name.into() } else { format!("{}.{name}", record.name) };
        let fact = if node.is_linked() {
            format!("`{path}` of {}", diagnosis::title(subject))
        } else if !is_object && (is_top || SUBJECT.field(record.name).is_some()) {
            format!("`subject.{path}`")
        } else {
            format!("`{path}`")
        };
        let gap = match field.absence {
            Absence::Known => {
                return Self::Absent(format!("there is no {fact}. Test for it with has(), or write `.?{name}`."));
            }
            Absence::Unknown => None,
            Absence::Gap(gap) => subject.gap(gap),
        };
        let advice = gap.unwrap_or_else(|| {
            if !is_object {
                format!(
                    "Nothing in the objects gives it. To judge without it, test for it with has(), or write `.?{name}`."
                )
            } else if subject.exists() == Some(false) {
                format!("{} does not exist.", diagnosis::title(subject))
            } else {
                "It has no object of its own, or the fields that the rule reads have not been listed yet.".into()
            }
        });
        Self::Unknown { fact, advice }
    }

    fn of_key(key: &str, keys: &[KeyRead]) -> Self {
        let reads: Vec<_> = keys.iter().filter(|read| read.key == key).collect();
        // A key that the expression does not spell out is a value.
        let Some(last) = reads.last() else {
            return Self::Error("a map lacks a computed key. Test for it with `in`, or use [?key].".into());
        };
        let path = with_key(&last.operand, key);
        let guard = if is_identifier(key) {
            format!("test for it with has({path}), or write `.?{key}`")
        } else {
            format!("test for it with `in`, or write `[?'{key}']`")
        };
        if reads.iter().all(|read| read.is_fact) {
            let advice = format!("Nothing in the objects gives it. To judge without it, {guard}.");
            return Self::Unknown { fact: format!("`{path}`"), advice };
        }
        let operands: Vec<_> = reads.iter().map(|read| read.operand.as_str()).collect();
        Self::Error(format!("there is no key `{key}` in `{}`. Correct the name, {guard}.", operands.join("` or `")))
    }
}

fn types(left: &Value, right: &Value) -> String {
    format!("{} and {}", left.type_of(), right.type_of())
}
