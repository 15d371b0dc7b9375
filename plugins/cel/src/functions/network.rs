//! Adds `overlaps` to the crate's network library.

use cel::common::types::{Kind, STRING_TYPE, Type};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};

use super::{Declared, ENV, Returned, invalid, member, truth};
use crate::expression::Output;

pub const CIDR: &str = "net.CIDR";
static CIDR_TYPE: Type = Type::simple_type(Kind::Opaque, CIDR);

pub fn declare(env: &mut Env) -> Declared {
    member(env, &CIDR_TYPE, "overlaps", &[&CIDR_TYPE], overlaps)?;
    member(env, &CIDR_TYPE, "overlaps", &[&STRING_TYPE], |mut args| {
        let text = args.split_off(1);
        args.push(call("cidr", false, text)?);
        overlaps(args)
    })
}

/// Two prefixes overlap only if one contains the other.
fn overlaps<'b, 'v>(mut args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    let contains = |args| Ok::<_, ExecutionError>(bool::from_value(&*call("containsCIDR", true, args)?) == Some(true));
    if contains(args.clone())? {
        return truth(true);
    }
    args.reverse();
    truth(contains(args)?)
}

/// The crate keeps its CIDR type private, so only its own functions can read one.
fn call<'b, 'v>(name: &str, is_member: bool, args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    let function = ENV.function(name).and_then(|function| function.find_overload(is_member, &args));
    function.ok_or_else(|| invalid(name))?(args)
}
