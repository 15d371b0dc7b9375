use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use futures_util::{Stream, StreamExt, stream};
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::broadcast;
use unwedge_sources::Health;

use super::auth::Access;
use super::context::{ADMISSIONS, Daemon};
use super::error::{Answer, ApiError};
use super::queries::{self, Filter};
use super::{actions, causes, dry_run, fan_out, metrics};
use crate::clock;
use crate::state::{Changes, DaemonState};

/// A quarter of the connections, so that readers leave room for all else.
const MOST_STREAMS: usize = 64;

type Filtered<F = Filter> = Result<Query<F>, QueryRejection>;

pub fn router(daemon: Daemon) -> Router {
    Router::new()
        .route("/v1/findings", get(findings))
        .route("/v1/subjects", get(subjects))
        .route("/v1/subjects/{*subject}", get(subject))
        .route("/v1/reports/{*subject}", get(report))
        .route("/v1/explanations/{*subject}", get(explanation))
        .route("/v1/causes", get(causes))
        .route("/v1/access", get(async |Extension(access): Extension<Access>| Json(access)))
        .route("/v1/regions", get(regions))
        .route("/v1/policies", get(policies))
        .route("/v1/sources", get(sources))
        .route("/v1/status", get(status))
        .route("/v1/changes", get(changes))
        .route("/v1/actions", get(actions::list))
        .route("/v1/actions/{plan}", get(actions::one))
        .route("/v1/actions/{plan}/approve", post(actions::approve))
        .route("/v1/actions/{plan}/dismiss", post(actions::dismiss))
        .route("/v1/pause", post(actions::pause))
        .route("/v1/resume", post(actions::resume))
        .route("/v1/silences", post(actions::silence))
        .route("/v1/silences/{silence}", delete(actions::unsilence))
        .route("/v1/ledger", get(actions::ledger))
        .route("/v1/check", post(dry_run::check))
        .route("/metrics", get(metrics))
        .route("/healthz", get(alive))
        .route("/readyz", get(ready))
        .route(
            "/openapi.json",
            get(async || ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"))),
        )
        .layer(axum::middleware::from_fn_with_state(daemon.clone(), fan_out::fan_out))
        .merge(fan_out::routes())
        .merge(super::page::routes())
        .fallback(async || ApiError::new(StatusCode::NOT_FOUND, "there is no such route. Fix: see /openapi.json"))
        .with_state(daemon)
}

/// A source that has been lost since the start has no subjects to be `unknown`, so each page names such sources.
async fn page<F: Send + 'static>(
    daemon: Daemon,
    filter: Filtered<F>,
    query: fn(&DaemonState, &F) -> Answer<Value>,
) -> Answer {
    let filter = filter?.0;
    let work = move |state: &DaemonState| {
        let mut page = query(state, &filter)?;
        let behind = state.engine().policies().queues().iter().filter(|queue| queue.behind() > 0);
        page["policiesBehind"] = behind.map(|queue| &*queue.policy.manifest().name).collect();
        Ok::<_, ApiError>(page)
    };
    let mut page = daemon.state.read(work).await??;
    let sources = daemon.sources.lock().await.statuses().into_iter();
    page["staleSources"] = sources.filter(|source| source.state != Health::Fresh).map(|source| source.name).collect();
    Ok(Json(page))
}

async fn findings(State(daemon): State<Daemon>, filter: Filtered) -> Answer {
    page(daemon, filter, queries::findings).await
}

async fn subjects(State(daemon): State<Daemon>, filter: Filtered) -> Answer {
    page(daemon, filter, queries::subjects).await
}

