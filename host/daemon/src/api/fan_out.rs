//! Sends a request on to the other shards and answers for all of them. A list is whole or refused, never a part.

use std::collections::BTreeSet;

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Path, Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use unwedge_guard::Silence;
use unwedge_sources::{Health, Status};

use super::auth::bearer_token;
use super::bodies::{DaemonStatus, PolicyList, ShardStatus, SourceList};
use super::context::Daemon;
use super::error::{Answer, ApiError};
use super::params::{CauseQuery, PlanQuery, SubjectQuery, page_size};
use super::{dry_run, merge, queries};
use crate::sharding::Shards;
use crate::sharding::peers::{self, LOCAL, PeerError};

const LARGEST_BODY: usize = 1 << 20;

/// The routes that only shards use. They are no part of the API's promise.
pub fn peer_routes() -> Router<Daemon> {
    let handover = async |State(daemon): State<Daemon>, Path(source): Path<String>| {
        daemon.shards().and_then(|shards| shards.handovers.outgoing(&source)).ok_or(StatusCode::NOT_FOUND)
    };
    let dry_run = async |State(daemon): State<Daemon>, body: Bytes| -> Answer<_> {
        let request = serde_json::from_slice(&body).map_err(|_| ApiError::bad_request("this is no question"))?;
        dry_run::run_here(&daemon, request).await.map(Json)
    };
    Router::new().route("/shard/handovers/{source}", get(handover)).route("/shard/questions", post(dry_run))
}

/// Why a shard's part of a response is missing.
#[derive(Debug, thiserror::Error)]
enum ShardError {
    #[error("a source is on its way to a shard")]
    SourceIsMoving,
    #[error(transparent)]
    Unreachable(PeerError),
    #[error("another shard answered {0}")]
    Unusable(StatusCode),
}

impl From<ShardError> for ApiError {
    fn from(error: ShardError) -> Self {
        let fix = "see `unwedge status`; `--local`, or the header Unwedge-Local, asks one shard alone";
        Self::unavailable(format_args!("the answer is unknown, since {error}. Fix: {fix}"))
    }
}

struct ShardReply {
    /// `None` stands for the sources that are on their way to a shard.
    shard: Option<u32>,
    response: Result<peers::Answer, ShardError>,
}

impl ShardReply {
    fn parse<T: DeserializeOwned>(self) -> Result<T, ShardError> {
        parse(&self.response?)
    }
}

fn parse<T: DeserializeOwned>(response: &peers::Answer) -> Result<T, ShardError> {
    let body = serde_json::from_slice(&response.body).ok().filter(|_| response.status.is_success());
    body.ok_or(ShardError::Unusable(response.status))
}

/// Asks each other shard that has a source.
async fn ask_others(
    shards: &Shards,
    caller: Option<&str>,
    method: &Method,
    path: &str,
    body: &Bytes,
) -> Vec<ShardReply> {
    let others: BTreeSet<_> = shards.sources().into_values().filter(|shard| *shard != Some(shards.own)).collect();
    let ask = async |shard: Option<u32>| {
        let response = match shard {
            Some(shard) => shards
                .peers
                .ask_as(caller, shard, method.clone(), path, body.clone())
                .await
                .map_err(ShardError::Unreachable),
            None => Err(ShardError::SourceIsMoving),
        };
        ShardReply { shard, response }
    };
    join_all(others.into_iter().map(ask)).await
}

/// This shard's policies, with the load errors and verdicts of all shards.
pub async fn policies(shards: Option<&Shards>, own: PolicyList) -> PolicyList {
    let Some(shards) = shards else { return own };
    let replies = ask_others(shards, None, &Method::GET, "/v1/policies", &Bytes::new()).await;
    merge::policies(own, replies.into_iter().map(|reply| reply.parse().ok()).collect())
}

fn sources_of(shards: &Shards, shard: Option<u32>) -> Vec<String> {
    shards.sources().into_iter().filter(|(_, owner)| *owner == shard).map(|(name, _)| name).collect()
}

/// The status is given even while a shard is down, and says which one is.
fn status(shards: &Shards, own: DaemonStatus, replies: Vec<ShardReply>) -> DaemonStatus {
    let member = |shard, error| ShardStatus { shard, sources: sources_of(shards, shard), error };
    let mut members = vec![member(Some(shards.own), None)];
    let mut others = Vec::new();
    for reply in replies {
        let shard = reply.shard;
        let status = reply.parse();
        members.push(member(shard, status.as_ref().err().map(ShardError::to_string)));
        others.push(status.ok());
    }
    members.sort_by_key(|member| member.shard);
    DaemonStatus { shards: members, ..merge::status(own, others) }
}

