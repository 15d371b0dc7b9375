//! However a text is cut, and whichever parser takes a piece, it reads as it does whole.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::objects;

/// A field with the line of each of its parts.
fn described(field: Field<'_>) -> Value {
    match (field.entries(), field.items()) {
        (Ok(entries), _) if field.is_map() => {
            json!([
                field.line(),
                Vec::from_iter(entries.into_iter().map(|(key, value)| json!([key, described(value)])))
            ])
        }
        (_, Ok(items)) if field.is_list() => json!([field.line(), "list", Vec::from_iter(items.map(described))]),
        _ => json!([field.line(), field.is_quoted(), field.to_json()]),
    }
}

fn seen(entry: Entry<'_>) -> Value {
    match entry {
        Entry::Object(object) => json!([object.api_version, object.kind, described(object.body)]),
        Entry::List(list) => json!([list.of.api_version, list.of.kind, list.is_empty, list.continues]),
    }
}

fn cut(bytes: &[u8], size: usize, unread: Unread<'_>) -> (Vec<Value>, Option<Diagnostic>) {
    in_pieces(InputStream::of_pipe("in", Cursor::new(bytes.to_vec())).unwrap(), size, unread, seen)
}

#[track_caller]
fn assert_reads_alike(text: &str, size: usize) {
    let (whole, problem) = objects(&InputText::pasted("in".into(), text.into()).unwrap(), seen);
    let (pieces, own) = cut(text.as_bytes(), size, &[]);
    assert_eq!(own.is_some(), problem.is_some(), "{own:?} {problem:?} in pieces of {size} of:\n{text}");
    if problem.is_none() {
        for (own, wanted) in pieces.iter().zip(&whole) {
            assert!(own == wanted, "{own}\n{wanted}\nin pieces of {size} of:\n{text}");
        }
        assert_eq!(pieces.len(), whole.len(), "in pieces of {size} of:\n{text}");
    }
}

/// The values of `key:` at an indentation of four, in each way that YAML has.
const VALUES: [&str; 30] = [
    " text",
    " two words # and a comment",
    " a#b:c",
    " -1",
    " --flag=1",
    " null",
    " ~",
    "",
    " ''",
    " \"\"",
    " 'it''s'",
    " \"a\\n\\\"b\\\"\"",
    " \"a: b\"",
    " folded\n      over\n\n      lines",
    " 'quoted\n      # no comment\n      - no item'",
    " \"joined \\\n      \\ lines\"",
    " |\n      first\n        second\n\n      # third\n",
    " |+\n      kept\n\n",
    " |2-\n        indented\n      less",
    " >-\n      one\n      two",
    " {}",
    " []",
    " [a, {b: c}]",
    " !!str 1",
    " é → ü",
    "\n    - a\n    - b: 1\n      c:\n      - - d\n        - e\n    - 'f'\n    - |\n      g\n    - {}",
    "\n      - a\n      -   b: 1\n          c: 2",
    "\n      k:{\"type\":\"Ready\"}:\n        .: {}\n      \"quoted key\": 1\n      'a': b",
    "\n      below",
    "\n    # a comment\n      a: 1\n\n# another\n      b: 2",
];

fn yaml_object(values: &[usize], is_typed: bool) -> String {
    let entries = values.iter().enumerate().map(|(at, value)| format!("    key{at}:{}\n", VALUES[*value]));
    format!("{}  spec:\n{}", if is_typed { "  apiVersion: v1\n  kind: Node\n" } else { "" }, String::from_iter(entries))
}

