//! Asks the cluster whose a token is, and what its RBAC lets them do with this daemon.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, UserInfo};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::Api;
use tokio::sync::Semaphore;
use unwedge_net::Failure;
use unwedge_registry::Digest;

use crate::config::{ClusterConfig, Role};
use crate::local_cluster::{LocalClusterClient, post_params};

/// A right that is taken away still holds for this long, for reading alone.
const REMEMBERED_FOR: Duration = Duration::from_secs(10);
/// So that made-up tokens cannot flood the API server.
const AT_ONCE: usize = 4;

#[derive(Clone)]
pub struct User {
    pub name: String,
    /// `None` if RBAC grants them nothing.
    pub role: Option<Role>,
}

pub struct Reviewer {
    client: Arc<LocalClusterClient>,
    daemon: ResourceAttributes,
    /// By the hash of the token.
    known: Mutex<HashMap<String, (Instant, User)>>,
    limit: Semaphore,
}

impl Reviewer {
    pub fn new(client: Arc<LocalClusterClient>, config: &ClusterConfig) -> Self {
        let daemon = ResourceAttributes {
            group: Some("unwedge.dev".into()),
            resource: Some("daemons".into()),
            namespace: Some(config.namespace.clone()),
            name: Some(config.name.clone()),
            ..ResourceAttributes::default()
        };
        Self { client, daemon, known: Mutex::default(), limit: Semaphore::new(AT_ONCE) }
    }

    /// `None` if the cluster does not know the token. A change is always reviewed afresh.
    pub async fn user(&self, token: &str, is_change: bool) -> Result<Option<User>, Failure> {
        let key = Digest::of(token.as_bytes()).to_string();
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known().retain(|_, (at, _)| at.elapsed() < REMEMBERED_FOR);
        if let Some((_, user)) = known().get(&key).filter(|_| !is_change) {
            return Ok(Some(user.clone()));
        }
        let _permit = self.limit.acquire().await;
        let Some(info) = self.authenticate(token).await? else { return Ok(None) };
        let user = User { role: self.role(&info).await?, name: info.username.unwrap_or_default() };
        known().insert(key, (Instant::now(), user.clone()));
        Ok(Some(user))
    }

    async fn authenticate(&self, token: &str) -> Result<Option<UserInfo>, Failure> {
        let spec = TokenReviewSpec { token: Some(token.into()), audiences: None };
        let api = Api::<TokenReview>::all(self.client.connect().await?);
        let answer = self.client.send(api.create(&post_params(), &TokenReview { spec, ..Default::default() })).await?;
        Ok(answer.status.filter(|status| status.authenticated == Some(true)).and_then(|status| status.user))
    }

    async fn role(&self, user: &UserInfo) -> Result<Option<Role>, Failure> {
        let api = Api::<SubjectAccessReview>::all(self.client.connect().await?);
        for (verb, role) in [("approve", Role::Approver), ("operate", Role::Operator), ("view", Role::Viewer)] {
            let spec = SubjectAccessReviewSpec {
                user: user.username.clone(),
                uid: user.uid.clone(),
                groups: user.groups.clone(),
                extra: user.extra.clone(),
                resource_attributes: Some(ResourceAttributes { verb: Some(verb.into()), ..self.daemon.clone() }),
                non_resource_attributes: None,
            };
            let review = SubjectAccessReview { spec, ..Default::default() };
            let answer = self.client.send(api.create(&post_params(), &review)).await?;
            if answer.status.is_some_and(|status| status.allowed) {
                return Ok(Some(role));
            }
        }
        Ok(None)
    }
}
