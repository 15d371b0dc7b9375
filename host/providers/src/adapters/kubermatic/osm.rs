//! What OSM derives from a deployment, as that deployment's prerequisites.

use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Gap, Kind, Link, Moment, Revision, Spec, Subject, Verb};

use super::deployment::{Deployment, machines_gap};
use super::kinds::{CONFIG, HOME, PROFILE, PROVIDER, SECRETS_NAMESPACE, meta, read_annotation};
use super::machine::Member;
use crate::adapter::{Meta, ReadContext, Record, Resource, ResourceType, SECRET, SecretFields, View, type_key};
use crate::adapters::kubernetes::{Secret, secret_label_key};
use crate::key::{IndexKey, index_key};

pub(super) const BUILT_FROM: &str = "k8c.io/machine-deployment-revision";

const PROFILE_VERSION: &str = "k8c.io/osp-version";
/// The label that names a bootstrap token's deployment.
const TOKEN_LABEL: &str = "machinedeployment.k8s.io/name";

pub(super) static SECRET_FIELDS: SecretFields =
    SecretFields { namespace: SECRETS_NAMESPACE, annotations: &[BUILT_FROM, PROFILE_VERSION], label: TOKEN_LABEL };

/// What OSM notes on each thing that it builds.
struct BuildInfo {
    revision: Option<String>,
    /// From OSM 1.11 on.
    profile_version: Option<String>,
}

impl BuildInfo {
    pub fn read(object: Field<'_>) -> Result<Self, Diagnostic> {
        let revision = read_annotation(object, BUILT_FROM)?;
        Ok(Self { revision, profile_version: read_annotation(object, PROFILE_VERSION)? })
    }
}

/// An OperatingSystemConfig is kept as its stamp alone: its files hold tokens.
impl Resource for BuildInfo {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        vec![index_key(("osm config", &*meta.name))]
    }
}

struct Profile {
    version: Option<String>,
}

impl Resource for Profile {
    fn keys(&self, meta: &Meta) -> Vec<IndexKey> {
        vec![index_key(("osm profile", &*meta.name))]
    }
}

pub(super) fn read_config(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    Ok(meta(&CONFIG, object.body)?.with(BuildInfo::read(object.body)?))
}

pub(super) fn read_profile(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    Ok(meta(&PROFILE, object.body)?.with(Profile { version: object.body.get("spec").get("version").string()? }))
}

struct PrerequisiteBuilder<'a, 'v> {
    meta: &'a Meta,
    deployment: &'a Deployment,
    pool: &'a Subject,
    members: &'a [Member<'a>],
    view: &'a View<'v>,
}

