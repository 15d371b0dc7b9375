//! What the policy that `unwedge new` makes costs in each language.

use std::hint::black_box;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use unwedge_dev::fixtures::NOW;
use unwedge_engine::Evaluator;
use unwedge_input::InputText;
use unwedge_loader::Loader;
use unwedge_model::{Kind, SubjectGraph, Verdict};
use unwedge_providers::{Options, Snapshot};
use unwedge_sandbox::Limits;

use crate::measure::{mean, unwedge};

/// How long it took, if it succeeded.
fn timed(folder: &Path, args: &[&str], cache: Option<&Path>) -> Result<Option<Duration>> {
    let (mut command, start) = (unwedge(), Instant::now());
    command.current_dir(folder).args(args).envs(cache.map(|it| ("UNWEDGE_CACHE_DIR", it)));
    Ok(command.stdout(Stdio::null()).stderr(Stdio::null()).status()?.success().then(|| start.elapsed()))
}

pub fn run() -> Result<()> {
    let (folder, example) = (tempfile::tempdir()?, unwedge_dev::root().join(crate::decision::EXAMPLE));
    let mut snapshot = Snapshot::new(Options::default(), Vec::new());
    snapshot.add(&InputText::open(&example)?);
    let (graph, now) = (Arc::new(SubjectGraph::new(snapshot.finish().subjects)), NOW.parse()?);
    let (index, _) =
        graph.iter().find(|(_, it)| it.kind == Kind::Pool && it.shortfall.is_some()).context("no short pool")?;

    println!(
        "| Language | Size | Memory | Rebuild | First `check` | Next `check` | Warm call | Times Rust's | Fresh call | Fuel |"
    );
    println!("{}|", "|---".repeat(10));
    let mut of_rust = None;
    for name in ["rust", "python", "js"] {
        let must =
            |args: &[&str], cache| timed(folder.path(), args, cache)?.with_context(|| format!("{args:?} failed"));
        must(&["new", name, "--lang", name], None)?;
        must(&["build", name], None)?;
        let source = ["src/lib.rs", "policy.py", "policy.js"].map(|file| folder.path().join(name).join(file));
        let source = source.iter().find(|it| it.exists()).context("no source")?;
        std::fs::write(source, std::fs::read_to_string(source)?.replace("too long", "far too long"))?;
        let rebuild = must(&["build", name], None)?;

        let (check, cache) = (
            ["check", &example.to_string_lossy(), "--now", NOW, "--no-builtins", "--policies", name],
            folder.path().join("cache"),
        );
        let (first, next) = (must(&check, Some(&cache))?, must(&check, Some(&cache))?);
        let fits = |mebibytes: &u32| {
            let config = format!("{{apiVersion: unwedge.dev/v1, kind: Config, limits: {{memory: {mebibytes}Mi}}}}");
            std::fs::write(folder.path().join("config.yaml"), config).is_ok()
                && must(&[&check[..], &["--config", "config.yaml"]].concat(), Some(&cache)).is_ok()
        };
        let memory = Vec::from_iter(1..=128).partition_point(|it| !fits(it)) + 1;

        let (manifests, _) = Loader::new(Limits::default())?.load(&[folder.path().join(name)]);
        let policy = manifests.policies.iter().find(|it| !it.manifest().is_default).context("no policy")?;
        let ((finding, trace), mut policy) = (policy.explain(&graph, index, now), Evaluator::new(policy));
        policy.evaluate(&graph, index, now);
        ensure!(finding.is_some_and(|it| it.verdict == Verdict::Warn), "{name} does not warn");
        let warm = mean(1, || drop(black_box(policy.evaluate(&graph, index, now))));
        policy.is_always_fresh = true;
        let fresh = mean(1, || drop(black_box(policy.evaluate(&graph, index, now))));
        let size = folder.path().join(name).join("plugin.wasm").metadata()?.len() as f64 / 1e6;
        let (ratio, fuel) = (warm.div_duration_f64(*of_rust.get_or_insert(warm)), trace.fuel);
        println!(
            "| {name} | {size:.1} MB | {memory} MiB | {rebuild:.1?} | {first:.1?} | {next:.0?} | {warm:.1?} | {ratio:.0} | {fresh:.1?} | {fuel} |"
        );
    }
    Ok(())
}
