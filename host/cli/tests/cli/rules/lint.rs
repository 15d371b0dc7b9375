//! Manifests in a repository, which were never applied.

use serde_json::json;

use super::pools;
use crate::support::command::Check;

const NO_LIMITS: &str = "!has(object.spec.limits)";

fn pool(class: &str, more: &str) -> String {
    format!(
        "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: general\nspec:\n  template:\n    spec:\n      \
         nodeClassRef:\n        group: karpenter.k8s.aws\n        kind: EC2NodeClass\n        name: {class}\n{more}"
    )
}

fn limited(class: &str) -> String {
    pool(class, "  limits: {cpu: 1}\n")
}

fn class(name: &str) -> String {
    format!("apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata: {{name: {name}}}\nspec: {{role: a}}\n")
}

fn lint(files: &[(&str, &str)]) -> Check {
    files.iter().fold(Check::command(["lint", "repo"]), |check, (name, text)| check.file(&format!("repo/{name}"), text))
}

#[test]
fn namesakes_are_both_judged_and_each_finding_has_its_file_and_line() {
    let wrong = format!("# The EU's pool.\n{}---\n{}", class("a"), pool("a", ""));
    for [one, other] in [["eu/p.yaml", "us/p.yaml"], ["eu.yaml", "us.yaml"]] {
        let outcome = lint(&[(one, &wrong), (other, &limited("a"))]).rule(pools(), NO_LIMITS).text();
        outcome
            .exits(1)
            .prints(&[&format!("repo/{one}:7: reject: NodePool general: Not so. [own/own]"), ": 1 finding."]);
    }
}

#[test]
fn a_repository_with_nothing_relevant_or_nothing_wrong_passes() {
    let deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\n";
    let others = [("a.yaml", deployment), ("broken.yaml", "a: [\n"), ("chart/a.yaml", "{{- if .Values.a }}\n")];
    lint(&others).text().exits(0).prints(&["no cluster, pool or template to lint"]);
    lint(&[("p.yaml", &limited("a"))]).rule(pools(), NO_LIMITS).text().exits(0).prints(&["Linted 1 object"]);
    Check::command(["lint", "-"]).text().complains("is empty");
    Check::command(["lint", "absent"]).text().complains("cannot be read");
}

#[test]
fn a_misspelt_kind_or_group_does_not_pass_as_another_tools_object() {
    for (right, wrong) in [("kind: NodePool", "kind: NodPool"), ("karpenter.sh/", "karpentr.sh/")] {
        let text = limited("a").replace(right, wrong);
        lint(&[("p.yaml", &text)])
            .text()
            .complains("p.yaml:2: kind: is no known kind")
            .complains("`NodePool.karpenter.sh`");
    }
    lint(&[("p.yaml", &limited("a").replace("kind: NodePool", "kind: NodeOverlay"))]).text().exits(0);
}

#[test]
fn a_reference_is_missing_only_where_its_kind_is_kept() {
    let pool = limited("pinnde");
    let says = |files: &[(&str, &str)]| lint(&[&[("eu/p.yaml", &*pool)], files].concat()).text();
    says(&[("eu/c.yaml", &class("pinned"))]).exits(1).prints(&["repo/eu/p.yaml:11: reject", "did you mean `pinned`?"]);
    says(&[("classes/c.yaml", &class("pinned"))]).exits(1);
    says(&[("eu/c.yaml", &class("pinned")), ("us/c.yaml", &class("pinnde"))]).exits(1);
    says(&[("classes/c.yaml", &class("pinnde"))]).exits(0);
    says(&[]).exits(0);
}

#[test]
fn an_overlay_finds_its_bases_objects_and_a_rule_reads_them() {
    let files = [
        ("base/c.yaml", class("a")),
        ("prod/kustomization.yaml", "resources: [../base, p.yaml]".into()),
        ("prod/p.yaml", format!("{}---\n{}", limited("a"), class("gpu"))),
    ];
    let files = files.each_ref().map(|(name, text)| (*name, text.as_str()));
    lint(&files).text().exits(0);
    let when = "subject.linked.needs.exists(class, class.object.spec.role == 'a')";
    lint(&files).rule(pools(), when).text().exits(1).prints(&["repo/prod/p.yaml:1: reject"]);
    lint(&files).rule(json!({"kinds": ["machine"]}), "true").text().exits(0).prints(&["they need a status: own."]);
}

