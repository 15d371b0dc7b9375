//! Runs one test.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;
use unwedge_engine::{Engine, History, Judgement, Pipeline, Policies, Policy, TimelineEvent};
use unwedge_guard::PlanManager;
use unwedge_input::{Diagnostic, InputText, did_you_mean};
use unwedge_loader::{Loader, Manifests};
use unwedge_model::{Finding, SubjectGraph, Verdict};
use unwedge_providers::{Event, EventType, FILES, Normalizer, Options, Snapshot};

use super::case::{Case, Step};
use super::expect::Row;
use super::given::Given;
use super::results::Failure;
use crate::authoring::test_document::SourceChange;
use crate::subject::{find, start_engine};

/// The result of running a test once.
#[derive(Default)]
struct Run {
    failures: Vec<Failure>,
    /// Every finding. They must be the same in every run.
    findings: Vec<Observed>,
}

#[derive(PartialEq)]
struct Observed {
    /// Its time, subject and policy.
    about: String,
    finding: Finding,
}

/// Runs a test with a fresh instance for every call, and then with an instance that has run the whole test before.
pub fn fresh_and_warm(case: &Case, loader: &mut Loader) -> Result<Vec<Failure>, Diagnostic> {
    let (manifests, problems) = loader.load(&case.policies);
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem);
    }
    let mut options = manifests.options(&case.options);
    case.steps.iter().flat_map(|step| &step.given).try_for_each(|given| check(given, &options))?;
    let mut policies = choose(case, &manifests)?;
    // A test's own settings may ask for other paths than the manifest's.
    options.paths = policies.paths();
    let mut run = |is_fresh| {
        policies.set_always_fresh(is_fresh);
        let mut run = Run::default();
        let taken = std::mem::take(&mut policies);
        policies =
            if case.is_timeline { run.timeline(case, taken, &options)? } else { run.snapshot(case, taken, &options)? };
        Ok::<_, Diagnostic>(run)
    };
    let mut fresh = run(true)?;
    // This run only warms the instances.
    run(false)?;
    let warm = run(false)?;
    let count = fresh.findings.len().max(warm.findings.len());
    let difference = (0..count).find(|at| fresh.findings.get(*at) != warm.findings.get(*at));
    if fresh.failures.is_empty()
        && let Some(at) = difference
        && let Some(Observed { about, .. }) = fresh.findings.get(at).or(warm.findings.get(at))
    {
        let said = |run: &Run| run.findings.get(at).map_or("none".into(), |observed| one_line(&observed.finding));
        let expected = said(&fresh);
        let actual = said(&warm);
        let about =
            format!("{about}: the policy keeps state from call to call, so a fresh (-) and a warm (+) instance differ");
        fresh.failures.push(Failure {
            line: case.line,
            about,
            diff: vec![Row { key: "finding".into(), expected, actual }],
            said: None,
        });
    }
    Ok(fresh.failures)
}

fn one_line(finding: &Finding) -> String {
    let verbs: Vec<_> = finding.actions.iter().map(|action| &*action.verb).collect();
    let evidence = finding.evidence.iter().map(|(name, value)| format!(" ({name}: {value})")).collect::<String>();
    format!("{} {} [{}] {}{evidence}", finding.verdict.name(), finding.code, verbs.join(", "), finding.message)
}

/// An object that cannot be read, or that nothing reads, would make a test pass for the wrong reason.
fn check(given: &Given, options: &Options) -> Result<(), Diagnostic> {
    let mut normalizer = Normalizer::new(options.clone());
    let problem = normalizer.apply(&Event::new(EventType::Added, FILES, Some(&given.json))).into_iter().next();
    let unread = normalizer.ignored.keys().next().filter(|_| given.place.field.is_some());
    let unread = unread.map(|kind| {
        Diagnostic::new(
            "",
            format_args!("is a {kind}, which no adapter or Mapping reads"),
            "check its apiVersion and kind",
        )
    });
    problem.or(unread).map_or(Ok(()), |Diagnostic { field, message, fix, .. }| {
        let field = field.map(|field| {
            if given.json["apiVersion"] == unwedge_providers::DESCRIBED {
                field.replacen("spec.", "", 1)
            } else {
                field
            }
        });
        let field =
            [given.place.field.clone(), field].into_iter().flatten().reduce(|outer, inner| format!("{outer}.{inner}"));
        Err(Diagnostic { field, ..given.place.problem(message, fix) })
    })
}

