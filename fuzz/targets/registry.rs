//! Any bytes as an index, a cached plugin or a reference.
#![no_main]

use unwedge_input::Source;
use unwedge_market::{Index, Parcel, Reference, is_listed_name};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(index) = Source::read("index", bytes).and_then(|source| Index::read(&source)) {
        assert!(index.policies.iter().all(|it| is_listed_name(&it.name)));
        assert!(Index::read(&Source::new("again", index.to_json())).is_ok());
    }
    if let Some(packed) = Parcel::unpack(bytes).map(|it| it.pack()) {
        assert_eq!(Parcel::unpack(&packed).map(|it| it.pack()), Some(packed));
    }
    if let Ok(reference) = String::from_utf8_lossy(bytes).parse::<Reference>() {
        assert_eq!(reference.to_string().parse::<Reference>().ok(), Some(reference));
    }
});
