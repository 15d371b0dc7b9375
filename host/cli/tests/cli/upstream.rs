//! The fixtures and patches against the projects' own CRDs, which `scripts/check-crds` names.

use reqwest::Method;
use serde_json::{Value, json};
use unwedge_input::{InputText, documents, files};

use crate::fixtures::cluster_api::{VERSIONS, paused};
use crate::fixtures::karpenter::{claim, pool, unhealthy};
use crate::fixtures::{Patch, annotated};
use crate::kubernetes::server::Server;

fn read(path: &std::path::Path) -> Vec<Value> {
    let each = files(path).into_iter().map(|file| InputText::open(&file.unwrap()).unwrap());
    each.flat_map(|source| documents(&source, |it| it.to_json()).unwrap()).collect()
}

/// The CRD for the kind of this object, in that version alone, since no conversion webhook runs. With no status
/// subresource, one write is checked whole.
pub fn crd(like: &Value) -> Option<Value> {
    static ALL: std::sync::LazyLock<Vec<Value>> =
        std::sync::LazyLock::new(|| std::env::var_os("UNWEDGE_CRDS").map(|it| read(it.as_ref())).unwrap_or_default());
    let (group, version) = like["apiVersion"].as_str()?.split_once('/')?;
    let crd = ALL.iter().find(|it| it["spec"]["group"] == group && it["spec"]["names"]["kind"] == like["kind"])?;
    let own = crd["spec"]["versions"].as_array()?.iter().find(|it| it["name"] == version)?;
    let own = own.clone().with(json!({"storage": true, "subresources": null}));
    Some(crd.clone().with(json!({"spec": {"versions": [own], "conversion": null}, "status": null})))
}

#[test]
#[ignore = "needs the upstream CRDs: run scripts/check-crds"]
fn the_upstream_schemas_accept_the_fixtures_and_the_nudge() {
    for v in VERSIONS {
        let (server, machine) = (Server::new(), || v.joined("m", 9));
        let states =
            [v.failed("CreateError", "no"), v.draining(9, "* Pod a/b"), v.node_is("Unknown", "ConnectionDown", 1)];
        let others = [v.deployment(1).with(paused()), v.set(1, 9), v.machine("m", 9), v.launched("m", 9), machine()];
        let karpenter = (0..4).map(|steps| claim("n", 9, steps)).chain([pool(), pool().with(unhealthy(9))]);
        let example =
            read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/incidents/osm-stale-secret.yaml").as_ref());
        let example = example.into_iter().flat_map(|it| it["items"].as_array().cloned().unwrap_or(vec![it]));
        let kubermatic: Vec<_> = example.filter(|it| it["apiVersion"] == "cluster.k8s.io/v1alpha1").collect();
        for object in states
            .map(|state| machine().with(state))
            .into_iter()
            .chain(others)
            .chain(karpenter)
            .chain(kubermatic.clone())
        {
            assert!(crd(&object).is_some(), "the folder has no CRD for {} {}", object["apiVersion"], object["kind"]);
            server.define(&object);
            server.apply(object.with(json!({"metadata": {"deletionTimestamp": null, "resourceVersion": null}})));
        }
        let deployment = kubermatic.iter().find(|it| it["kind"] == "MachineDeployment").unwrap();
        let (before, path) = (server.get(deployment), Server::path(deployment));
        let only_if =
            json!({"uid": before["metadata"]["uid"], "resourceVersion": before["metadata"]["resourceVersion"]});
        server.succeed(Method::PATCH, &path, &json!({"metadata": only_if}).with(annotated("unwedge.dev/nudge", "1")));
        let after = server.get(deployment);
        assert_eq!(
            (&after["spec"], &after["metadata"]["annotations"]["unwedge.dev/nudge"]),
            (&before["spec"], &json!("1"))
        );
    }
}
