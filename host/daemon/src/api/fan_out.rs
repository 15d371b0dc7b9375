//! Makes one answer of all shards'. A list is whole or refused, never a part.

use std::collections::{BTreeMap, BTreeSet};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, Query, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::causes::PER_CAUSE;
use super::context::Daemon;
use super::dry_run;
use super::error::{Answer, ApiError};
use super::merge::{self, sum, take};
use super::queries::page_size;
use crate::sharding::Shards;
use crate::sharding::peers::{self, LOCAL};

/// What shards ask each other. It is no part of the API's promise.
pub fn routes() -> Router<Daemon> {
    let handover = async |State(daemon): State<Daemon>, Path(source): Path<String>| {
        daemon.shards().and_then(|it| it.handovers.outgoing(&source)).ok_or(StatusCode::NOT_FOUND)
    };
    let request = async |State(daemon): State<Daemon>, body: Bytes| -> Answer<_> {
        let request =
            serde_json::from_slice(&body).map_err(|_| ApiError::new(StatusCode::BAD_REQUEST, "this is no question"))?;
        dry_run::answer(&daemon, request).await.map(Json)
    };
    Router::new().route("/shard/handovers/{source}", get(handover)).route("/shard/questions", post(request))
}

/// The answer of each other shard that has a source, or why there is none.
async fn ask_others(
    shards: &Shards,
    method: &Method,
    path: &str,
    body: &Bytes,
) -> Vec<(Option<u32>, Result<peers::Answer, String>)> {
    let others: BTreeSet<_> = shards.sources().into_values().filter(|shard| *shard != Some(shards.own)).collect();
    let ask = async |shard: Option<u32>| match shard {
        Some(own) => {
            (shard, shards.peers.ask(own, method.clone(), path, body.clone()).await.map_err(|why| why.to_string()))
        }
        None => (shard, Err("a source is on its way to a shard".into())),
    };
    join_all(others.into_iter().map(ask)).await
}

fn unknown(why: &str) -> ApiError {
    let fix = "see `unwedge status`; `--local`, or the header Unwedge-Local, asks one shard alone";
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, format!("the answer is unknown, since {why}. Fix: {fix}"))
}

fn parsed(answer: Result<peers::Answer, String>) -> Result<Value, String> {
    let answer = answer?;
    let json = serde_json::from_slice(&answer.body).ok().filter(|_| answer.status.is_success());
    json.ok_or_else(|| format!("another shard answered {}", answer.status))
}

/// This shard's policies, with the load errors and verdicts of all. The verdicts are null while one cannot be asked.
pub async fn policies(shards: Option<&Shards>, mut own: Value) -> Value {
    let Some(shards) = shards else { return own };
    let others: Vec<_> = ask_others(shards, &Method::GET, "/v1/policies", &Bytes::new())
        .await
        .into_iter()
        .map(|it| parsed(it.1).ok())
        .collect();
    for policy in own["policies"].as_array_mut().into_iter().flatten() {
        let theirs = |other: &Option<Value>| {
            Some(
                other.as_ref()?["policies"]
                    .as_array()?
                    .iter()
                    .find(|it| it["name"] == policy["name"] && it["builtIn"] == policy["builtIn"])?["verdicts"]
                    .clone(),
            )
        };
        let all: Option<Vec<_>> = others.iter().map(theirs).chain([Some(policy["verdicts"].clone())]).collect();
        policy["verdicts"] = all.map(sum).unwrap_or_default();
    }
    let mut errors = take(&mut own, "errors");
    for error in others.into_iter().flatten().flat_map(|mut other| take(&mut other, "errors")) {
        errors.extend((!errors.contains(&error)).then_some(error));
    }
    own["errors"] = errors.into();
    own
}

/// These two answer whatever is down, and say what is.
fn merge_health(shards: &Shards, own: Value, others: Vec<(Option<u32>, Result<peers::Answer, String>)>) -> Value {
    let (is_status, mut pages, mut members) = (own.get("ready").is_some(), Vec::new(), Vec::new());
    for (shard, page) in
        [(Some(shards.own), Ok(own))].into_iter().chain(others.into_iter().map(|(shard, it)| (shard, parsed(it))))
    {
        let names: Vec<_> = shards.sources().into_iter().filter(|it| it.1 == shard).map(|it| it.0).collect();
        members.push(json!({"shard": shard, "sources": names, "error": page.as_ref().err()}));
        let lost = |why: &String, name| json!({"name": name, "kind": "unknown", "state": "stale", "heardAt": null, "error": why, "listings": []});
        pages.push(page.unwrap_or_else(|why| match is_status {
            true => json!({"ready": false}),
            false => json!({"sources": Vec::from_iter(names.iter().map(|name| lost(&why, name)))}),
        }));
    }
    let mut all = sum(pages);
    if is_status {
        let mut seen = BTreeSet::new();
        all["errors"] = take(&mut all, "errors").into_iter().filter(|it| seen.insert(it.to_string())).collect();
        if members.iter().any(|it| !it["error"].is_null()) {
            (all["subjects"], all["actions"]["plans"]) = (json!({}), json!({}));
        }
        members.sort_by_key(|it| it["shard"].as_u64());
        all["shards"] = members.into();
    }
    all
}

async fn buffered(response: Response) -> Answer<peers::Answer> {
    let (head, body) = response.into_parts();
    let body = to_bytes(body, usize::MAX).await.map_err(anyhow::Error::from)?;
    Ok(peers::Answer { status: head.status, content_type: head.headers.get(header::CONTENT_TYPE).cloned(), body })
}

