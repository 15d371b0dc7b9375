use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::command::{Check, Outcome, check};

const REJECT: &str = "reject disk-type-not-offered";

#[track_caller]
fn cluster(objects: &[Value], wanted: &str, parts: &[&str]) -> Outcome {
    let outcome = check(objects);
    outcome.says("disk-type", "c-ab12c", wanted, parts);
    outcome
}

#[test]
fn a_type_outside_the_table_is_rejected_in_any_spelling() {
    for (config, field, says) in [
        (json!({"rootVolumeType": "SATA"}), "rootVolumeType", "!default"),
        (json!({"dataVolumeType": "sata", "region": "EU-CH2"}), "dataVolumeType", "data disk is SATA"),
        (json!({"rootVolumeType": "GPSSD"}), "rootVolumeType", "GPSSD"),
        (json!({"dataVolumeType": null}), "dataVolumeType", "default"),
        (json!({"dataVolumeType": ""}), "dataVolumeType", "default"),
        (json!({"rootVolumeType": null, "root-volume-type": "SATA"}), "root-volume-type", "!default"),
        (json!({"rootVolumeType": "SATA", "driverName": "kd-x7z9q"}), "rootVolumeType", "SATA"),
        (json!({"rootVolumeType": "SATA", "region": null, "availabilityZone": "eu-ch2b"}), "rootVolumeType", "eu-ch2"),
    ] {
        let outcome = cluster(&[rancher(config)], REJECT, &[says, "Use SAS or SSD.", "!409"]);
        assert_eq!(
            outcome.exits(1).proposals("disk-type", "c-ab12c"),
            [format!("suggest spec.genericEngineConfig.{field} SAS")]
        );
    }
}

#[test]
fn other_types_regions_and_drivers_pass() {
    cluster(&[rancher(json!({"rootVolumeType": null, "root-volume-type": "ssd"}))], "ok offered", &[]);
    cluster(&[rancher(json!({"rootVolumeType": "SATA", "region": "eu-nl"}))], "ok not-checked", &[]);
    cluster(&[rancher(json!({"rootVolumeType": "SATA", "region": null}))], "ok not-checked", &["eu-de"]);
    let other = rancher(json!({"rootVolumeType": "SATA", "driverName": "kd-1"}))
        .with(json!({"status": {"driver": "huaweicce"}}));
    cluster(&[other], "none none", &[]);
}

#[test]
fn the_table_is_a_setting() {
    let objects = [rancher(json!({"region": "eu-nl"}))];
    let outcome = Check::of(&objects).builtin("disk-type", "regions: {eu-nl: [ssd]}").json();
    assert_eq!(outcome.proposals("disk-type", "c-ab12c"), ["suggest spec.genericEngineConfig.rootVolumeType SSD"]);
    Check::of(&objects)
        .builtin("disk-type", "regions: {'eu-*': [SSD]}")
        .json()
        .complains("is a glob. Fix: name each region");
}

#[test]
fn the_three_apis_give_one_subject_with_one_finding() {
    let kubernetes = rancher(json!({"rootVolumeType": "SATA"})).with(failing(CONFLICT));
    let steve = kubernetes.clone().with(json!({"id": "c-ab12c", "type": "management.cattle.io.cluster"}));
    let norman = json!({"type": "cluster", "id": "c-ab12c", "name": "shop", "uuid": "uid-c-ab12c", "created": ago(10),
        "driver": "otccce", "otccceEngineConfig": kubernetes["spec"]["genericEngineConfig"],
        "conditions": kubernetes["status"]["conditions"]});
    let collection = |item: &Value| json!({"type": "collection", "resourceType": item["type"], "data": [item]});
    let parts =
        ["root disk is SATA", "409 about a duplicate name is a symptom", "leftover CCE cluster c-ab12c", "empty"];
    let wanted = cluster(std::slice::from_ref(&kubernetes), REJECT, &parts).report()["findings"].clone();
    for objects in
        [vec![mirror(), kubernetes], vec![collection(&steve), steve_mirror(CONFLICT)], vec![collection(&norman)]]
    {
        assert_eq!(check(&objects).report()["findings"], wanted);
    }
}

#[test]
fn the_409_alone_is_a_wedge_and_sata_is_blamed_only_by_a_spec() {
    let alone = cluster(
        &[steve_mirror(CONFLICT)],
        "wedged duplicate-name-loop",
        &["Check whether a disk type is SATA", "leftover"],
    );
    assert_eq!(alone.exits(1).finding("disk-type", "c-ab12c")["subject"]["region"], "eu-ch2");
    assert_eq!(alone.proposals("disk-type", "c-ab12c"), [""; 0]);
    cluster(&[rancher(json!({})).with(failing(CONFLICT))], "wedged duplicate-name-loop", &["!SATA", "leftover"]);
    cluster(&[rancher(json!({"dataVolumeType": null})), steve_mirror(CONFLICT)], REJECT, &["409"]);
    cluster(
        &[steve_mirror(CONFLICT), cce("Cluster", "c-ab12c", 9)],
        "wedged duplicate-name-loop",
        &["(id 0a-c-ab12c)"],
    );
}

#[test]
fn a_mirror_without_the_409_proves_nothing() {
    cluster(&[mirror()], "unknown not-observed", &["management Cluster c-ab12c"]).exits(3);
    cluster(&[mirror().with(json!({"status": {"ready": true}}))], "none none", &[]).exits(0);
    let quota = steve_mirror("400 {\"errorCode\":\"CCE.01400013\",\"message\":\"volumes_SATA\"}");
    cluster(&[quota], "warn disks-refused", &["a full quota or a type that is not offered"]);
}

#[test]
fn in_cce_the_zone_names_the_region() {
    let pool = |zone| cce_pool(1, 1, 9).with(json!({"spec": {"nodeTemplate": cce_spec(zone, "SSD", "SATA")}}));
    let outcome = check(&[pool("eu-ch2b")]);
    outcome.says("disk-type", "p", REJECT, &["eu-ch2", "create a new pool"]);
    assert_eq!(outcome.proposals("disk-type", "p"), ["suggest spec.nodeTemplate.dataVolumes[1].volumetype SAS"]);
    check(&[pool("eu-de-01")]).says("disk-type", "p", "ok not-checked", &["eu-de"]);
    check(&[pool("random")]).says("disk-type", "p", "unknown not-observed", &["zone"]);
    check(&[pool("random"), cce_node("n", "Active", 9)]).says("disk-type", "p", REJECT, &[]);
    let plain = cce("Node", "n", 1).with(json!({"spec": cce_spec("eu-ch2a", "SATA", "SAS")}));
    check(&[plain]).says("disk-type", "n", REJECT, &["root disk"]);
}