/// The sources of a shard that is down are listed as stale.
fn sources(shards: &Shards, mut all: SourceList, replies: Vec<ShardReply>) -> SourceList {
    for reply in replies {
        let shard = reply.shard;
        match reply.parse() {
            Ok(SourceList { sources }) => all.sources.extend(sources),
            Err(error) => all.sources.extend(sources_of(shards, shard).into_iter().map(|name| Status {
                namespace: None,
                name,
                kind: "unknown".into(),
                state: Health::Stale,
                heard_at: None,
                error: Some(error.to_string()),
                listings: Vec::new(),
            })),
        }
    }
    all
}

/// Merges a list, for which every shard has to answer.
fn merged<T: Serialize + DeserializeOwned>(
    own: &peers::Answer,
    replies: Vec<ShardReply>,
    merge: impl FnOnce(T, Vec<T>) -> T,
) -> Answer<Response> {
    let own = parse(own)?;
    let others = replies.into_iter().map(ShardReply::parse).collect::<Result<_, _>>()?;
    Ok(Json(merge(own, others)).into_response())
}

async fn buffer(response: Response) -> Answer<peers::Answer> {
    let (head, body) = response.into_parts();
    let body = to_bytes(body, usize::MAX).await.map_err(ApiError::unavailable)?;
    Ok(peers::Answer { status: head.status, content_type: head.headers.get(header::CONTENT_TYPE).cloned(), body })
}

fn relay(response: peers::Answer) -> Response {
    let headers = HeaderMap::from_iter(response.content_type.map(|value| (header::CONTENT_TYPE, value)));
    (response.status, headers, response.body).into_response()
}

struct Found {
    /// `None` if the response is this shard's own.
    peer: Option<u32>,
    response: peers::Answer,
}

