//! Cuts an object down to the paths that policies have declared, and keeps credentials and user data out of that.

use serde_json::Value;
use unwedge_input::Field;
use unwedge_model::{ObjectPath, ObjectPaths};

use super::credentials::{is_credential, is_user_data};
use super::shapes::{MASK, mask_by_shape};

/// Where a Secret and a ConfigMap keep their values.
const DATA: [&str; 3] = ["data", "stringdata", "binarydata"];

/// Endings of keys, beyond those whose values are masked in messages.
const ENDINGS: [&str; 24] = [
    "credential",
    "secrets",
    "pass",
    "pwd",
    "basicauth",
    "authorization",
    "cookie",
    // Whoever knows one of these addresses may use it.
    "webhook",
    "webhookurl",
    "dsn",
    "connectionstring",
    // Keys, scripts and variables.
    "passphrase",
    "kubeconfig",
    "customdata",
    "script",
    "scripts",
    "preinstall",
    "postinstall",
    "ignition",
    "envvars",
    // These hold a copy of the whole object.
    "lastappliedconfiguration",
    "conversiondata",
    "cattleioapplied",
    "managedfields",
];

/// Keys that only sound like credentials. A plain `key` is decided by where it stands.
const NAMES: [&str; 3] = ["key", "topologykey", "kmskeyid"];

fn is_forbidden(key: &str, is_at_top: bool) -> bool {
    let word = key.replace(|character: char| !character.is_ascii_alphanumeric(), "").to_ascii_lowercase();
    let is_listed = ENDINGS.iter().any(|ending| word.ends_with(ending)) || ["auth", "env", "args"].contains(&&*word);
    (is_at_top && DATA.contains(&&*word))
        || ((is_listed || is_credential(&word) || is_user_data(&word)) && !NAMES.contains(&&*word))
}

/// The key for which a path may not be declared, if there is one.
pub fn forbidden_key(path: &ObjectPath) -> Option<&str> {
    // Labels are open to every policy anyway.
    if path.0.starts_with(&["metadata".into(), "labels".into()]) {
        return None;
    }
    path.0.iter().enumerate().find(|(at, key)| is_forbidden(key, *at == 0)).map(|(_, key)| key.as_str())
}

/// Where a value stands, as far as that decides whether it may be shown.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Top,
    Metadata,
    Labels,
    /// An item of a list or a reference, where a `key` is only a name.
    Naming,
    Other,
}

/// What is below a forbidden key is replaced by a mask, so that a rule is not told that the key is absent.
pub(crate) fn cut(object: Field<'_>, paths: &ObjectPaths) -> Value {
    cut_within(object.untracked(), paths, Within::Top)
}

fn cut_within(field: Field<'_>, paths: &ObjectPaths, within: Within) -> Value {
    if field.is_list() {
        return field.items().into_iter().flatten().map(|item| cut_within(item, paths, Within::Naming)).collect();
    }
    if !field.is_map() {
        return if paths.is_whole() { scalar(field) } else { Value::Null };
    }
    // A variable is `{name: TOKEN, value: …}`, and an item of a server's metadata `{key: startup-script, value: …}`.
    let name = field.get("name").or(field.get("key")).text().ok().flatten();
    let mut map = serde_json::Map::new();
    for (key, value) in field.entries().unwrap_or_default() {
        // An API server drops a key that has no value.
        let Some(below) = paths.under(key).filter(|_| value.is_present()) else { continue };
        let is_masked = match key {
            _ if within == Within::Labels => false,
            "key" => within != Within::Naming && !field.has("name"),
            "value" => name.is_some_and(|name| is_forbidden(name, false)),
            _ => is_forbidden(key, within == Within::Top),
        };
        let inner = match (within, key) {
            (Within::Top, "metadata") => Within::Metadata,
            (Within::Metadata, "labels") => Within::Labels,
            _ if key.ends_with("Ref") => Within::Naming,
            _ => Within::Other,
        };
        let is_message = key == "message" && below.is_whole();
        let kept = match value.text() {
            _ if is_masked => MASK.into(),
            Ok(Some(text)) if is_message => mask_by_shape(text.into()).into(),
            _ => cut_within(value, below, inner),
        };
        map.insert(key.into(), kept);
    }
    map.into()
}

/// Text of several lines is a script or a file, and text that is JSON may be a copy of anything, under any key.
fn scalar(field: Field<'_>) -> Value {
    // kubectl reads YAML 1.1, in which `yes` and `off` are truth values too.
    if let Some(flag) = field.flag().ok().flatten().filter(|_| !field.is_quoted()) {
        return flag.into();
    }
    match field.to_json() {
        Value::String(text) if text.trim().contains('\n') || text.trim_start().starts_with("{\"") => MASK.into(),
        Value::String(text) => mask_by_shape(text).into(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use unwedge_input::{InputText, documents};

    use super::*;

    fn cut_to(paths: &[&str], yaml: &str) -> Value {
        let paths = serde_json::from_value(json!(paths)).unwrap();
        documents(&InputText::new("", yaml), |object| cut(object, &paths)).unwrap().remove(0)
    }

    #[test]
    fn a_path_to_a_credential_is_forbidden_however_it_is_spelt_and_a_name_is_not() {
        let key = |text: &str| forbidden_key(&text.to_owned().try_into().unwrap()).map(str::to_owned);
        for (path, wanted) in [
            ("data.a", "data"),
            ("StringData", "StringData"),
            ("spec.user_data", "user_data"),
            ("spec.token.value", "token"),
            ("spec.files.content", "content"),
            ("spec.preKubeadmCommands", "preKubeadmCommands"),
            (r#"spec.extendParam["alpha.cce/preInstall"]"#, "alpha.cce/preInstall"),
        ] {
            assert_eq!(key(path).as_deref(), Some(wanted));
        }
        let names = [
            "spec.requirements.key",
            "spec.metadataOptions.httpTokens",
            "spec.ebs.kmsKeyID",
            "spec.extraArgs.anonymous-auth",
        ];
        assert_eq!(names.map(key), [None, None, None, None]);
    }

    #[test]
    fn a_parent_path_shows_that_a_credential_is_there_and_not_its_value() {
        let yaml = r#"
data: {a: canary}
spec:
  userData: canary
  token: {value: canary}
  tls: {key: canary}
  other: "line\ncanary"
  copy: '{"a": "canary"}'
  proxy: http://me:canary@proxy
  variables: [{name: API_TOKEN, value: canary}, {name: size, value: 3}, {key: startup-script, value: canary}]
  taints: [{key: gpu, value: "yes"}]
  unset:
  public: no
  dbPass: canary
"#;
        let whole = cut_to(&["spec", "data"], yaml);
        assert!(!whole.to_string().contains("canary"), "{whole}");
        assert_eq!(whole["spec"]["userData"], MASK);
        assert_eq!(whole["spec"]["taints"], json!([{"key": "gpu", "value": "yes"}]));
        assert_eq!(whole["spec"]["public"], false);
        assert!(whole["spec"].get("unset").is_none());
        let values = cut_to(&["spec.variables.value"], yaml);
        assert_eq!(values, json!({"spec": {"variables": [{"value": MASK}, {"value": 3}, {"value": MASK}]}}));
    }
}
