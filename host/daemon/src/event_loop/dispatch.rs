//! What leaves the event loop: requests for the executor, and notices for the sinks. Each runs in a task of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::Notify;
use tokio::task::AbortHandle;
use unwedge_executor::execute;
use unwedge_guard::{Delivery, LedgerEvent, LedgerLine, PlanManager};
use unwedge_input::Diagnostic;
use unwedge_model::{NoticeItem, NoticeReason, StepReply, StepResult};
use unwedge_report::plans;
use unwedge_sinks::Sink;
use unwedge_sources::SourceConfig;
use unwedge_store::Outbox;

use super::sink_worker::SinkWorker;
use crate::clock;
use crate::sharding::Shards;
use crate::state::{Command, Handle};

const UNWRITABLE: &str = "the ledger cannot be written";

struct RunningSink {
    sink: Sink,
    wake: Arc<Notify>,
    task: AbortHandle,
    error: Option<String>,
}

impl Drop for RunningSink {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub struct Dispatch {
    state: Handle,
    sources: Vec<SourceConfig>,
    shards: Option<Arc<Shards>>,
    sinks: BTreeMap<String, RunningSink>,
    /// How many of the unsaved ledger lines are in the log already.
    logged: usize,
}

impl Dispatch {
    pub fn new(state: Handle, sources: Vec<SourceConfig>, sinks: &[Sink], shards: Option<Arc<Shards>>) -> Self {
        let mut dispatch = Self { state, sources: Vec::new(), shards, sinks: BTreeMap::new(), logged: 0 };
        dispatch.configure(sources, sinks);
        dispatch
    }

    /// Returns the names of the sources.
    pub fn configure(&mut self, sources: Vec<SourceConfig>, sinks: &[Sink]) -> BTreeSet<String> {
        self.sinks.retain(|_, running| sinks.contains(&running.sink));
        for sink in sinks {
            let running = self.sinks.entry(sink.name.clone()).or_insert_with(|| {
                let wake = Arc::new(Notify::new());
                let task = tokio::spawn(SinkWorker::new(sink.clone(), self.state.clone(), wake.clone()).run());
                RunningSink { sink: sink.clone(), wake, task: task.abort_handle(), error: None }
            });
            running.wake.notify_one();
        }
        self.sources = sources;
        self.sources.iter().map(|source| source.name.clone()).collect()
    }

    pub fn set_error(&mut self, sink: &str, error: Option<String>) {
        if let Some(running) = self.sinks.get_mut(sink) {
            running.error = error;
        }
    }

    pub fn problems(&self) -> Vec<Diagnostic> {
        let fix = "see that it is up and that its config is right; its notices wait until then";
        let problem = |running: &RunningSink| {
            Some(Diagnostic::worded(
                format_args!("sink {}", running.sink.name),
                &running.sink.check_credentials().err().map(|error| error.to_string()).or(running.error.clone())?,
                fix,
            ))
        };
        self.sinks.values().filter_map(problem).collect()
    }

    /// Puts new notices into the outbox. The log has them too, for an operator with no sink.
    pub fn announce(&mut self, manager: &mut PlanManager, outbox: &mut Outbox) {
        let unsaved = manager.unsaved();
        for line in unsaved.records.iter().skip(self.logged) {
            log(line);
        }
        for Delivery { notice, parts } in unsaved.notices.drain(..) {
            if matches!(notice.reason, NoticeReason::Attention | NoticeReason::Approval) {
                for item in &notice.items {
                    log_need_for_person(item);
                }
            }
            for (sink, part) in parts {
                outbox.post(&sink, part.into());
                if let Some(running) = self.sinks.get(&sink) {
                    running.wake.notify_one();
                }
            }
        }
    }

    /// A change whose step is not in the ledger is not sent. A step that restores always is.
    pub fn send_requests(&mut self, manager: &mut PlanManager, is_saved: bool) {
        self.logged = manager.unsaved().records.len();
        let halt_reason =
            if is_saved { clock::jump().map(|_| "the system clock has jumped") } else { Some(UNWRITABLE) };
        manager.halt(halt_reason.or_else(|| self.shards.as_ref()?.halt_reason()));
        for request in manager.take_requests() {
            let state = self.state.clone();
            let source = self.sources.iter().find(|source| source.name == request.source).cloned();
            let shards = self.shards.clone();
            tokio::spawn(async move {
                let shards = shards.as_deref();
                let reply = if is_saved || request.operation.runs_without_ledger() {
                    execute(source.as_ref(), &request, &|| shards?.halt_reason()).await
                } else {
                    StepReply::Step(StepResult::NotSent(UNWRITABLE.into()))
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

fn log_need_for_person(item: &NoticeItem) {
    let commands: Vec<_> = item.next.iter().map(|hint| &*hint.command).filter(|command| !command.is_empty()).collect();
    tracing::warn!(
        subject = &*item.subject.id,
        text = item.message,
        first_move = item.next.iter().find(|hint| hint.command.is_empty()).map(|hint| &*hint.about),
        next = commands.join("; "),
        "needs a person"
    );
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
