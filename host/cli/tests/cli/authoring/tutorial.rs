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
        let exit = match info.as_str() {
            "console" => 0,
            "console exit=1" => 1,
            other => panic!("a block of {other} is neither a file nor commands"),
        };
        for step in body.split("$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap();
            if let Some(line) = line.strip_suffix(" &") {
                background.push(Process(shell(line).stderr(Stdio::null()).spawn().unwrap()));
                continue;
            }
            until(line, || {
                let outcome = Outcome::from(shell(line).output().unwrap());
                let is_right =
                    outcome.exit == exit && shown.lines().all(|line| outcome.stdout.lines().any(|it| it == line));
                // Only a daemon needs waiting for.
                let asks_daemon = !background.is_empty() && (line.contains(" status") || line.contains(" explain "));
                assert!(is_right || asks_daemon, "{line}: {}{}", outcome.stdout, outcome.stderr);
                is_right.then_some(()).ok_or(outcome.stdout + &outcome.stderr)
            });
            checked += shown.lines().count();
        }
    }
    assert_eq!((checked, background.len()), (8, 1));
}

#[test]
fn a_new_cel_project_has_no_sdk_and_nothing_to_build() {
    let workdir = Workdir::new();
    let made = workdir.run("new slow --lang cel");
    assert!(!made.exits(0).stdout.contains("unwedge build"));
    assert!(!workdir.path().join("slow/.unwedge/sdk").exists());
    workdir.run("test slow").exits(0).prints(&["2 passed"]);

    std::fs::remove_dir_all(workdir.path().join("slow/.unwedge")).unwrap();
    workdir.run("build slow").exits(0).prints(&["nothing to build"]);
    assert!(workdir.path().join("slow/.unwedge/policy.schema.json").is_file());
    workdir.run("build .").complains("has no Cargo.toml");
}
