//! Runs each policy's pass on a thread of its own, so that the event loop stays free for admission and `pause`.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use unwedge_engine::{Answers, Pass, Ticket};

use crate::state::{Handle, Message, Urgent};

/// A pass hands in what it has after this long, and goes on in the next.
const TIME_SLICE: Duration = Duration::from_secs(1);
/// How long a step waits for the policies that are not known to be slow.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Each pass takes an instance from the sandbox's pool.
const PASSES_AT_ONCE: usize = 64;

pub struct Evaluation {
    state: Handle,
    urgent: Receiver<Urgent>,
    limit: Arc<Semaphore>,
    awaited: Vec<Ticket>,
    until: Instant,
    pub answered: Vec<Answers>,
}

impl Evaluation {
    pub fn new(state: Handle, urgent: Receiver<Urgent>) -> Self {
        let limit = Semaphore::new(PASSES_AT_ONCE).into();
        Self { state, urgent, limit, awaited: Vec::new(), until: Instant::now(), answered: Vec::new() }
    }

    pub fn start(&mut self, passes: Vec<Pass>) {
        self.awaited = passes.iter().filter(|pass| !pass.is_slow).map(Pass::ticket).collect();
        self.until = Instant::now() + LONGEST_WAIT;
        for pass in passes {
            let state = self.state.clone();
            let limit = self.limit.clone();
            tokio::spawn(async move {
                let _permit = limit.acquire().await;
                match tokio::task::spawn_blocking(|| pass.run(Some(TIME_SLICE))).await {
                    Err(error) if error.is_cancelled() => {}
                    answers => state.send_urgent(Urgent::Answers(answers.ok().map(Box::new))),
                }
            });
        }
    }

    /// Waits for the passes that were started last, and returns each urgent message that comes meanwhile. `None` means
    /// that the wait is over.
    pub fn next_message(&mut self) -> Option<Message> {
        loop {
            let left = if self.awaited.is_empty() {
                Duration::ZERO
            } else {
                self.until.saturating_duration_since(Instant::now())
            };
            match self.urgent.recv_timeout(left) {
                Ok(Urgent::Message(message)) => return Some(message),
                Ok(Urgent::Answers(Some(answers))) => {
                    self.awaited.retain(|ticket| *ticket != answers.ticket);
                    self.answered.push(*answers);
                }
                // Its policy would never answer again, and its last findings would stand.
                Ok(Urgent::Answers(None)) => panic!("a pass has panicked"),
                Err(_) => {
                    self.awaited.clear();
                    return None;
                }
            }
        }
    }
}
