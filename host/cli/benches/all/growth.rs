//! How the costs of `check` grow with the fleet.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unwedge_dev::fleets::{Fleet, Format, Shape, write_objects};

use crate::measure::{Table, Target, costs};
use crate::process::check;

/// A run that left subjects unjudged would be quick for the wrong reason.
fn is_judged(report: &Value) -> Result<()> {
    let findings = report["findings"].as_array().context("no findings")?;
    let has = |verdict: &str| findings.iter().any(|finding| finding["verdict"] == verdict);
    ensure!(has("ok") && has("wedged") && !has("unknown"), "the fleet was not judged as it was made");
    Ok(())
}

pub fn run(table: &mut Table, shapes: &[Shape]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let in_json = shapes.iter().map(|&shape| (shape, Format::JsonList));
    let in_yaml = shapes.iter().filter(|&&shape| shape == Shape::Spot).map(|&shape| (shape, Format::YamlList));
    for (shape, format) in in_json.chain(in_yaml) {
        let [few, many] = [10_000, 100_000].map(|count| {
            let path = folder.path().join(format!("{count}.{}", format.extension()));
            write_objects(&path, Fleet::with_objects(shape, count).objects(), format).map(|()| check(&path))
        });
        let [few, many] = costs([&few?, &many?], |reports| reports.iter().try_for_each(is_judged))?;
        let work =
            format!("{}: 100,000 objects against 10,000, in {}", shape.name(), format.extension().to_uppercase());
        table.times_as_long(&work, [many.time, few.time], 12.0);
        let measured = format_args!("{:.0} MB, {:.0} MB", many.megabytes, few.megabytes);
        table.row("Its memory", measured, many.megabytes / few.megabytes, Target::AtMost(12.0));
    }
    Ok(())
}
