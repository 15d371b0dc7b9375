//! `cargo bench --package unwedge [-- PART…]`. `docs/benchmarks.md` has the method. It fails when a target is missed.

mod admission;
mod cel;
mod daemon;
mod decision;
mod fleet;
mod growth;
mod http;
mod languages;
mod measure;
mod memory;
mod pods;
mod process;
mod running;

use anyhow::{Result, ensure};

use measure::Table;

type Part = fn(&mut Table) -> Result<()>;

const PARTS: [(&str, Part); 10] = [
    ("decision", decision::run),
    ("cel", cel::run),
    ("pods", pods::run),
    ("process", process::run),
    ("http", |table| block_on(http::run(table))),
    ("growth", growth::run),
    ("memory", |table| block_on(memory::run(table))),
    ("daemon", |table| block_on(daemon::run(table))),
    ("admission", |_| block_on(admission::run())),
    ("languages", |_| languages::run()),
];

fn block_on(work: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(work)
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if let Some(command) = words.strip_prefix(&[measure::AS_PARENT.into()]) {
        return measure::as_parent(command);
    }
    unwedge_net::init_tls();
    let wanted: Vec<_> = words.iter().filter(|word| !word.starts_with('-')).collect();
    ensure!(wanted.iter().all(|word| PARTS.iter().any(|it| it.0 == *word)), "the parts are {:?}", PARTS.map(|it| it.0));
    let mut table = Table::default();
    for (name, run) in PARTS.into_iter().filter(|it| wanted.is_empty() || wanted.iter().any(|word| *word == it.0)) {
        println!("\n{name}");
        run(&mut table)?;
    }
    ensure!(table.missed == 0, "{} targets were missed", table.missed);
    Ok(())
}
