//! `replay` reads line by line, and keeps its results out of memory.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, Outcome, unwedge};

fn line(minute: i64, event_type: &str, object: &Value) -> String {
    format!("{}\n", json!({"at": ago(-minute), "type": event_type, "object": object}))
}

/// Each hour has a pool that is wedged from its start, and is deleted after ten minutes.
fn hours(count: i64) -> String {
    let hour = |n: i64| {
        let pool = spot_pool(&format!("p{n}-{}", "x".repeat(200)), "cs", 1, 1, 90 - n * 60);
        line(n * 60, "ADDED", &pool) + &line(n * 60 + 10, "DELETED", &pool)
    };
    let start = [line(0, "ADDED", &cloudspace("cs", "east")), line(0, "LISTED", &no_nodes())];
    start.into_iter().chain((0..count).map(hour)).collect()
}

fn replay(bytes: impl AsRef<[u8]>) -> Check {
    Check::command(["replay", "r.jsonl"]).file("r.jsonl", bytes)
}

fn packed(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_recording_is_read_as_people_save_it() {
    let text = hours(2);
    let plain = replay(&text).json();
    assert_eq!(plain.report()["gone"].as_array().unwrap().len(), 2);
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let little: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (start, rest) = text.as_bytes().split_at(100);
    let forms = [
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        packed(&little),
        little,
        windows.into_bytes(),
        format!("\n```json\n{text}```").into_bytes(),
        text.trim_end().into(),
        [packed(start), packed(rest)].concat(),
    ];
    for (at, bytes) in forms.iter().enumerate() {
        assert_eq!(replay(bytes).json().stdout, plain.stdout, "form {at}");
    }
}

#[test]
fn what_is_no_recording_is_refused_with_its_file_and_line() {
    let text = hours(2);
    replay([text.as_bytes(), b"\xff\n"].concat()).text().complains("r.jsonl:7: is not valid UTF-8. Fix:");
    replay([text.as_bytes(), &[0; 9]].concat()).text().complains("r.jsonl:7: is not text. Fix:");
    replay(&packed(text.as_bytes())[..200]).text().complains("cannot be unpacked");
    replay("").text().complains("r.jsonl: holds no object");
    replay(&text).file("s.jsonl", &text).args(["s.jsonl"]).text().complains("s.jsonl:1: at: is before the time");
    Check::command(["replay", "."]).file("notes.txt", "none").text().complains("holds no recording");
    Check::command(["replay", "lost.jsonl"]).text().complains("lost.jsonl: cannot be read");
}

#[cfg(target_os = "linux")]
#[test]
fn a_line_without_an_end_is_refused_within_500_mb() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = unwedge(folder.path());
    let mut child = command.args(["replay", "-"]).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, block) = (child.stdin.take().unwrap(), vec![b'x'; 1 << 20]);
    (0..256).for_each(|_| stdin.write_all(&block).unwrap());
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    assert!(peak.trim().parse::<u32>().unwrap() < 488_000, "{peak} KiB");
    assert!(stdin.write_all(&block).is_err());
    Outcome::from(child.wait_with_output().unwrap()).complains("(stdin):1: is longer than the limit of 256 MiB");
}

#[test]
fn long_results_come_back_from_a_temporary_file_whole_and_in_order() {
    const HOURS: i64 = 600;
    let text = hours(HOURS);
    let starts = Vec::from_iter((0..HOURS).map(|n| ago(-n * 60)));
    let times = |list: &Value, key: &str| {
        let of_pools = list.as_array().unwrap().iter().filter(|it| it["subject"]["kind"] == "pool");
        Vec::from_iter(of_pools.map(|it| it[key].as_str().unwrap().to_owned()))
    };
    let only_wedge = || replay(&text).args(["--no-builtins"]).builtin("wedge", "");
    let report = only_wedge().json().report();
    assert!(report["findings"].to_string().len() > 1 << 20);
    assert_eq!(times(&report["findings"], "at"), starts);

    let patient = manifest("wedge", "builtin:wedge", "wedgedAfter: 9h");
    let compared = only_wedge().file("patient.yaml", patient).args(["--against", "patient.yaml"]).json();
    let verdicts = compared.exits(1).report()["verdicts"].take();
    assert_eq!(times(&verdicts, "from"), starts);
    assert_eq!(times(&verdicts, "to"), times(&report["gone"], "at"));

    only_wedge().env("TMPDIR", "lost").json().complains("lost: cannot hold a temporary file");
}

#[test]
fn objects_that_cannot_be_read_are_listed_up_to_a_bound_and_then_counted() {
    let wrong = spot_pool("p", "cs", 1, 1, 90).with(json!({"spec": {"desired": "many"}}));
    let errors = replay(line(0, "ADDED", &wrong).repeat(1005)).json().exits(2).report()["errors"].take();
    assert_eq!((errors.as_array().unwrap().len(), &errors[999]["line"]), (1001, &json!(1000)));
    assert_eq!(errors[1000]["message"], "has 5 more objects that cannot be read");
}