pub(super) fn prerequisites(
    meta: &Meta,
    deployment: &Deployment,
    pool: &Subject,
    members: &[Member<'_>],
    view: &View<'_>,
) -> Vec<Subject> {
    let Some(name) = &deployment.profile else { return Vec::new() };
    let owner = PrerequisiteBuilder { meta, deployment, pool, members, view };
    let (profile, version) = owner.profile(name);
    // If the profile was not supplied, the config's version stands in: an old secret beside a current config is stale.
    let config = view.only::<BuildInfo>(index_key(("osm config", &*owner.derived("config"))));
    let version = version.or_else(|| config?.1.profile_version.clone());
    let secrets = [
        // machine-controller reads this one before it asks for an instance, and the instance fetches the other.
        owner.secret("bootstrap", &version, |machine| machine.counts.launched == Some(0)),
        owner.secret("provisioning", &version, |machine| !machine.has_registered),
    ];
    secrets.into_iter().chain([profile]).chain(owner.token()).collect()
}

impl PrerequisiteBuilder<'_, '_> {
    /// Built exactly: the kubelet's secret also ends in `-bootstrap-config`.
    fn derived(&self, ending: &str) -> String {
        format!("{}-{}-{ending}", self.meta.name, self.meta.namespace)
    }

    fn prerequisite(
        &self,
        role: &str,
        of: &'static ResourceType,
        namespace: &str,
        name: &str,
        found: Option<&Meta>,
    ) -> Subject {
        let id = self.view.id(PROVIDER, Kind::Prerequisite, namespace, name);
        let subject = match found {
            Some(meta) => meta.subject(id, PROVIDER, Kind::Prerequisite),
            None => Subject {
                id,
                provider: PROVIDER.into(),
                kind: Kind::Prerequisite,
                name: name.into(),
                namespace: Some(namespace.into()),
                resource: Some(of.resource.into()),
                object_kind: Some(of.kind.into()),
                exists: self.view.listing(of, None, namespace).is_complete().then_some(false),
                ..Subject::default()
            },
        };
        Subject {
            parent: Some(self.pool.id.clone()),
            region: self.pool.region.clone(),
            holds: self.pool.holds.clone(),
            verbs: &[Verb::Nudge, Verb::Restart],
            spec: Spec { role: Some(role.into()), ..Spec::default() }.into(),
            ..subject
        }
    }

    fn waiting(&self, waits: impl Fn(&Member<'_>) -> bool) -> Vec<Link> {
        self.members
            .iter()
            .filter(|member| waits(member))
            .map(|member| Link { relation: "waiting".into(), to: member.id.clone() })
            .collect()
    }

    fn profile(&self, name: &str) -> (Subject, Option<String>) {
        let namespace = self.deployment.profile_namespace.as_deref();
        // Without the annotation it is in OSM's own namespace, which is a flag that no object shows.
        let anywhere = || if namespace.is_none() { self.view.only(index_key(("osm profile", name))) } else { None };
        let found = self.view.get::<Profile>(&PROFILE, namespace.unwrap_or(HOME), name).or_else(anywhere);
        let mut profile =
            self.prerequisite("profile", &PROFILE, namespace.unwrap_or(HOME), name, found.map(|(meta, _)| meta));
        // Deployments share a profile, and each has its own view of it.
        profile.id =
            self.view.id(PROVIDER, Kind::Prerequisite, &self.meta.namespace, &format!("{}/{name}", self.meta.name));
        (profile, found.and_then(|(_, profile)| profile.version.clone()))
    }

    fn secret(&self, purpose: &str, profile_version: &Option<String>, needs: fn(&Member<'_>) -> bool) -> Subject {
        let name = self.derived(&format!("{purpose}-config"));
        let found = self.view.get::<Secret>(&SECRET, SECRETS_NAMESPACE, &name);
        let role = format!("{purpose}-secret");
        let mut secret = self.prerequisite(&role, &SECRET, SECRETS_NAMESPACE, &name, found.map(|(meta, _)| meta));
        secret.verbs = &[Verb::Nudge, Verb::Restart, Verb::Regenerate];
        let wanted = &self.deployment.revision;
        if let Some((_, object)) = found {
            let built = BuildInfo {
                revision: object.annotation(BUILT_FROM),
                profile_version: object.annotation(PROFILE_VERSION),
            };
            let compare = |aspect: &str, wanted: &Option<String>, actual: &Option<String>| Revision {
                aspect: aspect.into(),
                wanted: wanted.clone(),
                actual: actual.clone(),
            };
            secret.spec.revisions.push(compare("revision", wanted, &built.revision));
            if built.profile_version.is_some() {
                secret.spec.revisions.push(compare("profile version", profile_version, &built.profile_version));
            }
        }
        secret.spec.wanted_since = self.deployment.revised(self.meta, self.view);
        // A machine of an older set wants that set's revision, which no new secret will give it.
        secret.links = self
            .waiting(|machine| needs(machine) && machine.revision.is_none_or(|own| Some(own) == wanted.as_deref()))
            .into();
        // An input that was fetched by name has only this deployment's Secrets, so their absence needs more evidence. A
        // machine that has no server yet is evidence that the bootstrap secret is missing.
        let is_own = |other: &Meta| {
            ["bootstrap-config", "provisioning-config"].iter().any(|end| other.name == self.derived(end))
        };
        let has_other_evidence = || {
            self.view.listing(&SECRET, None, SECRETS_NAMESPACE).is_declared_complete()
                || self.view.saw_deleted(&SECRET, SECRETS_NAMESPACE, Some(&secret.name))
                || (purpose == "bootstrap" && !secret.links.is_empty())
                || self.view.find::<Secret>(type_key(&SECRET, SECRETS_NAMESPACE)).any(|(meta, _)| !is_own(meta))
        };
        if secret.exists == Some(false) && !has_other_evidence() {
            secret.exists = None;
        }
        let may_wait = self.pool.counts.ready < self.pool.counts.owed();
        secret.gaps.extend(machines_gap("waiting", self.meta, self.view).filter(|_| may_wait));
        if secret.exists.is_none() {
            secret.gaps.push(Gap {
                fact: "exists",
                message: format!(
                    "The Secrets in {SECRETS_NAMESPACE} were not listed. {}",
                    self.view.listing(&SECRET, None, SECRETS_NAMESPACE).advice()
                ),
                command: Some(format!("kubectl -n {SECRETS_NAMESPACE} get secrets -o yaml")),
            });
        }
        secret
    }

    /// The token that lasts longest. One without an expiry lasts for ever.
    fn token(&self) -> Option<Subject> {
        // Where both are too long for a label, OSM leaves the namespace out.
        let both = Some(format!("{}-{}", self.meta.namespace, self.meta.name)).filter(|label| label.len() < 63);
        let tokens =
            self.view.find::<Secret>(secret_label_key(TOKEN_LABEL, both.as_deref().unwrap_or(&self.meta.name)));
        let Some((meta, secret)) = tokens.max_by_key(|(_, token)| (token.expires.is_none(), token.expires)) else {
            // Kubernetes' token cleaner deletes one as it expires.
            let mut gone = self.prerequisite("bootstrap-token", &SECRET, HOME, "bootstrap-token", None);
            gone.id = self.view.id(
                PROVIDER,
                Kind::Prerequisite,
                &self.meta.namespace,
                &format!("{}/bootstrap-token", self.meta.name),
            );
            let waits =
                |member: &Member<'_>| member.counts.launched == Some(1) && !member.has_registered && !member.has_served;
            gone.links = self.waiting(waits).into();
            if !self.view.listing(&SECRET, None, HOME).is_declared_complete() {
                // It may only not have been fetched, unless a machine has failed to join in all the time that it has.
                let began = self
                    .members
                    .iter()
                    .filter(|member| waits(member))
                    .filter_map(|machine| machine.shortfall?.since)
                    .map(|since| since.at)
                    .min();
                let overdue = began.and_then(|at| at.checked_add(self.view.settings.join_timeout).ok());
                gone.spec.wanted_since = overdue.map(Moment::reported);
            }
            return Some(gone).filter(|token| token.exists == Some(false) && !token.links.is_empty());
        };
        let mut token = self.prerequisite("bootstrap-token", &SECRET, &meta.namespace, &meta.name, Some(meta));
        token.spec.expires = secret.expires;
        token.links = self.waiting(|machine| !machine.has_registered).into();
        Some(token)
    }
}
