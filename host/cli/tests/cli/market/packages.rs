//! Folders of rules, Mappings and Catalogs, from `push` to `rollback`.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{OFFLINE, Registry, Team};
use crate::fixtures::{NOW, Patch, object, stream};
use crate::support::command::Outcome;

pub const RULE: &str = "# Pools need limits.
apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: limits}
spec:
  plugin: builtin:cel
  match: {providers: [karpenter], kinds: [pool]}
  settings:
    rules:
      - {code: no-limits, when: '!has(object.spec.limits)', verdict: warn, message: Set limits., propose: [notify]}
  mode: enforce
  allow: [notify, replace]
";

pub const MAPPING: &str = "apiVersion: unwedge.dev/v1
kind: Mapping
metadata: {name: racks}
spec:
  from: {apiVersion: acme.example/v1, kind: Rack, resource: racks}
  provider: acme
  kind: pool
  facts: {counts: {desired: spec.size, ready: status.ready}, faults: status.error}
";

pub const CATALOG: &str = "apiVersion: unwedge.dev/v1
kind: Catalog
metadata: {name: racks}
spec:
  errors:
    - {name: full, phrases: no free slot, transient: false, cause: The rack is full., move: Order one., example: no free slot}
";

const TEST: &str = "apiVersion: unwedge.dev/v1
kind: Test
metadata: {name: it fires}
spec:
  objects: [{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: np}, spec: {weight: 1}}]
  expect: [{subject: np, verdict: warn}]
";

pub fn objects() -> [Value; 2] {
    let rack = json!({"spec": {"size": 2}, "status": {"ready": 0, "error": "no free slot"}});
    [
        object("karpenter.sh/v1", "NodePool", "", "np", 10).with(json!({"spec": {"weight": 1}})),
        object("acme.example/v1", "Rack", "org", "r", 10).with(rack),
    ]
}

impl Team {
    /// `check` with no `--policies`.
    pub fn bare_check(&self) -> Outcome {
        self.run(&format!("check in --now {NOW} -o json"))
    }

