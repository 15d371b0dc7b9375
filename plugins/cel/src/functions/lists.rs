//! Kubernetes' list library, and `first` and `last`.

use std::cmp::Ordering;

use cel::common::types::{CelList, CelOptional, DYN_TYPE, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};

use super::{Declared, Returned, arg, compare, int, invalid, member, truth};

pub fn declare(env: &mut Env) -> Declared {
    let list = &LIST_TYPE;
    member(env, list, "sum", &[], |args| sum(items(&args)?))?;
    member(env, list, "min", &[], |args| extreme(items(&args)?, Ordering::Less, "min"))?;
    member(env, list, "max", &[], |args| extreme(items(&args)?, Ordering::Greater, "max"))?;
    member(env, list, "isSorted", &[], |args| is_sorted(items(&args)?))?;
    member(env, list, "first", &[], |args| Ok(CowVal::owned(CelOptional::from(items(&args)?.first().cloned()))))?;
    member(env, list, "last", &[], |args| Ok(CowVal::owned(CelOptional::from(items(&args)?.last().cloned()))))?;
    member(env, list, "indexOf", &[&DYN_TYPE], |args| {
        index(items(&args)?.iter().position(|item| item.equals(&*args[1])))
    })?;
    member(env, list, "lastIndexOf", &[&DYN_TYPE], |args| {
        index(items(&args)?.iter().rposition(|item| item.equals(&*args[1])))
    })
}

fn items<'a, 'v>(args: &'a [CowVal<'_, 'v>]) -> Result<&'a [Box<dyn Val + 'v>], ExecutionError> {
    arg::<CelList>(args, 0).map(CelList::inner)
}

fn index<'b, 'v>(position: Option<usize>) -> Returned<'b, 'v> {
    int(position.map_or(-1, |position| position as i64))
}

fn sum<'b, 'v>(items: &[Box<dyn Val + 'v>]) -> Returned<'b, 'v> {
    let Some((first, rest)) = items.split_first() else { return int(0) };
    // Strings and lists can be added too, but have no sum.
    if first.as_subtractor().is_none() {
        return Err(invalid("sum"));
    }
    let mut total = first.clone();
    for item in rest {
        let next = total.as_adder().ok_or_else(|| invalid("sum"))?.add(&**item)?.into_owned();
        total = next;
    }
    Ok(CowVal::Owned(total))
}

fn extreme<'b, 'v>(items: &[Box<dyn Val + 'v>], wanted: Ordering, function: &str) -> Returned<'b, 'v> {
    let mut best = items.first().ok_or_else(|| invalid(function))?;
    for item in items {
        if compare(&**item, &**best)? == wanted {
            best = item;
        }
    }
    Ok(CowVal::Owned(best.clone()))
}

fn is_sorted<'b, 'v>(items: &[Box<dyn Val + 'v>]) -> Returned<'b, 'v> {
    for (earlier, later) in items.iter().zip(items.iter().skip(1)) {
        if compare(&**earlier, &**later)?.is_gt() {
            return truth(false);
        }
    }
    truth(true)
}
