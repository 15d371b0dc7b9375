//! From one team to another, and a daemon through what follows.

use std::os::unix::fs::PermissionsExt;

use base64::Engine;
use rustix::process::Signal;
use serde_json::json;

use super::{PASSWORD, Registry, Team, wedge};
use crate::authoring::Workdir;
use crate::fixtures::manifest;

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn one_team_publishes_and_another_adds_updates_and_goes_back() {
    let (registry, workshop) = (Registry::new(), Workdir::new());
    let (maker, mut user) = (Team::new(&registry.host), Team::new(&registry.host));
    let publish = || {
        workshop.run("build slow-pool").exits(0);
        maker.run(&format!("push {}/slow-pool HOST/acme/slow-pool --key acme.key", workshop.path().display())).exits(0);
        maker.write("list.txt", "HOST/acme/slow-pool\n").run("index build list.txt --key acme.pub").exits(0);
    };
    workshop.run("new slow-pool").exits(0);
    publish();

    user.configure(&format!("indexes: [{{name: acme, path: {}}}]", maker.workdir.path("site").display()));
    user.run("search lacked NODES").exits(0).prints(&["acme/slow-pool 0.1.0", "signed by acme.pub"]);
    user.run("add slow-pool --set after=5m").exits(0).prints(&[
        "may propose: notify",
        "after (duration",
        "signed by: acme.pub",
    ]);
    let (path, note) = ("policies/slow-pool.yaml", "# Ours.\r\n");
    let written = note.to_owned() + &user.workdir.read(path).replace("allow: []", "allow: [notify]  # as agreed");
    assert!(user.workdir.read(path).contains("mode: observe\n") && written.contains("as agreed"));
    user.workdir.write(path, &written);
    user.start().reaches("slow-pool", "p", "warn slow");
    let signer = user.runs(&["0.1.0"])["policies"][0]["signer"].take();
    assert_eq!(signer["name"], "acme.pub");
    let answer = |command| serde_json::from_str::<serde_json::Value>(&user.run(command).exits(0).stdout).unwrap();
    assert_eq!(answer("list -o json")["policies"][0]["signer"], signer);
    assert_eq!(answer("inspect oci://HOST/acme/slow-pool:0.1.0 -o json")["signer"], signer);
    assert_eq!(answer("pull HOST/acme/slow-pool:0.1.0 -o json")["signer"], signer);

    let source = workshop.read("slow-pool/src/lib.rs").replace(r#"&["notify"]"#, r#"&["notify", "recycle"]"#);
    let source = source.replace(r#".propose("notify")"#, r#".propose("notify").propose("recycle")"#);
    workshop.write(
        "slow-pool/src/lib.rs",
        source.replace(r#"warn("slow""#, r#"warn("very-slow""#).replace("minutes(10)", "minutes(15)"),
    );
    workshop.write(
        "slow-pool/Cargo.toml",
        workshop.read("slow-pool/Cargo.toml").replacen(r#"version = "0.1.0""#, r#"version = "0.2.0""#, 1),
    );
    workshop.write("slow-pool/policy.yaml", workshop.read("slow-pool/policy.yaml").replace("10m", "15m"));
    let tests =
        workshop.read("slow-pool/tests/policy.yaml").replace("at: 15m", "at: 20m").replace("at: 10m", "at: 15m");
    workshop.write(
        "slow-pool/tests/policy.yaml",
        tests.replace("code: slow", "code: very-slow").replace("[notify]", "[notify, recycle]"),
    );
    publish();
    user.run("list").exits(0).prints(&["0.2.0 is out"]);
    let recording = unwedge_dev::root().join("examples/recordings/spot-nodes-never-join.jsonl");
    let compared = user.run(&format!("update --replay {} --until 2026-08-22T02:00:00Z", recording.display()));
    compared.exits(1).prints(&["warn (slow) → warn (very-slow)", "Nothing was changed"]);
    assert_eq!(user.workdir.read(path), written);

    user.run("update").exits(0).prints(&[
        "0.1.0 → 0.2.0",
        "+ verb recycle, which is not granted",
        "10m by default → duration, 15m",
    ]);
    user.workdir.reaches("slow-pool", "p", "warn very-slow");
    assert_eq!(user.workdir.read(path), written.replace(":0.1.0", ":0.2.0"));
    assert_eq!(user.runs(&["0.2.0"])["policies"][0]["allow"], json!(["notify"]));
    user.workdir.expect("/v1/actions", |it| {
        let mut plans = it["plans"].as_array().unwrap().iter();
        plans.any(|plan| plan["verb"] == "recycle" && plan["refusals"].to_string().contains("not-allowed"))
    });

    drop(registry);
    user.run("rollback slow-pool").exits(0).prints(&["0.2.0 → 0.1.0", "- verb recycle"]);
    user.workdir.reaches("slow-pool", "p", "warn slow");
    assert_eq!(user.workdir.read(path), written);
    user.run("remove slow-pool").exits(0);
    user.runs(&[]);
    assert_eq!(user.workdir.read("policies/.slow-pool.yaml.removed"), written);
    assert!(!user.workdir.read("policies/unwedge.lock").contains("slow-pool"));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_login_comes_from_dockers_config_or_a_helper_and_the_daemon_restarts_with_the_registry_stopped() {
    let mut registry = Registry::with("auth: {htpasswd: {realm: r, path: htpasswd}}");
    let (maker, mut user) = (Team::new(&registry.host), Team::new(&registry.host));
    let log_in = |password: &str| {
        let auth = base64::engine::general_purpose::STANDARD.encode(format!("me:{password}"));
        maker.write("home/.docker/config.json", &json!({"auths": {"HOST": {"auth": auth}}}).to_string());
    };
    maker.refuses("pull HOST/acme/wedge:0.1.0", "needs a login");
    log_in("wrong");
    maker.refuses("pull HOST/acme/wedge:0.1.0", "is refused to the login");
    log_in(PASSWORD);
    let digest = maker.push("0.1.0", "HOST/acme/wedge --key acme.key");

    user.write("home/.docker/config.json", r#"{"credHelpers": {"HOST": "test"}}"#);
    user.refuses("pull HOST/acme/wedge:0.1.0", "helper that Docker's config names cannot be run");
    let answer = json!({"Username": "me", "Secret": PASSWORD});
    user.write("bin/docker-credential-test", &format!("#!/bin/sh\n[ \"$(cat)\" = HOST ] && echo '{answer}'\n"));
    std::fs::set_permissions(user.workdir.path("bin/docker-credential-test"), PermissionsExt::from_mode(0o755))
        .unwrap();
    user.write("policies/w.yaml", &manifest("w", "oci://HOST/acme/wedge:0.1.0", ""));

    // With nothing cached it waits for the registry, and then needs no nudge.
    registry.stop();
    user.start().expect("/v1/policies", |it| it["errors"].to_string().contains("cannot be reached"));
    registry.start();
    user.workdir.reaches("w", "p", "wedged not-registered");
    assert!(user.workdir.read("policies/unwedge.lock").contains(&digest));
    user.workdir.hides(&[PASSWORD]);

    registry.stop();
    for (lost, errors) in [("state", 0), ("home/.cache", 1)] {
        user.workdir.end(Signal::TERM);
        std::fs::remove_dir_all(user.workdir.path(lost)).unwrap();
        user.start().reaches("w", "p", "wedged not-registered");
        assert_eq!(user.runs(&["0.1.0"])["errors"].as_array().unwrap().len(), errors, "without {lost}");
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn removing_a_key_stops_its_plugins_whether_running_cached_or_last_good() {
    let mut registry = Registry::new();
    let mut team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge --key acme.key");
    team.run("add HOST/acme/wedge").exits(0);
    // All the while a fetch hangs on a registry that never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let place = silent.local_addr().unwrap();
    let trusting = |own: &str| format!("trust: [{{repositories: {place}/*, unsigned: true}}, {own}]");
    team.configure(&trusting("{repositories: HOST/*, keys: acme.pub}"));
    team.write("policies/a.yaml", &manifest("a", &format!("oci://{place}/a/b:1"), ""));
    team.start();
    assert!(team.runs(&["0.1.0"])["errors"].to_string().contains("has not been fetched yet"));
    assert!(
        team.configure(&trusting("{repositories: [], keys: acme.pub}")).runs(&[])["errors"]
            .to_string()
            .contains("has not been fetched yet")
    );
    std::fs::remove_file(team.workdir.path("policies/a.yaml")).unwrap();
    team.configure("");
    registry.stop();
    let key = team.workdir.read("acme.pub");
    team.runs(&["0.1.0"]);
    for trust in ["[]", "[{repositories: HOST/*, keys: []}]", "[{repositories: HOST/*, keys: other.pub}]"] {
        team.configure(&format!("trust: {trust}")).runs(&[]);
        team.check().complains("trusted");
        team.configure("").runs(&["0.1.0"]);
    }
    std::fs::remove_file(team.workdir.path("acme.pub")).unwrap();
    assert!(team.runs(&[])["errors"].to_string().contains("acme.pub cannot be read"));
    team.write("acme.pub", &key).runs(&["0.1.0"]);

    team.write("policies/wedge.yaml", "kind: [").workdir.expect("/v1/policies", |it| it["errors"] != json!([]));
    for (key, running) in [("acme", &["0.1.0"][..]), ("other", &[])] {
        team.workdir.end(Signal::TERM);
        team.configure(&format!("trust: [{{repositories: HOST/*, keys: {key}.pub}}]"));
        team.start().expect("/v1/policies", |it| it["errors"] != json!([]));
        team.runs(running);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_export_carries_plugins_and_both_kinds_of_signature_to_a_site_with_no_network() {
    let (registry, inside) = (Registry::new(), Registry::new());
    let (maker, site) = (Team::new(&registry.host), Team::new(&registry.host));
    let digest = maker.push("0.1.0", "HOST/acme/wedge:1 --key acme.key");
    maker.push("0.2.0", "HOST/acme/second:1");
    maker
        .tool(&format!("cosign sign --key acme.key --new-bundle-format=false {} HOST/acme/second:1", super::OFFLINE))
        .exits(0);
    let stick = site.workdir.path("stick").display().to_string();
    ["wedge", "second", "wedge"]
        .iter()
        .for_each(|name| _ = maker.run(&format!("pull HOST/acme/{name}:1 --export {stick}")).exits(0));
    drop(registry);

    site.refuses("pull HOST/acme/wedge:1 --from stick --key other.pub", "by no key that is trusted");
    site.run("pull HOST/acme/second:1 second.wasm --from stick").exits(0);
    assert!(std::fs::read(site.workdir.path("second.wasm")).unwrap() == wedge("0.2.0"));
    site.run("pull HOST/acme/wedge:1 --from stick").exits(0).prints(&[&digest]);
    site.run(&format!("add oci://HOST/acme/wedge:1@{digest}")).exits(0);
    site.check().exits(1).says("wedge", "p", "wedged not-registered", &[]);

    let own = format!("{}/mirror/wedge:1", inside.host);
    site.tool(&format!("oras cp --recursive --from-oci-layout stick@{digest} --to-plain-http {own}")).exits(0);
    site.run(&format!("pull {own} --key acme.pub")).exits(0).prints(&[&digest]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_transfer_shows_progress_on_a_terminal_and_nowhere_else() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.workdir.write("plugin.wasm", wedge("0.1.0"));
    for args in ["push plugin.wasm HOST/acme/wedge --key acme.key", "pull HOST/acme/wedge:0.1.0"] {
        team.write("go.sh", &format!("stty cols 100 rows 24; TERM=xterm {} {args}", env!("CARGO_BIN_EXE_unwedge")));
        let mut script = team.at_home(std::process::Command::new("script"));
        let shown =
            crate::support::command::Outcome::from(script.args(["-qec", "sh go.sh", "/dev/null"]).output().unwrap());
        shown.exits(0).prints(&["acme/wedge █", " kB"]);
        assert_eq!(team.run(args).exits(0).stderr, "");
    }
}
