use unwedge_model::{Match, Subject, TenantScope};

/// What a manifest adds to a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The policy's name, for the log.
    pub name: String,
    /// Its settings, as a JSON object.
    pub settings: String,
    /// A subject must fit all of these to be judged or queried.
    pub scope: Vec<Match>,
    /// For a tenant's policy, the only namespace that it sees, even through links.
    pub tenant: Option<TenantScope>,
}

impl Binding {
    /// A binding that sees every subject.
    pub fn new(name: impl Into<String>, settings: impl Into<String>) -> Self {
        Self { name: name.into(), settings: settings.into(), scope: Vec::new(), tenant: None }
    }

    /// Whether the subject is within its scope.
    pub fn covers(&self, subject: &Subject) -> bool {
        self.may_see(subject) && self.scope.iter().all(|part| part.fits(subject))
    }

    pub(crate) fn may_see(&self, subject: &Subject) -> bool {
        self.tenant.as_ref().is_none_or(|tenant| tenant.holds(subject))
    }
}