#[test]
fn a_manifest_is_joined_as_cluster_apis_controllers_will_join_it() {
    let manifests = [
        "kind: Cluster, metadata: {name: c}, spec: {controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: cp}}",
        "kind: MachineDeployment, metadata: {name: ahead}, spec: {clusterName: c, template: {spec: {version: v1.35.0}}}",
        "kind: MachineHealthCheck, metadata: {name: a}, spec: {clusterName: c, selector: {matchLabels: {cluster.x-k8s.io/deployment-name: ahead}}}",
        "kind: MachineHealthCheck, metadata: {name: b}, spec: {clusterName: c, selector: {matchLabels: {cluster.x-k8s.io/control-plane: ''}}}",
    ];
    let mut text =
        String::from_iter(manifests.map(|own| format!("{{apiVersion: cluster.x-k8s.io/v1beta2, {own}}}\n---\n")));
    text += "{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: cp}, spec: {version: v1.33.1}}";
    let with = |rule: &str| {
        let path = unwedge_dev::root().join(format!("rules/{rule}.yaml"));
        lint(&[("c.yaml", &text)]).args(["--policies", path.to_str().unwrap()]).text()
    };
    with("capi-version-skew").prints(&["MachineDeployment ahead", ": 1 finding."]);
    with("capi-health-check").exits(0).prints(&[": 0 findings.\n"]);
}

#[test]
fn a_template_or_class_that_nothing_names_is_judged_once() {
    let template = "apiVersion: infrastructure.cluster.x-k8s.io/v1beta2\nkind: AWSMachineTemplate\nmetadata: {name: t}\nspec: {role: a}\n";
    let named = format!("{}---\n{}---\n{}", limited("a"), limited("a").replace("general", "other"), class("a"));
    let files = [("t.yaml", template), ("named.yaml", &named), ("alone.yaml", &class("b"))];
    let report =
        lint(&files).rule(json!({"kinds": ["prerequisite"]}), "object.spec.role == 'a'").json().exits(1).report();
    let names =
        Vec::from_iter(report["findings"].as_array().unwrap().iter().map(|finding| &finding["subject"]["name"]));
    assert_eq!(names, ["b", "a", "t"]);
}

#[test]
fn an_unrendered_template_is_named_and_a_patch_is_passed_over() {
    for template in [
        pool("{{ .Values.class }}", ""),
        pool("\"{{ .Release.Name }}\"", ""),
        format!("{{{{- range .items }}}}\n{}{{{{- end }}}}\n", limited("a")),
        pool("a", "  replicas: ${COUNT}\n"),
    ] {
        lint(&[("p.yaml", &template)]).text().complains("is a template that has not been rendered");
    }
    let overlay = [("prod/kustomization.yaml", "patches:\n- path: ./p.yaml\n"), ("prod/p.yaml", &pool("a", ""))];
    lint(&overlay).rule(pools(), NO_LIMITS).text().exits(0).prints(&["only a part of an object: repo/prod/p.yaml"]);
}

#[test]
fn each_format_keeps_a_files_name_and_a_message_as_text() {
    let print = |format| {
        let check = lint(&[("a <b>,%.yaml", &pool("a", "").replace("general", "\"x<\\n::error::{0}\""))]);
        check.rule(pools(), NO_LIMITS).args(["-o", format]).text()
    };
    let sarif = print("sarif").exits(1).report();
    let result = &sarif["runs"][0]["results"][0];
    let place = json!({"artifactLocation": {"uri": "repo/a%20%3Cb%3E%2C%25.yaml"}, "region": {"startLine": 1}});
    assert_eq!([&result["ruleId"], &result["locations"][0]["physicalLocation"]], [&json!("own/own"), &place]);
    assert!(result["message"]["text"].as_str().unwrap().contains("{{0}}"));
    print("junit").exits(1).prints(&[r#"tests="1" failures="1" errors="0""#, r#"file="repo/a &lt;b&gt;,%.yaml""#]);
    let github = print("github");
    github.exits(1).prints(&["::error file=repo/a <b>%2C%25.yaml,line=1,title=own/own::NodePool x< ::error::"]);
    assert_eq!(github.stdout.lines().filter(|line| line.starts_with("::")).count(), 1);
}
