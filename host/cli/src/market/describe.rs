//! What a plugin or a package asks for.

use serde_json::Value;
use unwedge_engine::{Manifest, PluginRef, Policy};
use unwedge_input::Diagnostic;
use unwedge_loader::{Parts, Resolved, Spec};
use unwedge_model::Match;
use unwedge_registry::About;
use unwedge_report::plugin;
use unwedge_sandbox::Plugin;

/// The name that it gives itself.
pub fn name(resolved: &Resolved) -> &str {
    match resolved {
        Resolved::Plugin(plugin) => &plugin.description().name,
        Resolved::Package(parts, _) => &parts.package.name,
    }
}

pub fn version(resolved: &Resolved) -> &str {
    match resolved {
        Resolved::Plugin(plugin) => &plugin.description().version,
        Resolved::Package(parts, _) => &parts.package.version,
    }
}

/// It fails for a package whose plugin refuses the package's own settings.
pub fn about(resolved: &Resolved) -> Result<About, Diagnostic> {
    let (Parts { package, policy, mappings, catalogs, specs }, plugin) = match resolved {
        Resolved::Plugin(plugin) => return Ok(plugin::about(plugin)),
        Resolved::Package(parts, plugin) => (&**parts, plugin),
    };
    let of_policy =
        policy.as_ref().zip(plugin.as_ref()).map(|(policy, plugin)| of_policy(policy, plugin)).transpose()?;
    let mut rules = Vec::new();
    for spec in specs {
        add_spec(spec, &mut rules);
    }
    Ok(About {
        version: package.version.clone(),
        summary: package.summary.clone(),
        watches: mappings.iter().map(|mapping| mapping.watched()).collect(),
        catalogs: catalogs.iter().map(|catalog| catalog.name.clone()).collect(),
        has_no_policy: of_policy.is_none(),
        rules,
        ..of_policy.unwrap_or_default()
    })
}

fn of_policy(manifest: &Manifest, plugin: &Plugin) -> Result<About, Diagnostic> {
    let mut about = plugin::about(plugin);
    about.paths = Policy::new(manifest.clone(), plugin)?.paths().list();
    if manifest.matches != Match::default() {
        about.plugin_matches = std::mem::replace(&mut about.matches, manifest.matches.clone());
    }
    if manifest.plugin == PluginRef::Builtin("cel".into()) {
        // That plugin declares every verb, and proposes only those that a rule names. The rules are all its settings.
        let rules = manifest.settings["rules"].as_array().into_iter().flatten();
        let proposed: Vec<_> = rules.map(|rule| rule["propose"].to_string().to_lowercase()).collect();
        about.verbs.retain(|verb| proposed.iter().any(|list| list.contains(&format!("\"{verb}\""))));
        about.settings = Value::Null;
    }
    // What the package sets is the default for its users.
    for (key, value) in manifest.settings.as_object().into_iter().flatten() {
        let property = about.settings.get_mut("properties").and_then(|all| all.get_mut(key)?.as_object_mut());
        if let Some(property) = property {
            property.insert("default".into(), value.clone());
        }
        if let Some(required) = about.settings.get_mut("required").and_then(Value::as_array_mut) {
            required.retain(|name| name != key);
        }
    }
    Ok(about)
}

/// A policy's mode and grants are left out, since nothing is taken from those.
fn add_spec(Spec { kind, name, value }: &Spec, lines: &mut Vec<String>) {
    if kind != "policy" {
        return add_lines(&format!("{kind} {name}"), value, lines);
    }
    add_lines("plugin", &value["plugin"], lines);
    for (key, setting) in value["settings"].as_object().into_iter().flatten() {
        add_lines(key, setting, lines);
    }
}

/// Each line has the whole path to its value, so that a diff needs no context.
fn add_lines(path: &str, value: &Value, lines: &mut Vec<String>) {
    match value {
        Value::Object(map) if !map.is_empty() => {
            for (key, value) in map {
                add_lines(&format!("{path}.{key}"), value, lines);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            for (at, item) in items.iter().enumerate() {
                let mut item = item.clone();
                let name = item.as_object_mut().and_then(|map| map.remove("code").or_else(|| map.remove("name")));
                add_lines(&format!("{path}[{}]", name.map_or(at.to_string(), |name| text(&name))), &item, lines);
            }
        }
        _ => lines.push(format!("{path}: {}", text(value))),
    }
}

fn text(value: &Value) -> String {
    match value.as_str().map(str::trim) {
        Some(text) => Vec::from_iter(text.lines().map(str::trim)).join(" ⏎ "),
        None => value.to_string(),
    }
}
