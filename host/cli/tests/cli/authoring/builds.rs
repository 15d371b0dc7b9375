use std::process::Stdio;

use serde_json::json;
use unwedge_dev::root;

use super::Workdir;
use crate::fixtures::*;
use crate::support::command::Outcome;
use crate::support::daemon::{Daemon, Process, made, until};

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_new_project_builds_and_passes_in_each_language_and_the_three_give_the_same_findings() {
    let workdir = Workdir::new();
    let pools = [spot_pool("young", "cs", 2, 2, 3), spot_pool("full", "cs", 1, 1, 90), spot_node("n", "full", 80)];
    workdir.write(
        "objects.json",
        stream(&[&empty_pool(90)[..], &pools, &[cce_pool(2, 0, 5).with(json!({"status": null}))]].concat()),
    );
    let incident = root().join("examples/recordings/spot-nodes-never-join.jsonl");
    workdir.write("incident.jsonl", std::fs::read(incident).unwrap());
    let findings = ["rust", "python", "js"].map(|language| {
        workdir.run(&format!("new {language}/slow --lang {language}")).exits(0);
        workdir.run(&format!("build {language}/slow")).exits(0);
        workdir.run(&format!("test {language}")).exits(0).prints(&["2 passed"]);
        let snapshot = workdir.run(&format!("check objects.json --now {NOW} --policies {language} -o json"));
        snapshot.says("slow", "p", "warn slow", &[]).says("slow", "young", "waiting short", &[]).says(
            "slow",
            "full",
            "ok full",
            &[],
        );
        let replay = workdir.run(&format!("replay incident.jsonl --until {NOW} --policies {language} -o json"));
        replay.prints(&["\"slow\"", "\"warn\""]);
        [snapshot, replay].map(|outcome| outcome.report()["findings"].take())
    });
    assert_eq!(findings[0], findings[1]);
    assert_eq!(findings[0], findings[2]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn each_example_builds_outside_the_repository_and_passes_its_tests() {
    let (workdir, examples) = (Workdir::new(), root().join("examples/policies"));
    let folders: Vec<_> = examples.read_dir().unwrap().map(|it| it.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert_eq!(folders.len(), 7);
    for folder in folders {
        let name = format!("e{}", folder.file_name().unwrap().display());
        let language = [("policy.py", "python"), ("policy.js", "js")].into_iter().find(|it| folder.join(it.0).exists());
        workdir.run(&format!("new {name} --lang {}", language.map_or("rust", |it| it.1))).exits(0);
        let files = walkdir::WalkDir::new(&folder).into_iter().map(Result::unwrap).filter(|it| it.path().is_file());
        for file in files.filter(|it| it.path().extension().is_some_and(|it| it != "wasm")) {
            let (inside, text) =
                (file.path().strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(file.path()).unwrap());
            if inside == "Cargo.toml" && String::from_utf8(text.clone()).unwrap().contains("ipnet") {
                let manifest = format!("{name}/Cargo.toml");
                workdir.write(
                    &manifest,
                    workdir.read(&manifest).replace("[dependencies]\n", "[dependencies]\nipnet = \"2\"\n"),
                );
            } else if inside != "Cargo.toml" && !inside.starts_with('.') {
                workdir.write(&format!("{name}/{inside}"), text);
            }
        }
        workdir.run(&format!("build {name}")).exits(0);
        workdir.run(&format!("test {name}")).exits(0);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_watched_edit_reaches_a_daemon_and_a_broken_one_does_not() {
    let (workdir, mut daemon) = (Workdir::new(), Daemon::new());
    workdir.run("new watched").exits(0);
    let log = std::fs::File::create(workdir.path().join("log")).unwrap();
    let _watch = Process(workdir.command("build watched --watch").stdout(Stdio::null()).stderr(log).spawn().unwrap());
    let has_built = |count| {
        until("a build", || {
            Some(workdir.read("log")).filter(|log| log.matches("Watching").count() >= count).ok_or(workdir.read("log"))
        })
    };
    has_built(1);
    daemon.write("objects/all.json", stream(&[spot_pool("p", "cs", 3, 3, 0).with(made(90)), no_nodes()]));
    daemon.write("config.yaml", config("sources: [{name: lab, files: {path: objects}}]"));
    daemon.start(&format!("--config config.yaml --policies {}/watched", workdir.path().display()));
    daemon.reaches("watched", "p", "warn slow");

    let source = workdir.read("watched/src/lib.rs");
    workdir.write("watched/src/lib.rs", source.replace("Finding::warn(", "Finding::wran("));
    assert!(has_built(2).contains("does not build"));
    daemon.reaches("watched", "p", "warn slow");
    workdir.write("watched/src/lib.rs", source.replace("Finding::warn(", "Finding::wedged("));
    daemon.reaches("watched", "p", "wedged slow");
    assert_eq!(daemon.verdicts("watched", "p"), ["warn", "wedged"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_missing_compiler_or_target_is_named_with_its_install_command() {
    let workdir = Workdir::new();
    let build = |name: &str| {
        let mut command = workdir.command(&format!("build {name}"));
        Outcome::from(
            command.env("PATH", workdir.path().join("bin")).env("UNWEDGE_CACHE_DIR", "cache").output().unwrap(),
        )
    };
    for (language, wanted) in
        [("rust", "sh.rustup.rs"), ("python", "install python3 python3-venv"), ("js", "install nodejs npm")]
    {
        workdir.run(&format!("new {language} --lang {language}")).exits(0);
        build(language).complains("is not on the PATH. Fix: run `").complains(wanted);
    }
    // Stand-ins, since the real ones are current and whole here.
    for (program, says) in [("rustc", "/no/such/folder"), ("node", "v18.19.0")] {
        workdir.write(&format!("bin/{program}"), format!("#!/bin/sh\necho {says}\n"));
        std::fs::set_permissions(
            workdir.path().join("bin").join(program),
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }
    build("rust").complains("Fix: run `rustup target add wasm32-wasip2`");
    build("js").complains("Node.js is at v18.19.0, and 20 is needed");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn new_overwrites_nothing_and_refuses_a_name_that_would_not_build() {
    let workdir = Workdir::new();
    workdir.write("mine/policy.yaml", "mine").run("new mine").complains("exists already");
    assert_eq!(workdir.read("mine/policy.yaml"), "mine");
    workdir.run("new My.Policy").complains("is no name for a policy");
    workdir.run("new serde").complains("is a name that the tools use");
    workdir.run("build mine").complains("has no Cargo.toml, policy.py or policy.js");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn two_builds_in_different_folders_are_the_same_and_name_no_local_path() {
    let workdir = Workdir::new();
    // Cargo takes its flags from one place only, so the author's own must not displace ours.
    let builds = [
        ("a/twin", None),
        ("deeper/b/twin", None),
        ("c/twin", Some(("RUSTFLAGS", "--cfg own"))),
        ("d/twin", Some(("CARGO_ENCODED_RUSTFLAGS", "--cfg\x1fown"))),
    ];
    let [one, other, spaced, encoded] = builds.map(|(folder, flags)| {
        workdir.run(&format!("new {folder}")).exits(0);
        Outcome::from(workdir.command(&format!("build {folder}")).envs(flags).output().unwrap()).exits(0);
        std::fs::read(workdir.path().join(folder).join("plugin.wasm")).unwrap()
    });
    assert!(one == other && spaced == encoded);
    for text in [&one, &spaced].map(|bytes| String::from_utf8_lossy(bytes)) {
        assert!(text.contains("serde_json-"));
        for local in [std::env::home_dir().unwrap().join("."), workdir.path().to_owned()] {
            assert!(!text.contains(local.to_str().unwrap()), "{local:?}");
        }
    }
}
