//! One step: meet the deadlines, apply the events, judge, store, and then act.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_guard::Attribution;
use unwedge_input::Diagnostic;
use unwedge_model::Verdict;
use unwedge_providers::Event;
use unwedge_report::ChangeList;

use super::dispatch::Dispatch;
use super::evaluation::Evaluation;
use super::recorder::Recorder;
use crate::clock;
use crate::state::{DaemonState, Handle, Heartbeat, Message, Part, StreamEvent};

/// Missed deadlines are met each at its own time, as in a replay. After this long at it the rest are met together, or
/// work that takes longer than the time between its deadlines would never end.
const LONGEST_CATCH_UP: Duration = Duration::from_millis(500);
/// Timeline entries kept in memory while the store cannot be written. Clocks and first faults are kept regardless.
const UNSAVED_ENTRIES: usize = 100_000;
/// The most changes in one batch of the change stream.
const STREAM_BATCH: usize = 256;

pub struct EventLoop {
    pub state: DaemonState,
    pub dispatch: Dispatch,
    pub evaluation: Evaluation,
    pub handle: Handle,
    pub recorder: Option<Recorder>,
    /// The sources that have sent an update.
    pub answered_sources: BTreeSet<String>,
    /// The time of the last step.
    pub clock: Timestamp,
    /// Whether something has changed that the next step has to see to.
    pub is_step_due: bool,
    pub has_stopped: bool,
}

impl EventLoop {
    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Read(query) => query(&self.state),
            Message::Change { command, done } => {
                self.apply(*command);
                // Whoever sent it may have left.
                let _ = done.send(());
            }
        }
    }

    pub fn receive_urgent(&mut self) {
        while let Some(message) = self.evaluation.next_message() {
            self.receive(message);
        }
    }

    pub fn update_heartbeat(&self) {
        self.handle.heartbeat.send_replace(Heartbeat { at: Instant::now(), unready: self.state.unready() });
    }

    /// Advances the clock in whole milliseconds, as plugins see it. No two steps have the same time, since a replay
    /// would join their events.
    fn tick(&mut self) -> Timestamp {
        let millis = clock::now().as_millisecond().max(self.clock.as_millisecond() + 1);
        self.clock = Timestamp::from_millisecond(millis).unwrap_or(self.clock);
        self.clock
    }

    /// Takes a step, and dates what a person has said after it.
    pub fn dated(&mut self, by: Attribution) -> Attribution {
        self.step(Vec::new());
        Attribution { at: self.clock, ..by }
    }

    pub fn step(&mut self, events: Vec<Event>) {
        let now = self.tick();
        let began = Instant::now();
        let mut changes = ChangeList::default();
        self.is_step_due = false;
        while let Some(deadline) = self.state.engine().next_deadline().filter(|at| *at < now)
            && began.elapsed() < LONGEST_CATCH_UP
        {
            self.judge(deadline, &mut changes);
        }
        if !events.is_empty()
            && let Some(recorder) = &mut self.recorder
            && let Err(problem) = recorder.write(now, &events)
        {
            self.recorder = None;
            self.state.set_errors(Part::Recording, vec![problem]);
        }
        self.state.event_count += events.len() as u64;
        let pipeline = &mut self.state.pipeline;
        for problem in events.into_iter().flat_map(|event| pipeline.normalizer.apply(&event)) {
            tracing::warn!(problem = problem.to_string(), "an object cannot be read");
        }
        let entries = pipeline.engine.apply(pipeline.normalizer.settle(), now);
        self.collect(entries, &mut changes);
        if let Some(rotated) = self.recorder.as_mut().and_then(|it| it.rotate(&self.state.pipeline.normalizer)) {
            self.state.set_errors(Part::Recording, Vec::from_iter(rotated.err()));
        }
        self.judge(now, &mut changes);
        let mut queues = self.state.engine().policies().queues().iter();
        if self.state.have_all_sources_answered() && queues.all(|queue| queue.behind() == 0 || queue.cost.is_slow()) {
            self.state.has_judged_all = true;
        }
        self.commit();
        self.stream(&changes);
    }

    fn judge(&mut self, now: Timestamp, changes: &mut ChangeList) {
        loop {
            self.evaluation.start(self.state.pipeline.engine.passes(now));
            self.receive_urgent();
            let answers = std::mem::take(&mut self.evaluation.answered);
            let mut entries = Vec::new();
            let goes_on = self.state.pipeline.engine.conclude(answers, now, &mut entries);
            self.collect(entries, changes);
            if !goes_on {
                return;
            }
        }
    }

    fn collect(&mut self, entries: Vec<TimelineEntry>, changes: &mut ChangeList) {
        if self.state.changes.receiver_count() > 0 {
            changes.add(self.state.engine().graph(), &entries);
        }
        for entry in &entries {
            log(entry);
            self.state.event_queue.push(entry);
        }
        self.state.unsaved.extend(entries);
    }

    fn stream(&self, list: &ChangeList) {
        let findings = list.findings.iter().map(|json| StreamEvent { name: "finding", json: json.get().to_owned() });
        let gone = list
            .gone
            .iter()
            .filter_map(|gone| Some(StreamEvent { name: "gone", json: serde_json::to_string(gone).ok()? }));
        let mut changes = findings.chain(gone).peekable();
        while changes.peek().is_some() {
            // It fails only if the last reader has just left.
            let _ = self.state.changes.send(changes.by_ref().take(STREAM_BATCH).collect());
        }
    }

    /// A change is stored before it is announced or acted on, so that a restart cannot forget what somebody has seen.
    pub fn commit(&mut self) {
        self.dispatch.announce(self.state.pipeline.engine.plan_manager_mut(), &mut self.state.store.outbox);
        let stored = self.save();
        self.dispatch.send_requests(self.state.pipeline.engine.plan_manager_mut(), stored.is_ok());
        let unwritable = stored.err().map(|error| Diagnostic::worded("store", &error.to_string(), "restart"));
        self.state.set_errors(Part::Store, Vec::from_iter(unwritable));
        self.state.set_errors(Part::Clock, Vec::from_iter(clock::jump().map(|_| clock_jump_problem())));
        self.update_heartbeat();
    }

    pub fn save(&mut self) -> Result<(), unwedge_store::Error> {
        let DaemonState { pipeline, store, unsaved, .. } = &mut self.state;
        let (history, manager) = pipeline.engine.memory();
        let plans = manager.unsaved();
        store.save(history, unsaved, plans).inspect_err(|_| {
            unsaved.truncate(UNSAVED_ENTRIES);
            if let Some(lines @ 1..) = plans.records.len().checked_sub(UNSAVED_ENTRIES) {
                tracing::error!(lines, "the ledger cannot be written, and its newest lines are now in this log alone");
                plans.records.truncate(UNSAVED_ENTRIES);
            }
        })?;
        *unsaved = Vec::new();
        Ok(())
    }
}

fn clock_jump_problem() -> Diagnostic {
    let fix = "correct it; if it is right now, the daemon takes it within five minutes";
    Diagnostic::new("the system clock", "has jumped, so the daemon counts its own time and starts no change", fix)
}

fn log(entry: &TimelineEntry) {
    let TimelineEvent::Verdict { policy, finding } = &entry.what else { return };
    let subject = &*entry.subject.id;
    let policy = &**policy;
    let verdict = finding.verdict.name();
    let code = &*finding.code;
    if finding.verdict > Verdict::Waiting {
        tracing::info!(subject, policy, verdict, code, "the verdict changed");
    } else {
        tracing::debug!(subject, policy, verdict, code, "the verdict changed");
    }
}
