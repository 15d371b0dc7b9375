//! Objects that Cluster API and Karpenter wrote. The answers are model-labelled.

use std::process::Command;

use unwedge_dev::root;

use crate::support::command::{Check, Outcome};

/// About 12 and 70 minutes after the faults were made.
const EARLY: &str = "2026-12-29T23:39:13Z";
const LATE: &str = "2026-12-30T00:36:41Z";

fn path(name: &str) -> String {
    root().join("examples/real-controllers").join(name).display().to_string()
}

fn at(name: &str, now: &str) -> Check {
    Check::command(["check", &path(&format!("{name}.yaml")), "--now", now])
}

fn replay(name: &str) -> Check {
    let recording = Command::new("gzip").args(["-dc", &path(&format!("{name}.jsonl.gz"))]).output().unwrap().stdout;
    Check::command(["replay", "recording.jsonl", "--until", LATE]).file("recording.jsonl", recording)
}

#[test]
fn a_certain_cause_is_wedged_after_five_minutes_and_not_before() {
    for (case, name, cause, next) in [
        (
            "capi-machine-template-missing",
            "hazel-md",
            "DevMachineTemplate hazel-vm-v1 does not exist.",
            "infrastructureRef.name",
        ),
        ("capi-bootstrap-secret-missing", "spruce-md", "Secret cloud-conf does not exist.", "Create Secret cloud-conf"),
        ("capi-class-missing", "aspen", "ClusterClass standard-v2 does not exist.", "spec.topology.classRef.name"),
        ("capi-version-skew", "larch-md", "The workers ask for a newer Kubernetes version", "v1.34.0"),
    ] {
        let finding = at(case, EARLY).json().exits(1).finding("wedge", name);
        assert_eq!(finding["verdict"], "wedged");
        assert!(finding["message"].as_str().unwrap().starts_with(cause), "{finding:#}");
        assert!(
            finding["next"].as_array().unwrap().last().unwrap()["about"].as_str().unwrap().contains(next),
            "{finding:#}"
        );
        let early = at(case, "2026-12-29T23:31:00Z").json().exits(0).finding("wedge", name);
        assert!(early["verdict"] == "waiting" && early["message"].as_str().unwrap().starts_with(cause), "{early:#}");
    }
}

#[test]
fn where_no_object_has_the_cause_it_names_the_last_stage_that_worked() {
    let server = "pool cedar-md → machine cedar-md-9qb5n-5qrtx → DevMachine cedar-md-9qb5n-5qrtx";
    at("capi-server-never-starts", LATE)
        .json()
        .says(
            "wedge",
            "cedar-md",
            "wedged not-launched",
            &["no server has come up", "VMProvisioned", "nothing in the objects"],
        )
        .leads("wedge", "cedar-md", server, "describe devmachines.infrastructure.cluster.x-k8s.io/");
    let rollout = at("capi-bad-rollout", LATE).json();
    rollout.says("wedge", "oak-md", "wedged not-ready", &["rollout from oak-vm-v1 to oak-vm-v2", "no Node has joined"]);
    assert_eq!(rollout.proposals("wedge", "oak-md"), ["suggest spec.template.spec.infrastructureRef.name oak-vm-v1"]);
    assert_eq!(at("capi-one-dud", LATE).json().proposals("wedge", "linden-md-kq7k5-fb59q"), ["replace"]);
}

#[test]
fn a_deletion_leads_to_what_holds_it() {
    at("capi-finalizer-below-holds-deletion", LATE).json().says(
        "stuck-deletion",
        "yew",
        "wedged stuck-deletion",
        &["example.com/dns-cleanup is still set on DevCluster yew"],
    );
    let budget = "machine db-rrznc → Pod app-865d879bb4-zrqh8 → PodDisruptionBudget keep-db";
    at("karpenter-budget-holds-deletion", LATE).json().leads(
        "stuck-deletion",
        "db-rrznc",
        budget,
        "poddisruptionbudgets.policy/keep-db",
    );
}

#[test]
fn the_kubelets_words_reach_the_pool() {
    at("karpenter-no-network-plugin", LATE).json().says(
        "wedge",
        "mesh",
        "wedged not-ready",
        &["cni plugin not initialized"],
    );
}

#[test]
fn a_loop_says_who_ends_each_attempt_and_how_far_it_gets() {
    let ending = |outcome: Outcome| outcome.exits(1).stdout.split_once("At the end:").unwrap().1.to_owned();
    let checked = ending(replay("capi-health-check-loop-watched").text());
    assert!(checked.contains("MachineHealthCheck fir-mhc replaces machine after machine"), "{checked}");
    for report in [checked, ending(replay("karpenter-never-registers-watched").text())] {
        assert!(
            report.contains("no Node has joined")
                && (report.contains("policy: retry-loop") || report.contains("from retry-loop")),
            "{report}"
        );
        assert_eq!(report.matches("WEDGED").count(), 1, "{report}");
    }
}

#[test]
fn nothing_that_is_well_or_in_time_raises_an_alarm() {
    let snapshots =
        [("capi-healthy", LATE), ("capi-paused", LATE), ("capi-slow-and-in-time", EARLY), ("karpenter-idle", LATE)];
    for check in snapshots.map(|(name, now)| at(name, now)).into_iter().chain([replay("capi-a-healthy-life")]) {
        let report = check.json().exits(0).report();
        let findings = report["findings"].as_array().unwrap();
        assert!(!findings.is_empty());
        findings.iter().for_each(|it| assert!(it["verdict"] == "ok" || it["verdict"] == "waiting", "{it:#}"));
    }
}

#[test]
fn the_readme_shows_what_the_program_prints() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    let (command, shown) = readme.split("```console\n$ ").nth(1).unwrap().split_once('\n').unwrap();
    let example = command.strip_prefix("unwedge check ").unwrap();
    let check = Check::command(["check", &root().join(example).display().to_string()]);
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let printed = words(&check.text().stdout);
    for part in shown.split("```").next().unwrap().split('…') {
        assert!(printed.contains(&words(part)), "{part} is not in {printed}");
    }
}
