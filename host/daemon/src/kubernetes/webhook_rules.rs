//! Registers the webhook for the kinds that some policy matches, and for no others.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::admissionregistration::v1::{MatchCondition, RuleWithOperations, ValidatingWebhookConfiguration};
use kube::Api;
use serde_json::json;
use unwedge_engine::Policy;
use unwedge_net::Failure;
use unwedge_providers::{Admitted, admitted};

use super::cluster::Cluster;
use crate::local_cluster::post_params;
use crate::state::{DaemonState, Handle};

const TENANT_CONDITION: &str = "is-not-for-another-tenant";

#[derive(PartialEq)]
struct Registration {
    rules: Vec<RuleWithOperations>,
    /// Keeps each kind that only tenants' policies match to those tenants' namespaces.
    tenant_condition: Option<MatchCondition>,
}

impl Registration {
    /// `providers` are those that the daemon watches in its own cluster, if not all.
    fn wanted(state: &DaemonState, providers: Option<&[String]>) -> Self {
        let mut plurals_by_group = BTreeMap::<_, Vec<_>>::new();
        let mut clauses = Vec::new();
        // The built-in policies match nearly everything, and would put the daemon in the way of every new machine.
        let rules = state.engine().plan_manager().rules();
        let is_for_admission = |policy: &&Policy| !policy.manifest().is_default || rules.could_deny(policy.author());
        let is_watched = |known: &Admitted| {
            let is_mapped = state.mappings.iter().any(|mapping| mapping.provider == known.provider);
            is_mapped || providers.is_none_or(|chosen| chosen.contains(&known.provider))
        };
        for known in admitted(&state.mappings).into_iter().filter(is_watched) {
            // A policy that is not a tenant's adds `None`.
            let mut namespaces = BTreeSet::new();
            for policy in state.engine().policies().iter().filter(is_for_admission) {
                if known.subjects.iter().any(|kind| policy.may_cover(&known.provider, kind.name())) {
                    namespaces.insert(policy.manifest().fence.as_ref().map(|scope| &scope.namespace));
                }
            }
            if namespaces.is_empty() {
                continue;
            }
            let (plural, group) = known.resource.split_once('.').unwrap_or((known.resource, ""));
            plurals_by_group.entry(group).or_default().push(plural.to_owned());
            if !namespaces.contains(&None) {
                // A JSON string or list is also a CEL literal.
                clauses.push(format!(
                    "(request.resource.resource != {} || request.resource.?group.orValue('') != {} \
                     || request.?namespace.orValue('') in {})",
                    json!(plural),
                    json!(group),
                    json!(namespaces),
                ));
            }
        }
        Self {
            rules: plurals_by_group.into_iter().map(|(group, plurals)| rule(group, plurals)).collect(),
            tenant_condition: (!clauses.is_empty())
                .then(|| MatchCondition { name: TENANT_CONDITION.into(), expression: clauses.join(" && ") }),
        }
    }

    /// Gives `false` if another writer was first. The chart grants `update` and not `patch`.
    async fn register(&self, cluster: &Cluster) -> Result<bool, Failure> {
        let name = &cluster.config.name;
        let api = Api::<ValidatingWebhookConfiguration>::all(cluster.client.connect().await?);
        let Some(mut configuration) = cluster.client.read(api.get(name)).await? else {
            return Err(Failure::new(format!("has no ValidatingWebhookConfiguration {name}")));
        };
        let Some(webhook) = configuration.webhooks.as_mut().and_then(|webhooks| webhooks.first_mut()) else {
            return Err(Failure::new("has a webhook configuration with no webhook"));
        };
        let old_rules = webhook.rules.take().unwrap_or_default();
        let old_conditions = webhook.match_conditions.take().unwrap_or_default();
        let mut conditions = old_conditions.clone();
        conditions.retain(|condition| condition.name != TENANT_CONDITION);
        conditions.extend(self.tenant_condition.clone());
        if old_rules == self.rules && old_conditions == conditions {
            return Ok(true);
        }
        webhook.rules = Some(self.rules.clone());
        webhook.match_conditions = Some(conditions);
        cluster.client.write(api.replace(name, &post_params(), &configuration)).await
    }
}

fn rule(group: &str, plurals: Vec<String>) -> RuleWithOperations {
    RuleWithOperations {
        api_groups: Some(vec![group.into()]),
        api_versions: Some(vec!["*".into()]),
        operations: Some(vec!["CREATE".into(), "UPDATE".into()]),
        resources: Some(plurals),
        scope: Some("*".into()),
    }
}

#[derive(Default)]
pub struct RuleWriter {
    /// What the server is known to have.
    registered: Option<Registration>,
}

impl RuleWriter {
    pub async fn write(&mut self, cluster: &Cluster, state: &Handle) -> anyhow::Result<Result<(), Failure>> {
        if cluster.config.admission.as_ref().is_none_or(|admission| !admission.manage_rules) {
            return Ok(Ok(()));
        }
        let providers = cluster.client.source().providers().map(<[_]>::to_vec);
        let wanted = state.read(move |state| Registration::wanted(state, providers.as_deref())).await?;
        if self.registered.as_ref() != Some(&wanted) {
            match wanted.register(cluster).await {
                Ok(true) => self.registered = Some(wanted),
                Ok(false) => {}
                Err(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(()))
    }
}
