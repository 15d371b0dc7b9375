//! The `unwedge` command: it wires inputs, adapters, the engine and a report together.

mod args;
mod authoring;
mod check;
mod client;
mod dating;
mod demo;
mod doctor;
mod explain;
mod loading;
mod logging;
mod market;
mod replay;
mod run;
mod runtime;
mod testing;

use args::{Args, Command, IndexCommand};
use clap::{CommandFactory, Parser};
use runtime::block_on;
use unwedge_daemon::Config;

/// It gives back what a large listing took, which glibc keeps, and it is faster.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let args = Args::parse();
    logging::start(&args);
    let outcome = Config::load(args.config.as_deref()).map_err(Into::into).and_then(|config| match args.command {
        Command::Check(check) => check::run(&check, config),
        Command::Replay(replay) => replay::run(&replay, &config),
        Command::Run(run) => block_on(run::run(run, args.config, config)),
        Command::Demo(demo) => block_on(demo::run(&demo)),
        Command::Doctor(doctor) => block_on(doctor::run(&doctor, &config)),
        Command::Status(status) => block_on(client::status(&status, &config)),
        Command::Wait(wait) => block_on(client::wait(&wait, &config)),
        Command::Report(report) => block_on(client::report(&report, &config)),
        Command::Actions(actions) => block_on(client::actions::list(&actions, &config)),
        Command::Approve(answer) => block_on(client::actions::approve(&answer, &config)),
        Command::Dismiss(answer) => block_on(client::actions::dismiss(&answer, &config)),
        Command::Pause(pause) => block_on(client::actions::pause(&pause, &config)),
        Command::Resume(resume) => block_on(client::actions::resume(&resume, &config)),
        Command::Silence(silence) => block_on(client::actions::silence(&silence, &config)),
        Command::Unsilence(unsilence) => block_on(client::actions::unsilence(&unsilence, &config)),
        Command::Ledger(ledger) => block_on(client::actions::ledger(&ledger, &config)),
        Command::New(new) => authoring::new(&new),
        Command::Build(build) => authoring::build(&build, &config),
        Command::Test(test) => testing::run(&test, &config),
        Command::Explain(explain) => explain::run(&explain, config),
        Command::Inspect(inspect) => authoring::inspect(&inspect, &config),
        Command::Validate(validate) => authoring::validate(&validate, args.config.is_some(), &config),
        Command::Search(search) => market::search(&search, &config),
        Command::Add(add) => market::add(&add, &config),
        Command::List(list) => market::list(&list, &config),
        Command::Update(update) => market::update(&update, &config),
        Command::Rollback(named) => market::rollback(&named, &config),
        Command::Remove(named) => market::remove(&named, &config),
        Command::Push(push) => market::push(&push, &config),
        Command::Pull(pull) => market::pull(&pull, &config),
        Command::Index(IndexCommand::Build(build)) => market::build_index(&build, &config),
        Command::Schema(schema) => authoring::schema(&schema, &config),
        Command::Completions(completions) => {
            let mut script = Vec::new();
            clap_complete::generate(completions.shell, &mut Args::command(), "unwedge", &mut script);
            unwedge_report::print_text(|out| out.write_all(&script)).map(|()| unwedge_report::Exit::Clean)
        }
    });
    outcome.unwrap_or_else(|error| unwedge_report::fail(&error)).into()
}
