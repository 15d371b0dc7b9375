//! The bodies of the API's requests and responses. Programs rely on their JSON: add keys, and change none.
//!
//! `/openapi.json` is derived from these types, doc comments included. Shards read each other's responses, and a peer
//! may run an older release, so a key that is added needs a serde default.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use unwedge_guard::{Attribution, Mode, Proof};
use unwedge_input::Diagnostic;
use unwedge_model::{Counts, DateTime, Fault, Id, Shortfall, Signer, SubjectRef, Verb, Verdict};
use unwedge_report::json::Finding;
use unwedge_report::plans::PlanView;
use unwedge_sources::Status;
use unwedge_store::{Line, StoredEntry};

use crate::config::Role;

/// How many there are of each verdict, kind or state, by its name.
pub type Tally = BTreeMap<String, usize>;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct ErrorBody {
    pub error: String,
}

/// What the request's token is good for.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub is_known: bool,
    pub may_read: bool,
    /// Whether it may pause, resume, silence and dismiss.
    pub may_change: bool,
    pub may_approve: bool,
    /// False where a token would cross the network in the clear.
    pub takes_tokens: bool,
    pub role: Option<Role>,
    /// Whose it is. A shared token has no name.
    pub name: Option<String>,
    pub proven_by: Option<Proof>,
}

impl Access {
    pub fn granting(self, role: Option<Role>, holder: Option<(String, Proof)>) -> Self {
        let (name, proven_by) = holder.unzip();
        Self {
            is_known: true,
            may_read: self.may_read || role.is_some(),
            may_change: role >= Some(Role::Operator),
            may_approve: role >= Some(Role::Approver),
            role,
            name,
            proven_by,
            ..self
        }
    }
}

// Every list carries this, since an empty list would otherwise read as all clear.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Freshness {
    pub ready: bool,
    /// The sources that are not up to date. One that has been lost since the start has no subjects to be `unknown`.
    pub stale_sources: Vec<String>,
    /// The policies whose findings may be out of date.
    #[serde(default)]
    pub policies_behind: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FindingPage {
    pub findings: Vec<Finding>,
    /// The `after` of the next page.
    pub next: Option<Id>,
    #[serde(flatten)]
    pub freshness: Freshness,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubjectPage {
    pub subjects: Vec<SubjectState>,
    /// The `after` of the next page.
    pub next: Option<Id>,
    #[serde(flatten)]
    pub freshness: Freshness,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "State")]
