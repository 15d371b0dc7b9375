//! The way to the daemon's state from any other task.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::sync::{Notify, mpsc, oneshot, watch};
use unwedge_engine::Answers;
use unwedge_input::Diagnostic;

use super::command::{Command, Message, Reply};
use super::data::{DaemonState, Part};

/// The event loop wakes every few seconds, so after this long it is stuck.
const STUCK_AFTER: Duration = Duration::from_mins(2);
const STOPPING: &str = "the daemon is stopping";

/// What the event loop takes even while it waits for policies.
pub enum Urgent {
    Message(Message),
    /// It is `None` if the pass has panicked.
    Answers(Option<Box<Answers>>),
}

/// What the probes read, so that they never wait for the event loop.
#[derive(Clone, Copy)]
pub struct Heartbeat {
    pub at: Instant,
    /// Why the findings cannot be relied on.
    pub unready: Option<&'static str>,
}

/// The event loop's end of a [`Handle`].
pub struct Inbox {
    pub queued: mpsc::Receiver<Message>,
    pub urgent: std::sync::mpsc::Receiver<Urgent>,
}

#[derive(Clone)]
pub struct Handle {
    queued: mpsc::Sender<Message>,
    urgent: std::sync::mpsc::Sender<Urgent>,
    /// Wakes the event loop for what is urgent.
    pub wake: Arc<Notify>,
    pub heartbeat: watch::Sender<Heartbeat>,
}

impl Handle {
    pub fn new() -> (Self, Inbox) {
        let (queued, queued_end) = mpsc::channel(64);
        let (urgent, urgent_end) = std::sync::mpsc::channel();
        let heartbeat = watch::Sender::new(Heartbeat { at: Instant::now(), unready: Some("it is starting") });
        (Self { queued, urgent, wake: Arc::default(), heartbeat }, Inbox { queued: queued_end, urgent: urgent_end })
    }

    /// Reads the state between two steps.
    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&DaemonState) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let (reply, replied) = oneshot::channel();
        // Whoever asked may have left, and then the answer is not needed.
        self.deliver(Message::Read(Box::new(|state| _ = reply.send(query(state)))), false).await;
        replied.await.context(STOPPING)
    }

    /// Reads the state ahead of all that is queued, and in the middle of a step if need be.
    pub async fn read_at_once<T: Send + 'static>(
        &self,
        query: impl FnOnce(&DaemonState) -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        let (reply, replied) = oneshot::channel();
        self.deliver(Message::Read(Box::new(|state| _ = reply.send(query(state)))), true).await;
        replied.await.context(STOPPING)
    }

    /// Waits until a command has been carried out.
    pub async fn send(&self, command: Command) -> anyhow::Result<()> {
        let (done, is_done) = oneshot::channel();
        let is_urgent = command.is_urgent();
        self.deliver(Message::Change { command: command.into(), done }, is_urgent).await;
        is_done.await.context(STOPPING)
    }

    /// Waits until a command has been carried out, and returns its reply.
    pub async fn call<T>(&self, command: impl FnOnce(Reply<T>) -> Command) -> anyhow::Result<T> {
        let (reply, replied) = oneshot::channel();
        self.send(command(reply)).await?;
        replied.await.context(STOPPING)
    }

    /// Shows why a part that uses the daemon's own cluster has failed, or that it has not.
    pub async fn report(
        &self,
        part: Part,
        what: &str,
        outcome: Result<(), impl std::fmt::Display>,
    ) -> anyhow::Result<()> {
        let fix = "see that its API server is up, and that the daemon has the rights that the chart gives it";
        let problem = outcome.err().map(|why| Diagnostic::new(what, format_args!("the cluster {why}"), fix));
        self.send(Command::SetErrors { part, problems: Vec::from_iter(problem) }).await
    }

    async fn deliver(&self, message: Message, is_urgent: bool) {
        if is_urgent {
            self.send_urgent(Urgent::Message(message));
        } else {
            // It fails only once the event loop has stopped, which the dropped reply then shows.
            let _ = self.queued.send(message).await;
        }
    }

    pub fn send_urgent(&self, urgent: Urgent) {
        // It fails only once the event loop has stopped.
        let _ = self.urgent.send(urgent);
        self.wake.notify_one();
    }

    pub fn is_alive(&self) -> bool {
        self.heartbeat.borrow().at.elapsed() < STUCK_AFTER
    }
}
