//! An index as one page, with no script and nothing to load.

use unwedge_registry::{Index, Listing, Release, Withdrawal};
use unwedge_report::plugin::{Setting, sees, settings, signer_of, verbs};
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
    let (heads, rows) =
        (heads.map(|head| format!("<th scope=\"col\">{head}</th>")).concat(), String::from_iter(rows.map(cells)));
    if rows.is_empty() {
        rows
    } else {
        format!("<table><caption>{caption}</caption>\n<tr>{heads}</tr>\n{rows}</table>\n")
    }
}

fn withdrawals<'a>(all: impl Iterator<Item = &'a Withdrawal>) -> String {
    let row = |it: &Withdrawal| {
        [if it.plugin.tag().is_some() { it.plugin.at(None) } else { it.plugin.clone() }.to_string(), it.reason.clone()]
    };
    table("Withdrawn", ["Plugin", "Why"], all.map(row))
}

fn policy(listing: &Listing, best: &Release, index: &Index) -> String {
    let (about, name) = (&best.about, text(&listing.name));
    let plugin = best
        .plugin
        .as_ref()
        .map(|it| it.at(it.digest().filter(|_| it.tag().is_none())).to_string())
        .unwrap_or_default();
    let key = best
        .signer
        .as_ref()
        .map(|it| format!("<dt>Key</dt><dd><code>{}</code></dd>", it.fingerprint))
        .unwrap_or_default();
    let setting = |Setting { path, kind, description, .. }| [path.join("."), kind, description];
    let standing =
        listing.versions.iter().filter(|it| it.plugin.as_ref().is_some_and(|it| index.withdrawal(it).is_none()));
    let version = |it: &Release| {
        [
            it.about.version.clone(),
            verbs(&it.about.verbs),
            signer_of(it.signer.as_ref()),
            it.plugin.iter().filter_map(|it| Some(it.digest()?.to_string())).collect(),
        ]
    };
    format!(
        "<section id=\"{name}\"><h2>{name} <small>{}</small></h2>\n<p>{}</p>\n<pre>unwedge add {}</pre>\n\
         <dl><dt>Sees</dt><dd>{}</dd><dt>Asks for</dt><dd>{}</dd><dt>Signed by</dt><dd>{}</dd>{key}</dl>\n{}{}</section>\n",
        text(&about.version),
        text(&about.summary),
        text(&plugin),
        text(&sees(about)),
        text(&verbs(&about.verbs)),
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
