//! Reads `Test` documents.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};
use unwedge_engine::RulesConfig;
use unwedge_guard::{Mode, Rules};
use unwedge_input::{Diagnostic, Field, InputText, OneOrMany, documents, parse_time};
use unwedge_model::Verb;
use unwedge_providers::{Listed, Options};

use super::expect::Expectation;
use super::given::{Given, Reader};
use crate::authoring::test_config::TestConfig;

const INPUTS: [&str; 4] = ["objects", "files", "subjects", "expect"];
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
    pub is_lost: Option<bool>,
    pub expected: Vec<Expectation>,
}

/// A file with no document of this project's is an input of other tests, and is passed over.
pub fn read(path: &Path) -> (Vec<Case>, Vec<Diagnostic>) {
    let read = |document: Field<'_>| {
        let is_own = document
            .get("apiVersion")
            .text()
            .is_ok_and(|version| version.is_some_and(|version| version.to_lowercase().starts_with("unwedge")));
        let is_other = ["Policy", "Mapping", "Config"].iter().any(|kind| document.is_kind(kind));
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
        let own = ["policies", "policy", "settings", "mode", "allow", "config", "now", "listed", "timeline"];
        let (metadata, spec) = document.manifest("Test", &[&own[..], &INPUTS].concat())?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let is_timeline = spec.has("timeline");
        let mut policies: Vec<_> = spec.get("policies").words(None)?.iter().map(|path| folder.join(path)).collect();
        if policies.is_empty() {
            let homeless =
                || spec.problem("names no policies", "add `policies`, or move this file into a folder named tests");
            policies.push(super::discovery::project_of(path).ok_or_else(homeless)?);
        }
        let start = spec.get("now").time()?.unwrap_or(USUAL_NOW);
        let mut reader = Reader::new(folder);
        let mut steps = vec![Step::read(spec, start, String::new(), &mut reader)?];
        for step in spec.get("timeline").items()? {
            let text = step.only(&[&["at", "delete", "source"][..], &INPUTS].concat())?.required("at")?;
            let offset = || start.checked_add(humantime::parse_duration(&text.to_lowercase()).ok()?).ok();
            let at = offset()
                .or_else(|| parse_time(text))
                .ok_or_else(|| step.get("at").problem("must be a duration or a time", "write it as in 25m"))?;
            if steps.last().is_some_and(|last| at < last.at) {
                return Err(step
                    .get("at")
                    .problem("is before the step above it, or `now`", "count each from the start, in order"));
            }
            steps.push(Step::read(step, at, format!("at {text}, "), &mut reader)?);
        }
        if steps.iter().all(|step| step.expected.is_empty()) {
            return Err(spec.problem("expects nothing", "add `expect`, with a subject and its verdict"));
        }
        let TestConfig { ceiling, budgets, actions, notices, providers } = spec.get("config").read()?;
        let rules = RulesConfig { ceiling, budgets, actions, notices }.into_rules();
        let listed = |item: Field<'_>| {
            item.text()?
                .unwrap_or_default()
                .parse::<Listed>()
                .map_err(|error| item.problem("is not a kind to list", error.to_string()))
        };
        Ok(Self {
            name: metadata.required("name")?.into(),
            file: path.display().to_string(),
            line: document.line(),
            policies,
            policy: spec.get("policy").string()?,
            settings: spec
                .get("settings")
                .entries()?
                .into_iter()
                .map(|(key, value)| (key.into(), value.to_json()))
                .collect(),
            mode: spec.get("mode").read()?,
            allow: if spec.has("allow") { Some(spec.get("allow").read::<OneOrMany<Verb>>()?.into_vec()) } else { None },
            rules: rules.map_err(|invalid| spec.get("config").locate(invalid))?,
            options: providers.into_options(),
            listed: spec.get("listed").one_or_more().into_iter().map(listed).collect::<Result<_, _>>()?,
            steps,
            is_timeline,
        })
    }

    pub fn problem(&self, field: &str, message: impl std::fmt::Display, fix: impl Into<String>) -> Diagnostic {
        Diagnostic { line: Some(self.line), field: Some(field.into()), ..Diagnostic::new(&self.file, message, fix) }
    }
}

impl Step {
    fn read(field: Field<'_>, at: Timestamp, label: String, reader: &mut Reader<'_>) -> Result<Self, Diagnostic> {
        let deleted = field
            .get("delete")
            .one_or_more()
            .into_iter()
            .map(|name| reader.delete(name))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            at,
            label,
            deleted: deleted.concat(),
            given: reader.read(field, at)?,
            is_lost: field.get("source").one_of(&["lost", "back"])?.map(|word| word == "lost"),
            expected: field.get("expect").items()?.map(|item| Expectation::read(item, at)).collect::<Result<_, _>>()?,
        })
    }
}
