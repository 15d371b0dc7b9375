//! The rules and Mappings that ship in the built-in index.

use super::Team;
use crate::fixtures::manifest;

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn every_rule_and_mapping_of_the_library_is_found_and_can_be_added_or_copied() {
    let team = Team::for_packages("127.0.0.1:1");
    let found = team.run("search -o json").exits(0).report()["policies"].take();
    let files = ["rules", "mappings"].into_iter().flat_map(|name| unwedge_dev::root().join(name).read_dir().unwrap());
    for file in files.map(|it| it.unwrap().file_name().into_string().unwrap()) {
        let Some(name) = file.strip_suffix(".yaml") else { continue };
        let listed = found.as_array().unwrap().iter().find(|it| it["name"] == format!("builtin/{name}"));
        assert!(listed.unwrap()["versions"][0]["summary"].as_str().unwrap().ends_with('.'), "{name}");
    }

    // A folder of that name is not read unless `add` has written to it.
    team.write("policies/theirs.yaml", "kind: ClusterPolicy");
    assert_eq!(team.bare_check().report()["errors"], serde_json::json!([]));
    team.write("policies/theirs.yaml", &manifest("theirs", "builtin:capacity", ""));
    team.run("add nodepool-limits").exits(0).prints(&["It observes, and is granted nothing."]);
    team.bare_check().exits(1).says("nodepool-limits", "np", "reject no-limits", &[]);
    team.run("add metal3").exits(0).prints(&["watches: baremetalhosts.metal3.io"]);
    team.run("list").exits(0).prints(&["maps baremetalhosts.metal3.io; not granted"]);
    team.write("policies/metal3.yaml", &(team.workdir.read("policies/metal3.yaml") + "  match: {regions: [a]}\n"));
    team.run("validate policies").complains("spec.match: would have no effect");
    team.run("remove metal3").exits(0);

    team.run("add disk-type").exits(0);
    let listed = team.run("list -o json").exits(0).report()["policies"].take();
    let inherited = listed.as_array().unwrap().iter().find(|it| it["name"] == "disk-type").unwrap();
    assert!(inherited["allow"].as_array().unwrap().contains(&"notify".into()), "{inherited}");

    team.run("add gardener").complains("unwedge pull builtin:gardener policies/gardener");
    team.run("pull builtin:gardener policies/gardener").exits(0);
    team.run("validate policies").exits(0).prints(&["mappings 3"]);
}
