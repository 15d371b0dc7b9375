use unwedge_model::{Match, ObjectPaths, Subject, TenantScope};

/// What a manifest adds to a plugin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Binding {
    /// The policy's name, for the log.
    pub name: String,
    /// Its settings, as a JSON object.
    pub settings: String,
    /// A subject must fit all of these to be judged or queried.
    pub scope: Vec<Match>,
    /// For a tenant's policy, the only namespace that it sees, even through links.
    pub tenant: Option<TenantScope>,
    /// The paths of objects that it may read.
    pub paths: ObjectPaths,
    /// Whether its subjects are manifests that were never applied.
    pub is_linting: bool,
}

impl Binding {
    /// A binding that sees every subject.
    pub fn new(name: impl Into<String>, settings: impl Into<String>) -> Self {
        Self { name: name.into(), settings: settings.into(), ..Self::default() }
    }

    /// Whether the subject is within its scope.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.may_see(subject) && self.scope.iter().all(|part| part.fits(subject))
    }

    /// Whether it cannot be told yet if the subject is within its scope.
    pub(crate) fn is_undecided(&self, subject: &Subject) -> bool {
        let looks_at_annotations = |part: &&Match| !(part.annotations.is_empty() && part.except.is_empty());
        self.scope.iter().filter(looks_at_annotations).any(|part| part.decide(subject).is_none())
    }

    pub(crate) fn may_see(&self, subject: &Subject) -> bool {
        self.tenant.as_ref().is_none_or(|tenant| tenant.holds(subject))
    }
}
