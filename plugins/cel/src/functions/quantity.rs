//! Kubernetes' quantity library. It also reads numbers, because a manifest may say `cpu: 100`.

use std::cmp::Ordering;

use cel::common::types::{CelDouble, CelInt, CelString, DOUBLE_TYPE, INT_TYPE, Kind, STRING_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};

use super::{Declared, Returned, arg, declare_comparisons, global, int, invalid, member, ordered_value, truth};

pub const NAME: &str = "kubernetes.Quantity";
static QUANTITY: Type = Type::simple_type(Kind::Opaque, NAME);

const NANOS: i128 = 1_000_000_000;
/// Each is a thousand times the one before, from a billionth.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// In billionths, to which Kubernetes rounds a quantity up.
#[derive(Clone, Debug)]
struct Quantity(i128);

ordered_value!(Quantity, QUANTITY);

impl Quantity {
    fn order(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }

    fn of(value: &dyn Val) -> Option<Self> {
        if let Some(text) = value.downcast_ref::<CelString>() {
            Self::parse(text)
        } else if let Some(whole) = value.downcast_ref::<CelInt>() {
            Some(Self(i128::from(*whole.inner()) * NANOS))
        } else if let Some(number) = value.downcast_ref::<CelDouble>() {
            Self::parse(&number.inner().to_string())
        } else {
            value.downcast_ref().cloned()
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let suffix = unsigned.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
        let number = unsigned.strip_suffix(suffix)?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let mut digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let exponent = if let Some(position) = DECIMAL.iter().position(|known| *known == suffix) {
            3 * position as i64
        } else if let Some(position) = BINARY.iter().position(|known| *known == suffix) {
            digits = digits.checked_mul(1 << (10 * (position + 1)))?;
            9
        } else {
            9 + i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?)
        };
        let exponent = exponent - fraction.len() as i64;
        let scale = 10_u128.checked_pow(exponent.unsigned_abs().try_into().ok()?);
        let nanos =
            if exponent < 0 { digits.div_ceil(scale.unwrap_or(u128::MAX)) } else { digits.checked_mul(scale?)? };
        let nanos = i128::try_from(nanos).ok()?;
        Some(Self(if text.starts_with('-') { -nanos } else { nanos }))
    }

    fn whole(&self) -> Option<i64> {
        i64::try_from(self.0 / NANOS).ok().filter(|_| self.0 % NANOS == 0)
    }
}

pub fn declare(env: &mut Env) -> Declared {
    for from in [&STRING_TYPE, &INT_TYPE, &DOUBLE_TYPE] {
        global(env, "quantity", &[from], |args| Ok(CowVal::owned(read(&*args[0])?)))?;
        global(env, "isQuantity", &[from], |args| truth(Quantity::of(&*args[0]).is_some()))?;
    }
    for other in [&QUANTITY, &INT_TYPE] {
        member(env, &QUANTITY, "add", &[other], |args| combine(&args, i128::checked_add))?;
        member(env, &QUANTITY, "sub", &[other], |args| combine(&args, i128::checked_sub))?;
    }
    // Kubernetes documents `sign` as a member, and declares it as a global.
    global(env, "sign", &[&QUANTITY], sign)?;
    member(env, &QUANTITY, "sign", &[], sign)?;
    member(env, &QUANTITY, "isInteger", &[], |args| truth(arg::<Quantity>(&args, 0)?.whole().is_some()))?;
    member(env, &QUANTITY, "asInteger", &[], |args| {
        int(arg::<Quantity>(&args, 0)?.whole().ok_or_else(|| invalid("asInteger"))?)
    })?;
    member(env, &QUANTITY, "asApproximateFloat", &[], |args| {
        Ok(CowVal::owned(CelDouble::from(arg::<Quantity>(&args, 0)?.0 as f64 / NANOS as f64)))
    })?;
    declare_comparisons(env, &QUANTITY)
}

fn read(value: &dyn Val) -> Result<Quantity, ExecutionError> {
    Quantity::of(value).ok_or_else(|| invalid("quantity"))
}

fn sign<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    int(arg::<Quantity>(&args, 0)?.0.signum() as i64)
}

fn combine<'b, 'v>(args: &[CowVal<'b, 'v>], operation: fn(i128, i128) -> Option<i128>) -> Returned<'b, 'v> {
    let nanos = operation(read(&*args[0])?.0, read(&*args[1])?.0).ok_or_else(|| invalid("quantity"))?;
    Ok(CowVal::owned(Quantity(nanos)))
}