/// Picks the one response that is not a 404, or else this shard's 404. Unless the key that was asked for is unique
/// across shards, as an id is and a name is not, every shard has to answer.
fn find_owner(own: peers::Answer, replies: Vec<ShardReply>, is_unique: bool) -> Answer<Found> {
    let mut found = Vec::new();
    let mut first_error = None;
    for ShardReply { shard, response } in replies {
        match response {
            Ok(response) if response.status == StatusCode::NOT_FOUND => {}
            Ok(response) => found.push(Found { peer: shard, response }),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let owners = found.len() + usize::from(own.status != StatusCode::NOT_FOUND);
    if owners > 1 {
        return Err(ApiError::new(StatusCode::CONFLICT, "several shards have a subject of this name. Fix: use its id"));
    }
    match first_error {
        Some(error) if owners == 0 || !is_unique => Err(error.into()),
        _ => Ok(found.pop().unwrap_or(Found { peer: None, response: own })),
    }
}

pub async fn fan_out(State(daemon): State<Daemon>, request: Request, next: Next) -> Answer<Response> {
    let method = request.method().clone();
    let uri = request.uri().clone();
    let route = uri.path().strip_prefix("/v1/").unwrap_or_default();
    let is_local = request.headers().contains_key(LOCAL)
        || matches!(route, "" | "access" | "changes" | "ledger" | "check" | "pause" | "resume");
    let Some(shards) = daemon.shards().filter(|_| !is_local) else { return Ok(next.run(request).await) };
    let caller = bearer_token(request.headers()).filter(|_| !method.is_safe()).map(str::to_owned);
    let caller = caller.as_deref();
    let (head, body) = request.into_parts();
    let too_large = |_| ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is too large");
    let body = to_bytes(body, LARGEST_BODY).await.map_err(too_large)?;
    let local = next.run(Request::from_parts(head, Body::from(body.clone())));
    if route == "silences" {
        return silence(&daemon, shards, caller, body, local).await;
    }
    if route == "policies" {
        let own = parse(&buffer(local.await).await?)?;
        return Ok(Json(policies(Some(shards), own).await).into_response());
    }
    let path = uri.path_and_query().map_or("", |path| path.as_str());
    let (own, replies) = tokio::join!(local, ask_others(shards, caller, &method, path, &body));
    let own = buffer(own).await?;
    if route.starts_with("silences/") {
        return end_of_silence(own, replies);
    }
    if let Some((collection, key)) = route.split_once('/') {
        let is_unique = collection == "actions" || key.contains('/') || key.to_lowercase().contains("%2f");
        return Ok(relay(find_owner(own, replies, is_unique)?.response));
    }
    if !own.status.is_success() {
        return Ok(relay(own));
    }
    merge_route(shards, route, &uri, own, replies)
}

fn merge_route(
    shards: &Shards,
    route: &str,
    uri: &Uri,
    own: peers::Answer,
    replies: Vec<ShardReply>,
) -> Answer<Response> {
    match route {
        "status" => Ok(Json(status(shards, parse(&own)?, replies)).into_response()),
        "sources" => Ok(Json(sources(shards, parse(&own)?, replies)).into_response()),
        "regions" => merged(&own, replies, merge::regions),
        "findings" => {
            let limit = page_size(Query::<SubjectQuery>::try_from_uri(uri)?.limit)?;
            merged(&own, replies, |own, others| merge::findings(own, others, limit))
        }
        "subjects" => {
            let limit = page_size(Query::<SubjectQuery>::try_from_uri(uri)?.limit)?;
            merged(&own, replies, |own, others| merge::subjects(own, others, limit))
        }
        "causes" => {
            let per_cause = Query::<CauseQuery>::try_from_uri(uri)?.per_cause()?;
            merged(&own, replies, |own, others| merge::causes(own, others, per_cause))
        }
        "actions" => {
            let limit = page_size(Query::<PlanQuery>::try_from_uri(uri)?.limit)?;
            merged(&own, replies, |own, others| merge::actions(own, others, limit))
        }
        _ => Err(ApiError::new(StatusCode::NOT_IMPLEMENTED, "this route cannot answer for all shards")),
    }
}

/// As much of a request for a silence as it takes to find its shard, which checks the rest.
#[derive(Deserialize)]
struct SilenceTarget {
    subject: Option<String>,
}

fn has_match(response: &peers::Answer) -> bool {
    parse::<Silence>(response).is_ok_and(|silence| silence.matches.is_some())
}

/// Every shard has a copy of a silence by match, so a change to it is whole only if all have answered.
fn not_everywhere(error: &ShardError) -> ApiError {
    ApiError::unavailable(format_args!("it holds on some shards alone, since {error}. Fix: repeat the command"))
}

fn end_of_silence(own: peers::Answer, replies: Vec<ShardReply>) -> Answer<Response> {
    let answers = replies.iter().filter_map(|reply| reply.response.as_ref().ok());
    let Some(ended) = answers.chain([&own]).find(|response| has_match(response)) else {
        return Ok(relay(find_owner(own, replies, true)?.response));
    };
    match replies.iter().find_map(|reply| reply.response.as_ref().err()) {
        Some(error) => Err(not_everywhere(error)),
        None => Ok(Json(parse::<Silence>(ended)?).into_response()),
    }
}

/// A silence goes to the one shard that has its subject or, with a match, to all.
async fn silence(
    daemon: &Daemon,
    shards: &Shards,
    caller: Option<&str>,
    body: Bytes,
    local: impl Future<Output = Response>,
) -> Answer<Response> {
    let name = match serde_json::from_slice(&body) {
        Ok(SilenceTarget { subject: Some(subject) }) if !matches!(subject.as_str(), "" | "." | "..") => subject,
        Ok(SilenceTarget { subject: None }) => {
            let own = buffer(local.await).await?;
            if has_match(&own) {
                for reply in ask_others(shards, caller, &Method::POST, "/v1/silences", &body).await {
                    reply.parse::<Silence>().map_err(|error| not_everywhere(&error))?;
                }
            }
            return Ok(relay(own));
        }
        _ => return Ok(local.await),
    };
    let path = format!("/v1/subjects/{}", String::from_iter(name.bytes().map(|byte| format!("%{byte:02X}"))));
    let is_id = name.contains('/');
    let resolved = daemon.state.read(move |state| queries::resolve(state, &name)).await?;
    let status = resolved.map_or_else(|error| error.status, |_| StatusCode::OK);
    let own = peers::Answer { status, content_type: None, body: Bytes::new() };
    let replies = ask_others(shards, None, &Method::GET, &path, &Bytes::new()).await;
    let Some(peer) = find_owner(own, replies, is_id)?.peer else { return Ok(local.await) };
    let response = shards.peers.ask_as(caller, peer, Method::POST, "/v1/silences", body).await;
    Ok(relay(response.map_err(ShardError::Unreachable)?))
}
