//! Writes the fleets to a folder, for a profiler.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use unwedge_dev::fleets::{Fleet, Format, write_objects, write_recording};

use crate::events::full_size;
use crate::measure::rego;
use crate::process::{RULES, check};

pub fn run(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut commands = String::new();
    for rule in RULES {
        let name = rule.shape.name();
        std::fs::copy(rego(rule.file), folder.join(rule.file))?;
        for format in [Format::JsonList, Format::YamlList] {
            let path = folder.join(format!("{name}-10k.{}", format.extension()));
            write_objects(&path, Fleet::with_objects(rule.shape, 10_000).objects(), format)?;
            writeln!(commands, "{:?}\n{:?}\n", check(&path), rule.eval(&path))?;
        }
        for size in [full_size(rule.shape) / 10, full_size(rule.shape)] {
            write_recording(&folder.join(format!("{name}-{size}.jsonl")), Fleet::new(rule.shape, size), 2000)?;
        }
    }
    Ok(std::fs::write(folder.join("commands.txt"), commands)?)
}
