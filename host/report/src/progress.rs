//! A line on a terminal that shows the progress of slow work. It is not drawn in a pipe, or if the work ends soon.

use std::borrow::Cow;
use std::io::IsTerminal;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use indicatif::{HumanBytes, ProgressBar, ProgressDrawTarget, ProgressStyle};

const QUIET_FOR: Duration = Duration::from_millis(500);

pub struct Progress {
    line: ProgressBar,
    _alive: Sender<()>,
}

impl Progress {
    pub fn start(work: &'static str) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg} ({elapsed})").unwrap_or(ProgressStyle::default_spinner());
        let line = ProgressBar::hidden().with_style(style).with_message(work);
        let (alive, ended) = channel();
        let shown = line.clone();
        let show = move || {
            if ended.recv_timeout(QUIET_FOR) == Err(RecvTimeoutError::Timeout) {
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.enable_steady_tick(Duration::from_millis(100));
            }
        };
        // Whoever types or pastes the input must not be written over.
        if std::io::stderr().is_terminal()
            && !(std::io::stdin().is_terminal() && std::env::args().any(|arg| arg == "-"))
        {
            std::thread::spawn(show);
        }
        Self { line, _alive: alive }
    }

    pub fn now(&self, work: impl Into<Cow<'static, str>>) {
        self.line.set_message(work);
    }
}

/// How much of an input has been read, in words.
pub fn portion(bytes: u64, size: Option<u64>) -> String {
    match size {
        // A file may have grown since it was opened.
        Some(size @ 1..) => format!("{}% of {}", bytes.min(size) * 100 / size, HumanBytes(size)),
        _ => HumanBytes(bytes).to_string(),
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.finish_and_clear();
    }
}
