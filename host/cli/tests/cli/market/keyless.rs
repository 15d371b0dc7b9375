//! Keyless signatures by a test authority, in a real registry. The registry crate tests those of the real Sigstore.

use rcgen::SigningKey;
use serde_json::{Value, json};

use super::authority::{Authority, BUNDLE, Request, SIGNED_AT, SIGNS, base64, p256_key};
use super::{Registry, Team};

const ISSUER: &str = "https://issuer.localhost";
const WORKFLOW: &str = "https://git.localhost/acme/wedge/release.yaml@refs/tags/v0.1.0";
const ANY_TAG: &str = "https://git.localhost/acme/wedge/release.yaml@refs/tags/*";

fn trust(identity: &str) -> String {
    format!(
        "trust: [{{repositories: HOST/*, trustedRoot: root.json, keyless: [{{issuer: '{ISSUER}', identity: {identity}}}]}}]"
    )
}

/// A team that trusts the workflow at any tag, under the authority's root.
fn trusting(registry: &Registry, authority: &Authority) -> Team {
    let team = Team::new(&registry.host);
    team.workdir.write("root.json", authority.trusted_root());
    team.configure(&trust(&format!("'{ANY_TAG}'")));
    team
}

fn by_workflow(digest: &str) -> Request<'_> {
    Request { issuer: ISSUER, identity: WORKFLOW, digest, predicate_type: SIGNS, logged_at: SIGNED_AT }
}

