//! Spoiled inputs for the registry's own formats.
#![cfg(test)]

use serde_json::json;
use unwedge_dev::fuzz::{one_of, rounds};
use unwedge_input::InputText;
use unwedge_registry::{Index, SignedArtifact, is_listed_name};

#[test]
fn any_index_that_reads_has_safe_names_and_writes_as_it_reads() {
    rounds(
        1000,
        one_of(vec![std::fs::read(unwedge_dev::root().join("host/cli/tests/released/0.1.0/site/index.json")).unwrap()]),
        |bytes| {
            let read = InputText::read("index", bytes).and_then(|source| Index::read(&source));
            if let Ok(index) = &read {
                assert!(index.policies.iter().all(|it| is_listed_name(&it.name) && !it.name.starts_with('.')));
                assert_eq!(
                    Index::read(&InputText::new("again", index.to_json())).unwrap().policies.len(),
                    index.policies.len()
                );
            }
            read.inspect_err(|problem| assert!(!problem.message.is_empty() && !problem.fix.is_empty())).is_ok()
        },
    );
}

#[test]
fn any_kept_plugin_unpacks_as_it_packs_or_not_at_all() {
    let header =
        json!({"version": 1, "digest": unwedge_registry::Digest::of(b"{}"), "signatures": [], "sizes": [2, 3]});
    rounds(3000, one_of(vec![format!("{header}\n{{}}abc").into()]), |bytes| {
        let packed = SignedArtifact::unpack(bytes).map(|artifact| artifact.pack());
        packed.inspect(|packed| assert_eq!(SignedArtifact::unpack(packed).unwrap().pack(), *packed)).is_some()
    });
}
