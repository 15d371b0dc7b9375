//! An index as one page, with no script and nothing to load.

use unwedge_registry::{Index, Listing, Release, Withdrawal};
use unwedge_report::plugin::{Setting, asks, settings, signer_of, verbs};
use unwedge_report::terminal::inert;

fn text(text: &str) -> String {
    inert(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

fn table<const N: usize>(caption: &str, heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let cells =
        |row: [String; N]| format!("<tr>{}</tr>\n", row.map(|cell| format!("<td>{}</td>", text(&cell))).concat());
    let heads = heads.map(|head| format!("<th scope=\"col\">{head}</th>")).concat();
    let rows = String::from_iter(rows.map(cells));
    if rows.is_empty() {
        rows
    } else {
        format!("<table><caption>{caption}</caption>\n<tr>{heads}</tr>\n{rows}</table>\n")
    }
}

fn withdrawals<'a>(all: impl Iterator<Item = &'a Withdrawal>) -> String {
    let row = |withdrawal: &Withdrawal| {
        [
            if withdrawal.plugin.tag().is_some() { withdrawal.plugin.at(None) } else { withdrawal.plugin.clone() }
                .to_string(),
            withdrawal.reason.clone(),
        ]
    };
    table("Withdrawn", ["Plugin", "Why"], all.map(row))
}

fn policy(listing: &Listing, best: &Release, index: &Index) -> String {
    let about = &best.about;
    let name = text(&listing.name);
    let plugin = best
        .plugin
        .as_ref()
        .map(|plugin| plugin.at(plugin.digest().filter(|_| plugin.tag().is_none())).to_string())
        .unwrap_or_default();
    let key = best
        .signer
        .as_ref()
        .filter(|signer| !signer.is_keyless())
        .map(|signer| format!("<dt>Key</dt><dd><code>{}</code></dd>", signer.fingerprint))
        .unwrap_or_default();
    let term = |(what, value): (&str, String)| {
        format!("<dt>{}{}</dt><dd>{}</dd>", what[..1].to_uppercase(), &what[1..], text(&value))
    };
    let asked = String::from_iter(asks(about).into_iter().map(term));
    let setting = |Setting { path, kind, description, .. }| [path.join("."), kind, description];
    let standing = listing
        .versions
        .iter()
        .filter(|release| release.plugin.as_ref().is_some_and(|plugin| index.withdrawal(plugin).is_none()));
    let version = |release: &Release| {
        [
            release.about.version.clone(),
            verbs(&release.about.verbs),
            signer_of(release.signer.as_ref()),
            release.plugin.as_ref().and_then(|plugin| plugin.digest()).map(ToString::to_string).unwrap_or_default(),
        ]
    };
    format!(
        "<section id=\"{name}\"><h2>{name} <small>{}</small></h2>\n<p>{}</p>\n<pre>unwedge add {}</pre>\n\
         <dl>{asked}<dt>Signed by</dt><dd>{}</dd>{key}</dl>\n{}{}</section>\n",
        text(&about.version),
        text(&about.summary),
        text(&plugin),
        text(&signer_of(best.signer.as_ref())),
        table("Settings", ["Name", "Type", "Meaning"], settings(about).into_iter().map(setting)),
        table("Versions", ["Version", "Asks for", "Signed by", "Digest"], standing.map(version)),
    )
}

pub fn of(index: &Index) -> String {
    let standing = || index.policies.iter().filter_map(|listing| Some((listing, index.best(listing)?)));
    let link = |(listing, best): (&Listing, &Release)| {
        format!("<li><a href=\"#{0}\">{0}</a>: {1}</li>\n", text(&listing.name), text(&best.about.summary))
    };
    format!(
        include_str!("page.html"),
        title = text(&index.title),
        links = String::from_iter(standing().map(link)),
        policies = String::from_iter(standing().map(|(listing, best)| policy(listing, best, index))),
        withdrawn = withdrawals(index.withdrawn.iter()),
    )
}
