//! Kubernetes' semver library.

use std::cmp::Ordering;

use cel::Env;
use cel::common::types::{BOOL_TYPE, CelBool, CelString, Kind, STRING_TYPE, Type};
use cel::common::value::CowVal;
use semver::Version;

use super::{Declared, Returned, arg, declare_comparisons, global, int, invalid, member, ordered_value, truth};

pub const NAME: &str = "kubernetes.Semver";
static SEMVER: Type = Type::simple_type(Kind::Opaque, NAME);

#[derive(Clone, Debug)]
struct Semver(Version);

ordered_value!(Semver, SEMVER);

impl Semver {
    fn order(&self, other: &Self) -> Ordering {
        self.0.cmp_precedence(&other.0)
    }
}

pub fn declare(env: &mut Env) -> Declared {
    for types in [&[&STRING_TYPE][..], &[&STRING_TYPE, &BOOL_TYPE]] {
        global(env, "semver", types, |args| Ok(CowVal::owned(Semver(parse(&args).ok_or_else(|| invalid("semver"))?))))?;
        global(env, "isSemver", types, |args| truth(parse(&args).is_some()))?;
    }
    member(env, &SEMVER, "major", &[], |args| number(arg::<Semver>(&args, 0)?.0.major))?;
    member(env, &SEMVER, "minor", &[], |args| number(arg::<Semver>(&args, 0)?.0.minor))?;
    member(env, &SEMVER, "patch", &[], |args| number(arg::<Semver>(&args, 0)?.0.patch))?;
    declare_comparisons(env, &SEMVER)
}

fn number<'b, 'v>(number: u64) -> Returned<'b, 'v> {
    int(number.try_into().map_err(|_| invalid("semver"))?)
}

fn parse(args: &[CowVal<'_, '_>]) -> Option<Version> {
    let text = arg::<CelString>(args, 0).ok()?.inner();
    let normalizes = arg::<CelBool>(args, 1).is_ok_and(|flag| *flag.inner());
    if normalizes { normalize(text).parse().ok() } else { text.parse().ok() }
}

/// Drops a leading `v` and leading zeros, and fills in a missing minor or patch number.
fn normalize(text: &str) -> String {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let plain = |number: &str| number.parse::<u64>().map_or(number.into(), |number| number.to_string());
    let mut numbers: Vec<String> = numbers.split('.').map(plain).collect();
    // Kubernetes refuses a short version that has a suffix.
    while suffix.is_empty() && numbers.len() < 3 {
        numbers.push("0".into());
    }
    numbers.join(".") + suffix
}
