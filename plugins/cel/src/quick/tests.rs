use std::collections::HashMap;

use cel::common::types::{CelMap, CelMapKey};
use cel::{Context, Value};

use crate::expression::{Output, Scope};
use crate::functions::ENV;
use crate::model::{Document, ROOT, to_value};

const VALUES: &str = r#"null true false 0 1 -1 1.0 1.5 18446744073709551615 "" "a" "ab" "é" "1" [] [1] [1.0,"a"]
    ["a","b"] [true,false] [null] [[1],["a"]] [{"k":"a"},{}] [{},{"k":"a"}] [{"k":["a",1]}] {} {"k":"a"} {"k":null}
    {"a":[1],"k":{"k":1}} {"k":true}"#;

const SOURCES: &str = "
    object.a
    !object.a
    has(object.a) && !has(object.b)
    has(object.a.k) || has(object.b.k.k)
    has(object.?a.k)
    has(object.a.?k.k)
    object.a && object.b
    object.a || object.b
    false && object.a || true || object.b
    object.a == object.b
    object.a != object.b
    object.a == 1 || object.b == 'a' || object.a == null || object.b == true
    object.a < object.b
    object.a <= object.b
    object.a > object.b
    object.a >= object.b
    object.a in object.b
    object.a in ['a', 'b'] || object.b in [1, -1]
    object.a['k'] == object.b
    object.a[?'k'].hasValue()
    object.?a.k.k.hasValue()
    object.a.?k.orValue('a') == object.?b.orValue('a')
    object.?a.orValue([]).exists(x, x == object.b)
    size(object.a) == object.b.size()
    object.a.size() == 1
    object.a.startsWith(object.b)
    object.a.endsWith(object.b)
    object.a.contains(object.b)
    (object.a ? object.b : 'a') == 'a'
    (object.a == 1) == object.b
    object.a.exists(x, x)
    object.a.all(x, x)
    object.a.exists(x, x.k == 'a')
    object.a.all(x, has(x.k) && x.k.exists(x, x == object.b))
    object.a.all(x, object.b.exists(y, x == y))
    ['a', 'k'].exists(x, x in object.a)
    variables.k.orValue(1) == object.b
    object.b.exists(x, variables.isSet && x == variables.k.orValue('a'))
";

#[test]
fn a_quick_answer_is_always_the_interpreters() {
    let mut scope = Scope::default();
    scope.add("k", "object.?a.k").unwrap();
    scope.add("isSet", "variables.k.hasValue()").unwrap();
    let entries = |key: &str| -> Vec<_> {
        VALUES.split_whitespace().map(|value| format!(r#""{key}":{value},"#)).chain([String::new()]).collect()
    };
    let mut objects = Vec::new();
    for first in entries("a") {
        objects.extend(entries("b").iter().map(|second| format!(r#"{{{first}{second}"z":0}}"#)));
    }
    for source in SOURCES.lines().map(str::trim).filter(|source| !source.is_empty()) {
        let expression = scope.compile::<bool>(source).unwrap_or_else(|mistake| panic!("{source}: {mistake:?}"));
        let quick = expression.quick.as_ref().unwrap_or_else(|| panic!("{source} has no quick form"));
        let mut answers = 0;
        for object in &objects {
            let document: Document = serde_json::from_str(object).unwrap();
            let Some(answer) = quick.answer(document.root()) else { continue };
            let root = HashMap::from([(CelMapKey::from("object"), to_value(document.root()))]);
            let mut context = Context::with_env(ENV.clone());
            context.add_variable_as_val(ROOT, Box::new(CelMap::from(root)));
            let wanted =
                Value::resolve_val(&expression.tree, &context).ok().and_then(|value| bool::from_value(&*value));
            assert_eq!(Some(answer.holds), wanted, "{source} of {object}");
            answers += 1;
        }
        assert!(answers > 0, "{source} is never answered");
    }
}
