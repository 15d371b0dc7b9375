//! `unwedge add`: verifies a policy and writes a manifest for it.

use std::fmt::Write;

use serde_json::{Map, Value};
use unwedge_daemon::Config;
use unwedge_daemon::remote::origin;
use unwedge_input::{API_VERSION, Diagnostic, InputText, documents, is_plain_name, write_whole};
use unwedge_loader::{Bundle, Loader, Resolved};
use unwedge_registry::{About, BUILTIN_INDEX, Lock, Pin, Reference, Verified, is_listed_name};
use unwedge_report::terminal::inert;
use unwedge_report::{Exit, plugin, print_text};

use crate::flags::ADDED;
use crate::loading::registry_client;
use crate::market::describe;
use crate::market::fetch::{fetch_version, versions_in};
use crate::market::indexes::Indexes;
use crate::market::installed::{Folder, problem_with};

#[derive(clap::Args)]
pub struct Add {
    /// [INDEX/]NAME[@VERSION] as `search` shows it, or a reference such as oci://registry.example/team/policy:1.0.0
    #[arg(value_name = "NAME")]
    pub wanted: String,

    /// Give the policy another name
    #[arg(long = "as", value_name = "NAME")]
    pub name: Option<String>,

    /// Give a setting a value, in YAML
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,

    /// Show what it asks for, and write no manifest
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub folder: Folder,
}

struct Chosen {
    name: String,
    resolved: Resolved,
    /// `None` for a built-in plugin.
    remote: Option<Remote>,
    index: Option<String>,
}

struct Remote {
    /// As the manifest will have it.
    reference: Reference,
    verified: Verified,
}

fn choose(wanted: &str, config: &Config, loader: &mut Loader) -> Result<Chosen, Diagnostic> {
    let registry = registry_client(config);
    let name = wanted.trim().to_lowercase().replacen("builtin:", "builtin/", 1);
    let own = name.split_once('/').map(|(index, _)| index);
    let is_indexed = own.is_none_or(|own| {
        !own.contains(['.', ':']) && own != "localhost" || config.market.indexes.iter().any(|index| index.name == own)
    });
    if is_indexed && name.contains(':') {
        // It is not repeated, since it may be a login.
        return Err(Diagnostic::new(
            "the name",
            "has a `:`",
            "write NAME@VERSION, or a reference such as registry.example/team/policy:1.0.0",
        ));
    }
    if is_indexed {
        // Only the one that is chosen has to be loaded.
        let unloaded = About { version: env!("CARGO_PKG_VERSION").into(), ..About::default() };
        let indexes = Indexes::fetch(config, own).with_builtins(|_| Ok(unloaded.clone()))?;
        let name = name.split('@').next().unwrap_or_default();
        let version = wanted.trim().split_once('@').map(|(_, version)| version);
        let (whole, release) = indexes.find(name, version)?;
        let release = release.clone();
        let (index, name) = whole.split_once('/').unwrap_or_default();
        let index = index.to_owned();
        let name = name.to_owned();
        let Some(listed) = &release.plugin else {
            return Ok(Chosen {
                resolved: crate::loading::load_plugin(&format!("{BUILTIN_INDEX}:{name}"), loader)?.0,
                name,
                remote: None,
                index: None,
            });
        };
        indexes.only(&index).check_not_withdrawn(listed)?;
        let (verified, resolved) = fetch_version(listed, release.version().as_ref(), &registry, loader)?;
        let written = if listed.tag().is_some() { listed.at(None) } else { listed.clone() };
        return Ok(Chosen {
            name,
            resolved,
            remote: Some(Remote { reference: written, verified }),
            index: Some(index),
        });
    }
    let mut reference = wanted.parse::<Reference>()?;
    let indexes = Indexes::fetch(config, None);
    registry.config.trust.knows(&reference)?;
    indexes.warn();
    if reference.tag().is_none() && reference.digest().is_none() {
        reference =
            indexes.newest(versions_in(&registry, &reference)?, None).map_or(reference, |newest| newest.reference);
    }
    let (verified, resolved) = fetch_version(&reference, None, &registry, loader)?;
    indexes.check_not_withdrawn(&verified.reference)?;
    let name = reference.repository().rsplit('/').next().unwrap_or_default().to_owned();
    Ok(Chosen { name, resolved, remote: Some(Remote { reference, verified }), index: None })
}

