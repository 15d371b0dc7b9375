use super::{Registry, Team};
use crate::fixtures::manifest;
use crate::support::command::Outcome;

fn version(team: &Team) -> serde_json::Value {
    team.run("list -o json").report()["policies"][0]["version"].take()
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_moved_tag_changes_nothing_until_it_is_asked_for() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge:stable --key acme.key");
    team.write("policies/w.yaml", &manifest("w", "oci://HOST/acme/wedge:stable", "")).check().exits(1);
    team.run("update").exits(0).prints(&["w is up to date with its tag, stable."]);
    team.refuses("rollback w", "is the first that this policy has had");
    team.push("0.2.0", "HOST/acme/wedge:stable --key acme.key");
    team.refuses("update", "is a tag that has moved since it was pinned");
    std::fs::remove_dir_all(team.workdir.path("home")).unwrap();
    assert_eq!(version(&team), "0.1.0");

    team.run("update w --to stable").exits(0);
    assert_eq!(version(&team), "0.2.0");
    for wanted in ["0.1.0", "0.2.0"] {
        team.run("rollback w").exits(0);
        assert_eq!(version(&team), wanted);
    }
    team.push("0.1.0", "HOST/acme/wedge");
    team.push("0.2.0", "HOST/acme/wedge");
    team.refuses("push plugin.wasm HOST/acme/wedge:0.1.0", "is not the plugin's own version");
    team.push("0.2.0", "HOST/acme/wedge:0.1.0 --force");
    team.run("update w --to 0.1.0").complains("is offered as version 0.1.0, and is 0.2.0");
    team.workdir.write("plugin.wasm", super::wedge("0.1.0"));
    team.refuses("push plugin.wasm HOST/acme/wedge", "exists, with other content");
    team.write("policies/unwedge.lock", "<<<<<<< HEAD")
        .refuses("check in --policies policies", "unwedge.lock is damaged");
    team.write("policies/unwedge.lock", r#"{"version": 2}"#).refuses("update", "is from a later release");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_folder_that_cannot_be_written_is_pinned_in_the_cache() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.write("w.yaml", &manifest("w", "oci://HOST/acme/wedge:stable", ""));
    for (pushed, warns) in [("0.1.0", true), ("0.2.0", false)] {
        team.push(pushed, "HOST/acme/wedge:stable --key acme.key");
        // Not even root can write there.
        let mut list = team.command("list --policies /dev/fd/0");
        let outcome =
            Outcome::from(list.stdin(std::fs::File::open(team.workdir.path("w.yaml")).unwrap()).output().unwrap());
        assert_eq!(outcome.exits(0).prints(&["w 0.1.0"]).stderr.contains("in the cache alone"), warns);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_update_touches_one_policy_and_wakes_no_grant_that_lay_unused() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    let [first, second, _] =
        ["0.1.0", "0.2.0", "0.3.0"].map(|version| team.push(version, "HOST/acme/wedge --key acme.key"));
    let plugin = format!("oci://HOST/acme/wedge:0.1.0@{first}");
    let both = format!(
        "{}---\n{}  allow: [restart]\n",
        manifest("a", &plugin, ""),
        manifest("b", &format!("'{plugin}'"), "warnAfter: 9m")
    );
    let before = team.write("policies/both.yaml", &both).workdir.read("policies/both.yaml");
    team.run("update b").complains("0.3.0 would gain `restart`");
    assert_eq!(team.workdir.read("policies/both.yaml"), before);

    team.run("update b --to 0.2.0").exits(0).prints(&["The same verbs"]);
    assert_eq!(
        team.workdir.read("policies/both.yaml"),
        before.replace(&format!("0.1.0@{first}'"), &format!("0.2.0@{second}'"))
    );
    team.run("update").complains("would gain").prints(&[
        "a 0.1.0 → 0.3.0",
        "+ verb restart, which is not granted",
        "Updated",
    ]);
    team.run("rollback a").exits(0);
    team.write(
        "policies/both.yaml",
        &team.workdir.read("policies/both.yaml").replacen("settings: {}", "allow: [restart]", 1),
    );
    team.refuses("rollback a", "0.3.0 would gain `restart`");
    team.refuses("remove a", "holds other documents too");
    team.refuses("update c", "has no policy named c");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn two_policies_on_one_tag_move_apart_and_a_removed_manifest_is_never_overwritten() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge:stable --key acme.key");
    ["canary", "prod"].iter().for_each(|name| {
        _ = team.write(&format!("policies/{name}.yaml"), &manifest(name, "oci://HOST/acme/wedge:stable", ""))
    });
    team.check().exits(1);
    team.push("0.3.0", "HOST/acme/wedge:stable --key acme.key");
    team.run("update canary --to stable").exits(0);
    team.run("list").prints(&["canary 0.3.0", "prod 0.1.0"]);
    ["remove canary", "add wedge --as canary", "remove canary"].iter().for_each(|args| _ = team.run(args).exits(0));
    assert!(team.workdir.read("policies/.canary.yaml.removed").contains(":stable"));
    team.run("list").prints(&["prod 0.1.0"]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_policy_whose_key_is_gone_can_be_updated_unless_it_acts() {
    let mut registry = Registry::new();
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge --key other.key");
    team.push("0.2.0", "HOST/acme/wedge --key acme.key");
    let granted = |mode| {
        format!("{}  mode: {mode}\n  allow: [notify, replace]\n", manifest("w", "oci://HOST/acme/wedge:0.1.0", ""))
    };
    team.configure("trust: [{repositories: HOST/*, keys: other.pub}]")
        .write("policies/w.yaml", &granted("enforce"))
        .check()
        .exits(1);
    team.configure("").run("list").prints(&["w (does not load)", "0.2.0 is out"]);
    team.run("update").complains("cannot be shown to gain nothing");
    team.write("policies/w.yaml", &granted("observe")).run("update").exits(0).prints(&["does not load → 0.2.0"]);

    // The same bytes from where they are unsigned take nothing from the cache.
    team.push("0.2.0", "HOST/lab/wedge");
    team.configure("trust: [{repositories: HOST/acme/*, keys: acme.pub}, {repositories: HOST/lab/*, unsigned: true}]");
    team.run("pull HOST/lab/wedge:0.2.0").exits(0);
    registry.stop();
    team.check().exits(1);
}
