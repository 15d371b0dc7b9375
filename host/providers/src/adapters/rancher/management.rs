use unwedge_input::{Diagnostic, Field, Object};
use unwedge_model::{Conditions, Counts, Fault, Kind, Moment, Shortfall, Subject};

use super::cluster::{faults, join_cce, mirror_of, note_outage, other_driver, spec_gap};
use super::driver;
use super::driver::Config;
use super::kinds::{MANAGEMENT, PROVIDER};
use crate::adapter::{Meta, ReadContext, Record, Resource, View, condition, conditions, deleting, is, labels};

pub(super) struct Management {
    display_name: Option<String>,
    driver: Option<String>,
    is_otc: bool,
    config: Option<Config>,
    node_count: Option<u32>,
    state: Option<String>,
    conditions: Conditions,
    faults: Vec<Fault>,
}

pub(super) fn read(object: Object<'_>, context: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let body = object.body;
    // Norman flattens metadata, spec and status into one level, and renames the configuration after its driver.
    let is_norman = !body.has("metadata") && body.has("id");
    let [spec, status] = ["spec", "status"].map(|key| if is_norman { body } else { body.get(key) });
    for spec in [spec, status.get("failedSpec"), status.get("appliedSpec")] {
        context.credentials.collect(spec.get("otccceEngineConfig"));
        context.credentials.collect(spec.get("genericEngineConfig"));
    }

    let driver = status.get("driver").lowercase()?;
    let config = spec.get("otccceEngineConfig").or(spec.get("genericEngineConfig"));
    let is_otc = spec.get("otccceEngineConfig").is_present() || driver::is_otc(config, driver.as_deref())?;
    let state = body.get("metadata").get("state");
    let summary = if is_norman {
        body.get("transitioningMessage")
            .text()?
            .filter(|_| matches!(body.get("transitioning").text(), Ok(Some("error"))))
    } else {
        state.get("message").text()?.filter(|_| matches!(state.get("error").flag(), Ok(Some(true))))
    };
    let conditions = conditions(status.get("conditions"))?;
    let management = Management {
        display_name: spec.get(if is_norman { "name" } else { "displayName" }).string()?,
        config: (is_otc && config.is_present()).then(|| Config::read(config)).transpose()?,
        driver,
        is_otc,
        node_count: status.get("nodeCount").count()?,
        state: if is_norman { body.get("state") } else { state.get("name") }.string()?,
        faults: faults(&conditions, summary),
        conditions,
    };
    let meta = if is_norman { norman_meta(body)? } else { Meta::read(&MANAGEMENT, body)? };
    Ok(Meta { namespace: Default::default(), ..meta }.with(management))
}

fn norman_meta(body: Field<'_>) -> Result<Meta, Diagnostic> {
    Ok(Meta {
        object: None,
        of: &MANAGEMENT,
        origin: None,
        name: body.required("id")?.into(),
        namespace: Default::default(),
        uid: body.get("uuid").string()?.map(Into::into),
        version: None,
        generation: None,
        opted_out: false,
        created: body.get("created").time()?,
        deleted: body.get("removed").time()?,
        finalizers: Default::default(),
        labels: labels(body.get("labels"))?,
    })
}

impl Management {
    pub fn conditions(&self) -> &Conditions {
        &self.conditions
    }

    fn is_true(&self, name: &str) -> bool {
        condition(&self.conditions, name).is_some_and(|condition| condition.status == Some(true))
    }

    /// Rancher reports on the cluster as a whole: the driver has made it, and then it answers.
    fn progress(&self, cluster: &mut Subject) {
        let desired = self.config.as_ref().and_then(|config| config.node_count);
        cluster.counts = Counts { desired, granted: desired, ..Counts::default() };
        if self.is_true("Ready") {
            return;
        }
        let since = if self.is_true("Provisioned") || cluster.has_served {
            let changed = |name| condition(&self.conditions, name).and_then(|condition| condition.since);
            let made = || changed("Provisioned").map(Moment::reported).or(cluster.created.map(Moment::assumed));
            changed("Ready").map(Moment::reported).or_else(|| made().filter(|_| !cluster.has_served))
        } else {
            cluster.counts.launched = Some(0);
            cluster.created.map(Moment::assumed)
        };
        cluster.counts.ready = Some(0);
        cluster.shortfall = Some(Shortfall::since(since));
    }
}

impl Resource for Management {
    fn subjects(&self, meta: &Meta, view: &View<'_>) -> Vec<Subject> {
        let mirror = mirror_of(&meta.name, view);
        if mirror.is_some_and(|mirror| mirror.planned.is_some()) {
            return Vec::new();
        }
        // Nodes are counted as soon as they are asked for, so they prove nothing of a cluster that was never made.
        let is_unmade =
            condition(&self.conditions, "Provisioned").is_some_and(|condition| condition.status == Some(false));
        let was_ready = self.is_true("Ready")
            || (self.node_count > Some(0) && !is_unmade)
            || mirror.is_some_and(|mirror| mirror.was_ready);
        let mut cluster = Subject {
            cluster: Some(meta.name.clone()),
            conditions: self.conditions.clone(),
            phase: self.state.as_deref().map(Into::into),
            faults: self.faults.clone().into(),
            has_served: was_ready,
            ..meta.subject(view.id(PROVIDER, Kind::Cluster, "", &meta.name), PROVIDER, Kind::Cluster)
        };
        if let Some(mirror) = mirror.filter(|_| self.faults.is_empty() && !self.is_true("Provisioned")) {
            cluster.faults = mirror.faults.clone().into();
        }
        cluster.note("display-name", self.display_name.as_ref());
        cluster.note("driver", if self.is_otc { Some("otccce") } else { self.driver.as_deref() });
        deleting(&mut cluster, is(&self.state, "removing"), None);
        if !self.is_otc {
            cluster.gaps.push(other_driver());
            note_outage(&mut cluster);
            return vec![cluster];
        }
        self.progress(&mut cluster);
        cluster.region = join_cce(&mut cluster, view).map(Into::into);
        match &self.config {
            Some(config) => {
                cluster.region = Some(config.region(cluster.region.as_deref().map(Into::into)).into());
                cluster.spec = config.spec.clone().into();
            }
            None => cluster.gaps.push(spec_gap(&meta.name)),
        }
        vec![cluster]
    }
}
