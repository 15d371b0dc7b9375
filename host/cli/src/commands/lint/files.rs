//! Sorts the files of a repository into sets that belong to one cluster, and passes over what is no manifest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use unwedge_input::{Diagnostic, Entry, Field, InputText, documents, files, misspelling_of, objects};
use unwedge_providers::{Admitted, DESCRIBED, Mappings, admitted, api_groups};

use crate::snapshot::{STDIN, open};

const KUSTOMIZATIONS: [&str; 2] = ["kustomization.yaml", "kustomization.yml"];

/// What tells an object from the others in one cluster.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    pub kind: String,
    pub name: String,
    pub namespace: String,
}

pub struct ManifestFile {
    pub text: InputText,
    /// Those of custom kinds.
    pub objects: Vec<ObjectName>,
    /// Whether a kustomization is beside it, so that its cluster may take objects from other folders.
    pub is_kustomized: bool,
}

#[derive(Default)]
pub struct Repository {
    /// Each is judged by itself.
    pub sets: Vec<Vec<ManifestFile>>,
    /// The files that only amend an object, and so cannot be judged alone.
    pub patches: Vec<String>,
    pub problems: Vec<Diagnostic>,
}

/// What tells a manifest that can be judged from any other file.
struct Relevant {
    /// A broken file that names none of these API groups is passed over.
    groups: Vec<String>,
    /// As `KIND.GROUP`.
    kinds: Vec<String>,
}

pub fn read(paths: &[PathBuf], mappings: &Mappings) -> Repository {
    let name = |own: Admitted| format!("{}.{}", own.kind, own.api_version.split('/').next().unwrap_or_default());
    let relevant = Relevant { groups: api_groups(mappings), kinds: admitted(mappings).into_iter().map(name).collect() };
    let mut repository = Repository::default();
    let mut folders = BTreeMap::<PathBuf, Vec<ManifestFile>>::new();
    let mut seen = BTreeSet::new();
    for path in paths.iter().flat_map(|path| files(path)) {
        if path.as_ref().is_ok_and(|path| !seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
            continue;
        }
        match path.and_then(|path| Ok((read_file(open(&path)?, &relevant)?, path))) {
            Ok((None, _)) => {}
            Ok((Some(file), path)) if is_patch(&path) => repository.patches.push(file.text.name().into()),
            Ok((Some(file), path)) => {
                let folder = path.parent().filter(|_| file.text.name() != STDIN).unwrap_or(&path);
                let is_kustomized = KUSTOMIZATIONS.iter().any(|name| folder.join(name).is_file());
                folders.entry(folder.into()).or_default().push(ManifestFile { is_kustomized, ..file });
            }
            Err(problem) => repository.problems.push(problem),
        }
    }
    for files in folders.into_values() {
        let names = files.iter().flat_map(|file| &file.objects);
        // Namesakes in one folder, as in prod.yaml and staging.yaml, are for different clusters.
        if names.clone().count() == BTreeSet::from_iter(names).len() {
            repository.sets.push(files);
        } else {
            repository.sets.extend(files.into_iter().map(|file| vec![file]));
        }
    }
    repository
}

