//! Reads `Test` documents.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};
use unwedge_engine::RulesConfig;
use unwedge_guard::{Mode, Rules};
use unwedge_input::{
    Diagnostic, Field, InputText, Located, OneOrMany, WrittenTime, documents, expect_type, parse_time,
};
use unwedge_model::Verb;
use unwedge_providers::{Listed, Options};

use super::expect::Expectation;
use super::given::{Given, Inputs, Reader};
use crate::authoring::test_config::TestConfig;
use crate::authoring::test_document::{SourceChange, TestDocument, WrittenExpectation, WrittenStep};

/// 2026-01-01T00:00:00Z. A test never reads the real clock.
const USUAL_NOW: Timestamp = Timestamp::constant(1_767_225_600, 0);

pub struct Case {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub policies: Vec<PathBuf>,
    /// The one policy to run.
    pub policy: Option<String>,
    pub settings: Map<String, Value>,
    pub mode: Option<Mode>,
    pub allow: Option<Vec<Verb>>,
    pub rules: Rules,
    pub options: Options,
    pub listed: Vec<Listed>,
    /// A snapshot has one.
    pub steps: Vec<Step>,
    pub is_timeline: bool,
}

pub struct Step {
    pub at: Timestamp,
    /// Its time as it was written.
    pub label: String,
    pub given: Vec<Given>,
    pub deleted: Vec<Given>,
    /// Whether the source is lost from here on, or back.
    pub source: Option<SourceChange>,
    pub expected: Vec<Expectation>,
}

/// A file with no document of this project's is an input of other tests, and is passed over.
pub fn read(path: &Path) -> (Vec<Case>, Vec<Diagnostic>) {
    let read = |document: Field<'_>| {
        let is_own = document
            .get("apiVersion")
            .text()
            .is_ok_and(|version| version.is_some_and(|version| version.to_lowercase().starts_with("unwedge")));
        let is_other = ["Policy", "Mapping", "Catalog", "Config"].iter().any(|kind| document.is_kind(kind));
        let looks_like_one =
            ["expect", "timeline"].iter().any(|key| document.has(key) || document.get("spec").has(key));
        ((is_own && !is_other) || document.is_kind("Test") || looks_like_one).then(|| Case::read(path, document))
    };
    let all = InputText::open(path)
        .and_then(|source| documents(&source, read))
        .unwrap_or_else(|problem| vec![Some(Err(problem))]);
    let mut cases = Vec::new();
    let mut problems = Vec::new();
    for case in all.into_iter().flatten() {
        match case {
            Ok(case) => cases.push(case),
            Err(problem) => problems.push(problem),
        }
    }
    (cases, problems)
}

impl Case {
    fn read(path: &Path, document: Field<'_>) -> Result<Self, Diagnostic> {
        expect_type(document, "Test")?;
        let TestDocument { metadata, spec, .. } = document.read()?;
        let written = document.get("spec");
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut policies: Vec<_> = spec.policies.into_vec().iter().map(|path| folder.join(path)).collect();
        if policies.is_empty() {
            let homeless =
                || written.problem("names no policies", "add `policies`, or move this file into a folder named tests");
            policies.push(super::discovery::project_of(path).ok_or_else(homeless)?);
        }
        let start = spec.now.and_then(WrittenTime::if_set).unwrap_or(USUAL_NOW);
        let mut reader = Reader::new(folder);
        let inputs = Inputs { files: spec.files, objects: spec.objects, subjects: spec.subjects };
        let mut steps = vec![Step {
            at: start,
            label: String::new(),
            given: reader.read(inputs, start)?,
            deleted: Vec::new(),
            source: None,
            expected: expectations(spec.expect, start)?,
        }];
        let is_timeline = spec.timeline.is_some();
        for step in spec.timeline.unwrap_or_default() {
            let at = time_of(&step.at, start)?;
            if steps.last().is_some_and(|last| at < last.at) {
                let fix = "count each from the start, in order";
                return Err(step.at.place.problem("is before the step above it, or `now`", fix));
            }
            steps.push(Step::new(step, at, &mut reader)?);
        }
        if steps.iter().all(|step| step.expected.is_empty()) {
            return Err(written.problem("expects nothing", "add `expect`, with a subject and its verdict"));
        }
        let TestConfig { ceiling, budgets, actions, notices, providers } = spec.config;
        let rules = RulesConfig { ceiling, budgets, actions, notices }.into_rules();
        Ok(Self {
            name: metadata.name,
            file: path.display().to_string(),
            line: document.line(),
            policies,
            policy: spec.policy,
            settings: spec.settings,
            mode: spec.mode,
            allow: spec.allow.map(OneOrMany::into_vec),
            rules: rules.map_err(|invalid| written.get("config").locate(invalid))?,
            options: providers.into_options(),
            listed: spec.listed.into_vec().into_iter().map(|kind| kind.0).collect(),
            steps,
            is_timeline,
        })
    }

    pub fn problem(&self, field: &str, message: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
        Diagnostic { line: Some(self.line), field: Some(field.into()), ..Diagnostic::new(&self.file, message, fix) }
    }
}

/// The time of a step, which is written as a duration after the start or as a time.
fn time_of(at: &Located<String>, start: Timestamp) -> Result<Timestamp, Diagnostic> {
    let offset = humantime::parse_duration(&at.value.to_lowercase()).ok();
    let time = offset.and_then(|offset| start.checked_add(offset).ok()).or_else(|| parse_time(&at.value));
    time.ok_or_else(|| at.place.problem("must be a duration or a time", "write it as in 25m"))
}

fn expectations(written: Vec<Located<WrittenExpectation>>, now: Timestamp) -> Result<Vec<Expectation>, Diagnostic> {
    written.into_iter().map(|expectation| Expectation::new(expectation, now)).collect()
}

impl Step {
    fn new(written: WrittenStep, at: Timestamp, reader: &mut Reader<'_>) -> Result<Self, Diagnostic> {
        let mut deleted = Vec::new();
        for name in written.delete.into_vec() {
            deleted.extend(reader.delete(&name)?);
        }
        let inputs = Inputs { files: written.files, objects: written.objects, subjects: written.subjects };
        Ok(Self {
            at,
            label: format!("at {}, ", written.at.value),
            deleted,
            given: reader.read(inputs, at)?,
            source: written.source,
            expected: expectations(written.expect, at)?,
        })
    }
}
