//! Which objects a Mapping is for: those of one kind, or of many.

use unwedge_input::{Diagnostic, Field, Object, is_plain_name};
use unwedge_model::is_name;
use wildmatch::WildMatch;

use super::document::MappedType;
use crate::adapter::{Registry, ResourceType, custom_type, described_type};

pub(super) enum Kinds {
    One(OneKind),
    Many(ManyKinds),
}

pub(super) struct OneKind {
    pub api_version: &'static str,
    pub kind: String,
    /// Its plural and its group.
    pub resource: &'static str,
    pub of: &'static ResourceType,
    /// Whether an adapter reads some of its objects.
    pub is_partly_read: bool,
}

pub(super) struct ManyKinds {
    group: String,
    kind: String,
    category: Option<String>,
    has: Vec<String>,
}

/// A kind that an API server has.
pub struct ServedKind {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub categories: Vec<String>,
}

pub(super) fn group_of(api_version: &str) -> String {
    api_version.split('/').next().unwrap_or_default().to_lowercase()
}

impl Kinds {
    /// They may not be an adapter's. `from` is where they are written.
    pub fn read(written: MappedType, from: Field<'_>, registry: &Registry) -> Result<Self, Diagnostic> {
        let is_pattern = [&written.api_version, &written.kind].into_iter().flatten().any(|text| text.contains('*'));
        if !is_pattern && written.category.is_none() {
            return OneKind::read(from, registry).map(Self::One);
        }
        if written.resource.is_some() {
            return Err(from.get("resource").problem("cannot be the plural of many kinds", "remove it"));
        }
        let many = ManyKinds {
            group: written.api_version.as_deref().map_or("*".into(), group_of),
            kind: written.kind.unwrap_or("*".into()),
            category: written.category.map(|name| name.0),
            has: written.has.into_vec(),
        };
        if many.group == "*" && many.kind == "*" && many.has.is_empty() {
            let fix = "narrow `apiVersion` or `kind`, or add `has` with a field that only these objects have";
            return Err(from.problem("would take every custom object in a file", fix));
        }
        Ok(Self::Many(many))
    }

    /// The end of the group of every one of them. It is empty if they can have any.
    pub fn group_ending(&self) -> &str {
        match self {
            Self::One(one) => one.api_version.split('/').next().unwrap_or_default(),
            Self::Many(many) => many.group.rsplit('*').next().unwrap_or_default(),
        }
    }

    /// Any version of a group will do, since a file may hold another than the one that is watched.
    pub fn fit(&self, object: Object<'_>) -> bool {
        match self {
            Self::One(one) => {
                object.kind.eq_ignore_ascii_case(&one.kind) && group_of(object.api_version) == group_of(one.api_version)
            }
            Self::Many(many) => {
                let has = |path: &String| path.split('.').fold(object.body.untracked(), Field::get).is_present();
                (many.has.is_empty() || many.has.iter().any(has))
                    && many.takes(&group_of(object.api_version), object.kind)
            }
        }
    }
}

impl std::fmt::Display for Kinds {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::One(one) => out.write_str(one.resource),
            Self::Many(ManyKinds { group, kind, category, has }) => {
                write!(out, "every kind {kind} of the groups {group}")?;
                if !has.is_empty() {
                    write!(out, " with the field {}", has.join(" or "))?;
                }
                category.iter().try_for_each(|category| write!(out, " in the category {category}"))
            }
        }
    }
}

impl OneKind {
    fn read(from: Field<'_>, registry: &Registry) -> Result<Self, Diagnostic> {
        let api_version = from.required("apiVersion")?.to_lowercase();
        let kind = from.required("kind")?;
        let plural = from.required("resource")?.to_lowercase();
        if !is_plain_name(kind) {
            return Err(from.get("kind").problem("is not a valid name", "use letters, digits, `-`, `.` and `_`"));
        }
        if api_version.split('/').count() > 2 || !api_version.split('/').all(is_name) {
            let fix = "write it as in metal3.io/v1alpha1";
            return Err(from.get("apiVersion").problem("is not a group and a version", fix));
        }
        if !is_name(&plural) || plural.contains('.') {
            let fix = "write the NAME that `kubectl api-resources` prints";
            return Err(from.get("resource").problem("is not a plural alone", fix));
        }
        if from.get("has").is_present() {
            return Err(from.get("has").problem("is only for a Mapping of many kinds", "use `when` in its place"));
        }
        if kind.eq_ignore_ascii_case("Secret") || plural == "secrets" {
            return Err(from.problem("names Secrets, which no Mapping can read", "map the object that refers to them"));
        }
        let suffix = api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
        let resource = format!("{plural}{suffix}");
        let is_its_own = |known: &&ResourceType| known.resource == resource && !known.is_partly_read;
        if registry.types.named(&api_version, kind).is_some_and(|known| !known.is_partly_read)
            || registry.types.all.iter().any(is_its_own)
        {
            let fix = "remove this Mapping: its subjects are there already";
            return Err(from.problem("names a kind that has an adapter", fix));
        }
        // Interned as kinds are, so that a reload leaks nothing more.
        let lasting = |text: &str| described_type(text).ok_or_else(|| from.problem("is one kind too many", "restart"));
        Ok(Self {
            is_partly_read: registry.types.named(&api_version, kind).is_some(),
            of: lasting(&format!("{kind}{suffix}"))?,
            api_version: lasting(&api_version)?.kind,
            resource: lasting(&resource)?.kind,
            kind: kind.into(),
        })
    }
}

impl ManyKinds {
    /// Only custom kinds can be taken, and so never a Secret.
    fn takes(&self, group: &str, kind: &str) -> bool {
        let fits = |pattern: &str, text| WildMatch::new_case_insensitive(pattern).matches(text);
        fits(&self.group, group) && fits(&self.kind, kind) && custom_type(group, kind).is_some()
    }

    pub fn takes_served(&self, served: &ServedKind) -> bool {
        self.category.as_ref().is_none_or(|category| served.categories.contains(category))
            && self.takes(&served.group, &served.kind)
    }
}
