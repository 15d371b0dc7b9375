//! Inputs as people save them, and the refusal of those that cannot be read.
#![cfg(test)]

use proptest::prelude::*;
use unwedge_input::{Diagnostic, Entry, Input, InputStream, InputText, documents};

/// Each entry in a line: `apiVersion kind name size`, or a list's type and length.
fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>, Diagnostic> {
    read_input(Input::Text(&InputText::read("in", bytes.as_ref())?))
}

fn read_input(input: Input<'_>) -> Result<Vec<String>, Diagnostic> {
    let (entries, problem) = input.objects(&[], |entry| match entry {
        Entry::Object(it) => {
            let name = it.body.get("metadata").get("name").text()?.unwrap_or("-");
            Ok(format!("{} {} {name} {:?}", it.api_version, it.kind, it.body.get("spec").get("size").count()?))
        }
        Entry::List(it) => Ok(format!(
            "{} of {}{}",
            if it.is_empty { "none" } else { "some" },
            it.of.kind,
            if it.continues { " and more" } else { "" }
        )),
    });
    problem.map_or_else(|| entries.into_iter().collect(), Err)
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    read(text).map_or_else(|problem| problem.to_string(), |entries| format!("read as {entries:?}"))
}

const YAML: &str = "apiVersion: v1\nkind: Node\nmetadata:\n  name: nö\nspec:\n  size: 3\n";
const JSON: &str =
    "{\n\"apiVersion\": \"v1\",\n\"kind\": \"Node\",\n\"metadata\": {\"name\": \"nö\"},\n\"spec\": {\"size\": 3}\n}\n";
const NODE: &str = "v1 Node nö Some(3)";

#[test]
fn every_encoding_and_line_ending_reads_the_same() {
    for text in [YAML, JSON] {
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for bytes in [
            windows.clone().into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(read(&bytes).unwrap(), [NODE], "{bytes:?}");
        }
    }
}

#[test]
fn bytes_that_are_not_unicode_and_invisible_characters_are_refused() {
    for text in [YAML, JSON] {
        let unmarked: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(refusal(unmarked).starts_with("in: is not text"));
        assert!(refusal([b"\n# caf\xe9\n", text.as_bytes()].concat()).starts_with("in:2: is not valid UTF-8"));
    }
    for (text, wanted) in [
        (format!("{YAML}\u{1a}"), "in:7: has a Ctrl-Z"),
        (format!("{}\u{1a}", YAML.trim_end()), "in:6: has a Ctrl-Z"),
        (format!("{JSON}\u{1a}"), "in:7: is not valid JSON"),
        (format!("{YAML}\u{feff}{YAML}"), "in:7: has a byte order mark"),
        (format!("{JSON}\u{feff}{JSON}"), "in:7: is not valid JSON"),
    ] {
        assert!(refusal(&text).starts_with(wanted), "{text}: {}", refusal(&text));
    }
}

#[test]
fn a_slash_comment_in_json_is_refused_and_never_read_as_yaml() {
    for (text, line) in [
        (format!("// saved today\n{JSON}"), 1),
        (JSON.replace("\"spec\"", "  // why\n\"spec\""), 5),
        (JSON.replace("\"nö\"},", "\"nö\",}, // why"), 4),
    ] {
        assert!(refusal(&text).starts_with(&format!("in:{line}: has a `//` comment")), "{text}: {}", refusal(&text));
    }
}

#[test]
fn text_from_a_program_is_not_treated_as_pasted() {
    for text in [format!("```yaml\n{YAML}```\n"), "{\n\"links\": {…},\n}x".to_owned()] {
        for input in [InputText::new("in", &text), InputText::decode("in", text.clone().into()).unwrap()] {
            assert!(documents(&input, |_| ()).unwrap_err().message.starts_with("is not valid"), "{text}");
        }
    }
}

