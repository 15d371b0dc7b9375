//! What a plugin says about itself, in words. None of that text is trusted.

use std::io::{self, Write};

use serde::Deserialize;
use serde_json::{Value, json};
use unwedge_engine::Origin;
use unwedge_model::{ObjectPaths, Signer};
use unwedge_registry::About;
use unwedge_sandbox::Plugin;

use crate::facts::{is_blank, line};
use crate::terminal::{FAINT, STRONG, inert};

/// A schema may refer to itself.
const DEEPEST: usize = 3;
const MOST_SETTINGS: usize = 500;

pub fn about(plugin: &Plugin) -> About {
    let own = plugin.description().clone();
    About {
        version: own.version,
        summary: own.summary,
        paths: ObjectPaths::from([own.paths, own.matches.paths()].concat()).list(),
        matches: own.matches,
        verbs: own.verbs,
        settings: own.settings.unwrap_or_default(),
        ..About::default()
    }
}

pub fn sees(about: &About) -> String {
    let parts = [&about.matches, &about.plugin_matches].map(|part| json!(part));
    let parts: Vec<_> = parts.iter().filter(|part| !is_blank(part)).map(line).collect();
    if parts.is_empty() { "every subject".into() } else { parts.join(", within ") }
}

/// What it asks for, each under a label.
pub fn asks(about: &About) -> Vec<(&'static str, String)> {
    let mut asks = Vec::new();
    if !about.has_no_policy {
        asks.extend([("sees", sees(about)), ("may propose", verbs(&about.verbs))]);
    }
    asks.extend((!about.paths.is_empty()).then(|| ("reads of each object", line(&json!(about.paths)))));
    asks.extend((!about.watches.is_empty()).then(|| ("watches", about.watches.join(", "))));
    asks.extend((!about.catalogs.is_empty()).then(|| ("has the catalogs", about.catalogs.join(", "))));
    asks
}

pub fn verbs(verbs: &[String]) -> String {
    line(&json!(verbs))
}

pub struct Setting {
    /// Its name, after those of the settings that it is in.
    pub path: Vec<String>,
    /// Its type and its default, in words.
    pub kind: String,
    pub description: String,
    pub default: Option<Value>,
    pub is_required: bool,
}

pub fn settings(about: &About) -> Vec<Setting> {
    let mut all = Vec::new();
    collect(&about.settings, &about.settings, &[], &mut all);
    all
}

fn collect(schema: &Value, root: &Value, above: &[String], all: &mut Vec<Setting>) {
    for (name, setting) in schema["properties"].as_object().into_iter().flatten() {
        if above.len() >= DEEPEST || all.len() >= MOST_SETTINGS {
            return;
        }
        let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let default = setting.get("default").cloned();
        let usual =
            default.as_ref().filter(|value| !is_blank(value)).map(|value| format!(", {} by default", line(value)));
        let kind = kind(setting, root, 0) + &usual.unwrap_or(if is_required { ", required" } else { "" }.into());
        let path = [above, std::slice::from_ref(name)].concat();
        let description = setting["description"].as_str().unwrap_or_default().into();
        all.push(Setting { path: path.clone(), kind, description, default, is_required });
        let own = resolve(setting, root);
        let inner = ["items", "additionalProperties"].into_iter().map(|key| &own[key]).find(|inner| inner.is_object());
        collect(inner.map_or(own, |inner| resolve(inner, root)), root, &path, all);
    }
}

/// Through a reference, and past the null of an optional setting.
fn resolve<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let schema =
        schema["anyOf"].as_array().and_then(|all| all.iter().find(|choice| choice["type"] != "null")).unwrap_or(schema);
    schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)).unwrap_or(schema)
}

fn kind(schema: &Value, root: &Value, depth: usize) -> String {
    let schema = resolve(schema, root);
    let inner = |key: &str| (depth < 5 && schema[key].is_object()).then(|| kind(&schema[key], root, depth + 1));
    let choices = schema["oneOf"].as_array().map(|all| {
        all.iter()
            .flat_map(|choice| [&choice["const"], &choice["enum"]])
            .filter(|value| !value.is_null())
            .cloned()
            .collect()
    });
    match (inner("items"), inner("additionalProperties"), schema.get("enum").cloned().or(choices)) {
        _ if schema["format"] == "unwedge-duration" => "duration".into(),
        (Some(item), ..) => format!("list of {item}"),
        (_, Some(value), _) => format!("map of {value}"),
        (.., Some(choices)) => format!("one of {}", line(&choices)),
        _ => line(schema["type"].get(0).unwrap_or(&schema["type"])),
    }
}

pub fn write(name: &str, about: &About, more: &[(&str, String)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{STRONG}{}{STRONG:#}\n{}\n", inert(&format!("{name} {}", about.version)), inert(&about.summary))?;
    for (name, value) in asks(about).iter().chain(more) {
        writeln!(out, "{FAINT}{name}:{FAINT:#} {}", inert(value))?;
    }
    if !about.rules.is_empty() {
        writeln!(out, "\n{STRONG}Contents{STRONG:#}")?;
        about.rules.iter().try_for_each(|rule| writeln!(out, "  {}", inert(rule)))?;
    }
    let settings = settings(about);
    writeln!(out, "\n{STRONG}Settings{STRONG:#}{}", if settings.is_empty() { "\n  none" } else { "" })?;
    settings.iter().try_for_each(|Setting { path, kind, description, .. }| {
        let text =
            format!("{} ({kind}){}{description}", path[path.len() - 1], if description.is_empty() { "" } else { ": " });
        writeln!(out, "{}{}", "  ".repeat(path.len()), inert(&text))
    })
}

pub fn origin(origin: Option<&Origin>) -> Vec<(&'static str, String)> {
    let Some(origin) = origin else { return Vec::new() };
    vec![("from", origin.reference.clone()), ("signed by", signer_of(origin.signer.as_ref()))]
}

pub fn signer_of(signer: Option<&Signer>) -> String {
    signer.map_or("nobody".into(), ToString::to_string)
}

/// What follows the name of a policy that is given as JSON. One that is built in or a file has no signature to check.
pub fn signed(policy: &Value) -> String {
    match Signer::deserialize(&policy["signer"]) {
        Ok(signer) => format!(", signed by {}", inert(&signer.to_string())),
        Err(_) if policy["reference"].is_null() => String::new(),
        Err(_) => ", unsigned".into(),
    }
}