/// The policies that it is about, with what it puts over their manifests.
fn choose(case: &Case, manifests: &Manifests) -> Result<Policies, Diagnostic> {
    // A test beside a policy is about that policy, and not about the built-in ones below it.
    let has_own = manifests.policies.iter().any(|policy| !policy.manifest().is_default);
    let tested = || manifests.policies.iter().filter(|policy| policy.manifest().is_default != has_own);
    let is_meant = |policy: &&Policy| case.policy.as_ref().is_none_or(|name| **name == *policy.manifest().name);
    let chosen: Vec<_> = tested().filter(is_meant).collect();
    let names: Vec<_> = tested().map(|policy| &*policy.manifest().name).collect();
    if chosen.is_empty() || (chosen.len() > 1 && !case.settings.is_empty()) {
        let message = if chosen.is_empty() {
            "is not among the policies"
        } else {
            "is needed, to say whose `settings` these are"
        };
        return Err(case.problem(
            "spec.policy",
            message,
            did_you_mean(case.policy.as_deref().unwrap_or_default(), &names),
        ));
    }
    let mut policies = Policies::default();
    for policy in chosen {
        let mut manifest = policy.manifest().clone();
        if let Some(settings) = manifest.settings.as_object_mut() {
            settings.extend(case.settings.clone());
        }
        manifest.mode = case.mode.unwrap_or(manifest.mode);
        manifest.allow = case.allow.clone().unwrap_or(manifest.allow);
        // The manifest alone has loaded, so the fault is in what the test adds.
        policies.add(
            Policy::new(manifest, policy.plugin())
                .map_err(|problem| case.problem("spec.settings", problem.message, problem.fix))?,
        )?;
    }
    Ok(policies)
}

impl Run {
    fn snapshot(&mut self, case: &Case, mut policies: Policies, options: &Options) -> Result<Policies, Diagnostic> {
        let step = &case.steps[0];
        let mut snapshot = Snapshot::new(options.clone(), case.listed.clone());
        for given in &step.given {
            snapshot.add(&InputText::new(&case.file, given.json.to_string()));
        }
        let reading = snapshot.finish();
        if let Some(problem) = reading.problems.into_iter().next() {
            return Err(Diagnostic { line: Some(case.line), ..problem });
        }
        let graph = Arc::new(SubjectGraph::new(reading.subjects.clone()));
        let judgements = policies.judge(&graph, step.at);
        let engine = start_engine(policies, reading.subjects, case.rules.clone(), step.at);
        self.check_expectations(case, step, &graph, &judgements, &engine)?;
        Ok(engine.into_policies())
    }

    fn timeline(&mut self, case: &Case, policies: Policies, options: &Options) -> Result<Policies, Diagnostic> {
        let engine = Engine::new(policies, History::default(), PlanManager::dry_run(case.rules.clone()));
        let mut pipeline = Pipeline::of(Normalizer::new(options.clone()), engine);
        let event = |happening, given: &Given| {
            Event::new(if given.is_list() { EventType::Listed } else { happening }, FILES, Some(&given.json))
        };
        let listings = case
            .listed
            .iter()
            .flat_map(|listed| listed.kinds().map(move |of| (listed, of)))
            .collect::<Vec<_>>()
            .into_iter()
            .map(|(listed, (api_version, kind))| {
                let list = json!({"apiVersion": api_version, "kind": format!("{kind}List"), "items": []});
                Event { cluster: listed.cluster().map(Into::into), ..Event::new(EventType::Listed, FILES, Some(&list)) }
            });
        let mut lists = BTreeMap::new();
        let mut objects = BTreeMap::new();
        let mut events = listings.clone().collect::<Vec<_>>();
        for step in &case.steps {
            for given in &step.deleted {
                objects.remove(&given.key());
            }
            for given in &step.given {
                let existing = if given.is_list() { &mut lists } else { &mut objects };
                existing.insert(given.key(), given);
            }
            events.extend(step.deleted.iter().map(|given| event(EventType::Deleted, given)));
            events.extend(step.given.iter().map(|given| event(EventType::Modified, given)));
            match step.source {
                Some(SourceChange::Lost) => events.push(Event::new(EventType::Stale, FILES, None)),
                Some(SourceChange::Back) => {
                    events.extend([Event::new(EventType::Dropped, FILES, None)].into_iter().chain(listings.clone()));
                    events.extend(lists.values().chain(objects.values()).map(|given| event(EventType::Added, given)));
                }
                None => {}
            }
            // Every object has been checked already, so applying it gives no problem.
            for event in events.drain(..) {
                pipeline.normalizer.apply(&event);
            }
            pipeline.step(step.at, |_, entries| {
                for entry in entries.into_iter().filter(|entry| entry.at < step.at) {
                    let TimelineEvent::Verdict { policy, finding } = entry.what else { continue };
                    self.record_finding(
                        case.line,
                        format!("at {}, {} {}, {policy}", entry.at, entry.subject.kind, entry.subject.name),
                        finding,
                        step.allows_errors(),
                    );
                }
            });
            self.check_expectations(case, step, pipeline.engine.graph(), &pipeline.judgements(), &pipeline.engine)?;
        }
        Ok(pipeline.engine.into_policies())
    }

