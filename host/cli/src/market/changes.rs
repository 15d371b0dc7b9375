//! How two versions of a plugin or a package differ.

use similar::{Algorithm, ChangeTag};
use unwedge_engine::{Grant, Manifest};
use unwedge_guard::Mode;
use unwedge_input::Diagnostic;
use unwedge_model::{Match, Verb};
use unwedge_registry::About;
use unwedge_report::plugin::{sees, settings};

fn has(about: &About, verb: Verb) -> bool {
    about.verbs.iter().any(|name| name == verb.name())
}

pub fn between(old: &About, new: &About, manifest: &Manifest) -> Vec<String> {
    let mut lines = Vec::new();
    if old.summary != new.summary {
        lines.push(format!("~ summary: {} → {}", old.summary, new.summary));
    }
    for verb in new.verbs.iter().filter(|verb| !old.verbs.contains(verb)) {
        let is_allowed = manifest.allow.iter().any(|allowed| allowed.name() == verb);
        lines.push(format!("+ verb {verb}, which {}", if is_allowed { "`allow` has" } else { "is not granted" }));
    }
    lines.extend(old.verbs.iter().filter(|verb| !new.verbs.contains(verb)).map(|verb| format!("- verb {verb}")));
    lines.extend(new.paths.iter().filter(|path| !old.paths.contains(path)).map(|path| format!("+ reads {path}")));
    lines.extend(old.paths.iter().filter(|path| !new.paths.contains(path)).map(|path| format!("- reads {path}")));
    for (what, old, new) in [("watches", &old.watches, &new.watches), ("catalog", &old.catalogs, &new.catalogs)] {
        lines.extend(new.iter().filter(|one| !old.contains(one)).map(|one| format!("+ {what} {one}")));
        lines.extend(old.iter().filter(|one| !new.contains(one)).map(|one| format!("- {what} {one}")));
    }
    if sees(old) != sees(new) {
        lines.push(format!("~ match: {} → {}", sees(old), sees(new)));
    }
    let before = settings(old);
    let after = settings(new);
    for setting in &after {
        let name = setting.path.join(".");
        let kind = &setting.kind;
        match before.iter().find(|was| was.path == setting.path) {
            None => lines.push(format!("+ setting {name} ({kind})")),
            Some(was) if was.kind != *kind => lines.push(format!("~ setting {name}: {} → {kind}", was.kind)),
            Some(_) => {}
        }
    }
    let gone = before.iter().filter(|was| after.iter().all(|setting| setting.path != was.path));
    lines.extend(gone.map(|was| format!("- setting {}", was.path.join("."))));
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old.rules, &new.rules);
    let changes = edits.iter().flat_map(|edit| edit.iter_changes(&old.rules, &new.rules));
    let changed = changes.filter(|change| change.tag() != ChangeTag::Equal);
    lines.extend(changed.map(|change| format!("{} {}", change.tag(), change.value())));
    lines
}

/// A manifest that stays as it is can still come to grant more: a verb that lay unused, or an old one on more subjects.
pub fn grants_no_more(old: Option<&About>, new: &About, manifest: &Manifest) -> Result<(), Diagnostic> {
    let granted = manifest.allow.iter().copied().filter(|verb| has(new, *verb));
    let acts =
        manifest.mode != Mode::Observe && granted.clone().any(|verb| !matches!(verb, Verb::Notify | Verb::Suggest));
    let Some(old) = old else {
        let message = "does not load, so the new version cannot be shown to gain nothing";
        let problem = manifest.plugin_problem(message, "set `mode: observe`, with no `grant`, for the change");
        return if acts || !manifest.grant.is_empty() { Err(problem) } else { Ok(()) };
    };
    let watched = new.watches.iter().find(|kind| !old.watches.contains(kind));
    let catalog = new.catalogs.first().filter(|_| old.catalogs.is_empty());
    for (grant, word, gained) in [(Grant::Mappings, "mappings", watched), (Grant::Catalogs, "catalogs", catalog)] {
        if let Some(gained) = gained.filter(|_| manifest.grant.contains(&grant)) {
            let message = format!("{} would use `grant` for {gained}, which the old version lacks", new.version);
            let fix = format!("take `{word}` out of `grant`, update, and grant it again if you mean to");
            return Err(manifest.plugin_problem(message, fix));
        }
    }
    if let Some(verb) = granted.clone().find(|verb| !has(old, *verb)).map(Verb::name) {
        let fix = format!("take `{verb}` out of `allow`, update, and grant it again if you mean to");
        return Err(manifest.plugin_problem(
            format_args!("{} would gain `{verb}`, which the old version did not use", new.version),
            fix,
        ));
    }
    let holds_new =
        |old: &Match| [&new.matches, &new.plugin_matches].into_iter().any(|new| old.includes(new, &manifest.matches));
    if acts && !(holds_new(&old.matches) && holds_new(&old.plugin_matches)) {
        let fix = format!("narrow the manifest's `match` to {}, or set `mode: observe`", sees(old));
        return Err(manifest.plugin_problem(
            format_args!("{} would act on subjects that the old version did not see", new.version),
            fix,
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use unwedge_engine::PluginRef;

    use super::*;

    #[test]
    fn a_wider_match_is_shown_and_is_refused_where_a_change_is_granted() {
        let pools = Match { kinds: vec!["pool".into()], ..Match::default() };
        let new = About { verbs: vec!["notify".into(), "replace".into()], ..About::default() };
        let old = About { matches: pools.clone(), ..new.clone() };
        let mut manifest = Manifest::implied("p", PluginRef::Remote(String::new()), String::new());
        assert_eq!(between(&old, &new, &manifest), ["~ match: kinds pool → every subject"]);
        for (mode, verb, matches, is_taken) in [
            (Mode::Enforce, Verb::Replace, Match::default(), false),
            (Mode::Approve, Verb::Replace, Match::default(), false),
            (Mode::Enforce, Verb::Replace, pools, true),
            (Mode::Enforce, Verb::Notify, Match::default(), true),
            (Mode::Observe, Verb::Replace, Match::default(), true),
        ] {
            manifest.mode = mode;
            manifest.allow = vec![verb];
            manifest.matches = matches;
            assert_eq!(grants_no_more(Some(&old), &new, &manifest).is_ok(), is_taken, "{mode:?} {verb:?}");
        }
    }
}
