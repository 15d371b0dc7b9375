//! `cargo bench --package unwedge [-- PART… SHAPE…]`. `docs/benchmarks.md` has the method. It fails when a target is
//! missed.

mod admission;
mod api_server;
mod cel;
mod daemon;
mod decision;
mod events;
mod export;
mod growth;
mod http;
mod languages;
mod measure;
mod memory;
mod process;
mod running;
mod streaming;

use std::time::Instant;

use anyhow::{Result, ensure};
use unwedge_dev::fleets::Shape;

use measure::Table;

// The parts that run in this process allocate as the product does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Part = fn(&mut Table, &[Shape]) -> Result<()>;

const PARTS: [(&str, Part); 12] = [
    ("decision", |table, _| decision::run(table)),
    ("cel", |table, _| cel::run(table)),
    ("process", process::run),
    ("http", |table, _| block_on(http::run(table))),
    ("growth", growth::run),
    ("events", events::run),
    ("streaming", |table, _| streaming::run(table)),
    ("memory", |table, _| block_on(memory::run(table))),
    ("daemon", |table, _| block_on(daemon::run(table))),
    ("admission", |_, _| block_on(admission::under_load())),
    ("full-pass", |table, _| block_on(admission::during_a_pass(table))),
    ("languages", |_, _| languages::run()),
];

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(work)
}

/// Those that `words` name, or all if they name none.
fn chosen<T: Copy>(all: &[T], name: impl Fn(T) -> &'static str, words: &[&str]) -> Vec<T> {
    let named: Vec<_> = all.iter().copied().filter(|&item| words.contains(&name(item))).collect();
    if named.is_empty() { all.to_vec() } else { named }
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let Some(command) = words.strip_prefix(&[measure::AS_PARENT.into()]) {
        return measure::as_parent(command);
    }
    let words: Vec<_> = words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();
    if let ["fleets", folder] = words[..] {
        return export::run(&unwedge_dev::root().join(folder));
    }
    let part_names = PARTS.map(|(name, _)| name);
    let shape_names = Shape::ALL.map(Shape::name);
    ensure!(
        words.iter().all(|word| part_names.contains(word) || shape_names.contains(word)),
        "give `fleets FOLDER`, or any of the parts {part_names:?} and the shapes {shape_names:?}"
    );
    unwedge_net::init_tls();
    let shapes = chosen(&Shape::ALL, Shape::name, &words);
    let mut table = Table::default();
    let mut failed = Vec::new();
    for (name, run) in chosen(&PARTS, |(name, _)| name, &words) {
        println!("\n{name}");
        let start = Instant::now();
        if let Err(error) = run(&mut table, &shapes) {
            println!("It failed: {error:#}");
            failed.push(name);
        }
        println!("It took {:.0?}.", start.elapsed());
    }
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    ensure!(table.missed == 0, "{} targets were missed", table.missed);
    Ok(())
}
