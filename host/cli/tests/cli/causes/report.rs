//! One cause is one block.

use serde_json::{Value, json};

use super::{acme_box, on_acme};
use crate::fixtures::cluster_api::Capi;
use crate::fixtures::{MONTH, Patch};
use crate::support::command::Check;

const V: Capi = Capi::Newer;

fn report(errors: &[String], has_pool: bool) -> String {
    let mut objects = vec![V.cluster(true, MONTH)];
    objects.extend([V.deployment(errors.len() as u32), V.set(1, MONTH)].into_iter().filter(|_| has_pool));
    for (at, error) in errors.iter().enumerate() {
        objects.extend([on_acme(V, &format!("m{at}"), 60), acme_box(&format!("m{at}"), error, 60)]);
    }
    Check::of(&objects).text().stdout
}

#[test]
fn like_machines_fold_into_a_count_with_examples_with_or_without_their_pool() {
    let errors: Vec<_> = (0..2500).map(|at| format!("box m{at} found no slot in rack {}", at % 7)).collect();
    for (has_pool, also) in
        [(true, "2500 machines (such as m0, m1, m10)"), (false, "2499 machines (such as m1, m10, m100)")]
    {
        let text = report(&errors, has_pool);
        assert!(
            text.matches("WEDGED").count() == 1 && text.contains(also) && text.lines().count() < 25,
            "{text:.2000}"
        );
    }
}

#[test]
fn a_machine_with_another_cause_gets_a_block_of_its_own() {
    let text = report(&["no slot is free", "no slot is free", "the disk is on fire"].map(String::from), true);
    assert_eq!(text.matches("WEDGED").count(), 2, "{text}");
    for wanted in [
        "path: pool md → machine m0 → AcmeBox m0: no slot is free",
        "path: machine m2 → AcmeBox m2: the disk is on fire",
    ] {
        assert!(text.contains(wanted), "{text}");
    }
}

#[test]
fn pools_with_one_cause_share_a_block() {
    let failing = |pool: &str| -> [Value; 3] {
        let of_pool =
            json!({"metadata": {"ownerReferences": null, "labels": {"cluster.x-k8s.io/deployment-name": pool}}});
        [
            V.pool("MachineDeployment", pool, 1, MONTH),
            on_acme(V, pool, 60).with(of_pool),
            acme_box(pool, "no slot is free", 60),
        ]
    };
    let text = Check::of(&[failing("one"), failing("two")].concat()).text().stdout;
    assert!(text.matches("WEDGED").count() == 1 && text.contains("also: pool two, machine one, machine two"), "{text}");
}
