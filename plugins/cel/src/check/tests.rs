use crate::expression::{Expression, Scope, describe};
use crate::mistake::Mistake;

fn compile(source: &str) -> Result<Expression<bool>, Mistake> {
    let mut scope = Scope::default();
    scope.add("terms", "object.spec.terms")?;
    scope.add("classes", "subject.linked.needs.filter(link, link.role == 'node-class')")?;
    scope.add("isShort", "has(subject.shortfall)")?;
    scope.compile(source)
}

fn refusal(source: &str) -> String {
    let Err(mistake) = compile(source) else { panic!("{source} is accepted") };
    format!("{}. Fix: {}", describe(source, &mistake), mistake.0.fix)
}

#[track_caller]
fn assert_refused(source: &str, parts: &[&str]) {
    let refusal = refusal(source);
    assert!(parts.iter().all(|part| refusal.contains(part)), "{source}: {refusal}");
}

#[track_caller]
fn assert_declares(source: &str, wanted: &str) {
    let paths = compile(source).unwrap().paths;
    assert_eq!(paths.iter().map(|path| path.keys.join(".")).collect::<Vec<_>>().join(" "), wanted, "{source}");
}

#[test]
fn a_misspelt_field_is_refused_with_its_place_and_the_nearest_name() {
    assert_eq!(
        refusal("subject.kind == 'pool' &&\n  subject.counts.redy == 0 // none"),
        "at line 2, column 18 of the expression, `subject.counts` has no field `redy`. Fix: write `ready`"
    );
    assert_refused("has(subject.regoin)", &["column 13", "write `region`"]);
    assert_refused("'é' == subject.machine_type", &["column 16", "write `machineType`"]);
    assert_refused("subject.counts.unavailable == 0", &["use one of: desired, granted"]);
}

#[test]
fn fields_are_checked_wherever_a_subject_goes() {
    for source in [
        "subject.children.machine.exists(m, m.nmae == '')",
        "subject.children.machine.filter(m, true).map(m, m.parent)[0].nmae == ''",
        "subject.children.pool.map(p, p.children.machine).flatten().all(i, m, m.nmae == '')",
        "subject.?parent.nmae.orValue('') == ''",
        "subject.?parent.optMap(p, p.nmae).hasValue()",
        "subject.?parent.orValue(subject)['nmae'] == ''",
        "cel.bind(p, subject.parent, p.nmae == '')",
        "variables.classes.sortBy(c, c.name).first().value().nmae == ''",
        "{'a': subject}.a.nmae == ''",
        "subject.cause.path.exists(link, link.nmae == '')",
        "subject.linked['database'].exists(link, link.nmae == '')",
    ] {
        assert_refused(source, &["has no field `nmae`", "write `name`"]);
    }
    assert_refused("subject.linked['need'].size() > 0", &["write `needs`"]);
    assert!(compile("subject.linked['checked-by'].size() > 0").is_ok());
}

#[test]
fn a_subject_cannot_go_where_the_checker_would_lose_it() {
    for source in ["has(dyn(subject).object.spec)", "[subject, 1][0].name == ''", "subject[subject.name] == ''"] {
        assert_refused(source, &["`subject` cannot be used as a value"]);
    }
    assert_refused("object.exists(key, true)", &["cannot be read as a whole"]);
}

#[test]
fn an_unknown_variable_or_function_is_refused() {
    assert_refused("has(objetc.spec)", &["column 5", "no variable `objetc`", "write `object`"]);
    assert_refused("variables.term.size() > 0", &["column 11", "write `terms`"]);
    assert_refused("isShort", &["write `variables.isShort`"]);
    assert_refused("subject.name.startswith('a')", &["column 14", "write `startsWith`"]);
    assert_refused("subject.zones.exist(z, z == '')", &["write `exists`"]);
    assert_refused("subject.zones.exists(true)", &["write `exists(x, condition)`"]);
    assert_refused("sets.contain([1], [1])", &["write `sets.contains`"]);
}

#[test]
fn a_syntax_error_has_its_place() {
    assert_refused("subject.name = 'a'", &["line 1, column 14", "syntax error", "`==`"]);
    assert_refused("true and\nfalse", &["line 1, column 6", "`&&`"]);
    assert_refused("true &&\n  (false", &["line 2, column 9", "complete the expression"]);
    assert_refused("has(subject.labels['é'])", &["'key' in a"]);
    for source in ["", "'é", "é", "'é' é", "a.é", "\u{0}"] {
        assert_refused(source, &["syntax error"]);
    }
}

