//! One module for each command, with its flags and its `run`.

pub mod actions;
pub mod add;
pub mod approve;
pub mod build;
pub mod check;
pub mod completions;
pub mod demo;
pub mod dismiss;
pub mod doctor;
pub mod explain;
pub mod index;
pub mod inspect;
pub mod ledger;
pub mod lint;
pub mod list;
pub mod new;
pub mod pause;
pub mod prune;
pub mod pull;
pub mod push;
pub mod remove;
pub mod replay;
pub mod report;
pub mod resume;
pub mod rollback;
pub mod run;
pub mod schema;
pub mod search;
pub mod silence;
pub mod status;
pub mod test;
pub mod unsilence;
pub mod update;
pub mod validate;
pub mod wait;
pub mod why;

use clap::Subcommand;

use crate::control::Answer;
use crate::flags::VERDICT_STATUS;
use crate::market::installed::Named;
use crate::snapshot::Check;

#[derive(Subcommand)]
pub enum Command {
    /// Play four incidents in a simulated world, and serve the page. It needs no cluster
    Demo(demo::Demo),
    /// Say what is stuck and why, in a cluster or in saved objects
    #[command(after_help = format!("{}\n\n{VERDICT_STATUS}", check::EXAMPLES))]
    Check(Check),
    /// Say why one Pod or workload has no Node, or one Node or pool is not ready
    #[command(after_help = format!("{}\n\n{VERDICT_STATUS}", why::EXAMPLES))]
    Why(why::Why),
    /// Watch sources, remember, serve the findings, and act where allowed
    Run(run::Run),
    /// Judge a recording on a virtual clock
    #[command(after_help = VERDICT_STATUS)]
    Replay(replay::Replay),
    /// Try each source, and name what is missing
    Doctor(doctor::Doctor),
    /// Show a daemon's findings, regions, sources and policies
    #[command(after_help = VERDICT_STATUS)]
    Status(status::Status),
    /// Block until a subject is ready (exit 0) or wedged (1), or the time is up (3)
    Wait(wait::Wait),
    /// Print a subject's timeline as Markdown, for a support ticket
    Report(report::Report),
    /// List plans with their steps, refusals and outcomes
    Actions(actions::Actions),
    /// Let one plan run
    Approve(approve::Approve),
    /// Keep one plan from running, until its target changes
    Dismiss(Answer),
    /// Let no change start, until `resume`. Plans under way finish
    Pause(pause::Pause),
    /// End your pause
    Resume(resume::Resume),
    /// Stop notices and actions for a time, for one subject or a whole cluster. Findings stay listed
    #[command(after_help = silence::EXAMPLES)]
    Silence(silence::Silence),
    /// End a silence early
    Unsilence(unsilence::Unsilence),
    /// Print the ledger as JSON Lines
    Ledger(ledger::Ledger),
    /// Make a folder with a working policy, its manifest and its tests
    New(new::New),
    /// Build a policy's folder into plugin.wasm
    Build(build::Build),
    /// Run the tests in a folder's tests/ (exit 0 if all pass, 1 if not, 2 for bad input)
    Test(test::Test),
    /// Judge manifests before they are applied, as a gate for pull requests
    #[command(after_help = format!("{}\n\n{VERDICT_STATUS}", lint::EXAMPLES))]
    Lint(lint::Lint),
    /// Show a subject as policies see it, and why each says what it does
    Explain(explain::Explain),
    /// Show what a plugin or a package asks for, and its settings
    Inspect(inspect::Inspect),
    /// Check manifests, mappings, catalogs, tests and configs without running them
    Validate(validate::Validate),
    /// Find policies among the built-in ones and in the indexes of --config
    Search(search::Search),
    /// Verify a policy, and write a manifest for it that observes and is granted nothing
    Add(add::Add),
    /// Show the policies in a folder, and which have a newer or a withdrawn version
    List(list::List),
    /// Move policies to their newest version. Settings and grants stay
    Update(update::Update),
    /// Put a policy back on the plugin that it had before
    Rollback(Named),
    /// Take a policy out of its folder
    Remove(Named),
    /// Test a folder with a rule, a plugin, Mappings or Catalogs, and publish it to a registry
    Push(push::Push),
    /// Fetch a package or a plugin, and verify it
    Pull(pull::Pull),
    /// Delete unused packages and plugins from the cache
    Prune(prune::Prune),
    /// Make an index of published policies
    #[command(subcommand)]
    Index(index::IndexCommand),
    /// Print a JSON Schema for an editor
    Schema(schema::Schema),
    /// Print completions for a shell
    Completions(completions::Completions),
    /// Print the version
    Version,
}
