//! Checks the paths of objects that a policy asks for.

use unwedge_input::Diagnostic;
use unwedge_model::{ObjectPath, ObjectPaths};
use unwedge_providers::forbidden_key;
use unwedge_sandbox::{Declaration, Description};

use crate::manifest::Manifest;

/// No object is nested deeper than this.
const MOST_KEYS: usize = 32;
const MOST_PATHS: usize = 256;

fn refusal(path: &ObjectPath) -> Option<(String, &'static str)> {
    if path.0.is_empty() || path.0.len() > MOST_KEYS {
        let what = if path.0.is_empty() { "the whole object" } else { "a path that is too long" };
        return Some((format!("asks for {what}"), "name the field that is needed, as in object.spec.limits"));
    }
    let key = forbidden_key(path)?;
    Some((
        format!("asks for {path}, and `{key}` can hold credentials or user data, which no policy may read"),
        "go by another field",
    ))
}

/// All that its plugin, its settings and its match ask for, if none of that is forbidden.
pub(crate) fn allowed(
    manifest: &Manifest,
    description: &Description,
    declarations: Vec<Declaration>,
) -> Result<ObjectPaths, Diagnostic> {
    let own = [description.paths.clone(), description.matches.paths(), manifest.package_matches.paths()].concat();
    let of_match = manifest.matches.paths();
    if let Some((message, _)) = own.iter().find_map(refusal) {
        return Err(manifest.plugin_problem(message, "tell the plugin's author"));
    }
    if let Some((message, fix)) = of_match.iter().find_map(refusal) {
        return Err(manifest.problem("/spec/match", message, fix));
    }
    for Declaration { path, setting } in &declarations {
        if let Some((message, fix)) = refusal(path) {
            return Err(manifest.setting_problem(setting, message, fix));
        }
    }
    let of_settings = declarations.into_iter().map(|declaration| declaration.path);
    let paths: ObjectPaths = own.into_iter().chain(of_match).chain(of_settings).collect();
    if paths.list().len() > MOST_PATHS {
        let message = format!("asks for more than {MOST_PATHS} paths of an object");
        return Err(manifest.plugin_problem(message, "split the policy in two"));
    }
    Ok(paths)
}
