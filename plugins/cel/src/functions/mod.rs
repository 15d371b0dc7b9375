//! The functions that expressions can call: the crate's own, and those that Kubernetes adds.

mod lists;
mod network;
mod order;
mod quantity;
pub mod regex;
mod semver;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, Type};
use cel::common::value::{CowVal, FromVal, Val};
use cel::{DeclarationError, Env, ExecutionError, extensions};

pub use self::order::IN_ORDER;
use crate::check::shape::{BOOL, BYTES, DOUBLE, DURATION, INT, STRING, Shape, TIMESTAMP, TYPE, UINT};

pub static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(env().expect("no two overloads overlap")));

pub type Declared = Result<(), DeclarationError>;
type Returned<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

fn env() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    let libraries = [
        extensions::bindings,
        extensions::lists,
        extensions::network,
        extensions::sets,
        extensions::strings,
        extensions::two_var_comprehensions,
        lists::declare,
        network::declare,
        order::declare,
        quantity::declare,
        regex::declare,
        semver::declare,
        crate::masked::declare,
    ];
    for declare in libraries {
        declare(&mut env)?;
    }
    Ok(env)
}

/// An overload needs an id that no other overload of its function has.
fn next_id(env: &Env, name: &str) -> String {
    env.function(name).map_or(0, |function| function.overloads().len()).to_string()
}

pub fn global(env: &mut Env, name: &str, args: &[&Type], function: Function) -> Declared {
    let args: Vec<_> = args.iter().map(|&of| of.to_owned()).collect();
    env.add_overload(name, &next_id(env, name), args, function)
}

fn member(env: &mut Env, receiver: &Type, name: &str, args: &[&Type], function: Function) -> Declared {
    let args: Vec<_> = args.iter().map(|&of| of.to_owned()).collect();
    env.add_member_overload(name, &next_id(env, name), receiver.to_owned(), args, function)
}

/// An argument, as the type that its overload declares.
fn arg<'a, 'v, T: FromVal<'a, 'v>>(args: &'a [CowVal<'_, 'v>], index: usize) -> Result<&'a T, ExecutionError> {
    args.get(index).and_then(|value| value.downcast_ref()).ok_or(ExecutionError::MissingArgumentOrTarget)
}

fn invalid(function: &str) -> ExecutionError {
    ExecutionError::function_error(function, "invalid argument")
}

fn truth<'b, 'v>(value: bool) -> Returned<'b, 'v> {
    Ok(CowVal::owned(CelBool::from(value)))
}

fn int<'b, 'v>(value: i64) -> Returned<'b, 'v> {
    Ok(CowVal::owned(CelInt::from(value)))
}

fn compare(one: &dyn Val, other: &dyn Val) -> Result<Ordering, ExecutionError> {
    one.as_comparer().ok_or_else(|| not_comparable(one, other))?.compare(other)
}

fn not_comparable(one: &dyn Val, other: &dyn Val) -> ExecutionError {
    ExecutionError::no_such_overload("_<_", vec![one.get_type().name().into(), other.get_type().name().into()])
}

fn declare_comparisons(env: &mut Env, of: &Type) -> Declared {
    member(env, of, "isLessThan", &[of], |args| truth(compare(&*args[0], &*args[1])?.is_lt()))?;
    member(env, of, "isGreaterThan", &[of], |args| truth(compare(&*args[0], &*args[1])?.is_gt()))?;
    member(env, of, "compareTo", &[of], |args| int(compare(&*args[0], &*args[1])? as i64))
}

/// Makes a CEL value of a type that has an `order` method.
macro_rules! ordered_value {
    ($value:ty, $type:ident) => {
        impl cel::common::value::Val for $value {
            fn get_type(&self) -> &Type {
                &$type
            }

            fn cel_type() -> &'static Type {
                &$type
            }

            fn as_comparer(&self) -> Option<&dyn cel::common::traits::Comparer> {
                Some(self)
            }

            fn equals(&self, other: &dyn cel::common::value::Val) -> bool {
                other.downcast_ref().is_some_and(|other| self.order(other).is_eq())
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }
        }

        impl cel::common::value::StaticVal for $value {}

        impl cel::common::traits::Comparer for $value {
            fn compare(&self, other: &dyn cel::common::value::Val) -> Result<Ordering, cel::ExecutionError> {
                other.downcast_ref().map(|other| self.order(other)).ok_or_else(|| super::not_comparable(self, other))
            }
        }
    };
}
use ordered_value;