fn passed_on(answer: peers::Answer) -> Response {
    (
        answer.status,
        axum::http::HeaderMap::from_iter(answer.content_type.map(|it| (header::CONTENT_TYPE, it))),
        answer.body,
    )
        .into_response()
}

/// The one answer that is no 404. A name needs every shard's word, since two may have it.
fn the_one(
    own: peers::Answer,
    others: Vec<(Option<u32>, Result<peers::Answer, String>)>,
    is_unique: bool,
) -> Answer<(Option<u32>, peers::Answer)> {
    let lost = others.iter().find_map(|(_, it)| it.as_ref().err().cloned());
    let all = [(None, own)].into_iter().chain(others.into_iter().filter_map(|(shard, it)| Some((shard, it.ok()?))));
    let (mut found, mut absent): (Vec<_>, Vec<_>) = all.partition(|(_, it)| it.status != StatusCode::NOT_FOUND);
    match (found.len(), lost) {
        (2.., _) => {
            Err(ApiError::new(StatusCode::CONFLICT, "several shards have a subject of this name. Fix: use its id"))
        }
        (count, Some(why)) if count == 0 || !is_unique => Err(unknown(&why)),
        _ => Ok(found.pop().unwrap_or_else(|| absent.remove(0))),
    }
}

pub async fn fan_out(State(daemon): State<Daemon>, request: Request, next: Next) -> Answer<Response> {
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let route: Vec<_> = uri.path().strip_prefix("/v1/").unwrap_or_default().splitn(2, '/').collect();
    let is_own = request.headers().contains_key(LOCAL)
        || matches!(route[..], ["" | "access" | "changes" | "ledger" | "check" | "pause" | "resume"]);
    let Some(shards) = daemon.shards().filter(|_| !is_own) else { return Ok(next.run(request).await) };
    let (head, body) = request.into_parts();
    let body = to_bytes(body, 1 << 20)
        .await
        .map_err(|_| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is too large"))?;
    let (path, local) = (
        uri.path_and_query().map_or("", |it| it.as_str()),
        next.run(Request::from_parts(head, Body::from(body.clone()))),
    );
    if route == ["silences"] {
        return silence(&daemon, shards, body, local).await;
    }
    if route == ["policies"] {
        let own = parsed(Ok(buffered(local.await).await?)).map_err(|why| unknown(&why))?;
        return Ok(Json(policies(Some(shards), own).await).into_response());
    }
    let (own, others) = tokio::join!(local, ask_others(shards, &method, path, &body));
    let own = buffered(own).await?;
    if let [kind, name] = route[..] {
        let is_unique =
            matches!(kind, "actions" | "silences") || name.contains('/') || name.to_lowercase().contains("%2f");
        return Ok(passed_on(the_one(own, others, is_unique)?.1));
    }
    if !own.status.is_success() {
        return Ok(passed_on(own));
    }
    let own = parsed(Ok(own)).map_err(|why| unknown(&why))?;
    if matches!(route[0], "status" | "sources") {
        return Ok(Json(merge_health(shards, own, others)).into_response());
    }
    let pages = [Ok(own)]
        .into_iter()
        .chain(others.into_iter().map(|it| parsed(it.1)))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|why| unknown(&why))?;
    let query = Query::<BTreeMap<String, String>>::try_from_uri(&uri)?;
    let limit = page_size(query.get("limit").and_then(|it| it.parse().ok()))?;
    Ok(Json(match route[0] {
        "regions" => merge::regions(pages),
        "causes" => merge::causes(pages, query.get("perCause").and_then(|it| it.parse().ok()).unwrap_or(PER_CAUSE)),
        "actions" => {
            let mut all = sum(pages);
            let rank = |plan: &Value| unwedge_guard::Plan::STATES.iter().position(|state| plan["state"] == *state);
            let mut plans = take(&mut all, "plans");
            plans.sort_by_key(rank);
            all["plans"] = plans.into_iter().take(limit).collect();
            all
        }
        key => merge::pages(pages, key, limit),
    })
    .into_response())
}

/// It goes to the one shard that has its subject.
async fn silence(
    daemon: &Daemon,
    shards: &Shards,
    body: Bytes,
    local: impl Future<Output = Response>,
) -> Answer<Response> {
    let name = serde_json::from_slice::<Value>(&body).ok().and_then(|it| it["subject"].as_str().map(str::to_owned));
    let Some(name) = name.filter(|name| !matches!(name.as_str(), "" | "." | "..")) else { return Ok(local.await) };
    let (path, is_id) = (
        format!("/v1/subjects/{}", String::from_iter(name.bytes().map(|byte| format!("%{byte:02X}")))),
        name.contains('/'),
    );
    let is_here = daemon
        .state
        .read(move |state| super::queries::resolve(state, &name).map_or_else(|no| no.0, |_| StatusCode::OK))
        .await?;
    let own = peers::Answer { status: is_here, content_type: None, body: Bytes::new() };
    match the_one(own, ask_others(shards, &Method::GET, &path, &Bytes::new()).await, is_id)? {
        (Some(shard), _) => shards
            .peers
            .ask(shard, Method::POST, "/v1/silences", body)
            .await
            .map(passed_on)
            .map_err(|why| unknown(&why.to_string())),
        _ => Ok(local.await),
    }
}
