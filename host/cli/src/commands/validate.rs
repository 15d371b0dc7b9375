//! `unwedge validate`: checks documents without running them.

use std::path::PathBuf;

use unwedge_daemon::Config;
use unwedge_input::{Diagnostic, InputText, documents, files_but};
use unwedge_loader::{Bundle, is_foreign};
use unwedge_report::{Exit, Output, complain_of, print_json, print_text};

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
    let (mut manifests, mut problems) = (Vec::<PathBuf>::new(), config.market.trust.problems());
    // One that does not load has not come this far.
    let (mut configs, mut tests) = (usize::from(has_config), 0);
    for path in &args.paths {
        let found = files_but(path, is_foreign);
        problems.extend(
            found
                .is_empty()
                .then(|| Diagnostic::new(path.display(), "holds no YAML or JSON file", "name another folder")),
        );
        for file in
            found.into_iter().filter_map(|file| file.map_err(|problem| problems.push(problem)).ok()).collect::<Vec<_>>()
        {
            let is = |kind| {
                InputText::open(&file)
                    .and_then(|it| documents(&it, |it| it.is_kind(kind)))
                    .is_ok_and(|all| all.contains(&true))
            };
            if is("Config") {
                configs += 1;
                problems.extend(Config::load(Some(&file)).map_or_else(|no| vec![no], |it| it.market.trust.problems()));
            } else if is("Test") || test::is_among_tests(&file, path) {
                let (cases, wrong) = test::read(&file);
                tests += cases.len();
                problems.extend(wrong);
            } else {
                manifests.push(file);
            }
        }
    }
    let (mut policies, mut mappings, mut catalogs) = (0, 0, 0);
    if !manifests.is_empty() {
        let (loaded, wrong) = crate::loading::loader(config)?.load_only(&manifests, &Bundle::default());
        (policies, mappings) = (loaded.policies.iter().count(), loaded.mappings.iter().count());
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
        Output::Json => {
            print_json(&serde_json::json!({"read": std::collections::BTreeMap::from(counts), "errors": problems}))?
        }
        Output::Text if !problems.is_empty() => {}
        Output::Text => {
            let read: Vec<_> =
                counts.iter().filter(|(_, count)| *count > 0).map(|(what, count)| format!("{what} {count}")).collect();
            print_text(|out| writeln!(out, "Valid: {}.", read.join(", ")))?;
        }
    }
    complain_of(&problems);
    Ok(if problems.is_empty() { Exit::Clean } else { Exit::Failed })
}
