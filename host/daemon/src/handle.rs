//! The ways to the core from any other thread.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use unwedge_engine::Answers;

use super::core::DaemonState;

/// The core wakes every few seconds, so after this long it is stuck.
const LONGEST_SILENCE: Duration = Duration::from_mins(2);

pub type Job = Box<dyn FnOnce(&mut DaemonState) + Send>;

/// What the core takes even while it waits for policies.
pub enum Urgent {
    Job(Job),
    /// `None` if the pass has panicked.
    Answers(Option<Box<Answers>>),
}

/// What the probes read, so that they never wait for the core.
#[derive(Clone, Copy)]
pub struct Heartbeat {
    pub at: Instant,
    /// Why the findings cannot be relied on.
    pub unready: Option<&'static str>,
}

#[derive(Clone)]
pub struct Handle {
    jobs: mpsc::Sender<Job>,
    urgent: std::sync::mpsc::Sender<Urgent>,
    /// Wakes the core for what is urgent.
    pub bell: Arc<Notify>,
    pub heartbeat: watch::Sender<Heartbeat>,
}

impl Handle {
    pub fn new() -> (Self, mpsc::Receiver<Job>, std::sync::mpsc::Receiver<Urgent>) {
        let ((jobs, queued), (urgent, with_timeout)) = (mpsc::channel(64), std::sync::mpsc::channel());
        let heartbeat = watch::Sender::new(Heartbeat { at: Instant::now(), unready: Some("it is starting") });
        (Self { jobs, urgent, bell: Arc::default(), heartbeat }, queued, with_timeout)
    }

    /// Runs `work` between two steps.
    pub async fn ask<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DaemonState) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let (answer, answered) = oneshot::channel();
        // Whoever asked may have left, and then the answer is not needed.
        let sent = self.jobs.send(Box::new(|core| _ = answer.send(work(core)))).await;
        sent.ok().and(answered.await.ok()).context("the daemon is stopping")
    }

    /// Runs `work` ahead of all that is queued, and in the middle of a step if need be. So it must not start one.
    pub async fn ask_at_once<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut DaemonState) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let (answer, answered) = oneshot::channel();
        self.send(Urgent::Job(Box::new(|core| _ = answer.send(work(core)))));
        answered.await.context("the daemon is stopping")
    }

    pub fn send(&self, urgent: Urgent) {
        // It fails only once the core has stopped.
        let _ = self.urgent.send(urgent);
        self.bell.notify_one();
    }

    pub fn is_alive(&self) -> bool {
        self.heartbeat.borrow().at.elapsed() < LONGEST_SILENCE
    }
}
