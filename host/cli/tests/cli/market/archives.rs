//! Archives that `push` would never make, published with oras.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::packages::CATALOG;
use super::{Registry, Team};

/// A header is filled in by hand, since the `tar` crate refuses to write most of these paths.
fn entry(path: &str, kind: EntryType, size: u64, content: &str) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_link_name("../../outside").unwrap();
    header.set_cksum();
    let mut bytes = header.as_bytes().to_vec();
    content
        .as_bytes()
        .chain(std::io::repeat(0))
        .take(content.len().next_multiple_of(512) as u64)
        .read_to_end(&mut bytes)
        .unwrap();
    bytes
}

fn file(path: &str) -> Vec<u8> {
    entry(path, EntryType::Regular, CATALOG.len() as u64, CATALOG)
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_archive_with_an_escaping_path_a_link_or_too_much_in_it_is_refused_before_anything_is_written() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.configure("trust: [{repositories: HOST/*, unsigned: true}]");
    let publish = |more: Vec<u8>| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&[file("p/policy.yaml"), more].concat()).unwrap();
        team.workdir.write("p", packed.finish().unwrap());
        let layer = "p:application/vnd.unwedge.package.layer.v1.tar+gzip";
        let about =
            "--artifact-type application/vnd.unwedge.package.v1 --annotation org.opencontainers.image.version=1.0.0";
        team.tool(&format!("oras push --plain-http HOST/acme/p:1.0.0 {about} {layer}")).exits(0);
    };
    let plain = "is not a plain one inside its folder";
    for (more, why) in [
        (file("p/../../outside.md"), plain),
        (file("/p/outside.md"), plain),
        (file("other/a.md"), plain),
        (file("p/a\\..\\b.md"), plain),
        (file("p/.git/config"), plain),
        (file("p/\x1b[2J.md"), plain),
        (entry("p/a", EntryType::Symlink, 0, ""), "is a link"),
        (entry("p/a", EntryType::Link, 0, ""), "is a link"),
        (entry("p/a", EntryType::Fifo, 0, ""), "is a link or a device"),
        (file("p/policy.yaml"), "twice"),
        (file("p/policy.yaml/a.md"), "twice"),
        (entry("p/a.md", EntryType::Regular, 256 << 20, ""), "more than the limit of 256 MiB"),
        (entry("p/a.md", EntryType::Regular, 4096, "cut short"), "is not a whole gzipped tar"),
        ((0..1000).flat_map(|at| file(&format!("p/{at}.md"))).collect(), "more than the limit of 1000 files"),
    ] {
        publish(more);
        team.refuses("add HOST/acme/p:1.0.0", why);
        team.refuses("pull HOST/acme/p:1.0.0 out/p --export out/stick", why);
        assert!(!team.workdir.path("out").exists(), "{why}");
    }
    publish(file("p/docs/a.md"));
    team.run("pull HOST/acme/p:1.0.0 out/p").exits(0);
    assert_eq!(team.workdir.read("out/p/docs/a.md"), CATALOG);
}