fn any_yaml() -> impl Strategy<Value = String> {
    let items = prop::collection::vec(prop::collection::vec(0..VALUES.len(), 1..4), 0..5);
    let document = (items, 0..7).prop_map(|(items, form)| {
        let list =
            |is_typed| String::from_iter(items.iter().map(|own| format!("-{}", &yaml_object(own, is_typed)[1..])));
        let moved = |text: String, by: fn(&str) -> String| String::from_iter(text.lines().map(|line| by(line) + "\n"));
        match form {
            0 => format!("apiVersion: v1\nitems:\n{}kind: List\nmetadata:\n  continue: more\n", list(true)),
            1 => format!("---\napiVersion: v1\nitems:\n{}kind: NodeList\n", list(false)),
            2 => format!("---\nkind: NodeList\napiVersion: v1\nitems:\n{}", list(false)),
            3 => format!("--- # ours\nitems:\n\n{}kind: List\n", moved(list(true), |line| format!("  {line}"))),
            4 => format!("---\nitems:\n- &first\n  kind: Node\n  apiVersion: v1\n{}- *first\n", list(true)),
            5 => format!("apiVersion: v1\nitems:\n{}kind: List\n", list(true)),
            _ => {
                let flush =
                    |own: &Vec<_>| moved(yaml_object(own, true), |line| line.strip_prefix("  ").unwrap_or(line).into());
                String::from_iter(items.iter().map(|own| format!("---\n{}", flush(own))))
            }
        }
    });
    let ending = prop::sample::select(vec!["\n", "\n", "\r\n", " \n"]);
    (prop::collection::vec(document, 1..4), ending)
        .prop_map(|(documents, ending)| documents.concat().replace('\n', ending))
}

fn any_json(documents: std::ops::Range<usize>) -> impl Strategy<Value = String> {
    let document = (0..5_usize, 0..6, any::<bool>()).prop_map(|(count, form, is_pretty)| {
        let untyped = json!({"spec": {"items": [1, "]},{\"", 25], "n": 12_345}});
        let typed = json!({"apiVersion": "v1", "kind": "Node", "data": [], "spec": untyped["spec"]});
        let document = match form {
            0 => {
                json!({"apiVersion": "v1", "items": vec![typed; count], "kind": "List", "metadata": {"continue": "a"}})
            }
            1 => json!({"apiVersion": "v1", "items": vec![untyped; count], "kind": "NodeList"}),
            2 => json!({"Kind": "NodeList", "apiVersion": "v1", "items": vec![untyped; count]}),
            3 => json!(vec![typed; count]),
            4 => json!({"count": 12_345, "data": vec![typed; count], "pagination": {"next": "a"}}),
            _ => json!({"apiVersion": "v1", "kind": "Node", "spec": untyped}),
        };
        if is_pretty { format!("{document:#}\n") } else { document.to_string() }
    });
    prop::collection::vec(document, documents).prop_map(|documents| documents.concat())
}

fn spoilt(text: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let marks = ["", "", " ", "\n", "- ", ": ", "#", "\"", "'", ",", "]", "}", "\t", "&a ", "|", "?", "---\n"];
    (text, any::<prop::sample::Index>(), prop::sample::select(marks.to_vec()), 0..3_usize).prop_map(
        |(mut text, at, mark, gone)| {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(start..text.ceil_char_boundary(start + gone), mark);
            text
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 1500, ..Default::default() })]

    #[test]
    fn a_text_reads_in_pieces_as_it_does_whole(text in prop_oneof![any_yaml(), any_json(1..4)], size in 1..300_usize) {
        assert_reads_alike(&text, size);
    }

    #[test]
    fn the_block_reader_takes_nothing_that_the_general_parser_reads_otherwise(text in spoilt(any_yaml())) {
        assert_reads_alike(&text, 1 << 20);
    }

    #[test]
    fn json_that_is_cut_short_is_refused_in_pieces_as_it_is_whole(
        text in any_json(1..4),
        end in any::<prop::sample::Index>(),
        size in 1..300_usize,
    ) {
        assert_reads_alike(&text[..end.index(text.len())], size);
    }

    /// Some flaws leave a document that is YAML. Several such documents can be read only once they are cut apart.
    #[test]
    fn json_with_a_flaw_reads_in_pieces_as_it_does_whole(text in spoilt(any_json(1..2)), size in 1..300_usize) {
        // A flaw in the first item's type is the one thing that the cuts rest on.
        prop_assume!(text.matches("\"kind\"").count() + text.matches("\"Kind\"").count() == text.matches("\"apiVersion\"").count());
        assert_reads_alike(&text, size);
    }
}