async fn subject(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer {
    daemon.state.read(move |state| queries::subject(state, &name)).await?.map(Json)
}

async fn report(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer<impl IntoResponse> {
    let page = daemon.state.read(move |state| queries::report(state, &name)).await??;
    Ok(([(header::CONTENT_TYPE, "text/markdown; charset=utf-8")], page))
}

async fn explanation(State(daemon): State<Daemon>, Path(name): Path<String>) -> Answer {
    let explanation = daemon.state.read(move |state| queries::explanation(state, &name)).await??;
    Ok(Json(tokio::task::spawn_blocking(|| explanation.run()).await.map_err(anyhow::Error::from)?))
}

async fn causes(State(daemon): State<Daemon>, filter: Filtered<causes::Filter>) -> Answer {
    page(daemon, filter, causes::of).await
}

async fn regions(State(daemon): State<Daemon>) -> Answer {
    daemon.state.read(|state| queries::regions(state)).await?.map(Json)
}

async fn policies(State(daemon): State<Daemon>) -> Answer {
    let sources = daemon.sources.lock().await.statuses();
    Ok(Json(daemon.state.read(move |state| queries::policies(state, &sources)).await?))
}

async fn status(State(daemon): State<Daemon>) -> Answer {
    Ok(Json(daemon.state.read(|state| queries::status(state)).await?))
}

async fn sources(State(daemon): State<Daemon>) -> Json<Value> {
    let (mut all, ahead) = (daemon.sources.lock().await.statuses(), clock::now().duration_since(Timestamp::now()));
    // A source reads the wall clock, and clients compare with the daemon's.
    all.iter_mut().for_each(|it| it.heard_at = it.heard_at.and_then(|at| at.checked_add(ahead).ok()));
    Json(json!({"sources": all}))
}

async fn metrics(State(daemon): State<Daemon>) -> Answer<impl IntoResponse> {
    let sources = daemon.sources.lock().await.statuses();
    let admissions = ADMISSIONS.into_iter().zip(daemon.admissions.iter().map(|it| it.load(Relaxed))).collect();
    let page = daemon.state.read(move |state| metrics::page(state, &sources, admissions)).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page))
}

async fn alive(State(daemon): State<Daemon>) -> Answer<&'static str> {
    let stuck = || ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "the engine is stuck. Fix: restart the daemon");
    daemon.state.is_alive().then_some("ok\n").ok_or_else(stuck)
}

async fn ready(State(daemon): State<Daemon>) -> Answer<&'static str> {
    let unready = daemon.state.heartbeat.borrow().unready;
    match unready {
        Some(why) => Err(ApiError::new(StatusCode::SERVICE_UNAVAILABLE, why)),
        None => Ok("ok\n"),
    }
}

/// A reader that falls behind is told so and cut off, so that it neither holds memory nor misses a change unawares.
async fn changes(State(daemon): State<Daemon>) -> Answer<Sse<impl Stream<Item = Result<Event, Infallible>>>> {
    let subscribe =
        |state: &DaemonState| (state.changes.receiver_count() < MOST_STREAMS).then(|| state.changes.subscribe());
    let full = || {
        ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too many streams are open. Fix: close one, or poll /v1/findings")
    };
    let receiver = daemon.state.read(subscribe).await?.ok_or_else(full)?;
    let events = until_lagged(receiver).flat_map(|step| {
        stream::iter((0..step.len()).map(move |at| Event::default().event(step[at].0).data(&step[at].1)))
    });
    let opened = stream::iter([Event::default().comment("open")]);
    Ok(Sse::new(opened.chain(events).map(Ok)).keep_alive(KeepAlive::default()))
}

fn until_lagged(receiver: broadcast::Receiver<Changes>) -> impl Stream<Item = Changes> {
    stream::unfold(Some(receiver), async |receiver| {
        let mut receiver = receiver?;
        Some(match receiver.recv().await {
            Ok(changes) => (changes, Some(receiver)),
            Err(_) => ([("lagged", "{}".into())].into(), None),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_reader_that_falls_behind_is_told_so_and_gets_nothing_after_the_gap() {
        let (sender, receiver) = broadcast::channel::<Changes>(1);
        let (mut stream, send) =
            (Box::pin(until_lagged(receiver)), |name| sender.send([(name, String::new())].into()).unwrap());
        send("read");
        assert_eq!(stream.next().await.unwrap()[0].0, "read");
        send("missed");
        send("later");
        assert_eq!(stream.map(|it| it[0].0).collect::<Vec<_>>().await, ["lagged"]);
    }
}
