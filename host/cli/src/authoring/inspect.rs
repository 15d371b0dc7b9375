use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use unwedge_embed::loading::{Bundle, Loader};
use unwedge_engine::{Manifest, PluginRef};
use unwedge_sandbox::Plugin;

use super::PLUGIN;
use crate::args::{Inspect, Output};
use crate::config::Config;
use crate::exit::Exit;
use crate::report::facts::{is_blank, line};
use crate::report::terminal::{FAINT, STRONG, inert};
use crate::report::{print_json, print_text};

pub const SOCKETS: &str = "the plugin imports wasi:sockets, and a policy gets no network, so any use of it is an error. \
                           Fix: remove the code or dependency that needs it, and pass such facts in as settings";

pub fn imports_sockets(plugin: &Plugin) -> bool {
    plugin.imports().iter().any(|name| name.starts_with("wasi:sockets/"))
}

pub fn size(bytes: usize) -> String {
    if bytes < 1_000_000 { format!("{} kB", bytes.div_ceil(1000)) } else { format!("{:.1} MB", bytes as f64 / 1e6) }
}

pub fn load(name: &str, config: &Config) -> anyhow::Result<Plugin> {
    let reference = match name.strip_prefix("builtin:") {
        Some(builtin) => PluginRef::Builtin(builtin.into()),
        None if Path::new(name).is_dir() => PluginRef::File(Path::new(name).join(PLUGIN)),
        None => PluginRef::File(PathBuf::from(name)),
    };
    Ok(Loader::new(config.limits)?.plugin(
        &Manifest::implied("", reference, name.into()),
        Path::new(""),
        &mut Bundle::default(),
    )?)
}

pub fn inspect(args: &Inspect, config: &Config) -> anyhow::Result<Exit> {
    let plugin = load(&args.plugin, config)?;
    let about = plugin.description();
    let all = json!({
        "name": about.name, "version": about.version, "summary": about.summary, "match": about.matches, "verbs": about.verbs,
        "settings": about.settings, "imports": plugin.imports(), "digest": plugin.digest(), "size": plugin.size,
    });
    match args.format.output {
        Output::Json => print_json(&all)?,
        Output::Text => print_text(|out| {
            writeln!(
                out,
                "{STRONG}{}{STRONG:#}\n{}\n",
                inert(&format!("{} {}", about.name, about.version)),
                inert(&about.summary)
            )?;
            let sees = if is_blank(&all["match"]) { "every subject".into() } else { line(&all["match"]) };
            let facts = [
                ("sees", sees),
                ("may propose", line(&all["verbs"])),
                ("size", size(plugin.size)),
                ("digest", plugin.digest().into()),
            ];
            facts.iter().try_for_each(|(name, value)| writeln!(out, "{FAINT}{name}:{FAINT:#} {}", inert(value)))?;
            writeln!(
                out,
                "\n{STRONG}Settings{STRONG:#}{}",
                if is_blank(&all["settings"]["properties"]) { "\n  none" } else { "" }
            )?;
            write_settings(&all["settings"], &all["settings"], 1, out)?;
            writeln!(out, "\n{STRONG}Imports{STRONG:#}")?;
            for name in plugin.imports() {
                let note = match name.split('/').next() {
                    Some("wasi:sockets") => " (an error if it is used: a policy gets no network)",
                    _ if name.starts_with("wasi:") => " (inert)",
                    _ => "",
                };
                writeln!(out, "  {}{FAINT}{note}{FAINT:#}", inert(&name))?;
            }
            Ok(())
        })?,
    }
    Ok(Exit::Clean)
}

/// Through a reference, and past the null of an optional setting.
fn resolve<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    let schema =
        schema["anyOf"].as_array().and_then(|all| all.iter().find(|it| it["type"] != "null")).unwrap_or(schema);
    schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)).unwrap_or(schema)
}

fn kind(schema: &Value, root: &Value, depth: usize) -> String {
    let schema = resolve(schema, root);
    let inner = |key: &str| (depth < 5 && schema[key].is_object()).then(|| kind(&schema[key], root, depth + 1));
    let choices = schema["oneOf"]
        .as_array()
        .map(|all| all.iter().flat_map(|it| [&it["const"], &it["enum"]]).filter(|it| !it.is_null()).cloned().collect());
    match (inner("items"), inner("additionalProperties"), schema.get("enum").cloned().or(choices)) {
        _ if schema["format"] == "unwedge-duration" => "duration".into(),
        (Some(item), ..) => format!("list of {item}"),
        (_, Some(value), _) => format!("map of {value}"),
        (.., Some(choices)) => format!("one of {}", line(&choices)),
        _ => line(schema["type"].get(0).unwrap_or(&schema["type"])),
    }
}

fn write_settings(schema: &Value, root: &Value, depth: usize, out: &mut dyn Write) -> io::Result<()> {
    // A schema may refer to itself.
    for (name, setting) in schema["properties"].as_object().into_iter().flatten().filter(|_| depth < 4) {
        let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let default = setting.get("default").filter(|it| !is_blank(it)).map(|it| format!(", {} by default", line(it)));
        let about = setting["description"].as_str().map(|text| format!(": {text}")).unwrap_or_default();
        let need = default.unwrap_or(if is_required { ", required" } else { "" }.into());
        writeln!(out, "{}{}", "  ".repeat(depth), inert(&format!("{name} ({}{need}){about}", kind(setting, root, 0))))?;
        let own = resolve(setting, root);
        let inner = ["items", "additionalProperties"].into_iter().map(|key| &own[key]).find(|it| it.is_object());
        write_settings(inner.map_or(own, |it| resolve(it, root)), root, depth + 1, out)?;
    }
    Ok(())
}