/// The functions that give one type. The crate declares what most functions take, but not what they give.
struct Giving {
    result: fn(&[Shape]) -> Shape,
    names: &'static str,
}

const RESULTS: [Giving; 19] = [
    Giving {
        result: |_| BOOL,
        names: "bool contains startsWith endsWith matches hasValue isSorted isQuantity isSemver isInteger isLessThan \
                isGreaterThan isIP isCIDR ip.isCanonical isUnspecified isLoopback isGlobalUnicast isLinkLocalMulticast \
                isLinkLocalUnicast isMask containsIP containsCIDR overlaps sets.contains sets.equivalent \
                sets.intersects",
    },
    Giving {
        result: |_| INT,
        names: "int size indexOf lastIndexOf compareTo asInteger sign major minor patch family prefixLength \
                getFullYear getMonth getDayOfYear getDayOfMonth getDate getDayOfWeek getHours getMinutes getSeconds \
                getMilliseconds",
    },
    Giving {
        result: |_| STRING,
        names: "string charAt join lowerAscii upperAscii trim replace substring format strings.quote find",
    },
    Giving { result: |_| DOUBLE, names: "double asApproximateFloat" },
    Giving { result: |_| UINT, names: "uint" },
    Giving { result: |_| BYTES, names: "bytes" },
    Giving { result: |_| TYPE, names: "type" },
    Giving { result: |_| TIMESTAMP, names: "timestamp" },
    Giving { result: |_| DURATION, names: "duration" },
    Giving { result: |_| Shape::Scalar(quantity::NAME), names: "quantity add sub" },
    Giving { result: |_| Shape::Scalar(semver::NAME), names: "semver" },
    Giving { result: |_| Shape::Scalar("net.IP"), names: "ip" },
    Giving { result: |_| Shape::Scalar(network::CIDR), names: "cidr masked" },
    Giving { result: |_| STRING.list(), names: "split findAll" },
    Giving { result: |_| INT.list(), names: "lists.range" },
    Giving { result: |args| args[0].clone(), names: "sort distinct reverse slice" },
    Giving {
        result: |args| if let Shape::List(item) = &args[0] { (**item).clone() } else { Shape::Dyn },
        names: "sum min max",
    },
    Giving {
        result: |_| Shape::Dyn.optional(),
        names: "first last or optional.of optional.none optional.ofNonZeroValue",
    },
    Giving { result: |_| Shape::Dyn, names: "dyn flatten value orValue" },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    RESULTS.iter().flat_map(|giving| giving.names.split(' '))
}

pub fn result(function: &str, args: &[Shape]) -> Shape {
    let giving = RESULTS.iter().find(|giving| giving.names.split(' ').any(|name| name == function));
    giving.map_or(Shape::Dyn, |giving| (giving.result)(args))
}

/// For a function that reads text, an argument that it takes.
pub fn example(function: &str) -> Option<&'static str> {
    Some(match function {
        "duration" => "'1h30m', with no unit above hours",
        "timestamp" => "'2026-01-01T00:00:00Z'",
        "quantity" => "'500m' or '64Gi'",
        "semver" => "'1.31.0', or 'v1.31' with `true` as a second argument",
        "cidr" => "'10.0.0.0/16'",
        "ip" => "'10.0.0.1'",
        "int" | "uint" => "'3'",
        "double" => "'0.5'",
        _ => return None,
    })
}