    /// A policy that fails has failed the test, whether or not the test looks at that subject.
    fn record_finding(&mut self, line: u32, about: String, finding: Finding, may_fail: bool) {
        if finding.verdict == Verdict::Error
            && !may_fail
            && self.failures.iter().all(|failure| failure.said != Some(one_line(&finding)))
        {
            self.failures.push(Failure {
                line,
                about: about.clone(),
                diff: Vec::new(),
                said: Some(one_line(&finding)),
            });
        }
        self.findings.push(Observed { about, finding });
    }

    fn check_expectations(
        &mut self,
        case: &Case,
        step: &Step,
        graph: &SubjectGraph,
        judgements: &[Judgement],
        engine: &Engine,
    ) -> Result<(), Diagnostic> {
        let names: Vec<_> = engine.policies().iter().map(|policy| &*policy.manifest().name).collect();
        for expected in &step.expected {
            let policy = match (expected.policy.as_deref(), &names[..]) {
                (Some(name), _) if names.contains(&name) => name,
                (None, [only]) => only,
                (None, _) if !expected.is_about_a_finding() => "",
                (name, _) => {
                    let problem = case.problem(
                        "policy",
                        "must name one of the policies that run",
                        did_you_mean(name.unwrap_or_default(), &names),
                    );
                    return Err(Diagnostic { line: Some(expected.line), ..problem });
                }
            };
            let line = expected.line;
            let about = format!("{}{}", step.label, expected.subject);
            let index = match find(graph, &expected.subject) {
                Ok(index) => index,
                Err(why) => {
                    self.failures.push(Failure { line, about: format!("{about} {why}"), diff: Vec::new(), said: None });
                    continue;
                }
            };
            let finding = judgements
                .iter()
                .find(|judgement| judgement.index == index && *judgement.policy == *policy)
                .map(|judgement| &judgement.finding);
            let diff = expected.compare(graph, index, policy, finding, engine.plan_manager());
            if diff.iter().any(|row| row.expected != row.actual) {
                let unasked = engine
                    .policies()
                    .iter()
                    .find(|loaded| *loaded.manifest().name == *policy)
                    .and_then(|loaded| loaded.mismatch_reason(&graph[index]));
                let said = finding.map(one_line).or(unasked.map(|why| format!("nothing, since {why}")));
                self.failures.push(Failure {
                    line,
                    about: format!("{about}, {policy}").trim_end_matches([',', ' ']).into(),
                    diff,
                    said,
                });
            }
        }
        for Judgement { index, policy, finding } in judgements {
            let about = format!("{}{}, {policy}", step.label, graph[*index].name);
            self.record_finding(case.line, about, finding.clone(), step.allows_errors());
        }
        Ok(())
    }
}

impl Step {
    fn allows_errors(&self) -> bool {
        self.expected.iter().any(|expected| expected.allows_an_error())
    }
}