pub struct SubjectState {
    pub subject: SubjectRef,
    pub ready: bool,
    #[serde(flatten)]
    pub facts: SubjectFacts,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubjectFacts {
    /// The worst of its findings.
    pub verdict: Option<Verdict>,
    pub stale: bool,
    pub counts: Counts,
    pub phase: Option<String>,
    pub parent: Option<Id>,
    pub holds: Vec<String>,
    pub shortfall: Option<Shortfall>,
    pub faults: Vec<Fault>,
    pub attempts: Vec<Attempt>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    pub subject: Id,
    #[schemars(with = "DateTime")]
    pub began: Timestamp,
    #[schemars(with = "DateTime")]
    pub ended: Timestamp,
    pub fault: Option<Fault>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SubjectDetail {
    pub subject: SubjectRef,
    pub ready: bool,
    // A deleted subject has none of these keys.
    #[serde(flatten)]
    pub facts: Option<SubjectFacts>,
    #[schemars(with = "Option<DateTime>")]
    pub gone_at: Option<Timestamp>,
    pub findings: Vec<Finding>,
    /// Its parent, and the worst off of its links and children.
    pub related: Vec<Related>,
    #[schemars(with = "Vec<PastSchema>")]
    pub history: Vec<StoredEntry>,
}

#[derive(Serialize, JsonSchema)]
pub struct Related {
    pub relation: String,
    pub subject: SubjectRef,
    pub verdict: Option<Verdict>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CauseList {
    pub causes: Vec<CauseGroup>,
    /// How many causes are left out.
    pub more: usize,
    /// The findings that lead a row, by the verdict of the row.
    #[serde(default)]
    pub subjects: Tally,
    /// What each filter could be set to, by its name in the plural.
    #[serde(default)]
    pub choices: BTreeMap<String, BTreeSet<String>>,
    #[serde(flatten)]
    pub freshness: Freshness,
}

impl CauseList {
    pub const LONGEST: usize = 50;
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CauseGroup {
    pub verdict: Verdict,
    pub policy: String,
    pub code: String,
    pub provider: String,
    /// How many findings have this cause, shown or not.
    pub count: usize,
    pub findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RegionList {
    pub regions: Vec<Region>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Region {
    pub provider: String,
    pub region: String,
    /// The pools that are owed a node and whose counts are known.
    pub pools: u32,
    pub stuck: u32,
    /// Those that have lacked a node for long enough to be warned of, the stuck ones too.
    #[serde(default)]
    pub short: u32,
    /// Those that have every node that they are owed.
    #[serde(default)]
    pub ready: u32,
    #[serde(default)]
    #[schemars(with = "Option<DateTime>")]
    pub last_joined: Option<Timestamp>,
    pub unknown: u32,
    pub stuck_share: Option<f64>,
    pub first_nodes: usize,
    pub median_seconds_to_first_node: Option<i64>,
    pub seconds_to_first_node: Vec<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicyList {
    pub policies: Vec<RunningPolicy>,
    pub mappings: Vec<LoadedMapping>,
    #[serde(default)]
    pub catalogs: Vec<LoadedCatalog>,
    /// The files that have an error, and of which an earlier version still runs.
    #[serde(default)]
    pub stale: Vec<String>,
    pub errors: Vec<Diagnostic>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunningPolicy {
    pub name: String,
    pub file: String,
    pub plugin: String,
    pub version: String,
    pub digest: String,
    pub mode: Mode,
    pub manifest_mode: Mode,
    #[schemars(with = "Vec<String>")]
    pub allow: Vec<Verb>,
    #[schemars(with = "Map<String, Value>")]
    pub settings: Value,
    pub verbs: Vec<String>,
    /// Of a plugin from a registry, with its digest.
    pub reference: Option<String>,
    pub signer: Option<Signer>,
    /// Null while a shard cannot be asked.
    pub verdicts: Option<Tally>,
    // Only a peer of an older release leaves it out.
    #[schemars(with = "bool")]
    pub built_in: Option<bool>,
    #[serde(default)]
    pub slow: bool,
    /// The subjects that wait for its answer.
    #[serde(default)]
    pub behind: usize,
    pub cost: PolicyCost,
}

/// A policy's calls, their fuel and their time since it was loaded, and its size in bytes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicyCost {
    pub calls: u64,
    pub fuel: u64,
    #[serde(default)]
    pub seconds: f64,
    pub size: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LoadedMapping {
    pub name: String,
    pub file: String,
    pub provider: String,
    /// Why its objects are not being read.
    pub error: Option<Diagnostic>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct LoadedCatalog {
    pub name: String,
    pub file: String,
    pub entries: usize,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SourceList {
    pub sources: Vec<Status>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DaemonStatus {
    pub version: String,
    #[schemars(with = "DateTime")]
    pub now: Timestamp,
    pub ready: bool,
    pub demo: bool,
    /// The subjects, by their worst verdict.
    pub subjects: Tally,
    /// The same for each source.
    #[serde(default)]
    pub by_source: BTreeMap<String, Tally>,
    /// How many alerts no sink takes. It is 0 if there is no sink.
    #[serde(default)]
    pub unrouted: usize,
    /// The subjects that no policy has judged, by kind.
    #[serde(default)]
    pub unjudged: Tally,
    pub actions: ActionSummary,
    pub errors: Vec<Diagnostic>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<ShardStatus>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ActionSummary {
    pub pause: Option<Attribution>,
    /// Every pause that holds, oldest first. `pause` is the first of them.
    #[serde(default)]
    pub pauses: Vec<Attribution>,
    /// The plans, by state.
    pub plans: Tally,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ShardStatus {
    /// Null for the sources that are on their way to a shard.
    pub shard: Option<u32>,
    pub sources: Vec<String>,
    pub error: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlanDetail {
    #[serde(flatten)]
    pub plan: PlanView,
    #[schemars(with = "Vec<LineSchema>")]
    pub ledger: Vec<Line>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Switch")]
pub struct PauseStatus {
    pub pause: Option<Attribution>,
    /// Every pause that holds, oldest first. `pause` is the first of them.
    pub pauses: Vec<Attribution>,
    /// How many plans are left to finish.
    pub running: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckResult {
    pub allowed: bool,
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
    /// Why the objects may have a fault that was not found.
    pub doubts: Vec<String>,
    pub findings: Vec<Finding>,
}

/// The body of every request that changes something. The table of routes says which keys each one uses.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "struct Body")]
pub struct ChangeRequest {
    pub by: String,
    pub reason: String,
    /// The `at` of the dismissal to take back. Without it, a dismissed plan gives 409.
    #[schemars(with = "Option<DateTime>")]
    pub dismissal: Option<Timestamp>,
    /// End other people's pauses too.
    pub all: bool,
    pub subject: Option<String>,
    /// In place of `subject`: a `match` as a policy has, without `annotations`.
    #[serde(rename = "match")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub matches: Option<Value>,
    pub policy: Option<String>,
    #[serde(rename = "for")]
    pub length: Option<String>,
}

/// The API promises only the keys that all entries of a timeline share.
struct PastSchema;

impl JsonSchema for PastSchema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Past".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "description": "Further keys depend on the type.",
            "required": ["at", "type"],
            "properties": {
                "at": generator.subschema_for::<DateTime>(),
                "type": {"enum": ["seen", "counts", "fault", "first-node", "verdict", "action", "gone"]},
            },
            "additionalProperties": true,
        })
    }
}

/// The API promises only the keys that all lines of the ledger share.
struct LineSchema;

impl JsonSchema for LineSchema {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Line".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "description": "Further keys depend on the event.",
            "required": ["seq", "at", "event"],
            "properties": {
                "seq": {"type": "integer"},
                "at": generator.subschema_for::<DateTime>(),
                "event": {"type": "string"},
            },
            "additionalProperties": true,
        })
    }
}