    /// A team whose compile cache is the one that all tests share, since the CEL plugin takes long to compile.
    pub fn for_packages(host: &str) -> Self {
        let team = Self { shares_cache: true, ..Self::new(host) };
        team.workdir.write("in/pools.json", stream(&objects()));
        team
    }
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_folder_with_only_a_rule_is_pushed_added_run_updated_and_rolled_back() {
    let registry = Registry::new();
    let (maker, mut user) = (Team::for_packages(&registry.host), Team::for_packages(&registry.host));
    maker.write("limits/policy.yaml", RULE);
    maker.run("push limits HOST/acme/limits --key acme.key").complains("give the reference a tag");
    maker.run("push limits HOST/acme/limits:1.0.0 --key acme.key").exits(0);
    maker
        .tool("cosign verify --key acme.pub --insecure-ignore-tlog --allow-http-registry HOST/acme/limits:1.0.0")
        .exits(0);
    maker.tool("oras pull --plain-http HOST/acme/limits:1.0.0 --output got").exits(0);
    assert_eq!(maker.workdir.read("got/limits/policy.yaml"), RULE);

    user.run("add HOST/acme/limits").exits(0).prints(&[
        "limits 1.0.0\nPools need limits.",
        "may propose: notify\n",
        "spec.limits",
        "rules[no-limits].when: !has(object.spec.limits)",
        "signed by: acme.pub",
    ]);
    user.bare_check().says("limits", "np", "warn no-limits", &["Set limits."]);
    user.start().reaches("limits", "np", "warn no-limits");
    let running = user.runs(&["1.0.0"])["policies"][0].take();
    assert_eq!(running["plugin"], "limits");
    assert_eq!((&running["mode"], &running["allow"]), (&json!("observe"), &json!([])));

    let stricter = RULE.replace("verdict: warn", "verdict: reject").replace("[notify]}", "[notify, deny]}");
    maker.write("limits/policy.yaml", &stricter.replace("limits)", "limits) || !has(object.spec.weight)"));
    maker.run("push limits HOST/acme/limits:1.0.0 --key acme.key").complains("exists, with other content");
    maker.run("push limits HOST/acme/limits:1.1.0").exits(0);
    user.run("update").complains("is not signed");
    maker.tool(&format!("cosign sign --key acme.key {OFFLINE} HOST/acme/limits:1.1.0")).exits(0);
    user.run("list").exits(0).prints(&["1.1.0 is out"]);

    let manifest = user.workdir.read("policies/limits.yaml");
    user.write("policies/limits.yaml", &manifest.replace("allow: []", "allow: [deny]"));
    user.refuses("update", "would gain `deny`");
    user.write("policies/limits.yaml", &manifest);
    let updated = user.run("update");
    updated.exits(0).prints(&[
        "1.0.0 → 1.1.0",
        "+ verb deny, which is not granted",
        "+ reads spec.weight",
        "- rules[no-limits].verdict: warn",
        "+ rules[no-limits].verdict: reject",
    ]);
    assert!(!updated.stdout.contains("Set limits."), "{}", updated.stdout);
    user.workdir.reaches("limits", "np", "reject no-limits");
    user.runs(&["1.1.0"]);

    drop(registry);
    user.run("list").exits(0).prints(&["It is not known whether there is a newer version"]);
    user.run("rollback limits").exits(0).prints(&["1.1.0 → 1.0.0", "+ rules[no-limits].verdict: warn"]);
    user.workdir.reaches("limits", "np", "warn no-limits");
    assert_eq!(user.workdir.read("policies/limits.yaml"), manifest);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_mapping_with_a_catalog_is_pushed_listed_added_run_updated_and_rolled_back() {
    let registry = Registry::new();
    let (maker, mut user) = (Team::for_packages(&registry.host), Team::for_packages(&registry.host));
    let readme = "# Racks\r\n\r\nOur racks\r\nand their errors.\r\n\r\nMore.\r\n";
    maker.write("racks/mapping.yaml", MAPPING).write("racks/catalog.yml", CATALOG).write("racks/README.md", readme);
    maker.write("racks/cosign.key", "no part of it").write("racks/.env.json", "{}");
    maker.write("racks/README-demo/cosign.key", "no part of it");
    let publish = |version: &str, list: &str| {
        maker.run(&format!("push racks HOST/acme/racks:{version} --key acme.key")).exits(0);
        maker.write("list.txt", list).run("index build list.txt").exits(0);
    };
    publish("1.0.0", "HOST/acme/racks");
    maker
        .tool("cosign verify --key acme.pub --insecure-ignore-tlog --allow-http-registry HOST/acme/racks:1.0.0")
        .exits(0);
    maker.tool("oras pull --plain-http HOST/acme/racks:1.0.0 --output got").exits(0);
    let names = Vec::from_iter(maker.files("got").into_keys().map(|path| path.display().to_string()));
    assert_eq!(names, ["README.md", "catalog.yml", "mapping.yaml"].map(|name| format!("got/racks/{name}")));
    let hub = "site/artifacthub/racks/1.0.0/artifacthub-pkg.yml";
    let listed = unwedge_input::InputText::open(&maker.workdir.path(hub)).unwrap();
    let listed = unwedge_input::documents(&listed, |it| it.to_json()).unwrap().remove(0);
    for (key, value) in [
        ("name", "racks"),
        ("displayName", "racks"),
        ("version", "1.0.0"),
        ("description", "Our racks and their errors."),
    ] {
        assert_eq!(listed[key], value);
    }
    assert!(listed["createdAt"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok());
    assert!(listed["readme"].as_str().unwrap().ends_with("More."));

    user.configure(&format!("indexes: [{{name: acme, path: {}}}]", maker.workdir.path("site").display()));
    user.run("search racks.acme.example")
        .exits(0)
        .prints(&["acme/racks 1.0.0", "maps racks.acme.example; has a catalog"]);
    user.run("add racks").exits(0).prints(&["watches: racks.acme.example", "catalog racks.errors[full].cause"]);
    // Another manifest may name the provider that the package brings.
    user.write("policies/a.yaml", &RULE.replace("karpenter", "acme"));
    user.bare_check().exits(1).says("wedge", "r", "wedged not-ready", &["The rack is full."]).says(
        "limits",
        "r",
        "warn no-limits",
        &[],
    );
    let command = user.at_home(user.workdir.command("--files in"));
    user.workdir.spawn(command).ready();
    let says = |user: &Team, cause: &str| {
        user.workdir.expect("/v1/findings?policy=wedge", |it| it.to_string().contains(cause));
    };
    says(&user, "The rack is full.");
    user.workdir.expect("/v1/actions", |it| it.to_string().contains("mapping-not-granted"));

    maker.write("racks/catalog.yml", &CATALOG.replace("The rack is full.", "No slot is left."));
    maker.write("racks/shelves.yaml", &MAPPING.replace("Rack", "Shelf").replace("racks", "shelves"));
    maker.workdir.write("racks/README.md", b"Our caf\xe9's racks.");
    publish("1.1.0", "HOST/acme/racks\nHOST/acme/racks:1.0.0 withdrawn It is vague.");
    assert!(!maker.workdir.path(hub).exists() && maker.workdir.path(hub.replace("1.0.0", "1.1.0")).exists());
    let manifest = user.workdir.read("policies/racks.yaml");
    user.write("policies/racks.yaml", &manifest.replace("grant: []", "grant: [mappings]"));
    user.workdir.expect("/v1/actions", |it| !it.to_string().contains("mapping-not-granted"));
    user.refuses("update racks", "would use `grant` for shelves.acme.example");
    user.write("policies/racks.yaml", &manifest);
    user.run("update")
        .exits(0)
        .prints(&["+ watches shelves.acme.example", "+ catalog racks.errors[full].cause: No slot is left."]);
    says(&user, "No slot is left.");
    user.run("rollback racks").exits(0).prints(&["- watches shelves.acme.example"]);
    says(&user, "The rack is full.");

    // Without its key it stops, last good version and all.
    user.configure("trust: []");
    user.workdir.expect("/v1/policies", |it| it["mappings"] == json!([]) && it["catalogs"] == json!([]));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn push_refuses_a_folder_that_would_not_work_and_pushes_nothing() {
    let registry = Registry::new();
    let team = Team::for_packages(&registry.host);
    let plugin = |plugin| RULE.replace("builtin:cel", plugin);
    for (at, (name, text, why)) in [
        ("tests/a.yaml", TEST.replace("warn", "ok"), "has tests that fail"),
        ("tests/a.yaml", TEST.replace("expect", "expects"), "has tests that fail"),
        ("other.yaml", RULE.replace("name: limits", "name: other"), "is a second Policy"),
        ("two.yaml", [MAPPING, MAPPING].join("---\n"), "is also mapped"),
        ("policy.yaml", RULE.replace("!has(", "!has"), "rules"),
        ("policy.yaml", plugin("../plugin.wasm"), "is not within the package"),
        ("policy.yaml", plugin("oci://a.example/b:1"), "is not within the package"),
        ("policy.yaml", plugin("plugin.wasm"), "unwedge build"),
    ]
    .into_iter()
    .enumerate()
    {
        team.write(&format!("{at}/policy.yaml"), RULE).write(&format!("{at}/{name}"), &text);
        team.run(&format!("push {at} HOST/acme/limits:1.0.0 --key acme.key")).complains(why);
    }
    team.write("good/policy.yaml", RULE).write("good/tests/a.yaml", TEST);
    std::os::unix::fs::symlink(team.workdir.path("acme.key"), team.workdir.path("good/README.md")).unwrap();
    team.run("push good HOST/acme/limits:1.0.0").complains("is a link");
    team.run("pull HOST/acme/limits:1.0.0").complains("does not exist");

    std::fs::remove_file(team.workdir.path("good/README.md")).unwrap();
    let push = || team.run("push good HOST/acme/limits:1.0.0 --key acme.key -o json");
    let first = push();
    assert!(first.stderr.contains("Tests passed: 1"), "{}", first.stderr);
    team.write("good/policy.yaml", RULE);
    assert_eq!(push().exits(0).report()["digest"], first.report()["digest"]);
    team.run("pull HOST/acme/limits:1.0.0 copy").exits(0);
    team.run("test copy").exits(0);
    team.run("pull HOST/acme/limits:1.0.0 copy").complains("is there already");
    team.run("pull HOST/acme/limits:1.0.0 x.wasm").complains("with no component");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_cache_loses_only_what_is_unused_and_can_be_fetched_again() {
    let registry = Registry::new();
    let team = Team::new(&registry.host);
    team.write("racks/policy.yaml", CATALOG);
    let push = |version: &str| {
        let pushed = team.run(&format!("push racks HOST/acme/racks:{version} --key acme.key -o json"));
        let name = pushed.exits(0).report()["digest"].as_str().unwrap().replace(':', "-");
        team.workdir.path("home/.cache/unwedge/oci").join(name)
    };
    let [unused, imported, earlier, running, new] = ["1.0.0", "2.0.0", "3.0.0", "4.0.0", "5.0.0"].map(push);
    for args in [
        "pull HOST/acme/racks:1.0.0",
        "pull HOST/acme/racks:2.0.0 --export stick",
        "pull HOST/acme/racks:2.0.0 --from stick",
        "add HOST/acme/racks:3.0.0",
        "update racks --to 4.0.0",
    ] {
        team.run(args).exits(0);
    }
    let all = [&unused, &imported, &earlier, &running, &new];
    let age = |days: u64| {
        for file in all.iter().filter_map(|path| std::fs::File::open(path).ok()) {
            file.set_modified(SystemTime::now() - Duration::from_hours(24 * days)).unwrap();
        }
    };
    age(100);
    team.run("validate policies").exits(0);
    team.run("pull HOST/acme/racks:5.0.0").exits(0);
    assert_eq!(all.map(|path| path.exists()), [false, true, true, true, true]);
    age(40);
    team.run("prune --dry-run").exits(0).prints(&["Would delete 1 "]);
    team.run("prune --unused-for 50d").exits(0).prints(&["Deleted 0 "]);
    team.run("prune").exits(0).prints(&["Deleted 1 "]);
    assert_eq!(all.map(|path| path.exists()), [false, true, true, true, false]);
}