fn attach(team: &Team, reference: &str, bundle: &Value) {
    team.workdir.write("bundle.json", bundle.to_string());
    team.tool(&format!("oras attach --plain-http --artifact-type {BUNDLE} {reference} bundle.json:{BUNDLE}")).exits(0);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_keyless_plugin_is_added_and_runs_until_its_identity_or_its_root_is_removed() {
    let mut registry = Registry::new();
    let authority = Authority::new();
    let mut team = trusting(&registry, &authority);
    let digest = team.push("0.1.0", "HOST/acme/wedge");
    team.refuses("add HOST/acme/wedge", "is not signed");
    attach(&team, "HOST/acme/wedge:0.1.0", &authority.sign(by_workflow(&digest)));
    team.tool(&format!(
        "cosign verify --trusted-root root.json --certificate-identity {WORKFLOW} --certificate-oidc-issuer {ISSUER} \
         --allow-http-registry HOST/acme/wedge:0.1.0"
    ))
    .exits(0);
    // A stranger's signature spoils no other.
    let stranger = Request { identity: "eve@mail.localhost", ..by_workflow(&digest) };
    attach(&team, "HOST/acme/wedge:0.1.0", &authority.sign(stranger));

    let signer = format!("{WORKFLOW} via {ISSUER}");
    team.run("add HOST/acme/wedge").exits(0).prints(&[WORKFLOW, ISSUER]);
    registry.stop();
    team.check().exits(1).says("wedge", "p", "wedged not-registered", &[]);
    team.run("list").exits(0).prints(&[WORKFLOW, ISSUER]);
    team.start();
    assert_eq!(team.runs(&["0.1.0"])["policies"][0]["signer"]["name"], signer);

    let trusted = trust(&format!("['ann@mail.localhost', '{ANY_TAG}']"));
    for removed in [trust("ann@mail.localhost"), trust("[]"), trust("null"), "trust: [{repositories: HOST/*}]".into()] {
        assert!(team.configure(&removed).runs(&[])["errors"].to_string().contains("are not trusted"), "{removed}");
        team.configure(&trusted).runs(&["0.1.0"]);
    }
    team.workdir.write("root.json", Authority::new().trusted_root());
    assert!(team.runs(&[])["errors"].to_string().contains("does not vouch for"));
    team.workdir.write("root.json", authority.trusted_root());
    team.runs(&["0.1.0"]);
    std::fs::remove_file(team.workdir.path("root.json")).unwrap();
    assert!(team.runs(&[])["errors"].to_string().contains("root.json cannot be read"));
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_keyless_signature_that_does_not_hold_is_refused_with_the_reason() {
    let registry = Registry::new();
    let authority = Authority::new();
    let team = trusting(&registry, &authority);
    let other_digest = team.push("0.2.0", "HOST/acme/wedge");
    let digest = team.push("0.1.0", "HOST/acme/wedge");
    let good = by_workflow(&digest);
    let without = |parent: &str, key: &str| {
        let mut bundle = authority.sign(good);
        bundle.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).unwrap();
        bundle
    };
    let entry = "/verificationMaterial/tlogEntries/0";
    let mut oldest_format = without(entry, "inclusionProof");
    oldest_format["mediaType"] = json!("application/vnd.dev.sigstore.bundle+json;version=0.1");
    let mut reused = authority.sign(good);
    reused["dsseEnvelope"] = authority.sign(good)["dsseEnvelope"].take();

    let cases = [
        (
            authority.sign(Request { identity: "eve@mail.localhost", ..good }),
            "the identity `eve@mail.localhost` and the issuer `https://issuer.localhost`, which are not trusted",
        ),
        (authority.sign(Request { issuer: "https://other.localhost", ..good }), "the issuer `https://other.localhost`"),
        (authority.sign(Request { identity: "eve\x1b[2J@mail.localhost", ..good }), "which are not trusted"),
        (
            without(entry, "inclusionPromise"),
            "no proof that it was made before its certificate's expiry at 2024-01-01T00:10:00Z",
        ),
        (authority.sign(Request { logged_at: SIGNED_AT + 3600, ..good }), "certificate had expired"),
        (without(entry, "inclusionProof"), "no proof that it is in a transparency log"),
        (without("/verificationMaterial", "tlogEntries"), "no proof that it is in a transparency log"),
        (oldest_format, "no proof that it is in a transparency log"),
        (authority.sign(by_workflow(&other_digest)), "was made for another artifact"),
        (Authority::new().sign(good), "that the trusted root does not vouch for"),
        (reused, "is not valid"),
        (authority.sign(Request { predicate_type: "https://slsa.dev/provenance/v1", ..good }), "is not signed"),
    ];
    for (number, (bundle, why)) in cases.iter().enumerate() {
        let reference = format!("HOST/acme/w{number}:0.1.0");
        team.tool(&format!("oras cp --from-plain-http --to-plain-http HOST/acme/wedge:0.1.0 {reference}")).exits(0);
        attach(&team, &reference, bundle);
        let refusal = team.run(&format!("add {reference}"));
        assert!(!refusal.complains(why).complains("Fix: ").stderr.contains('\x1b'));
    }
    assert!(team.files("policies").is_empty() && team.files("home/.cache/unwedge/oci").is_empty());
    attach(&team, "HOST/acme/w0:0.1.0", &authority.sign(good));
    team.run("add HOST/acme/w0:0.1.0").exits(0);

    let key = p256_key();
    let critical = json!({"type": "cosign container image signature", "image": {"docker-manifest-digest": digest}});
    let payload = json!({"critical": critical}).to_string();
    let annotations = json!({"payload.json": {
        "dev.cosignproject.cosign/signature": base64(key.sign(payload.as_bytes()).unwrap()),
        "dev.sigstore.cosign/certificate": authority.certify(&key, good).pem(),
    }});
    team.workdir.write("payload.json", payload).write("annotations.json", annotations.to_string());
    team.tool(&format!(
        "oras push --plain-http --annotation-file annotations.json HOST/acme/wedge:{}.sig \
         payload.json:application/vnd.dev.cosign.simplesigning.v1+json",
        digest.replace(':', "-")
    ))
    .exits(0);
    team.run("add HOST/acme/wedge:0.1.0").complains("legacy format").complains("using cosign 3");
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn pull_and_index_build_take_an_identity_from_cosigns_flags() {
    let registry = Registry::new();
    let authority = Authority::new();
    let team = trusting(&registry, &authority);
    let digest = team.push("0.1.0", "HOST/acme/wedge");
    attach(&team, "HOST/acme/wedge:0.1.0", &authority.sign(by_workflow(&digest)));
    let pull = "pull HOST/acme/wedge:0.1.0";
    let flags = |identity: &str| format!("--certificate-identity {identity} --certificate-oidc-issuer {ISSUER}");
    // The flags replace the config's trust, and its root too.
    team.refuses(&format!("{pull} {} --trusted-root root.json", flags("ann@mail.localhost")), "are not trusted");
    team.refuses(&format!("{pull} {}", flags(ANY_TAG)), "does not vouch for");
    team.refuses(&format!("{pull} {}", flags("*")), "--certificate-identity: must name somebody");
    team.refuses(&format!("{pull} --certificate-identity {ANY_TAG}"), "--certificate-oidc-issuer");

    team.configure("trust: []\nindexes: [{name: acme, path: site}]").write("policies.txt", "HOST/acme/wedge\n");
    let flags = format!("{} --trusted-root root.json", flags(ANY_TAG));
    let signer = format!("{WORKFLOW} via {ISSUER}");
    team.run(&format!("{pull} {flags}")).exits(0).prints(&[&format!("signed by {signer}")]);
    team.run(&format!("index build policies.txt --out site {flags}")).exits(0);
    assert!(team.workdir.read("site/index.html").contains(&format!("<dd>{signer}</dd>")));
    team.run("search wedge").exits(0).prints(&[WORKFLOW, ISSUER]);
}

#[cfg_attr(not(feature = "external"), ignore = "run it with scripts/test")]
#[test]
fn a_wrong_keyless_entry_is_named_by_its_field() {
    let team = Team::new("localhost:1");
    team.write("empty.json", r#"{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}"#);
    let keyless = "keyless: {issuer: 'https://a.localhost', identity: ann@a.localhost}";
    for (entry, why) in [
        ("keyless: [{issuer: 'https://a.localhost', identity: '*'}]", "keyless[0].identity: must name somebody"),
        ("keyless: [{issuer: 'https://*', identity: ann@a.localhost}]", "keyless[0].issuer: must be a URL"),
        ("keyless: [{issuer: github, identity: ann@a.localhost}]", "keyless[0].issuer: must be a URL"),
        ("keyless: [{issuer: 'https://a.localhost'}]", "keyless[0].identity"),
        ("keyless: [{identity: ann@a.localhost}]", "keyless[0].issuer"),
        (&format!("{keyless}, unsigned: true"), "has both `keyless` and `unsigned`"),
        (&format!("{keyless}, trustedRoot: lost.json"), "lost.json: cannot be read"),
        (&format!("{keyless}, trustedRoot: acme.key"), "acme.key: is no Sigstore trusted root"),
        (&format!("{keyless}, trustedRoot: empty.json"), "empty.json: is no Sigstore trusted root"),
    ] {
        team.configure(&format!("trust: [{{repositories: HOST/*, {entry}}}]")).refuses("validate", why);
    }
}
