//! An inert, deterministic WASI 0.2, for languages whose runtimes import it whether or not a policy uses it.
//!
//! Output goes to the log. Input, environment and file system are empty, the clock shows the time of the evaluation,
//! and random numbers repeat in every call. Whatever else is imported, sockets included, traps when it is called.
//! `wasmtime-wasi` would bring in the very file and socket code that a policy must not reach.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Linker, Resource, ResourceType, Val};
use wasmtime::{Result, StoreContextMut};

use crate::error::Failure;
use crate::state::State;
use crate::wit::unwedge::policy::host::Level;

/// Every WASI resource. Its number says only whether it is stderr.
struct Inert;

const STDERR: u32 = 2;
/// A call through `Val` takes far longer than a typed one.
const CALL_FUEL: usize = 2000;
/// The most that a guest is invited to write, or may draw at random, at once.
const CHUNK: u64 = 4096;

pub(crate) fn covers(interface: &str) -> bool {
    let package = interface.strip_prefix("wasi:").and_then(|rest| rest.split('/').next());
    matches!(package, Some("cli" | "clocks" | "filesystem" | "io" | "random" | "sockets"))
}

/// Defines one imported interface from the component's own idea of it, which suits every 0.2 release.
pub(crate) fn define(linker: &mut Linker<State>, name: &str, import: &ComponentItem) -> Result<()> {
    let ComponentItem::ComponentInstance(interface) = import else { return Ok(()) };
    let engine = linker.engine().clone();
    let mut instance = linker.instance(name)?;
    for (item, export) in interface.exports(&engine) {
        match export.ty {
            ComponentItem::Resource(_) => instance.resource(item, ResourceType::host::<Inert>(), |mut store, _| {
                store.data_mut().release();
                Ok(())
            })?,
            ComponentItem::ComponentFunc(_) => {
                let interface = name.split('@').next().unwrap_or(name).to_owned();
                let function = item.to_owned();
                instance.func_new(item, move |mut store, _, arguments, results| {
                    store.data_mut().charge(CALL_FUEL)?;
                    // Each borrowed handle has to be given back, which reading its number does.
                    let mut number = None;
                    for argument in arguments.iter().flat_map(|value| {
                        if let Val::List(items) = value { items } else { std::slice::from_ref(value) }
                    }) {
                        if let Val::Resource(handle) = argument {
                            number = Some(handle.try_into_resource::<Inert>(&mut store)?.rep());
                        }
                    }
                    let answer = call(store, &interface, &function, number, arguments)?;
                    if let Some(result) = results.first_mut() {
                        *result = answer;
                    }
                    Ok(())
                })?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn call(
    mut store: StoreContextMut<'_, State>,
    interface: &str,
    function: &str,
    handle: Option<u32>,
    arguments: &[Val],
) -> Result<Val> {
    let ok = |value: Option<Val>| Val::Result(Ok(value.map(Box::new)));
    let method = function.strip_prefix("[method]").unwrap_or(function);
    let state = store.data_mut();
    Ok(match (interface.trim_start_matches("wasi:"), method, arguments) {
        ("cli/environment", "get-environment" | "get-arguments", _) | (_, "get-directories", _) => Val::List(vec![]),
        (_, "initial-cwd" | "filesystem-error-code", _) => Val::Option(None),
        (_, "get-terminal-stdin" | "get-terminal-stdout" | "get-terminal-stderr", _) => Val::Option(None),
        (_, "get-stderr", _) => resource(store, STDERR)?,
        (_, "get-stdin" | "get-stdout" | "input-stream.subscribe" | "output-stream.subscribe", _)
        | ("clocks/monotonic-clock", "subscribe-instant" | "subscribe-duration", _) => resource(store, 0)?,
        (_, "output-stream.check-write", _) => ok(Some(Val::U64(CHUNK))),
        (_, "output-stream.flush" | "output-stream.blocking-flush", _) => ok(None),
        (_, "output-stream.write" | "output-stream.blocking-write-and-flush", [_, Val::List(bytes)]) => {
            let bytes: Vec<_> = bytes.iter().map(|byte| if let Val::U8(byte) = byte { *byte } else { 0 }).collect();
            let level = if handle == Some(STDERR) { Level::Error } else { Level::Info };
            state.write_log(level, &String::from_utf8_lossy(&bytes))?;
            ok(None)
        }
        (_, "input-stream.read" | "input-stream.blocking-read", _) => {
            Val::Result(Err(Some(Box::new(Val::Variant("closed".into(), None)))))
        }
        (_, "pollable.ready" | "pollable.block", _) => Val::Bool(true),
        ("io/poll", "poll", [Val::List(all)]) => Val::List((0..all.len() as u32).map(Val::U32).collect()),
        ("clocks/monotonic-clock", "now", _) => Val::U64(0),
        ("clocks/monotonic-clock", "resolution", _) => Val::U64(1),
        ("clocks/wall-clock", "now", _) => datetime(state.now.as_second(), state.now.subsec_nanosecond()),
        ("clocks/wall-clock", "resolution", _) => datetime(0, 1_000_000),
        (_, "get-random-u64" | "get-insecure-random-u64", _) => Val::U64(draw(state)),
        (_, "insecure-seed", _) => Val::Tuple(vec![Val::U64(draw(state)), Val::U64(draw(state))]),
        (_, "get-random-bytes" | "get-insecure-random-bytes", &[Val::U64(length @ ..=CHUNK)]) => {
            state.charge(length as usize * 50)?;
            Val::List((0..length).map(|_| Val::U8((draw(state) >> 56) as u8)).collect())
        }
        ("cli/exit", ..) => {
            let words = Some(state.stderr_tail().trim()).filter(|words| !words.is_empty());
            return Err(Failure::Trap(words.unwrap_or("it exited").into()).into());
        }
        _ => {
            let message = format!(
                "it called `{method}` of `{interface}`, and a policy gets no network or files: remove that call, and pass such facts in as settings"
            );
            return Err(Failure::Trap(message).into());
        }
    })
}

fn resource(mut store: StoreContextMut<'_, State>, number: u32) -> Result<Val> {
    store.data_mut().open_handles += 1;
    Resource::<Inert>::new_own(number).try_into_resource_any(store).map(Val::Resource)
}

fn datetime(seconds: i64, nanoseconds: i32) -> Val {
    Val::Record(vec![
        ("seconds".into(), Val::U64(seconds.try_into().unwrap_or_default())),
        ("nanoseconds".into(), Val::U32(nanoseconds.try_into().unwrap_or_default())),
    ])
}

/// Multiples of the golden ratio: spread well enough for a hash seed, and the same in every call.
fn draw(state: &mut State) -> u64 {
    state.random_draws += 1;
    state.random_draws.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
