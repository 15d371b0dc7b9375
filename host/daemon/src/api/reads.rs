//! The handlers that only read. Most run one of `queries.rs` on the event loop's thread.

use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use jiff::Timestamp;
use unwedge_report::json::Explanation;
use unwedge_sources::Health;

use super::bodies::{
    Access, CauseList, DaemonStatus, FindingPage, PolicyList, RegionList, SourceList, SubjectDetail, SubjectPage,
};
use super::context::Daemon;
use super::error::{Answer, ApiError, Params};
use super::params::{CauseQuery, SubjectQuery};
use super::{causes, queries};
use crate::clock;

async fn stale_sources(daemon: &Daemon) -> Vec<String> {
    let sources = daemon.sources.lock().await.statuses().into_iter();
    sources.filter(|source| source.state != Health::Fresh).map(|source| source.name).collect()
}

pub async fn findings(State(daemon): State<Daemon>, query: Params<SubjectQuery>) -> Answer<Json<FindingPage>> {
    let query = query?;
    let mut page = daemon.state.read(move |state| queries::findings(state, &query)).await??;
    page.freshness.stale_sources = stale_sources(&daemon).await;
    Ok(Json(page))
}

pub async fn subjects(State(daemon): State<Daemon>, query: Params<SubjectQuery>) -> Answer<Json<SubjectPage>> {
    let query = query?;
    let mut page = daemon.state.read(move |state| queries::subjects(state, &query)).await??;
    page.freshness.stale_sources = stale_sources(&daemon).await;
    Ok(Json(page))
}

pub async fn causes(State(daemon): State<Daemon>, query: Params<CauseQuery>) -> Answer<Json<CauseList>> {
    let query = query?;
    let mut list = daemon.state.read(move |state| causes::list(state, &query)).await??;
    list.freshness.stale_sources = stale_sources(&daemon).await;
    Ok(Json(list))
}

pub async fn subject(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer<Json<SubjectDetail>> {
    daemon.state.read(move |state| queries::subject(state, &name)).await?.map(Json)
}

pub async fn report(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer<impl IntoResponse> {
    let markdown = daemon.state.read(move |state| queries::report(state, &name)).await??;
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], markdown))
}

pub async fn explanation(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer<Json<Explanation>> {
    let prepared = daemon.state.read(move |state| queries::explanation(state, &name)).await??;
    Ok(Json(tokio::task::spawn_blocking(|| prepared.run()).await.map_err(ApiError::unavailable)?))
}

pub async fn access(Extension(access): Extension<Access>) -> Json<Access> {
    Json(access)
}

pub async fn regions(State(daemon): State<Daemon>) -> Answer<Json<RegionList>> {
    daemon.state.read(queries::regions).await?.map(Json)
}

pub async fn policies(State(daemon): State<Daemon>) -> Answer<Json<PolicyList>> {
    let sources = daemon.sources.lock().await.statuses();
    Ok(Json(daemon.state.read(move |state| queries::policies(state, &sources)).await?))
}

pub async fn status(State(daemon): State<Daemon>) -> Answer<Json<DaemonStatus>> {
    Ok(Json(daemon.state.read(queries::status).await?))
}

pub async fn sources(State(daemon): State<Daemon>) -> Json<SourceList> {
    let mut sources = daemon.sources.lock().await.statuses();
    // A source reads the wall clock, and clients compare its times with the daemon's clock.
    let ahead = clock::now().duration_since(Timestamp::now());
    for source in &mut sources {
        source.heard_at = source.heard_at.and_then(|at| at.checked_add(ahead).ok());
    }
    Json(SourceList { sources })
}

pub async fn liveness(State(daemon): State<Daemon>) -> Answer<&'static str> {
    if !daemon.state.is_alive() {
        return Err(ApiError::unavailable("the engine is stuck. Fix: restart the daemon"));
    }
    Ok("ok\n")
}

pub async fn readiness(State(daemon): State<Daemon>) -> Answer<&'static str> {
    let unready = daemon.state.heartbeat.borrow().unready;
    match unready {
        Some(why) => Err(ApiError::unavailable(why)),
        None => Ok("ok\n"),
    }
}
