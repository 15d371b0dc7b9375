//! Whether peak memory grows with the length of an input, when what is kept of it stays the same.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unwedge_dev::fleets::{Fleet, Format, Shape, write_objects, write_recording};

use crate::measure::{Cost, Table, Target, megabytes, once, unwedge};
use crate::process::check;

/// Repeats the entries of `managedFields` until the object is about ten times as long.
fn padded(mut object: Value) -> Value {
    let length = object.to_string().len();
    let entries = &mut object["metadata"]["managedFields"];
    let times = 1 + 9 * length / entries.to_string().len();
    *entries = (0..times).flat_map(|_| entries.as_array().cloned().unwrap_or_default()).collect();
    object
}

fn check_of_pipe(file: &Path) -> Command {
    let check = check("-".as_ref());
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"cat "$0" | "$@""#]).arg(file).arg(check.get_program()).args(check.get_args());
    shell
}

fn replay(file: &Path) -> Command {
    let mut replay = unwedge();
    replay.arg("replay").arg(file).args(["-o", "json"]);
    replay
}

fn compare(table: &mut Table, work: &str, files: [&Path; 2], [long, short]: [Cost; 2]) -> Result<()> {
    let work = format!("Peak memory of {work}, {:.0} MB against {:.0} MB", megabytes(files[0])?, megabytes(files[1])?);
    let measured = format_args!("{:.0} MB, {:.0} MB", long.megabytes, short.megabytes);
    table.row(&work, measured, long.megabytes / short.megabytes, Target::AtMost(1.25));
    Ok(())
}

fn findings(report: &Value) -> Result<&Vec<Value>> {
    report["findings"].as_array().filter(|findings| !findings.is_empty()).context("no findings")
}

pub fn run(table: &mut Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let fleet = Fleet::new(Shape::Karpenter, 500);
    for (name, format) in [
        ("a JSON list", Format::JsonList),
        ("a YAML list", Format::YamlList),
        ("YAML documents", Format::YamlDocuments),
    ] {
        let [long, short] = ["long", "short"].map(|name| folder.path().join(name).with_extension(format.extension()));
        write_objects(&long, fleet.objects().map(padded), format)?;
        write_objects(&short, fleet.objects(), format)?;
        for (place, command) in [("a file", check as fn(&Path) -> Command), ("standard input", check_of_pipe)] {
            let costs = once([&command(&long), &command(&short)], |[long, short]| {
                let verdicts =
                    |report| anyhow::Ok(Vec::from_iter(findings(report)?.iter().map(|finding| &finding["verdict"])));
                ensure!(verdicts(long)? == verdicts(short)?, "the padding changed the verdicts");
                Ok(())
            })?;
            compare(table, &format!("`check` of {name} in {place}"), [&long, &short], costs)?;
        }
    }

    let [long, short] = ["long.jsonl", "short.jsonl"].map(|name| folder.path().join(name));
    write_recording(&long, Fleet::new(Shape::ClusterApi, 5), 50_000)?;
    write_recording(&short, Fleet::new(Shape::ClusterApi, 5), 5_000)?;
    let costs = once([&replay(&long), &replay(&short)], |[long, short]| {
        ensure!(findings(long)?.len() > 5 * findings(short)?.len(), "the longer recording was not replayed to its end");
        Ok(())
    })?;
    compare(table, "`replay`", [&long, &short], costs)
}
