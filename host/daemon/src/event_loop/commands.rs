//! Carries out each [`Command`].

use std::time::Instant;

use jiff::Timestamp;
use unwedge_guard::{PlanManager, Rules, pauses_ended_by};
use unwedge_loader::Manifests;
use unwedge_providers::{Event, EventType, Options};
use unwedge_sources::SourceConfig;

use super::step::EventLoop;
use crate::clock;
use crate::config::Config;
use crate::state::{Command, LoadedPolicies, Part, PreparedDryRun, Reply, Retention, SharedChange, SharedState};

/// Whoever asked may have left, and then the answer is not needed.
fn answer<T>(reply: Reply<T>, value: T) {
    let _ = reply.send(value);
}

impl EventLoop {
    pub fn apply(&mut self, command: Command) {
        match command {
            Command::Configure { config, sources, problems } => {
                self.state.set_errors(Part::Config, problems);
                self.configure(&config, sources);
            }
            Command::LoadPolicies(loaded) => self.load_policies(*loaded),

            Command::Approve { plan, by, dismissal, reply } => {
                let by = self.dated(by);
                answer(reply, self.update_plans(|manager| manager.approve(&plan, by, dismissal)));
            }
            Command::Dismiss { plan, by, reply } => {
                let by = self.dated(by);
                answer(reply, self.update_plans(|manager| manager.dismiss(&plan, by)));
            }
            Command::Pause(by) => {
                self.state.pipeline.engine.plan_manager_mut().pause(by);
                self.is_step_due = true;
                self.commit();
            }
            Command::Resume { by, all, reply } => {
                let by = self.dated(by);
                let resume = |manager: &mut PlanManager| {
                    pauses_ended_by(&manager.controls().pauses, &by.by, all).map(|ended| manager.resume(&ended, by))
                };
                answer(reply, self.update_plans(resume));
            }
            Command::Silence { scope, policy, length, by, reply } => {
                let by = self.dated(by);
                answer(reply, self.update_plans(|manager| manager.silence(scope, policy, by.at + length, by)));
            }
            Command::Unsilence { id, by, reply } => {
                let by = self.dated(by);
                answer(reply, self.update_plans(|manager| manager.unsilence(&id, by)));
            }
            Command::PrepareDryRun { request, deadline, reply } => {
                let is_possible = Instant::now() < deadline && self.state.reload_count > 0;
                answer(reply, is_possible.then(|| PreparedDryRun::new(&mut self.state.pipeline, &request)));
            }

            Command::StepReplied { plan, reply } => {
                self.step(Vec::new());
                self.update_plans(|manager| manager.reply(plan, reply));
            }
            Command::RemoveNotice { sink, notice } => self.state.store.outbox.remove(&sink, &notice),
            Command::GiveUpNotice { sink, notice, detail } => {
                *self.state.given_up.entry(sink.clone()).or_default() += 1;
                self.step(Vec::new());
                self.update_plans(|manager| manager.record_given_up(&sink, &notice, detail));
            }
            Command::SetSinkError { sink, error } => {
                self.dispatch.set_error(&sink, error);
                self.state.set_errors(Part::Sinks, self.dispatch.problems());
            }

            Command::SyncShared { mut shared, identity, change, reply } => {
                let is_made = self.sync_shared(&mut shared, identity, change);
                answer(reply, (shared, is_made));
            }
            Command::SetPeerKinds(kinds) => {
                self.state.pipeline.engine.set_peer_kinds(kinds);
                self.step(Vec::new());
            }

            Command::TakeVerdictChange(reply) => {
                let is_ready = self.state.unready().is_none();
                answer(reply, self.state.event_queue.pop(&self.state.pipeline.engine, is_ready));
            }
            Command::ReturnVerdictChange(change) => self.state.event_queue.put_back(*change),
            Command::CountDroppedEvent => self.state.event_queue.dropped += 1,

            Command::SetErrors { part, problems } => self.state.set_errors(part, problems),
            Command::FindExpired(reply) => {
                let Retention { timelines, ledger } = self.state.retention;
                let horizon = |length| clock::now().checked_sub(length).unwrap_or(Timestamp::MIN);
                self.state.pipeline.engine.history().forget_before(horizon(timelines));
                answer(reply, self.state.store.expire(horizon(timelines), horizon(ledger)));
            }
            Command::DeleteExpired { mut rows, reply } => {
                answer(reply, self.state.store.delete_some(&mut rows).map(|()| rows))
            }
            Command::WindDown => {
                self.step(Vec::new());
                self.update_plans(PlanManager::wind_down);
            }
            Command::Stop(reply) => {
                self.has_stopped = true;
                answer(reply, self.save());
            }
        }
    }

    /// The step that follows stores the change, and acts on it.
    fn update_plans<T>(&mut self, update: impl FnOnce(&mut PlanManager) -> T) -> T {
        let outcome = update(self.state.pipeline.engine.plan_manager_mut());
        self.step(Vec::new());
        outcome
    }

    fn configure(&mut self, config: &Config, sources: Vec<SourceConfig>) {
        let state = &mut self.state;
        let writable = sources.iter().map(|source| (source.name.clone(), source.is_writable()));
        let rules = Rules { sources: Some(writable.collect()), ..config.rules.clone() };
        state.pipeline.engine.plan_manager_mut().configure(rules);
        let names = self.dispatch.configure(sources, &config.sinks);
        state.sinks = config.sinks.iter().map(|sink| sink.name.clone()).collect();
        state.set_errors(Part::Sinks, self.dispatch.problems());
        state.retention = Retention { timelines: config.retention, ledger: config.ledger_retention };
        state.pipeline.normalizer.configure(Options { catalogs: state.catalogs.clone(), ..config.providers.clone() });
        // History from a source that is no longer named would otherwise wait for it for ever.
        let retired =
            state.pipeline.engine.history().awaited_sources().into_iter().filter(|name| !names.contains(*name));
        let events = retired.map(|name| Event::new(EventType::Dropped, name, None)).collect();
        // A source that is added later does not make a serving daemon unready.
        state.awaited_sources = Some(state.awaited_sources.take().map_or(names.clone(), |awaited| &awaited & &names));
        self.step(events);
    }

    fn load_policies(&mut self, loaded: LoadedPolicies) {
        self.state.mappings = loaded.mappings;
        self.state.generations = loaded.generations;
        self.state.tenant_errors = loaded.tenant_problems;
        self.state.set_errors(Part::Policies, loaded.problems);
        let Some(Manifests { policies, catalogs, .. }) = loaded.manifests else { return };
        tracing::info!(count = policies.iter().count(), "the policies are loaded");
        // Overdue deadlines are met with the old policies.
        self.step(Vec::new());
        let state = &mut self.state;
        state.catalogs = catalogs.clone();
        state.pipeline.normalizer.configure(Options { catalogs, ..state.pipeline.normalizer.options().clone() });
        state.pipeline.engine.replace_policies(policies);
        state.reload_count += 1;
        self.step(Vec::new());
    }

    fn sync_shared(&mut self, shared: &mut SharedState, identity: String, change: SharedChange) -> bool {
        self.step(Vec::new());
        let now = self.clock;
        self.update_plans(|manager| shared.sync(manager, &identity, now));
        match change {
            SharedChange::Nothing => {}
            SharedChange::PublishKinds { shard } => shared.members.entry(shard).or_default().kinds = self.state.kinds(),
            SharedChange::Reserve { plan } => {
                let engine = self.state.engine();
                let Some(start) = engine.plan_manager().would_start(&plan, engine.graph(), clock::now()) else {
                    return false;
                };
                shared.reserve(start, identity);
            }
        }
        true
    }
}
