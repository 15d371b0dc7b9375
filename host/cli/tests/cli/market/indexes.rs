use axum::response::IntoResponse;
use serde_json::{Value, json};

use super::{Registry, Team};
use crate::support::command::Check;
use crate::support::stand_in::StandIn;

fn edit(team: &Team, path: &str, change: impl FnOnce(&mut Value)) {
    let mut index = serde_json::from_str(&team.workdir.read("site/index.json")).unwrap();
    change(&mut index);
    team.workdir.write(path, index.to_string());
}

/// It has published two versions, and reads its own index as `acme`.
fn published(registry: &Registry) -> Team {
    let team = Team::new(&registry.host);
    ["0.1.0", "0.2.0"].iter().for_each(|version| _ = team.push(version, "HOST/acme/wedge --key acme.key"));
    team.write("list", "\u{feff}# Ours.\r\nHOST/acme/wedge # all of it\r\n\r\noci://HOST/acme/wedge:0.1.0")
        .run("index build list")
        .exits(0);
    team.configure("indexes: [{name: acme, path: site}]");
    team
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn the_built_in_policies_are_found_and_added_with_no_setup() {
    let found = Check::command(["search", "DELETION"]).json().report();
    assert_eq!(
        found["policies"].as_array().unwrap().iter().map(|it| &it["name"]).collect::<Vec<_>>(),
        ["builtin/stuck-deletion"]
    );
    let team = Team::new("localhost");
    for name in unwedge_loader::builtin_names() {
        let flags = if name == "disk-type" { " --set regions={}" } else { "" };
        team.run(&format!("add {name}{flags}")).exits(0);
    }
    team.check().exits(1).says("wedge", "p", "wedged not-registered", &[]);
    team.refuses("add wedge", "is there already");
    team.refuses("add wedge --as ../out", "cannot be a policy's name");
    team.refuses("add wedge --as w --set warnAfter=soon", "warnAfter: must be a duration");
    team.refuses("add wegde", "did you mean `wedge`?");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn no_index_shadows_a_name_confers_trust_or_passes_an_old_version_off_as_new() {
    let registry = Registry::new();
    let team = published(&registry);
    team.refuses("add wedge", "name one of builtin/wedge, acme/wedge");
    team.configure("trust: []\nindexes: [{name: acme, path: site}]")
        .refuses("add acme/wedge", "for which no key is trusted");
    team.configure("indexes: [{name: Builtin, path: site}]").refuses("search", "is the name of another index");
    team.configure("indexes: [{name: acme, path: site}, {name: rival, path: rival.json}]");
    team.run("add acme/wedge@0.2.0").exits(0);
    team.refuses("add capacity", "rival.json: cannot be read");

    let elsewhere = team.push("0.9.0", "HOST/rival/wedge --key acme.key");
    let unlisted = team.push("0.8.0", "HOST/acme/wedge:dev --key acme.key");
    let listing = |version: &str, place: &str, digest: &str| json!([{"version": version, "plugin": format!("{}/{place}/wedge@{digest}", team.host)}]);
    edit(&team, "rival.json", |it| {
        it["policies"][0]["versions"] = listing("0.8.0", "acme", &unlisted);
        it["withdrawn"] = json!([{"plugin": format!("{}/acme/wedge", team.host)}]);
    });
    team.run("update").exits(0).prints(&["up to date"]);
    team.configure("indexes: [{name: acme, path: bent.json}]");
    edit(&team, "bent.json", |it| it["policies"][0]["versions"] = listing("0.9.0", "rival", &elsewhere));
    team.run("update").exits(0).prints(&["up to date"]);
    edit(&team, "bent.json", |it| it["policies"][0]["versions"][1]["version"] = json!("9.0.0"));
    team.run("update").complains("is offered as version 9.0.0, and is 0.1.0");

    team.configure("indexes: [{name: acme, path: site}]");
    team.push("0.4.0", "HOST/acme/wedge:0.1.0 --force --key acme.key");
    team.refuses("add acme/wedge@0.1.0 --as old", "has moved since its index was built");
    let before = team.files("site");
    team.run("index build list")
        .complains("list:2: oci://127.0.0.1")
        .complains("has moved since the index was last built");
    assert!(team.files("site") == before);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_withdrawn_version_is_not_taken_and_its_users_are_told() {
    let registry = Registry::new();
    let team = published(&registry);
    team.run("add acme/wedge").exits(0).prints(&["wedge 0.2.0"]);
    team.write("list", "HOST/acme/wedge\nHOST/acme/wedge:0.2.0 withdrawn It flags <b>all</b>.")
        .run("index build list")
        .exits(0);
    assert!(team.workdir.read("site/index.html").contains("It flags &lt;b&gt;all&lt;/b&gt;."));
    ["list", "update"]
        .iter()
        .for_each(|args| _ = team.run(args).exits(1).prints(&["withdrawn by the index acme: It flags"]));
    team.run("search wedge").prints(&["acme/wedge 0.1.0"]);
    team.refuses("add HOST/acme/wedge:0.2.0 --as again", "is withdrawn");
    team.run("update wedge --to 0.1.0").exits(0);
    team.run("update wedge --to 0.1.0").exits(0).prints(&["wedge is at 0.1.0 already."]);
    team.run("index build list --out fresh").exits(0);
    team.push("0.2.0", "HOST/acme/wedge:stable");
    team.configure("indexes: [{name: acme, path: fresh}]").refuses("add HOST/acme/wedge:stable --as s", "is withdrawn");
    team.run("update").exits(0).prints(&["up to date"]);
    team.refuses("update wedge --to 0.2.0", "is withdrawn");

    team.write("list", "HOST/acme/wedge\nHOST/acme/wedge:0.1.0 withdrawn Too old.")
        .run("index build list --out other")
        .exits(0);
    team.configure("indexes: [{name: acme, path: other}]");
    team.run("update --dry-run").exits(1).prints(&["0.1.0 → 0.2.0", "The version in use is withdrawn"]);
    team.run("update").exits(0);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_broken_index_is_named_and_its_text_stays_text() {
    let registry = Registry::new();
    let team = published(&registry);
    let page = team.workdir.read("site/index.html");
    for part in [
        "stopped making progress",
        "wedgedAfter",
        "notify, suggest, replace, recycle",
        "acme.pub",
        "<td>0.1.0",
        "<td>0.2.0",
    ] {
        assert!(page.contains(part), "{part} in {page}");
    }
    team.run("add acme/wedge@0.1.0").exits(0);
    team.configure("indexes: [{name: acme, path: odd.json}]");
    for name in ["../../escape", ".hidden", "a/b", "a\nb", "A b"] {
        edit(&team, "odd.json", |it| it["policies"][0]["name"] = json!(name));
        team.refuses(&format!("add acme/{}", name.replace(' ', "")), "policies[0].name: is not a plain name");
    }
    for text in [
        "",
        "<html>",
        "{\"apiVersion\": \"unwedge.dev/v1\", \"kind\": \"Ind",
        "{\"apiVersion\": \"unwedge.dev/v2\", \"kind\": \"Index\"}",
    ] {
        team.write("odd.json", text).refuses("update", "odd.json");
        team.run("search").complains("odd.json").prints(&["builtin/wedge"]);
    }
    let hostile = "\u{1b}[2J\u{202e}\nmode: enforce <script>";
    edit(&team, "odd.json", |it| {
        it["later"] = json!(1);
        it["withdrawn"] = json!([{"plugin": format!("{}/acme/wedge:0.1.0", team.host), "reason": hostile}]);
        ["/summary", "/verbs/0", "/signer/name"]
            .iter()
            .for_each(|at| *it["policies"][0]["versions"][0].pointer_mut(at).unwrap() = json!(hostile));
    });
    for args in ["search", "search -o json", "list"] {
        let shown = Into::<crate::support::command::Outcome>::into(
            team.command(args).env("CLICOLOR_FORCE", "1").output().unwrap(),
        );
        assert!(
            !["\u{1b}[2J", "\u{202e}", "\nmode"].iter().any(|it| shown.prints(&["<script>"]).stdout.contains(it)),
            "{args}"
        );
    }

    // The same from a plugin, in the page and in the manifest that is written.
    let mut wasm = super::wedge("0.5.0");
    let (old, new) = (b"Finds pools, machines", b"<img src=x>\nkind: x\n#");
    let at = wasm.windows(old.len()).position(|it| it == old).unwrap();
    wasm[at..at + old.len()].copy_from_slice(new);
    team.workdir.write("plugin.wasm", wasm);
    team.run("push plugin.wasm HOST/acme/wedge --key acme.key").exits(0);
    team.run("index build list --title </title><i>").exits(0);
    let page = team.workdir.read("site/index.html");
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img") && !page.contains("<i>"));
    team.run("add HOST/acme/wedge:0.5.0 --as odd").exits(0);
    assert!(team.workdir.read("policies/odd.yaml").starts_with("# Its author says: <img src=x> kind: x #"));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn an_index_is_read_over_https_and_plain_http_is_for_loopback() {
    let registry = Registry::new();
    let team = published(&registry);
    let server = StandIn::<String>::new(|index, _, _| index.clone().into_response());
    server.script().state = team.workdir.read("site/index.json");
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let url = format!("https://{}/team", server.serve(Some(&own)));
    team.configure(&format!("indexes: [{{name: acme, url: '{url}'}}]"))
        .refuses("add acme/wedge", "the index acme: cannot be reached");
    team.write("ca.pem", &own.cert.pem())
        .configure(&format!("indexes: [{{name: acme, url: '{url}', caFile: ca.pem}}]"));
    team.run("add acme/wedge").exits(0);
    assert_eq!(server.asked("/team/index.json").len(), 1);

    let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let of_ca = rcgen::CertifiedKey { cert: params.self_signed(&own.signing_key).unwrap(), ..own };
    let url = format!("https://{}/team", server.serve(Some(&of_ca)));
    team.write("ca.pem", &of_ca.cert.pem())
        .configure(&format!("indexes: [{{name: acme, url: '{url}', caFile: ca.pem}}]"))
        .refuses("add acme/wedge --as other", "a server needs one that is issued with `CA:FALSE`");
    team.configure("indexes: [{name: acme, url: 'http://index.invalid'}]")
        .refuses("validate", "indexes[0].url: must be an https URL");
}
