use super::{Registry, Team};
use crate::run::{Outcome, manifest};

fn version(team: &Team) -> serde_json::Value {
    team.run("list -o json").report()["policies"][0]["version"].take()
}

#[test]
fn a_moved_tag_changes_nothing_until_it_is_asked_for() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.push("0.1.0", "HOST/acme/wedge:stable --key acme.key");
    team.write("policies/w.yaml", &manifest("w", "oci://HOST/acme/wedge:stable", "")).check().exits(1);
    team.run("update").exits(0).prints(&["w is up to date"]);
    team.refuses("rollback w", "is the first that this policy has had");
    team.push("0.2.0", "HOST/acme/wedge:stable --key acme.key");
    team.refuses("update", "is a tag that has moved since it was pinned");
    std::fs::remove_dir_all(team.desk.path("home")).unwrap();
    assert_eq!(version(&team), "0.1.0");

    team.run("update w --to stable").exits(0);
    assert_eq!(version(&team), "0.2.0");
    for wanted in ["0.1.0", "0.2.0"] {
        team.run("rollback w").exits(0);
        assert_eq!(version(&team), wanted);
    }
    team.push("0.1.0", "HOST/acme/wedge");
    team.push("0.2.0", "HOST/acme/wedge");
    team.refuses("push plugin.wasm HOST/acme/wedge:0.1.0", "exists, with other content");
    team.write("policies/unwedge.lock", "<<<<<<< HEAD")
        .refuses("check in --policies policies", "unwedge.lock is damaged");
    team.write("policies/unwedge.lock", r#"{"version": 2}"#).refuses("update", "is from a later release");
}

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
            Outcome::from(list.stdin(std::fs::File::open(team.desk.path("w.yaml")).unwrap()).output().unwrap());
        assert_eq!(outcome.exits(0).prints(&["w 0.1.0"]).stderr.contains("in the cache alone"), warns);
    }
}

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
    let before = team.write("policies/both.yaml", &both).desk.read("policies/both.yaml");
    team.run("update b").complains("0.3.0 would gain `restart`");
    assert_eq!(team.desk.read("policies/both.yaml"), before);

    team.run("update b --to 0.2.0").exits(0).prints(&["The same verbs"]);
    assert_eq!(
        team.desk.read("policies/both.yaml"),
        before.replace(&format!("0.1.0@{first}'"), &format!("0.2.0@{second}'"))
    );
    team.run("update").complains("would gain").prints(&[
        "a 0.1.0 → 0.3.0",
        "+ verb restart, which is not granted",
        "Updated",
    ]);
    team.refuses("remove a", "holds other documents too");
    team.refuses("update c", "has no policy named c");
}
