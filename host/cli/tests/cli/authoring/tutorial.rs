use std::path::Path;
use std::process::{Command, Stdio};

use super::{Workdir, blocks, toolchains};
use crate::kubernetes::server::free_port;
use crate::support::command::{Outcome, unwedge};
use crate::support::daemon::{Process, until};

/// It saves each block that names a file, and runs each command until it has printed the lines below it.
#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_tutorial_works_as_it_is_written() {
    let (workdir, mut background, mut checked) = (Workdir::new(), Vec::new(), 0);
    let binary = unwedge(workdir.path());
    let path =
        format!("{}:{}", Path::new(binary.get_program()).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let address = format!("127.0.0.1:{}", free_port());
    let shell = |line: &str| {
        let mut shell = Command::new("sh");
        shell.current_dir(workdir.path()).env_clear().envs(toolchains()).env("PATH", &path);
        shell.envs(binary.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.env("UNWEDGE_LISTEN", &address).env("UNWEDGE_SERVER", format!("http://{address}"));
        shell.args(["-c", &format!("exec {line}")]).stdin(Stdio::null());
        shell
    };
    for (info, body) in blocks("tutorial.md") {
        if let Some((_, file)) = info.split_once(" file=") {
            workdir.write(file, body);
            continue;
        }
        assert_eq!(info, "console");
        for step in body.split("$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap();
            if let Some(line) = line.strip_suffix(" &") {
                background.push(Process(shell(line).stderr(Stdio::null()).spawn().unwrap()));
                continue;
            }
            until(line, || {
                let outcome = Outcome::from(shell(line).output().unwrap());
                let is_right =
                    outcome.exit == 0 && shown.lines().all(|line| outcome.stdout.lines().any(|it| it == line));
                // Only a daemon needs waiting for.
                assert!(is_right || !background.is_empty(), "{line}: {}{}", outcome.stdout, outcome.stderr);
                is_right.then_some(()).ok_or(outcome.stdout + &outcome.stderr)
            });
            checked += shown.lines().count();
        }
    }
    assert_eq!((checked, background.len()), (7, 1));
}
