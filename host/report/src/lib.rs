//! Renders findings, plans and explanations as text, Markdown or JSON.

pub mod against;
mod document;
mod exit;
pub mod explanation;
pub mod facts;
pub mod fold;
mod format;
pub mod json;
pub mod plans;
pub mod plugin;
mod print;
pub mod progress;
mod report;
pub mod terminal;
mod text;
pub mod ticket;
mod time_origin;
mod timeline;

pub use exit::Exit;
pub use format::Output;
pub use print::{fail, print_json, print_problems, print_text};
pub use report::{Report, describe_unjudged, plural, unjudged};
pub use time_origin::TimeOrigin;
pub use timeline::Timeline;

impl Report<'_> {
    /// Results go to stdout, and problems to stderr after them, where they are seen.
    pub fn finish(&self, output: Output) -> anyhow::Result<Exit> {
        let printed = match output {
            Output::Text => print_text(|out| text::write(self, out, terminal::width())),
            Output::Json => print_json(&document::document(self)),
        };
        print_problems(&self.problems);
        let verdicts = self.judgements.iter().map(|judgement| judgement.finding.verdict);
        printed.map(|()| if self.problems.is_empty() { Exit::of(verdicts) } else { Exit::Failed })
    }
}
