//! What leaves the event loop: requests for the executor, and notices for the sinks. Each runs in a task of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::Notify;
use tokio::task::AbortHandle;
use unwedge_executor::execute;
use unwedge_guard::{LedgerEvent, LedgerLine, PlanManager};
use unwedge_input::Diagnostic;
use unwedge_model::{NoticeReason, StepReply, StepResult};
use unwedge_sinks::Sink;
use unwedge_sources::SourceConfig;
use unwedge_store::Outbox;

use super::sink_worker::SinkWorker;
use crate::clock;
use crate::sharding::Shards;
use crate::state::{Command, Handle};
use unwedge_report::plans;

const UNWRITABLE: &str = "the ledger cannot be written";

struct Route {
    sink: Sink,
    wake: Arc<Notify>,
    task: AbortHandle,
    error: Option<String>,
}

impl Drop for Route {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Dispatch {
    state: Handle,
    sources: Vec<SourceConfig>,
    shards: Option<Arc<Shards>>,
    routes: BTreeMap<String, Route>,
    /// How many of the unsaved ledger lines are in the log already.
    logged: usize,
}

impl Dispatch {
    pub fn new(state: Handle, sources: Vec<SourceConfig>, sinks: &[Sink], shards: Option<Arc<Shards>>) -> Self {
        let mut dispatch = Self { state, sources: Vec::new(), shards, routes: BTreeMap::new(), logged: 0 };
        dispatch.configure(sources, sinks);
        dispatch
    }

    /// Gives the names of the sources.
    pub fn configure(&mut self, sources: Vec<SourceConfig>, sinks: &[Sink]) -> BTreeSet<String> {
        self.routes.retain(|_, route| sinks.contains(&route.sink));
        for sink in sinks {
            let route = self.routes.entry(sink.name.clone()).or_insert_with(|| {
                let wake = Arc::new(Notify::new());
                let task = tokio::spawn(SinkWorker::new(sink.clone(), self.state.clone(), wake.clone()).run());
                Route { sink: sink.clone(), wake, task: task.abort_handle(), error: None }
            });
            route.wake.notify_one();
        }
        self.sources = sources;
        self.sources.iter().map(|source| source.name.clone()).collect()
    }

    pub fn set_error(&mut self, sink: &str, error: Option<String>) {
        self.routes.get_mut(sink).into_iter().for_each(|route| route.error = error.clone());
    }

    pub fn problems(&self) -> Vec<Diagnostic> {
        let fix = "see that it is up and that its config is right; its notices wait until then";
        let problem = |route: &Route| {
            Some(Diagnostic::new(
                format_args!("sink {}", route.sink.name),
                route.sink.flaw().or(route.error.clone())?,
                fix,
            ))
        };
        self.routes.values().filter_map(problem).collect()
    }

    /// Puts new notices into the outbox. The log has them too, for an operator with no sink.
    pub fn announce(&mut self, manager: &mut PlanManager, outbox: &mut Outbox) {
        let unsaved = manager.unsaved();
        unsaved.records.iter().skip(self.logged).for_each(log);
        for notice in unsaved.notices.drain(..).map(Arc::new) {
            for item in notice
                .items
                .iter()
                .filter(|_| matches!(notice.reason, NoticeReason::Attention | NoticeReason::Approval))
            {
                let next: Vec<_> = item.next.iter().map(|it| &*it.command).filter(|it| !it.is_empty()).collect();
                tracing::warn!(
                    subject = &*item.subject.id,
                    text = item.message,
                    first_move = item.next.iter().find(|it| it.command.is_empty()).map(|it| &*it.about),
                    next = next.join("; "),
                    "needs a person"
                );
            }
            for route in self.routes.values() {
                outbox.post(&route.sink.name, notice.clone());
                route.wake.notify_one();
            }
        }
    }

    /// A change whose step is not in the ledger is not sent. A step that restores always is.
    pub fn send_requests(&mut self, manager: &mut PlanManager, is_saved: bool) {
        self.logged = manager.unsaved().records.len();
        let own = (!is_saved).then_some(UNWRITABLE).or(clock::jump().map(|_| "the system clock has jumped"));
        manager.halt(own.or_else(|| self.shards.as_ref()?.halt_reason()));
        for request in manager.take_requests() {
            let (state, source) =
                (self.state.clone(), self.sources.iter().find(|it| it.name == request.source).cloned());
            let shards = self.shards.clone();
            tokio::spawn(async move {
                let shards = shards.as_deref();
                let reply = match is_saved || request.operation.runs_without_ledger() {
                    true => execute(source.as_ref(), &request, &|| shards?.halt_reason()).await,
                    false => StepReply::Step(StepResult::NotSent(UNWRITABLE.into())),
                };
                let reply = match (shards, reply) {
                    (Some(shards), read @ StepReply::Read(Ok(_))) => shards.reserve(&state, &request.plan, read).await,
                    (_, reply) => reply,
                };
                // If the daemon is stopping, the next start finds out.
                let _ = state.send(Command::StepReplied { plan: request.plan, reply }).await;
            });
        }
    }
}

fn log(record: &LedgerLine) {
    let (plan, action) = record.about.as_ref().map(|about| (&*about.plan, plans::title(about))).unzip();
    let what = plans::describe_event(&record.event);
    match record.event {
        LedgerEvent::Refused { .. } | LedgerEvent::StepDone { .. } | LedgerEvent::Suggested { .. } => {
            tracing::debug!(plan, action, what, "ledger")
        }
        _ => tracing::info!(plan, action, what, "ledger"),
    }
}