#[test]
fn a_text_that_is_large_enough_to_be_cut_reads_the_same() {
    let items = |count: usize| {
        let item = |at| format!("{{\"metadata\": {{\"name\": \"n{at}\"}},\n\"spec\": {{\"size\": {at}}}}}");
        Vec::from_iter((0..count).map(item)).join(",")
    };
    let list = |kind: &str, items: &str| format!(r#"{{"apiVersion": "v1", "kind": "{kind}List", "items": [{items}]}}"#);
    let many = items(900);
    for (text, last) in [
        (list("Node", &many), "some of Node"),
        (list("Node", &many) + &list("Secret", &items(2)) + JSON, NODE),
        (format!(r#"{{"items": [{many}], "apiVersion": "v1", "kind": "NodeList"}}"#), "some of Node"),
        (format!("# saved by hand\n{}", list("Node", &many)), "some of Node"),
        (format!("{YAML}---\nkind: NodeList\napiVersion: v1\nitems: [{}]\n", many.replace('\n', "")), "some of Node"),
        (list("Node", &format!(r#"{many}, {{"spec": {{"size": "x"}}}}"#)), "in:901: spec.size: must be a whole"),
        (list("Node", &format!(r#"{many}, {{"a": 1, "a": 2}}"#)), "in:901: a: this key appears twice"),
        (list("Node", &format!("{many}, nonsense nonsense:")), "in:901: is not valid JSON"),
    ] {
        let small = read(&text);
        let end = small.as_ref().map_or_else(Diagnostic::to_string, |entries| entries.last().unwrap().clone());
        assert!(end.starts_with(last), "{end}");
        let large = InputStream::of_pipe("in", std::io::Cursor::new(text + &" ".repeat(2 << 20))).unwrap();
        assert_eq!(read_input(Input::Stream(large)), small);
    }
}

#[test]
fn other_spellings_of_one_object_read_the_same() {
    for text in [
        format!("# saved today\n---\n---\n{YAML}...\n---\n# nothing\n"),
        YAML.replace('3', "\"3\""),
        YAML.replace('3', "3.0 # three"),
        YAML.replace("apiVersion", "apiversion"),
        YAML.replace("spec:\n  size: 3", "base: &base {size: 3}\nspec:\n  <<: *base"),
        "{apiVersion: v1, kind: Node, metadata: {name: nö}, spec: {size: 3}}".into(),
        format!("# saved today\n{}", JSON.replace("\"spec\"", "  # see https://a.example // why\n\"spec\"")),
        JSON.replace("3}", "3, \"url\": \"\\\" //a\",}"),
        JSON.replace("3}", "3,}"),
        JSON.replace("3}", "3} # three"),
        JSON.replace('ö', "\\u00f6"),
        format!("---\n{JSON}"),
        format!("```yaml\n{YAML}```\n"),
    ] {
        assert_eq!(read(&text).unwrap(), [NODE], "{text}");
    }
}

#[test]
fn outputs_that_were_joined_read_as_a_stream() {
    for text in
        [[YAML, YAML].concat(), [YAML, "---\n", YAML].concat(), [JSON, JSON].concat(), [JSON, "---\n", JSON].concat()]
    {
        assert_eq!(read(&text).unwrap(), [NODE, NODE], "{text}");
    }
    let list = "apiVersion: v1\nitems:\n- {apiVersion: v1, kind: Node}\nkind: List\n";
    assert_eq!(read([list, list].concat()).unwrap(), ["v1 Node - None", "some of "].repeat(2));
}

#[test]
fn items_take_their_type_from_their_list_wherever_it_names_it() {
    for text in [
        r#"{"kind": "NodeList", "apiVersion": "v1", "items": [{"metadata": {"name": "a"}}]}"#,
        r#"{"apiVersion": "v1", "items": [{"metadata": {"name": "a"}}], "kind": "NodeList"}"#,
        "items:\n- metadata: {name: a}\napiVersion: v1\nkind: NodeList",
    ] {
        assert_eq!(read(text).unwrap(), ["v1 Node a None", "some of Node"], "{text}");
    }
}

#[test]
fn a_list_says_whether_it_is_empty_or_has_more_pages() {
    assert_eq!(read("{apiVersion: v1, kind: NodeList, items: null}").unwrap(), ["none of Node"]);
    assert_eq!(read("{apiVersion: v1, kind: NodeList}").unwrap(), ["v1 NodeList - None"]);
    assert_eq!(read("{kind: NodeList, metadata: {continue: abc}, items: []}").unwrap(), ["none of Node and more"]);
    assert_eq!(
        read(format!(r#"{{"type": "collection", "data": [{JSON}], "continue": "x"}}"#)).unwrap(),
        [NODE, "some of  and more"]
    );
    assert_eq!(read(format!(r#"[{{"kind": "List", "items": [{JSON}]}}]"#)).unwrap(), [NODE, "some of ", "some of "]);
}

#[test]
fn an_alias_reaches_an_item_that_was_already_handed_over() {
    let text = "items:\n- {apiVersion: v1, kind: Node, spec: &a {size: 3}}\n- {apiVersion: v1, kind: Node, spec: *a}";
    assert_eq!(read(text).unwrap()[1], "v1 Node - Some(3)");
}

#[test]
fn a_wrong_value_is_placed_and_never_quoted() {
    let wanted = "spec.size: must be a whole number from 0 to 4294967295. Fix: write it in digits, as in 3";
    for wrong in ["hunter2", "-1", "2.5", "3.000", "99999999999"] {
        assert_eq!(refusal(YAML.replace('3', wrong)), format!("in:6: {wanted}"));
    }
    assert_eq!(refusal(format!("[{JSON},\n{}]", JSON.replace('3', "\"hunter2\""))), format!("in:12: {wanted}"));
    assert!(refusal(YAML.replace("\n  size: 3", " hunter2")).starts_with("in:5: spec: must be a mapping"));
}

#[test]
fn malformed_text_is_placed_and_explained() {
    for (text, wanted) in [
        (YAML.replace("  size", "\tsize"), "in:6: is not valid YAML"),
        (YAML.replace("  size", "\tsize"), "indent with spaces"),
        (YAML.replace("nö", "{{ .Name }}"), "render it first"),
        (format!("{YAML}  size: 4\n"), "in:7: size: this key appears twice"),
        (JSON.replace("\"Node\",", "\"Node\""), "in:4: is not valid JSON"),
        (JSON.replace('3', ""), "in:5: is not valid JSON"),
        (JSON[..40].into(), "the file is cut short"),
        (format!("{JSON}{{\"a\": {{}}"), "the file is cut short"),
        ("NAME   STATUS\nnode1  Ready\n".into(), "add `-o yaml`"),
        ("\u{1f}\u{8b}\u{8}\0\0".into(), "is not text"),
        ("a: &a [*a]".into(), "contains it"),
    ] {
        assert!(refusal(&text).contains(wanted), "{text}: {}", refusal(&text));
    }
    let many: String = (0..40).map(|n| format!("k{}: 1\n", n % 39)).collect();
    assert!(refusal(many).starts_with("in:40: k0: this key appears twice"));
}

#[test]
fn a_copy_from_a_folding_viewer_is_refused_with_the_way_to_the_raw_form() {
    for text in [
        "{\n\"id\": \"a\",\n\"fields\": [ 3 items\n\"x\",\n]\n}",
        "{ 2 items\n\"kind\": \"Node\",\n\"apiVersion\": \"v1\"\n}",
        "{\n\"id\": \"a\",\n\"links\": {…},\n\"kind\": \"Cluster\"\n}",
        "{\n\"id\": \"a\",\n\"links\": { ... }\n}",
        "JSON\nRaw Data\nHeaders\nid\t\"a\"\n",
        "id\t\"a\"\ntype\t\"cluster\"\n",
    ] {
        assert!(refusal(text).contains("Fix: save the raw JSON instead"), "{text}: {}", refusal(text));
    }
}

#[test]
fn limits_on_nesting_aliases_and_values_are_stated() {
    for text in
        ["[".repeat(100_000), "{\"a\":".repeat(100_000), "- ".repeat(100_000), "{a: ".repeat(150) + &"}".repeat(150)]
    {
        assert!(refusal(&text).contains("deeper than the limit of 100 levels"), "{}", refusal(&text));
    }
    let laughs: String = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    assert!(refusal(format!("a0: &a0 [x]\n{laughs}")).contains("aliases expand past the limit"));
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(1000));
    assert!(refusal(long).contains("aliases expand past the limit"));
    assert!(refusal(format!("{{\"a\": [{}0]}}", "0,".repeat(2_000_000))).contains("limit of 2000000 values"));
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((2 << 30) + 1).unwrap();
    assert_eq!(InputText::open(file.path()).err().unwrap().message, "is larger than the limit of 2 GiB");
}

#[test]
fn a_list_may_hold_more_values_than_one_object() {
    let item = format!("{{\"a\": [{}0]}}", "0,".repeat(30));
    assert_eq!(read(format!("{{\"items\": [{}]}}", vec![item; 100_000].join(","))).unwrap().len(), 100_001);
}

fn json_value() -> impl Strategy<Value = serde_json::Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Into::into),
        any::<i32>().prop_map(Into::into),
        "[ -~\n]{0,8}".prop_map(Into::into)
    ];
    leaf.prop_recursive(4, 40, 5, |inner| {
        let map = prop::collection::btree_map("[a-z]{1,3}", inner.clone(), 0..5);
        prop_oneof![
            prop::collection::vec(inner, 0..5).prop_map(Into::into),
            map.prop_map(|map| map.into_iter().collect())
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn both_parsers_give_back_what_was_written(value in json_value()) {
        let value = serde_json::json!({"value": value});
        for text in [value.to_string(), format!("---\n{value:#}")] {
            prop_assert_eq!(documents(&InputText::new("in", text), |it| it.to_json()), Ok(vec![value.clone()]));
        }
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_fix(
        parts in prop::collection::vec(prop::sample::select(vec![
            "{", "}", "[", "]", ": ", ",", "\n", "  ", "- ", "\"", "é", "&a ", "*a", "<<", "---", "#", "? ", "|",
            "items", "\"items\"", "kind", "apiVersion", "NodeList", "//", "\t", "1",
        ]), 0..24),
    ) {
        if let Err(problem) = read(parts.concat()) {
            prop_assert!(!problem.fix.is_empty() && problem.line.is_some());
        }
    }
}
