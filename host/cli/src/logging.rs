use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;
use unwedge_sources::HEALTH_LOG;

use crate::args::{Args, Command};
use unwedge_report::Output;

/// Logs to stderr: warnings, a level more for the daemon and for each `-v`, or what `RUST_LOG` asks for.
pub fn start(args: &Args) {
    let is_daemon = matches!(args.command, Command::Run(_));
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE];
    let level = levels[usize::from(args.verbose.saturating_add(is_daemon.into()).min(3))];
    let asked = std::env::var("RUST_LOG").ok().filter(|text| args.verbose == 0 && !text.is_empty());
    let filter = asked.and_then(|text| text.parse().ok()).unwrap_or_else(|| Targets::new().with_default(level));
    let format =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let format = match args.log_format {
        Output::Json => format.json().flatten_event(true).boxed(),
        Output::Text if is_daemon => format.boxed(),
        Output::Text => format.without_time().boxed(),
    };
    // Libraries log headers and bodies, which hold secrets.
    // A command that takes one look reports a source's health itself.
    let own = filter_fn(move |line| line.target().starts_with("unwedge") && (is_daemon || line.target() != HEALTH_LOG));
    tracing_subscriber::registry().with(format).with(filter).with(own).init();
}