#[test]
fn what_kubectl_wrote_takes_the_fast_way() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/real-controllers");
    let files = crate::files(&folder);
    assert!(files.len() > 10);
    for file in files {
        let text = InputText::open(&file.unwrap()).unwrap();
        assert!(parse_ahead(&text, &[]).is_some(), "{}", text.name());
        assert_reads_alike(text.text(), 5000);
    }
}

#[test]
fn a_problem_far_down_has_its_own_line_in_any_encoding() {
    let item = "- apiVersion: v1\n  kind: Node\n";
    let yaml = format!("apiVersion: v1\nitems:\n{}  kind: Pod\n{item}", item.repeat(50));
    let object = "{\"apiVersion\": \"v1\",\n\"kind\": \"Node\"},\n";
    let json = format!("{{\n\"items\": [\n{}{{\"a\" 1}}]}}", object.repeat(50));
    for (text, message) in [(yaml, "appears twice"), (json, "at line 103")] {
        let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.clone().into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16] {
            let (before, problem) = cut(&bytes, 100, &[]);
            let problem = problem.unwrap();
            assert!(before.len() > 40 && problem.line == Some(103) && problem.message.contains(message), "{problem}");
        }
    }
}

#[test]
fn only_an_objects_own_unread_fields_are_left_out() {
    let metadata = json!({"managedFields": [{"a": 1}], "name": "n"});
    let object =
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"t": {"metadata": metadata}}});
    let yaml = "apiVersion: v1\nkind: Node\nmetadata:\n  managedFields:\n  - a: 1\n  name: n\nspec:\n  t:\n    metadata:\n      managedFields:\n      - a: 1\n";
    let listed = format!("items:\n- {}", yaml.replace('\n', "\n  "));
    for text in
        [object.to_string(), json!([object]).to_string(), json!({"items": [object]}).to_string(), yaml.into(), listed]
    {
        let read = json!(cut(text.as_bytes(), 1 << 20, &[("metadata", "managedFields")]).0).to_string();
        assert!(read.matches("managedFields").count() == 1 && read.contains("\"name\""), "{read}");
    }
}

#[test]
fn an_alias_finds_its_anchor_however_that_is_written() {
    let item = |spec: &str| format!("- apiVersion: v1\n  kind: Node\n  spec:{spec}\n");
    for (anchor, name) in [(" &_base", "_base"), (" !!map &a", "a"), ("\t&a", "a"), (" &é", "é")] {
        let items = [item(" 1"), item(&format!("{anchor} {{a: 1}}")), item(" 2").repeat(9), item(&format!(" *{name}"))];
        let text = format!("items:\n{}", items.concat());
        assert_eq!(cut(text.as_bytes(), 100, &[]).1, None, "{text}");
        assert_reads_alike(&text, 100);
    }
}

#[test]
fn items_that_miss_the_kind_at_the_end_of_their_list_are_not_lost_in_silence() {
    let mut items = vec![json!({"metadata": {"name": "n"}}); 20];
    items[0] = json!({"apiVersion": "v1", "kind": "Node"});
    let list = |kind| json!({"apiVersion": "v1", "items": items, "kind": kind}).to_string();
    assert!(cut(list("NodeList").as_bytes(), 100, &[]).1.unwrap().message.contains("only some items have a kind"));
    assert_reads_alike(&list("List"), 100);
}

#[test]
fn broken_utf16_is_refused_in_pieces_too() {
    let text = format!("\u{feff}{}name: ", "kind: Node\n---\n".repeat(50));
    let bytes: Vec<_> = text.encode_utf16().chain([0xd800, 0x0a]).flat_map(u16::to_le_bytes).collect();
    let problem = cut(&bytes, 100, &[]).1.unwrap();
    assert_eq!((&*problem.message, problem.line), ("is not valid UTF-16", Some(101)));
}
