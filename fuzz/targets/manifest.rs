//! Any text as Mappings and Catalogs, and as the objects that they then read.
#![no_main]

use unwedge_input::{InputText, documents};
use unwedge_providers::{Catalog, Mapping, Options, Snapshot};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (source, mut options) = (InputText::new("in", text), Options::default());
    for (mapping, catalog) in documents(&source, |it| (Mapping::read(it), Catalog::read(it))).unwrap_or_default() {
        let refusals =
            [mapping.and_then(|it| options.mappings.add(it)), catalog.and_then(|it| options.catalogs.add(it))];
        assert!(refusals.into_iter().filter_map(Result::err).all(|it| !it.fix.is_empty()));
    }
    let mut snapshot = Snapshot::new(options, Vec::new());
    snapshot.add(&source);
    snapshot.finish();
});
