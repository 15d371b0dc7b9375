use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;
use unwedge_sources::HEALTH_LOG;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Logs to stderr: warnings, a level more for the daemon and for each `-v`, or what `RUST_LOG` asks for.
pub fn start(verbose: u8, format: Format, is_daemon: bool) {
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE];
    let level = levels[usize::from(verbose.saturating_add(is_daemon.into()).min(3))];
    let asked = std::env::var("RUST_LOG").ok().filter(|text| verbose == 0 && !text.is_empty());
    let filter = asked.and_then(|text| text.parse().ok()).unwrap_or_else(|| Targets::new().with_default(level));
    let layer =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let layer = match format {
        Format::Json => layer.json().flatten_event(true).boxed(),
        Format::Text if is_daemon => layer.boxed(),
        Format::Text => layer.without_time().boxed(),
    };
    // Libraries log headers and bodies, which hold secrets.
    // A command that takes one look reports a source's health itself.
    let own = filter_fn(move |line| line.target().starts_with("unwedge") && (is_daemon || line.target() != HEALTH_LOG));
    tracing_subscriber::registry().with(layer).with(filter).with(own).init();
}
