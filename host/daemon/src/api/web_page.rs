//! The web page's files. They hold no data, so they need no token.

use axum::Router;
use axum::http::header;
use axum::routing::get;

use super::context::Daemon;

/// It allows nothing inline, nothing from elsewhere, no frame around the page, and no way to turn text into markup.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        [$((concat!("/page/", $name), include_str!(concat!("../../", $folder, "/", $name)))),*]
    };
}

pub fn routes() -> Router<Daemon> {
    let own = files!("page": "icon.svg", "style.css", "account.js", "address.js", "api.js", "app.js", "changes.js",
        "chart.js", "commands.js", "dialog.js", "dom.js", "finding.js", "notices.js", "patch.js", "people.js",
        "silences.js", "subjects.js", "time.js", "views/actions.js", "views/filters.js", "views/findings.js",
        "views/fleet.js", "views/history.js", "views/ledger.js", "views/plan.js", "views/regions.js",
        "views/subject.js", "views/system.js");
    let all = own
        .into_iter()
        .chain(files!("assets": "uplot.js", "uplot.css"))
        .chain([("/", include_str!("../../page/index.html"))]);
    all.fold(Router::new(), |router, (path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router
            .route(path, get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], text)))
    })
}