fn given_settings(pairs: &[String]) -> Result<Map<String, Value>, Diagnostic> {
    let read = |pair: &String| {
        let (key, text) =
            pair.split_once('=').ok_or_else(|| Diagnostic::new("--set", "has no `=`", "write it as in after=10m"))?;
        // Text with a `#` or a `: ` in it is meant as text.
        let is_yaml = text.starts_with(['[', '{', '"', '\'']) || is_plain_name(text);
        let value =
            documents(&InputText::new("--set", format!("value: {text}")), |document| document.get("value").to_json());
        Ok((key.trim().to_owned(), value.ok().and_then(|mut all| all.pop()).filter(|_| is_yaml).unwrap_or(text.into())))
    };
    let mut all = Value::Object(Map::new());
    for pair in pairs {
        // A dot leads into a map, as in regions.eu-nl.
        let (key, value): (String, Value) = read(pair)?;
        let mut place = &mut all;
        for step in key.split('.') {
            if !place.is_object() {
                *place = Map::new().into();
            }
            place = &mut place[step];
        }
        *place = value;
    }
    Ok(all.as_object().cloned().unwrap_or_default())
}

/// The plugin's own words stand only in comments, each on one line.
fn manifest(name: &str, reference: &str, about: &About, given: &Map<String, Value>, takes_over: bool) -> String {
    let key = |key: &str| if is_plain_name(key) { key.to_owned() } else { Value::from(key).to_string() };
    let mut settings = String::new();
    for (name, value) in given {
        let _ = writeln!(settings, "    {}: {value}", key(name));
    }
    for setting in plugin::settings(about)
        .iter()
        .filter(|setting| setting.path.len() == 1 && !given.contains_key(&setting.path[0]))
    {
        let value = setting
            .default
            .as_ref()
            .filter(|default| !default.is_null())
            .map_or(format!("<{}>", setting.kind), Value::to_string);
        let note = if setting.description.is_empty() { String::new() } else { format!("  # {}", setting.description) };
        let _ = writeln!(settings, "    # {}", inert(&format!("{}: {value}{note}", key(&setting.path[0]))));
    }
    let summary = inert(&about.summary);
    let verbs = plugin::verbs(&about.verbs);
    let verbs = inert(&verbs);
    let allow =
        if takes_over { "# It keeps the built-in policy's grants unless you list your own here." } else { "allow: []" };
    let mut text = format!(
        "# Its author says: {summary}
apiVersion: {API_VERSION}
kind: Policy
metadata:
  name: {name}
spec:
  plugin: {reference}
"
    );
    if !about.has_no_policy {
        text += "  # To narrow what it sees:\n  # match: {providers: [], regions: [], clusters: [], namespaces: []}\n";
    }
    if !settings.is_empty() {
        text += &format!("  settings:\n{settings}");
    }
    if !about.has_no_policy {
        text += &format!(
            "  # observe, approve or enforce.
  mode: observe
  # Only a verb that stands here is carried out. When it was added, it asked for: {verbs}
  {allow}
"
        );
    }
    if !about.watches.is_empty() {
        text += "  # Put `mappings` in `grant` to let other policies notify about the subjects that it maps.\n";
    }
    if !about.catalogs.is_empty() {
        text +=
            "  # Put `catalogs` in `grant` to let its catalogs decide verdicts and actions, and not only add advice.\n";
    }
    if !(about.watches.is_empty() && about.catalogs.is_empty()) {
        text += "  grant: []\n";
    }
    text
}

