//! `unwedge test`: runs policies against a snapshot or a timeline. `docs/testing.md` has the format.

mod case;
mod discovery;
mod expect;
mod given;
mod play;
mod results;

pub use case::read;
pub use discovery::is_among_tests;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Context;
use case::Case;
pub use results::{Outcome, write};
use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, files_but};
use unwedge_loader::{Loader, is_foreign};
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::authoring::project::{PLUGIN, sources};
use crate::flags::Format;

#[derive(clap::Args)]
pub struct Test {
    /// Folders that have a folder named tests somewhere in them, or test files
    #[arg(value_name = "DIR", default_value = ".")]
    pub paths: Vec<PathBuf>,

    /// Run only the tests whose name or file has this text
    #[arg(long, value_name = "TEXT")]
    pub only: Option<String>,

    /// Also write the results here, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    #[command(flatten)]
    pub format: Format,
}

/// The tests at these paths, and the problems of those that cannot be read.
pub fn find(paths: &[PathBuf]) -> (Vec<Case>, Vec<Diagnostic>) {
    let mut cases = Vec::new();
    let mut problems = Vec::new();
    for path in paths {
        for file in files_but(path, is_foreign) {
            match file {
                Ok(file) if file == *path || is_among_tests(&file, path) => {
                    let (more, wrong) = read(&file);
                    cases.extend(more);
                    problems.extend(wrong);
                }
                Ok(_) => {}
                Err(problem) => problems.push(problem),
            }
        }
    }
    (cases, problems)
}

/// A test that cannot be run has no outcome, and adds to `problems`.
pub fn play_all<'a>(cases: &'a [Case], loader: &mut Loader, problems: &mut Vec<Diagnostic>) -> Vec<Outcome<'a>> {
    let mut projects: Vec<_> = cases.iter().flat_map(|case| &case.policies).collect();
    projects.dedup();
    for folder in projects {
        warn_if_outdated(folder);
    }
    let mut outcomes = Vec::new();
    for case in cases {
        let start = Instant::now();
        match play::fresh_and_warm(case, loader) {
            Ok(failures) => outcomes.push(Outcome {
                name: &case.name,
                file: &case.file,
                line: case.line,
                failures,
                took: start.elapsed(),
            }),
            Err(problem) if problems.contains(&problem) => {}
            Err(problem) => problems.push(problem),
        }
    }
    outcomes
}

pub fn run(args: &Test, config: &Config) -> anyhow::Result<Exit> {
    let (mut cases, mut problems) = find(&args.paths);
    cases.retain(|case| args.only.as_ref().is_none_or(|text| case.name.contains(text) || case.file.contains(text)));
    let outcomes = play_all(&cases, &mut crate::loading::loader(config)?, &mut problems);
    let is_empty = outcomes.is_empty() && problems.is_empty();
    if is_empty {
        let places: Vec<_> = args.paths.iter().map(|path| path.display().to_string()).collect();
        let (message, fix) = match args.only {
            Some(_) => ("has no test that --only fits", "give a part of a test's name, or leave --only out"),
            None => ("has no tests", "put files with `kind: Test` in a folder named tests"),
        };
        problems.push(Diagnostic::new(places.join(", "), message, fix));
    }
    match args.format.output {
        Output::Text => print_text(|out| results::write(&outcomes, out))?,
        Output::Json | Output::Yaml => {
            print_data(args.format.output, &serde_json::json!({"tests": outcomes, "errors": problems}))?
        }
    }
    if let Some(path) = &args.junit {
        std::fs::write(path, results::junit(&outcomes, &problems))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    print_problems(&problems);
    if is_empty {
        return Ok(Exit::Stuck);
    }
    if !problems.is_empty() {
        return Ok(Exit::Failed);
    }
    Ok(if outcomes.iter().all(Outcome::has_passed) { Exit::Clean } else { Exit::Stuck })
}

/// Passing tests of an old build would say nothing of the edit.
fn warn_if_outdated(folder: &Path) {
    let built = folder.join(PLUGIN).metadata().and_then(|metadata| metadata.modified()).ok();
    if let Some(source) = sources(folder).into_iter().find(|source| built.is_some() && source.modified > built) {
        tracing::warn!(
            "{} is newer than {PLUGIN}. Fix: run `unwedge build {}`",
            source.path.display(),
            folder.display()
        );
    }
}
