//! The table of routes, from which both the router and `/openapi.json` are made.

use std::sync::LazyLock;

use axum::{Json, Router};
use serde_json::{Map, Value};
use unwedge_guard::Silence;
use unwedge_report::json::Explanation;
use unwedge_report::plans::Overview;

use super::bodies::{
    Access, CauseList, CheckResult, DaemonStatus, FindingPage, PauseStatus, PlanDetail, PolicyList, RegionList,
    SourceList, SubjectDetail, SubjectPage,
};
use super::context::Daemon;
use super::error::ApiError;
use super::openapi::{self, Route};
use super::params::{CauseQuery, CheckQuery, LedgerQuery, PlanQuery, SubjectQuery};
use super::{actions, changes, dry_run, fan_out, metrics, reads, silences, web_page};

fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/findings", reads::findings)
            .summary("The findings in force, ok ones too, in order of subject")
            .query::<SubjectQuery>()
            .returns::<FindingPage>("One page"),
        Route::get("/v1/subjects", reads::subjects)
            .summary("The subjects that exist")
            .query::<SubjectQuery>()
            .returns::<SubjectPage>("One page"),
        Route::get("/v1/subjects/{*subject}", reads::subject)
            .summary("One subject with its findings and history, even after its deletion")
            .returns::<SubjectDetail>("The subject"),
        Route::get("/v1/reports/{*subject}", reads::report)
            .summary("A subject's timeline for a support ticket")
            .returns_text("text/markdown", "The report"),
        Route::get("/v1/explanations/{*subject}", reads::explanation)
            .summary("A subject as policies see it, and what each reads, logs and says")
            .returns::<Explanation>("The explanation"),
        Route::get("/v1/causes", reads::causes)
            .summary("The 50 worst causes, with symptoms folded away. Without `verdict`, those worse than waiting")
            .query::<CauseQuery>()
            .returns::<CauseList>("The answer"),
        Route::get("/v1/access", reads::access)
            .summary("What the request's token is good for")
            .needs_no_token()
            .returns::<Access>("The answer"),
        Route::get("/v1/regions", reads::regions)
            .summary("The stuck share and the time to first node of each region")
            .returns::<RegionList>("The regions"),
        Route::get("/v1/policies", reads::policies)
            .summary("The running policies, with mode and grants as the ceiling leaves them")
            .returns::<PolicyList>("The policies, and what did not load"),
        Route::get("/v1/sources", reads::sources)
            .summary("The freshness of each source and listing")
            .returns::<SourceList>("The sources"),
        Route::get("/v1/status", reads::status)
            .summary("Subjects by their worst verdict, and all that needs attention")
            .returns::<DaemonStatus>("The status"),
        Route::get("/v1/changes", changes::subscribe)
            .summary(
                "Server-sent events: `finding` (a Finding with `at`), `gone` (`at` and `subject`), and `lagged`, \
                 which ends the stream",
            )
            .returns_text("text/event-stream", "The stream"),
        Route::get("/v1/actions", actions::list)
            .summary("Plans with their steps, refusals and outcomes")
            .query::<PlanQuery>()
            .returns::<Overview>("The plans, those that need a person first"),
        Route::get("/v1/actions/{plan}", actions::one)
            .summary("One plan, with its lines of the ledger")
            .returns::<PlanDetail>("The plan"),
        Route::post("/v1/actions/{plan}/approve", actions::approve)
            .summary("Let one plan run")
            .change_body(&[], &["by", "reason", "dismissal"])
            .returns::<PlanDetail>("The plan"),
        Route::post("/v1/actions/{plan}/dismiss", actions::dismiss)
            .summary("Keep one plan from running, until its target changes")
            .change_body(&[], &["by", "reason"])
            .returns::<PlanDetail>("The plan"),
        Route::post("/v1/pause", actions::pause)
            .summary("Let no change start")
            .change_body(&["reason"], &["by"])
            .returns::<PauseStatus>("The pause, and how many plans are left to finish"),
        Route::post("/v1/resume", actions::resume)
            .summary("End your own pause, or the only one")
            .change_body(&[], &["by", "reason", "all"])
            .returns::<PauseStatus>("The same"),
        Route::post("/v1/silences", silences::set)
            .summary("Stop the notices and actions of a subject, or of all that fit a match, for a time")
            .change_body(&["reason", "for"], &["subject", "match", "by", "policy"])
            .returns::<Silence>("The silence"),
        Route::delete("/v1/silences/{silence}", silences::end)
            .summary("End a silence early")
            .change_body(&[], &["by", "reason"])
            .returns::<Silence>("The silence"),
        Route::get("/v1/ledger", actions::ledger)
            .summary("The ledger, oldest first")
            .query::<LedgerQuery>()
            .returns_text("application/jsonl", "One Line on each line"),
        Route::post("/v1/check", dry_run::check)
            .summary("Judge objects against the present state, as admission does, and change nothing")
            .query::<CheckQuery>()
            .objects_body()
            .returns::<CheckResult>("The judgement"),
        Route::get("/metrics", metrics::serve).summary("Prometheus metrics").returns_text("text/plain", "The metrics"),
        Route::get("/healthz", reads::liveness)
            .summary("Whether the engine is running")
            .needs_no_token()
            .returns_text("text/plain", "It is"),
        Route::get("/readyz", reads::readiness)
            .summary("Whether every source has answered once, its subjects are judged and the store can be written")
            .needs_no_token()
            .returns_text("text/plain", "It is so"),
        Route::get("/openapi.json", document).summary("This document").returns::<Map<String, Value>>("The document"),
    ]
}

async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(|| openapi::document(&routes()));
    Json(&DOCUMENT)
}

pub fn router(daemon: Daemon) -> Router {
    let mut router = Router::new();
    for route in routes() {
        router = router.route(route.path, route.handler);
    }
    router
        .layer(axum::middleware::from_fn_with_state(daemon.clone(), fan_out::fan_out))
        .merge(fan_out::peer_routes())
        .merge(web_page::routes())
        .fallback(async || ApiError::not_found("there is no such route. Fix: see /openapi.json"))
        .with_state(daemon)
}
