//! `matches`, `find` and `findAll`. They use `regex-lite`, which is far smaller than the crate's choice, `regex`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use cel::common::types::{CelInt, CelList, CelString, INT_TYPE, STRING_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use regex_lite::{Regex, RegexBuilder};

use super::{Declared, Returned, arg, global, invalid, member, truth};

pub const FUNCTIONS: [&str; 3] = ["matches", "find", "findAll"];
/// Compiling a pattern recurses, on top of the expression's own depth.
const DEEPEST_PATTERN: u32 = 24;

thread_local! {
    /// Only loading adds to this, so it carries nothing from one evaluation to the next.
    static LITERALS: RefCell<BTreeMap<String, Rc<Regex>>> = const { RefCell::new(BTreeMap::new()) };
}

pub fn declare(env: &mut Env) -> Declared {
    let text = &STRING_TYPE;
    global(env, "matches", &[text, text], matches)?;
    member(env, text, "matches", &[text], matches)?;
    member(env, text, "find", &[text], find)?;
    member(env, text, "findAll", &[text], find_all)?;
    member(env, text, "findAll", &[text, &INT_TYPE], find_all)
}

fn compile(pattern: &str) -> Result<Rc<Regex>, regex_lite::Error> {
    RegexBuilder::new(pattern).nest_limit(DEEPEST_PATTERN).build().map(Rc::new)
}

pub fn precompile(pattern: &str) -> Result<(), regex_lite::Error> {
    let regex = compile(pattern)?;
    LITERALS.with_borrow_mut(|literals| literals.insert(pattern.into(), regex));
    Ok(())
}

fn pattern(args: &[CowVal<'_, '_>], function: &str) -> Result<Rc<Regex>, ExecutionError> {
    let pattern = arg::<CelString>(args, 1)?.inner();
    match LITERALS.with_borrow(|literals| literals.get(pattern).cloned()) {
        Some(regex) => Ok(regex),
        None => compile(pattern).map_err(|_| invalid(function)),
    }
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    truth(pattern(&args, "matches")?.is_match(arg::<CelString>(&args, 0)?))
}

fn find<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    let found = pattern(&args, "find")?.find(arg::<CelString>(&args, 0)?);
    Ok(CowVal::owned(CelString::from(found.map_or("", |found| found.as_str()).to_owned())))
}

/// A negative limit is none.
fn find_all<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Returned<'b, 'v> {
    let limit = arg::<CelInt>(&args, 2).ok().and_then(|limit| usize::try_from(*limit.inner()).ok());
    let regex = pattern(&args, "findAll")?;
    let found = regex.find_iter(arg::<CelString>(&args, 0)?).take(limit.unwrap_or(usize::MAX));
    let found = found.map(|found| Box::new(CelString::from(found.as_str().to_owned())) as Box<dyn Val>);
    Ok(CowVal::owned(CelList::from(found.collect::<Vec<_>>())))
}
