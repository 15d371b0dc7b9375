//! `unwedge validate`: checks documents without running them.

use std::path::PathBuf;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, documents, files_but};
use unwedge_loader::{Bundle, is_foreign};
use unwedge_report::{Exit, Output, print_data, print_problems, print_text};

use crate::commands::test;
use crate::flags::Format;

#[derive(clap::Args)]
pub struct Validate {
    /// Files, or folders of them [default: only --config]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Validate, has_config: bool, config: &Config) -> anyhow::Result<Exit> {
    anyhow::ensure!(
        has_config || !args.paths.is_empty(),
        "there is nothing to validate. Fix: name a file, a folder or a --config"
    );
    let mut manifests = Vec::<PathBuf>::new();
    let mut problems = config.market.trust.problems();
    // The file that --config names has loaded already, or the command would not have started.
    let mut configs = usize::from(has_config);
    let mut tests = 0;
    for path in &args.paths {
        let found = files_but(path, is_foreign);
        if found.is_empty() {
            problems.push(Diagnostic::new(path.display(), "holds no YAML or JSON file", "name another folder"));
        }
        let mut files = Vec::new();
        for file in found {
            match file {
                Ok(file) => files.push(file),
                Err(problem) => problems.push(problem),
            }
        }
        for file in files {
            let is = |kind| {
                InputText::open(&file)
                    .and_then(|text| documents(&text, |document| document.is_kind(kind)))
                    .is_ok_and(|all| all.contains(&true))
            };
            if is("Config") {
                configs += 1;
                match Config::load(Some(&file)) {
                    Ok(config) => problems.extend(config.market.trust.problems()),
                    Err(problem) => problems.push(problem),
                }
            } else if is("Test") || test::is_among_tests(&file, path) {
                let (cases, wrong) = test::read(&file);
                tests += cases.len();
                problems.extend(wrong);
            } else {
                manifests.push(file);
            }
        }
    }
    let mut policies = 0;
    let mut mappings = 0;
    let mut catalogs = 0;
    if !manifests.is_empty() {
        let (loaded, wrong) = crate::loading::loader(config)?.load_only(&manifests, &Bundle::default());
        policies = loaded.policies.iter().count();
        mappings = loaded.mappings.iter().count();
        catalogs = loaded.catalogs.iter().count();
        problems.extend(wrong);
    }
    let counts = [
        ("policies", policies),
        ("mappings", mappings),
        ("catalogs", catalogs),
        ("tests", tests),
        ("configs", configs),
    ];
    match args.format.output {
        Output::Json | Output::Yaml => print_data(
            args.format.output,
            &serde_json::json!({"read": std::collections::BTreeMap::from(counts), "errors": problems}),
        )?,
        Output::Text if !problems.is_empty() => {}
        Output::Text => {
            let read: Vec<_> =
                counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what} {count}")).collect();
            print_text(|out| writeln!(out, "Valid: {}.", read.join(", ")))?;
        }
    }
    print_problems(&problems);
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
