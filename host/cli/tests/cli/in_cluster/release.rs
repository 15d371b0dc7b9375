//! The steps of the release workflow that need no network, with a script in place of each platform's binary.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use super::tool;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_release_has_four_archives_and_a_chart_that_names_its_image_by_digest() {
    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("built");
    std::fs::write(&binary, format!("#!/bin/sh\necho unwedge {VERSION}\n")).unwrap();
    std::fs::set_permissions(&binary, std::fs::Permissions::from_mode(0o755)).unwrap();
    let run = |program: &str, args: &str| tool(Command::new(program).args(args.split(' ')).current_dir(&folder), "");
    let script = unwedge_dev::root().join("scripts/release").display().to_string();
    let digest = format!("sha256:{}", "a".repeat(64));
    let assets = format!("assets v{VERSION} dist localhost/unwedge {digest} https://localhost/unwedge");

    assert!(run(&script, "pack v0.0.0 dist linux-amd64 ./built").exits(1).stderr.contains("not that of the tag"));
    for platform in ["linux-amd64", "linux-arm64", "macos-amd64", "macos-arm64"] {
        assert!(run(&script, &assets).exits(1).stderr.contains(&format!("no archive for {platform}")));
        run(&script, &format!("pack v{VERSION} dist {platform} ./built")).exits(0);
    }
    run(&script, &assets).exits(0);
    run("helm", &format!("template dist/unwedge-{VERSION}.tgz --kube-version 1.34.0 --set-json providers=[]"))
        .prints(&[&format!(r#"image: "localhost/unwedge:{VERSION}@{digest}""#)]);
    run("cat", "dist/krew.yaml").prints(&["{os: darwin, arch: amd64}", "{os: linux, arch: arm64}"]);
    let sums =
        tool(Command::new("sha256sum").args(["--check", "SHA256SUMS"]).current_dir(folder.path().join("dist")), "");
    assert_eq!(sums.exits(0).stdout.lines().count(), 6);

    // Each file that the image copies in must be in its context.
    run(&script, &format!("context v{VERSION} dist image")).exits(0);
    let containerfile = std::fs::read_to_string(unwedge_dev::root().join("deploy/Containerfile")).unwrap();
    let copied: Vec<_> = containerfile.split_whitespace().filter(|word| word.contains("$TARGETARCH")).collect();
    assert_eq!(copied.len(), 3);
    for architecture in ["amd64", "arm64"] {
        for path in &copied {
            assert!(folder.path().join("image").join(path.replace("$TARGETARCH", architecture)).is_file(), "{path}");
        }
    }
}
