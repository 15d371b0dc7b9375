//! Against what oras and cosign read and write.

use serde_json::json;

use super::{OFFLINE, Registry, Team, wedge};
use crate::fixtures::manifest;

const CONFIG: &str = "application/vnd.wasm.config.v0+json";
const FORMS: [&str; 2] = ["--new-bundle-format=true", "--new-bundle-format=false"];

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn oras_and_cosign_read_what_we_push_and_the_same_bytes_give_the_same_digest() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    let digest = team.push("0.1.0", "oci://HOST/acme/wedge --key acme.key");
    assert_eq!(team.push("0.1.0", "HOST/elsewhere/wedge:latest"), digest);
    let manifest = team.tool("oras manifest fetch --plain-http HOST/acme/wedge:0.1.0").report();
    assert_eq!([&manifest["config"]["mediaType"], &manifest["layers"][0]["mediaType"]], [CONFIG, "application/wasm"]);
    let config = team.tool("oras manifest fetch-config --plain-http HOST/acme/wedge:0.1.0").report();
    assert_eq!((&config["os"], &config["layerDigests"]), (&json!("wasip2"), &json!([manifest["layers"][0]["digest"]])));
    assert!(config["component"]["exports"][0].is_string() && config["component"]["imports"][0].is_string());
    team.tool("oras pull --plain-http -o got HOST/acme/wedge:0.1.0").exits(0);
    assert!(std::fs::read(team.workdir.path("got/plugin.wasm")).unwrap() == wedge("0.1.0"));

    let verifies = |key| {
        team.tool(&format!(
            "cosign verify --key {key}.pub --insecure-ignore-tlog --allow-http-registry HOST/acme/wedge:0.1.0"
        ))
        .exit
            == 0
    };
    assert_eq!(["acme", "other"].map(verifies), [true, false]);
    // A second key adds its signature, and the first adds none again.
    let mut again = team.command("push plugin.wasm HOST/acme/wedge --key env://KEY");
    assert!(again.env("KEY", team.workdir.read("other.key")).output().unwrap().status.success());
    team.push("0.1.0", "HOST/acme/wedge --key acme.key");
    assert_eq!(["acme", "other"].map(verifies), [true, true]);
    let listed = team.tool(&format!("oras manifest fetch --plain-http HOST/acme/wedge:{}", digest.replace(':', "-")));
    assert_eq!(listed.report()["manifests"].as_array().unwrap().len(), 2);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn we_read_what_oras_pushes_and_verify_both_of_cosigns_forms() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.write("config.json", "{}").workdir.write("w.wasm", wedge("0.1.0"));
    let ways = [format!("--config config.json:{CONFIG}"), format!("--artifact-type {CONFIG}")];
    for (at, (way, form)) in ways.iter().zip(FORMS).enumerate() {
        let reference = format!("HOST/acme/w{at}:1");
        team.tool(&format!("oras push --plain-http {reference} {way} w.wasm:application/wasm")).exits(0);
        team.refuses(&format!("pull {reference}"), "is not signed");
        team.tool(&format!("cosign sign --key other.key {form} {OFFLINE} {reference}")).exits(0);
        team.refuses(&format!("pull {reference}"), "by no key that is trusted");
        team.tool(&format!("cosign sign --key acme.key {form} {OFFLINE} {reference}")).exits(0);
        team.run(&format!("pull {reference} got.wasm")).exits(0).prints(&["signed by acme.pub"]);
        assert!(std::fs::read(team.workdir.path("got.wasm")).unwrap() == wedge("0.1.0"));
    }
    for (layers, why) in [("w.wasm", "has a layer of type"), ("w.wasm:application/wasm config.json", "has 2 layers")] {
        team.tool(&format!("oras push --plain-http HOST/acme/odd:1 {layers}")).exits(0);
        team.refuses("pull HOST/acme/odd:1", why);
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_signature_copied_from_another_artifact_is_refused_and_so_is_an_attestation() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    for (at, (form, ending)) in FORMS.into_iter().zip(["", ".sig"]).enumerate() {
        let [good, bad] =
            ["0.1.0", "0.2.0"].map(|version| team.push(version, &format!("HOST/acme/w{at}")).replace(':', "-"));
        team.tool(&format!("cosign sign --key acme.key {form} {OFFLINE} HOST/acme/w{at}:0.1.0")).exits(0);
        team.tool(&format!("oras tag --plain-http HOST/acme/w{at}:{good}{ending} {bad}{ending}")).exits(0);
        team.refuses(&format!("pull HOST/acme/w{at}:0.2.0"), "made for another artifact");
        team.run(&format!("pull HOST/acme/w{at}:0.1.0")).exits(0);
    }
    team.push("0.1.0", "HOST/acme/scanned");
    team.write("scan.json", "{}")
        .tool(&format!(
            "cosign attest --key acme.key --type custom --predicate scan.json {OFFLINE} HOST/acme/scanned:0.1.0"
        ))
        .exits(0);
    team.refuses("pull HOST/acme/scanned:0.1.0", "is not signed");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_manifest_runs_only_what_the_operator_trusts_and_nothing_is_compiled_before() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.write("junk", "no component").tool("oras push --plain-http HOST/lab/junk:1 junk:application/wasm").exits(0);
    team.write("policies/w.yaml", &manifest("w", "oci://HOST/lab/junk:1", ""));
    team.refuses("check in --policies policies", "w.yaml:5: spec.plugin: oci://127.0.0.1");
    team.check().complains("is not signed");

    team.push("0.1.0", "HOST/lab/wedge");
    team.write("policies/w.yaml", &manifest("w", "OCI://HOST/lab/wedge:0.1.0", ""));
    team.configure("trust: [{repositories: HOST/acme/*, unsigned: true}]")
        .check()
        .complains("for which no key is trusted");
    team.configure("trust: [{repositories: HOST/lab/*, unsigned: true}]").check().exits(1);
    // What the cache holds was unsigned. The registry is asked again.
    let inline = json!([{"repositories": "HOST/lab/wedge", "keys": team.workdir.read("acme.pub")}]);
    team.configure(&format!("trust: {inline}")).check().complains("is not signed");
    team.push("0.1.0", "HOST/lab/wedge --key acme.key");
    team.check().exits(1);

    let (path, mut bytes) = team.files("home/.cache/unwedge/oci").pop_first().unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    team.workdir.write(path.to_str().unwrap(), &bytes);
    team.check().exits(1);
    team.workdir.write(path.to_str().unwrap(), &bytes);
    drop(registry);
    team.check().complains("has been altered");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_wrong_key_file_or_plugin_is_named_and_nothing_is_pushed() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.workdir.write("plugin.wasm", wedge("0.1.0"));
    team.refuses("push plugin.wasm HOST/acme/w --key acme.pub", "acme.pub: is a public key");
    team.refuses("push acme.pub HOST/acme/w", "acme.pub");
    team.refuses("pull HOST/acme/w:1 --key acme.key", "acme.key: is a private key");
    let wrong = team.command("push plugin.wasm HOST/acme/w --key acme.key").env("COSIGN_PASSWORD", "no").output();
    crate::support::command::Outcome::from(wrong.unwrap()).complains("does not open with that password");
    team.refuses("pull HOST/acme/w:0.1.0", "does not exist");
    team.configure("trust: [{repositories: HOST/*, keys: lost.pub}]").refuses("validate", "lost.pub: cannot be read");
}
