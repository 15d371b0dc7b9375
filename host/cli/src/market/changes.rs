//! How two versions of a plugin differ.

use unwedge_engine::Manifest;
use unwedge_guard::Mode;
use unwedge_input::Diagnostic;
use unwedge_model::Verb;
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
    if old.matches != new.matches {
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
    lines
}

/// A manifest that stays as it is can still come to grant more: a verb that lay unused, or an old one on more subjects.
pub fn grants_no_more(old: Option<&About>, new: &About, manifest: &Manifest) -> Result<(), Diagnostic> {
    let granted = manifest.allow.iter().copied().filter(|verb| has(new, *verb));
    let acts =
        manifest.mode != Mode::Observe && granted.clone().any(|verb| !matches!(verb, Verb::Notify | Verb::Suggest));
    let Some(old) = old else {
        let message = "does not load, so the new version cannot be shown to gain nothing";
        return if acts { Err(manifest.plugin_problem(message, "set `mode: observe` for the change")) } else { Ok(()) };
    };
    if let Some(verb) = granted.clone().find(|verb| !has(old, *verb)).map(Verb::name) {
        let fix = format!("take `{verb}` out of `allow`, update, and grant it again if you mean to");
        return Err(manifest.plugin_problem(
            format_args!("{} would gain `{verb}`, which the old version did not use", new.version),
            fix,
        ));
    }
    if acts && !old.matches.includes(&new.matches, &manifest.matches) {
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
    use unwedge_model::Match;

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
