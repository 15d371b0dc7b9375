//! Any bytes as an index, a cached plugin or a reference.
#![no_main]

use unwedge_input::InputText;
use unwedge_registry::{Index, Reference, SignedArtifact, is_listed_name};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(index) = InputText::read("index", bytes).and_then(|source| Index::read(&source)) {
        assert!(index.policies.iter().all(|it| is_listed_name(&it.name)));
        assert!(Index::read(&InputText::new("again", index.to_json())).is_ok());
    }
    if let Some(packed) = SignedArtifact::unpack(bytes).map(|it| it.pack()) {
        assert_eq!(SignedArtifact::unpack(&packed).map(|it| it.pack()), Some(packed));
    }
    if let Ok(reference) = String::from_utf8_lossy(bytes).parse::<Reference>() {
        assert_eq!(reference.to_string().parse::<Reference>().ok(), Some(reference));
    }
});