fn read_file(text: InputText, Relevant { groups, kinds }: &Relevant) -> Result<Option<ManifestFile>, Diagnostic> {
    let is_piped = text.name() == STDIN;
    if is_piped && text.is_blank() {
        return Err(Diagnostic::new(STDIN, "is empty", "check that the command before the pipe succeeded"));
    }
    let is_ours = |line: &str| line.contains("apiVersion") && groups.iter().any(|group| line.contains(group));
    let is_relevant = text.lines().any(is_ours);
    let kinds: Vec<_> = kinds.iter().map(String::as_str).collect();
    let mut misspelt = None;
    let (names, broken) = objects(&text, |entry| {
        let Entry::Object(object) = entry else { return None };
        let group = object.api_version.split('/').next().filter(|group| group.contains('.') || *group == DESCRIBED)?;
        if group.ends_with(".k8s.io") {
            return None;
        }
        // It would pass as an object of another tool.
        if let Some(meant) = misspelling_of(&format!("{}.{group}", object.kind), &kinds) {
            misspelt = Some(
                object.body.get("kind").problem("is no known kind in that group", format!("did you mean `{meant}`?")),
            );
        }
        let part = |key| object.body.get("metadata").get(key).string().ok().flatten();
        Some(ObjectName {
            kind: object.kind.into(),
            name: part("name")?,
            namespace: part("namespace").unwrap_or_default(),
        })
    });
    // These parse when they stand in quotes, and would then be judged as if they were the values.
    let is_helm = |line: &str| {
        let action = line.split_once("{{").filter(|(before, _)| !before.contains('#'));
        action.is_some_and(|(_, rest)| [".Values", ".Release", "include \""].iter().any(|word| rest.contains(word)))
    };
    if let Some(problem) = misspelt {
        return Err(problem);
    }
    let objects: Vec<_> = names.into_iter().flatten().collect();
    let helm_line = text.lines().position(is_helm);
    match (helm_line, broken) {
        (Some(at), _) if is_relevant && !is_piped => Err(unrendered(&text, at)),
        (_, Some(problem)) if is_relevant || is_piped => Err(as_template(&text, problem)),
        (_, None) if is_relevant || !objects.is_empty() => {
            Ok(Some(ManifestFile { objects, text, is_kustomized: false }))
        }
        _ => Ok(None),
    }
}

fn unrendered(text: &InputText, at: usize) -> Diagnostic {
    let fix = "render it first, as in `helm template CHART | unwedge lint -` or `clusterctl generate yaml --from FILE \
               | unwedge lint -`";
    Diagnostic {
        line: Some(at as u32 + 1),
        ..Diagnostic::new(text.name(), "is a template that has not been rendered", fix)
    }
}

/// Names the real cause of a problem in a file that still has its placeholders.
pub fn as_template(text: &InputText, problem: Diagnostic) -> Diagnostic {
    let is_placeholder = |(at, line): &(usize, &str)| {
        let is_at_problem = problem.line == Some(*at as u32 + 1);
        (is_at_problem && (line.contains("${") || line.contains("{{"))) || line.trim_start().starts_with("{{")
    };
    match text.lines().enumerate().find(is_placeholder) {
        Some((at, _)) => unrendered(text, at),
        None => problem,
    }
}

/// Whether a kustomization in its folder or the one above lists it as a patch.
fn is_patch(path: &Path) -> bool {
    let patches = |kustomization: Field<'_>| -> Vec<String> {
        let lists = ["patches", "patchesStrategicMerge"].map(|key| kustomization.get(key).items());
        let items = lists.into_iter().flatten().flatten();
        items.filter_map(|item| if item.is_map() { item.get("path") } else { item }.string().ok()?).collect()
    };
    let lists_it = |folder: &Path| {
        let texts = KUSTOMIZATIONS.map(|name| InputText::open(&folder.join(name)));
        let listed = texts.iter().flatten().flat_map(|text| documents(text, patches).unwrap_or_default());
        listed.flatten().any(|patch| folder.join(patch.trim_start_matches("./")) == path)
    };
    path.ancestors().skip(1).take(2).any(lists_it)
}

/// The line of a field, such as `spec.disks[0].class`, in the object that starts on a line.
pub fn line_of(text: &InputText, object_line: u32, path: &str) -> Option<u32> {
    let (lines, _) = objects(text, |entry| {
        let Entry::Object(object) = entry else { return None };
        let mut field = Some(object.body).filter(|body| body.line() == object_line)?;
        for step in path.split(['.', '[']) {
            field = match step.strip_suffix(']') {
                Some(index) => field.items().ok()?.nth(index.parse().ok()?)?,
                None => field.get(step),
            };
        }
        Some(field.line())
    });
    lines.into_iter().flatten().next()
}