pub fn run(args: &Add, config: &Config) -> anyhow::Result<Exit> {
    let mut loader = crate::loading::loader(config)?;
    let folder = &args.folder.path;
    let given = given_settings(&args.set)?;
    if folder.is_file() {
        return Err(Diagnostic::new(folder.display(), "is a file", "give --policies a folder").into());
    }
    let Chosen { name: own, resolved, remote, index } = choose(&args.wanted, config, &mut loader)?;
    let name = args.name.as_ref().unwrap_or(&own);
    let about = describe::about(&resolved)?;
    let takes_over = remote.is_none() && matches!(resolved, Resolved::Plugin(_));
    if !is_listed_name(name) || name == "null" {
        return Err(Diagnostic::new(
            name,
            "cannot be a policy's name",
            "give --as one of small letters, digits and `-`",
        )
        .into());
    }
    print_text(|out| {
        plugin::write(
            &own,
            &about,
            &plugin::origin(remote.as_ref().map(|remote| origin(&remote.verified)).as_ref()),
            out,
        )
    })?;
    if args.dry_run {
        return Ok(Exit::Clean);
    }

    if remote.is_none() && unwedge_providers::provider_names().contains(&&*own) {
        let fix = format!("to change it, copy it with `unwedge pull builtin:{own} {}/{own}`", folder.display());
        return Err(Diagnostic::new(&own, "is in use already, with no manifest", fix).into());
    }

    let path = folder.join(format!("{name}.yaml"));
    let others = if folder.exists() { loader.manifests_at(folder) } else { Vec::new() };
    let namesake =
        others.iter().flatten().find(|manifest| *manifest.name == **name).map(|manifest| manifest.file.clone());
    if let Some(file) = namesake.or(path.symlink_metadata().ok().map(|_| path.display().to_string())) {
        let fix = format!("run `unwedge update {name}`, or give the new one another name with --as");
        return Err(Diagnostic::new(file, format_args!("is there already, for the name {name}"), fix).into());
    }
    let lacking = plugin::settings(&about)
        .into_iter()
        .filter(|setting| setting.is_required && setting.path.len() == 1 && !given.contains_key(&setting.path[0]));
    let flags: Vec<_> = lacking.map(|setting| format!("--set {}=VALUE", setting.path[0])).collect();
    if !flags.is_empty() {
        return Err(
            Diagnostic::new(&own, "needs settings that have no default", format!("add {}", flags.join(" "))).into()
        );
    }
    let reference = remote.as_ref().map_or(format!("{BUILTIN_INDEX}:{own}"), |remote| remote.reference.to_string());
    let text = manifest(name, &reference, &about, &given, takes_over);
    let mut edits = Bundle([(path.clone(), text.as_bytes().into())].into());
    if let Some(remote) = &remote {
        edits.0.insert(Bundle::remote_key(name, &reference), remote.verified.artifact.pack().into());
    }
    if let Some(problem) = problem_with(folder, &path, &edits, &mut loader) {
        let file = if problem.field.as_ref().is_some_and(|field| field.contains("settings")) { "--set" } else { &own };
        return Err(Diagnostic { file: file.into(), line: None, ..problem }.into());
    }

    // The pin first, so that a daemon never sees the manifest without it.
    std::fs::create_dir_all(folder).map_err(|error| {
        Diagnostic::new(folder.display(), format_args!("cannot be made: {error}"), "name another with --policies")
    })?;
    Lock::change(folder, |lock| {
        if let Some(Remote { reference: plugin, verified }) = remote {
            lock.add(name, Pin { plugin, digest: verified.digest().clone() }, index);
        }
    })?;
    write_whole(&path, text.as_bytes())?;
    let grants = if takes_over {
        "It takes over from the built-in policy, and keeps what it does not state."
    } else {
        "It observes, and is granted nothing."
    };
    print_text(|out| {
        writeln!(out, "\nWrote {}. {grants}", inert(&path.to_string_lossy()))?;
        if folder == ADDED {
            writeln!(out, "`unwedge check` and `unwedge run` in this folder now use it.")
        } else {
            writeln!(out, "`--policies {}` runs it on top of the built-in policies.", inert(&folder.to_string_lossy()))
        }
    })?;
    Ok(Exit::Clean)
}
