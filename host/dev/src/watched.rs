//! Writes down what the adapters watch, for the chart and for the manual.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use unwedge_providers::{Mappings, Watch, provider_names, providers};

const START: &str = "<!-- watched kinds -->\n";
const END: &str = "<!-- end -->";

/// The plurals of some resources, by API group.
type ByGroup<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

fn add<'a>(groups: &mut ByGroup<'a>, resource: &'a str) {
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    groups.entry(group).or_default().insert(plural);
}

/// The resources that the chart lets the daemon list and watch, by provider. A watch of one namespace is left out:
/// those are of Secrets, which the chart grants only on request.
pub fn rights() -> String {
    let mut by_provider = BTreeMap::new();
    for provider in providers() {
        by_provider.insert(provider.name, rules(provider.watches, provider.on_demand));
    }
    for name in provider_names() {
        let mut shipped = Mappings::default();
        shipped.keep_shipped_of(&[name.into()]);
        by_provider.entry(name).or_insert_with(|| rules(&Vec::from_iter(shipped.watches()), &[]));
    }
    let mut text = "# What each provider lists and watches. `cargo assets` writes this file.\n".to_owned();
    for (name, rules) in by_provider.iter().filter(|(_, rules)| !rules.is_empty()) {
        text += &format!("{name}:\n{rules}");
    }
    text
}

fn rules(watches: &[Watch], on_demand: &[&str]) -> String {
    let mut groups = ByGroup::new();
    let mut by_name = String::new();
    for watch in watches.iter().filter(|watch| watch.namespace.is_none()) {
        let resource = &watch.resource;
        match watch.only_name() {
            Some(name) => {
                by_name += &format!("  - {{apiGroups: [\"\"], resources: [{resource}], resourceNames: [{name}]}}\n");
            }
            // The chart has a switch for these.
            None if resource == "pods" => {}
            None => add(&mut groups, resource),
        }
    }
    for resource in on_demand {
        add(&mut groups, resource);
    }
    let mut text = String::new();
    for (group, plurals) in groups {
        let resources = if plurals.contains("*") { r#""*""#.into() } else { Vec::from_iter(plurals).join(", ") };
        text += &format!("  - {{apiGroups: [\"{group}\"], resources: [{resources}]}}\n");
    }
    text + &by_name
}

/// The watches without which a source is not complete. Those that depend on a provider come last.
fn table() -> String {
    let mut groups = ByGroup::new();
    let mut titles_by_row: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for provider in providers() {
        for watch in provider.watches.iter().filter(|watch| !watch.is_optional) {
            if watch.needs.is_none() {
                add(&mut groups, &watch.resource);
                continue;
            }
            let place = watch.namespace.as_ref().map_or("Cluster".into(), |namespace| format!("`{namespace}`"));
            let note = if watch.note.is_empty() { String::new() } else { format!(", {}", watch.note) };
            let row = format!("`{}`{note} | {place}", watch.resource);
            titles_by_row.entry(row).or_default().extend(provider.title);
        }
    }
    let mut text = "| Resources | Where |\n|---|---|\n".to_owned();
    for (group, plurals) in groups {
        let group = if group.is_empty() { String::new() } else { format!(" of `{group}`") };
        text += &format!("| `{}`{group} | Cluster |\n", Vec::from_iter(plurals).join("`, `"));
    }
    for (row, titles) in titles_by_row {
        text += &format!("| With {}: {row} |\n", titles.join(" or "));
    }
    text
}

/// A page of the manual with its table of watched kinds renewed.
pub fn with_table(page: &str) -> Result<String> {
    let (before, rest) = page.split_once(START).context("the page has no table of watched kinds")?;
    let (_, after) = rest.split_once(END).context("the table of watched kinds has no end mark")?;
    Ok(format!("{before}{START}{}{END}{after}", table()))
}
