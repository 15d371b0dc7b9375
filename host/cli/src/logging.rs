use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Logs to stderr: warnings, a level more for each `-v`, or what `RUST_LOG` asks for.
pub fn start(verbose: u8) {
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE];
    let asked = std::env::var("RUST_LOG").ok().filter(|text| verbose == 0 && !text.is_empty());
    let filter = asked.and_then(|text| text.parse().ok());
    let filter = filter.unwrap_or_else(|| Targets::new().with_default(levels[usize::from(verbose.min(3))]));
    let format = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).without_time();
    tracing_subscriber::registry().with(format).with(filter).init();
}
