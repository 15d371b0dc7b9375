//! The `unwedge` command: it wires inputs, adapters, the engine and a report together.

mod args;
mod check;
mod config;
mod exit;
mod logging;
mod policies;
mod report;

use clap::Parser;

fn main() -> std::process::ExitCode {
    let args = args::Args::parse();
    logging::start(args.verbose);
    let outcome =
        config::Config::load(args.config.as_deref()).map_err(Into::into).and_then(|config| match &args.command {
            args::Command::Check(check) => check::run(check, config),
        });
    outcome.unwrap_or_else(|error| report::fail(&error)).into()
}
