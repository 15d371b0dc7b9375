//! Renders findings, plans and explanations as text, Markdown or JSON.

pub mod against;
mod change;
mod comparison;
mod coverage;
mod document;
mod exit;
pub mod explanation;
pub mod facts;
pub mod fold;
mod format;
pub mod json;
pub mod lint;
pub mod plans;
pub mod plugin;
mod print;
pub mod progress;
mod report;
mod spool;
pub mod terminal;
mod text;
pub mod ticket;
mod time_origin;
mod timeline;

pub use change::ChangeList;
pub use comparison::Comparison;
pub use coverage::{Coverage, SourceRead};
pub use exit::Exit;
pub use format::Output;
pub use print::{fail, print_data, print_problems, print_text, to_yaml};
pub use report::{Report, describe_unjudged, plural, unjudged};
pub use time_origin::TimeOrigin;
pub use timeline::Timeline;

impl Report<'_> {
    /// Results go to stdout, and problems to stderr after them, where they are seen.
    pub fn finish(&self, output: Output) -> anyhow::Result<Exit> {
        let printed = match output {
            Output::Text => print_text(|out| text::write(self, out, terminal::width())),
            Output::Json | Output::Yaml => print_data(output, &document::document(self)),
        };
        print_problems(&self.problems);
        let verdicts = self.judgements.iter().map(|judgement| judgement.finding.verdict);
        let unseen = self.coverage.may_hide_findings.then_some(unwedge_model::Verdict::Unknown);
        printed.map(|()| if self.problems.is_empty() { Exit::of(verdicts.chain(unseen)) } else { Exit::Failed })
    }
}