#[test]
fn a_comparison_that_could_never_hold_is_refused() {
    assert_refused("subject.counts.ready == '0'", &["column 22", "`==` does not apply to int and string"]);
    assert_refused("subject.?region == 'eu'", &["optional(string) and string", "orValue"]);
    assert_refused("object.?spec.paused == true", &["orValue"]);
    assert_refused("subject.shortfall != null", &["has("]);
    assert_refused("1 in subject.zones", &["`in` does not apply"]);
    assert_refused("object.spec.cpu == quantity('1')", &["`quantity(…)`"]);
    assert_refused("now - object.spec.at > duration('1h')", &["`timestamp(…)`"]);
    assert_refused("subject.counts.ready", &["has the type int, and a bool is needed"]);
    assert_refused("subject.counts.ready.startsWith('a')", &["call it as `string.startsWith(string)`"]);
    assert_refused("object.spec.a.orValue(true)", &["`a.?b`"]);
}

#[test]
fn a_kind_that_no_subject_has_is_refused() {
    for source in [
        "subject.kind == 'NodePool'",
        "'NodePool' != subject.parent.kind",
        "subject.linked.needs.exists(link, link.kind in ['pool', 'NodePool'])",
    ] {
        assert_refused(source, &["no subject has the kind 'NodePool'", "cluster, pool", "`subject.objectKind`"]);
    }
    assert!(compile("subject.kind == 'pool' && object.kind == 'NodePool'").is_ok());
    assert!(compile("subject.deletion.blockers.exists(blocker, blocker.kind == 'finalizer')").is_ok());
}

#[test]
fn a_literal_that_cannot_be_read_is_refused() {
    assert_refused("now - subject.created > duration('1d')", &["column 25", "no unit above hours"]);
    assert_refused("quantity('1GB').sign() > 0", &["'64Gi'"]);
    assert_refused("subject.name.matches('(')", &["column 22", "pattern is not valid"]);
}

#[test]
fn deep_nesting_is_refused_and_a_long_flat_expression_is_not() {
    for link in ["(", "[", "1 + ", "true ? true : ", "[1].all(x, ", "!(", "-(1) * "] {
        assert_refused(&(link.repeat(5000) + "1"), &["nested too deeply"]);
    }
    for link in [".a", ".?a", "[0]", ".trim()"] {
        assert_refused(&("object".to_owned() + &link.repeat(5000)), &["nested too deeply"]);
    }
    assert!(compile(&("subject.name == 'a' || ".repeat(500) + "true")).is_ok());
    let mut scope = Scope::default();
    scope.add("v0", "1").unwrap();
    assert!((1..100).any(|index| scope.add(&format!("v{index}"), &format!("variables.v{}", index - 1)).is_err()));
}

#[test]
fn exactly_the_paths_that_are_read_are_declared() {
    assert_declares("!has(object.spec.limits)", "spec.limits");
    assert_declares("has(object.spec.limits) && object.spec.limits.cpu == 1", "spec.limits.cpu");
    assert_declares("object.spec.limits.size() > 1 && object.spec.limits.cpu == 1", "spec.limits");
    assert_declares("object.?spec.a[?'b.io/c'].orValue('') == ''", "spec.a.b.io/c");
    assert_declares("object.spec.terms.exists(t, t.key == '' && 'a' in t.values)", "spec.terms.key spec.terms.values");
    assert_declares("variables.terms.filter(t, has(t.id))[0].alias == ''", "spec.terms.id spec.terms.alias");
    assert_declares("object.spec.?terms.orValue([]).exists(t, t.id == '')", "spec.terms.id");
    assert_declares("variables.classes.exists(c, c.object.spec.role == '')", "spec.role");
    assert_declares("(true ? object.a : object.b).c == 1", "a.c b.c");
    assert_declares("cel.bind(object, subject.labels, object.a == '')", "");
}

#[test]
fn a_path_is_declared_whole_where_its_keys_may_matter() {
    assert_declares("object.spec.limits[subject.name].a == 1", "spec.limits");
    assert_declares("object.spec.limits.exists(key, key == '')", "spec.limits");
    assert_declares("object.spec.limits.map(key, 1).size() > 1 && object.spec.limits.cpu == 1", "spec.limits");
    assert_declares("object.spec.limits.exists(key, value, value.a == 1)", "spec.limits");
    assert_declares("dyn(object.spec).a == 1", "spec");
    assert_declares("variables.terms.map(t, t) == [] || variables.terms[0].id == 1", "spec.terms");
}

#[test]
fn only_specs_are_read_in_lint() {
    let reads_status = |source| compile(source).unwrap().reads_status;
    for source in ["has(object.spec.a)", "subject.parent.versions.kubernetes == ''", "variables.classes.size() > 0"] {
        assert!(!reads_status(source), "{source}");
    }
    for source in [
        "has(object.status)",
        "has(object.metadata.deletionTimestamp)",
        "subject.parent.counts.ready == 0",
        "variables.isShort",
        "has(subject.cause)",
        "now > timestamp(0)",
    ] {
        assert!(reads_status(source), "{source}");
    }
}
