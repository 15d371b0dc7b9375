//! Reads the status that cluster-autoscaler writes into a ConfigMap, as text before 1.30 and as YAML since.

use jiff::Timestamp;
use unwedge_input::{Diagnostic, Field, InputText, Object, documents, parse_time};

use crate::adapter::{Meta, ReadContext, Record, ResourceType, status_time};

pub(super) static STATUS: ResourceType = ResourceType::new("v1", "ConfigMap", "configmaps").linked().partly_read();

const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";
const TEXT_FORM: &str = "Cluster-autoscaler status at";

#[derive(Default)]
pub(super) struct Status {
    pub updated: Option<Timestamp>,
    /// Set until it has finished its first loop, with its reason if it gives one.
    pub initializing: Option<String>,
    /// Set while so many Nodes are unready that it scales nothing.
    pub unhealthy: Option<State>,
    pub groups: Vec<Group>,
}

/// One of the autoscaler's words, and since when it has applied.
#[derive(Default)]
pub(super) struct State {
    pub word: String,
    pub since: Option<Timestamp>,
}

#[derive(Default)]
pub(super) struct Group {
    pub name: String,
    pub target: Option<u32>,
    pub min: Option<u32>,
    pub max: Option<u32>,
    /// Without those that are being deleted, as the target is.
    pub registered: u32,
    /// With those that were switched off on purpose.
    pub ready: u32,
    pub unregistered: u32,
    pub long_unregistered: u32,
    /// Nodes that are ready but lack a resource, such as their GPUs.
    pub resource_unready: u32,
    pub health: State,
    pub scale_up: State,
    pub error_code: Option<String>,
    pub error_message: Option<String>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let metadata = object.body.get("metadata");
    let annotation = metadata.get("annotations").get(LAST_UPDATED);
    // Its name is a setting. Nothing is read of any other ConfigMap, since one may hold anything.
    let is_named = metadata.get("name").text()?.is_some_and(|name| name.ends_with("autoscaler-status"));
    if !is_named && !annotation.is_present() {
        return Ok(None);
    }
    let field = object.body.get("data").get("status");
    let Some(text) = field.text()? else { return Ok(None) };
    let mut status = if text.starts_with(TEXT_FORM) || !text.contains(':') {
        from_text(text)
    } else {
        let read = documents(&InputText::new("", text), from_yaml).and_then(|mut all| all.pop().transpose());
        read.map_err(|problem| {
            let place = problem.line.map(|line| format!("on its line {line}, ")).unwrap_or_default();
            let inner = problem.field.map(|field| format!("{field} ")).unwrap_or_default();
            let message = format!("is not a status of cluster-autoscaler: {place}{inner}{}", problem.message);
            field.problem(message, "supply it whole, as `kubectl get configmap -o yaml` prints it")
        })?
        .unwrap_or_default()
    };
    status.updated = annotation.time()?.or_else(|| text.lines().find_map(status_time));
    Ok(Meta::read(&STATUS, object.body)?.with(status))
}

fn state(part: Field<'_>) -> Result<State, Diagnostic> {
    Ok(State { word: part.get("status").string()?.unwrap_or_default(), since: part.get("lastTransitionTime").time()? })
}

fn from_yaml(status: Field<'_>) -> Result<Status, Diagnostic> {
    let mut groups = Vec::new();
    for group in status.get("nodeGroups").items()? {
        let health = group.get("health");
        let counts = health.get("nodeCounts");
        let registered = counts.get("registered");
        // It leaves out a count of zero.
        let count = |field: Field<'_>| field.count().map(Option::unwrap_or_default);
        let backoff = group.get("scaleUp").get("backoffInfo");
        groups.push(Group {
            name: group.required("name")?.into(),
            target: health.get("cloudProviderTarget").count()?,
            min: health.get("minSize").count()?,
            max: health.get("maxSize").count()?,
            registered: count(registered.get("total"))?.saturating_sub(count(registered.get("beingDeleted"))?),
            ready: count(registered.get("ready"))?.saturating_add(count(registered.get("suspended"))?),
            unregistered: count(counts.get("unregistered"))?,
            long_unregistered: count(counts.get("longUnregistered"))?,
            resource_unready: count(registered.get("unready").get("resourceUnready"))?,
            health: state(health)?,
            scale_up: state(group.get("scaleUp"))?,
            error_code: backoff.get("errorCode").string()?,
            error_message: backoff.get("errorMessage").string()?,
        });
    }
    let is_initializing = status.get("autoscalerStatus").text()? == Some("Initializing");
    Ok(Status {
        updated: None,
        initializing: Some(status.get("message").string()?.unwrap_or_default()).filter(|_| is_initializing),
        unhealthy: Some(state(status.get("clusterWide").get("health"))?).filter(|health| health.word == "Unhealthy"),
        groups,
    })
}

/// The number after `KEY=` in a line such as `Healthy (ready=2 unready=0 (resourceUnready=0) registered=2)`.
fn number(line: &str, key: &str) -> Option<u32> {
    let mut pairs = line.split([' ', '(', ')', ',']).filter_map(|word| word.split_once('='));
    pairs.find(|(own, _)| *own == key)?.1.parse().ok()
}

fn from_text(text: &str) -> Status {
    let mut cluster = Group::default();
    let mut groups: Vec<Group> = Vec::new();
    let mut section = "";
    for (key, value) in text.lines().filter_map(|line| line.split_once(':')) {
        let (key, value) = (key.trim(), value.trim());
        if key == "Name" {
            groups.push(Group { name: value.into(), ..Group::default() });
        }
        if ["Health", "ScaleUp", "ScaleDown"].contains(&key) {
            section = key;
        }
        let group = groups.last_mut().unwrap_or(&mut cluster);
        let word = || value.split(' ').next().unwrap_or_default().to_owned();
        let since = || parse_time(value).filter(|time| *time > Timestamp::UNIX_EPOCH);
        let count = |key| number(value, key).unwrap_or_default();
        match (key, section) {
            ("Health", _) => {
                group.health.word = word();
                group.target = number(value, "cloudProviderTarget");
                group.min = number(value, "minSize");
                group.max = number(value, "maxSize");
                group.registered = count("registered");
                group.ready = count("ready");
                group.long_unregistered = count("longUnregistered");
                group.resource_unready = count("resourceUnready");
            }
            ("ScaleUp", _) => group.scale_up.word = word(),
            ("LastTransitionTime", "Health") => group.health.since = since(),
            ("LastTransitionTime", "ScaleUp") => group.scale_up.since = since(),
            _ => {}
        }
    }
    let has_report = !cluster.health.word.is_empty() || !groups.is_empty();
    let last_line = text.lines().last().unwrap_or_default().trim();
    Status {
        updated: None,
        initializing: (!has_report).then(|| last_line.trim_start_matches("Initializing").into()),
        unhealthy: Some(cluster.health).filter(|health| health.word == "Unhealthy"),
        groups,
    }
}
