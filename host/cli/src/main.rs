//! The `unwedge` command. Each subcommand is a module of `commands`, and the other modules hold what several share.

mod authoring;
mod client;
mod clusters;
mod commands;
mod control;
mod dating;
mod flags;
mod help;
mod loading;
mod logging;
mod market;
mod must_gather;
mod recording;
mod runtime;
mod snapshot;
mod subject;

use std::path::PathBuf;

use clap::{ArgAction, CommandFactory, FromArgMatches, Parser};
use unwedge_daemon::Config;
use unwedge_report::{Exit, print_text};

use crate::commands::Command;
use crate::commands::index::IndexCommand;
use crate::runtime::block_on;

/// Unlike glibc, it returns the memory of a large listing to the system. It is also faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tells you that Kubernetes provisioning is stuck, why, and what to do.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[command(subcommand)]
    command: Command,

    /// The operator's sources, sinks, budgets, ceiling and trusted keys
    #[arg(long, global = true, env = "UNWEDGE_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

    /// Log more to stderr; repeat for more still
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,

    /// How to write the log
    #[arg(long, global = true, value_enum, ignore_case = true, default_value = "text", value_name = "FORMAT")]
    log_format: logging::Format,
}

fn main() -> std::process::ExitCode {
    let matches = help::with_front_page(Args::command()).get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    logging::start(args.verbose, args.log_format, matches!(args.command, Command::Run(_)));
    run(args.command, args.config).unwrap_or_else(|error| unwedge_report::fail(&error)).into()
}

fn run(command: Command, config_path: Option<PathBuf>) -> anyhow::Result<Exit> {
    let config = Config::load(config_path.as_deref())?;
    match command {
        Command::Demo(args) => block_on(commands::demo::run(&args)),
        Command::Check(args) => commands::check::run(&args, config),
        Command::Why(args) => commands::why::run(args, config),
        Command::Run(args) => block_on(commands::run::run(args, config_path, config)),
        Command::Replay(args) => commands::replay::run(&args, &config),
        Command::Doctor(args) => block_on(commands::doctor::run(&args, &config)),
        Command::Status(args) => block_on(commands::status::run(&args, &config)),
        Command::Wait(args) => block_on(commands::wait::run(&args, &config)),
        Command::Report(args) => block_on(commands::report::run(&args, &config)),
        Command::Actions(args) => block_on(commands::actions::run(&args, &config)),
        Command::Approve(args) => block_on(commands::approve::run(&args, &config)),
        Command::Dismiss(args) => block_on(commands::dismiss::run(&args, &config)),
        Command::Pause(args) => block_on(commands::pause::run(&args, &config)),
        Command::Resume(args) => block_on(commands::resume::run(&args, &config)),
        Command::Silence(args) => block_on(commands::silence::run(&args, &config)),
        Command::Unsilence(args) => block_on(commands::unsilence::run(&args, &config)),
        Command::Ledger(args) => block_on(commands::ledger::run(&args, &config)),
        Command::New(args) => commands::new::run(&args),
        Command::Build(args) => commands::build::run(&args, &config),
        Command::Test(args) => commands::test::run(&args, &config),
        Command::Explain(args) => commands::explain::run(&args, config),
        Command::Inspect(args) => commands::inspect::run(&args, &config),
        Command::Lint(args) => commands::lint::run(&args, &config),
        Command::Validate(args) => commands::validate::run(&args, config_path.is_some(), &config),
        Command::Search(args) => commands::search::run(&args, &config),
        Command::Add(args) => commands::add::run(&args, &config),
        Command::List(args) => commands::list::run(&args, &config),
        Command::Update(args) => commands::update::run(&args, &config),
        Command::Rollback(args) => commands::rollback::run(&args, &config),
        Command::Remove(args) => commands::remove::run(&args, &config),
        Command::Push(args) => commands::push::run(&args, &config),
        Command::Pull(args) => commands::pull::run(&args, &config),
        Command::Prune(args) => commands::prune::run(&args, &config),
        Command::Index(IndexCommand::Build(args)) => commands::index::run(&args, &config),
        Command::Schema(args) => commands::schema::run(&args, &config),
        Command::Completions(args) => commands::completions::run(&args, Args::command()),
        Command::Version => print_text(|out| write!(out, "{}", Args::command().render_version())).map(|()| Exit::Clean),
    }
}
