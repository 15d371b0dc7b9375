//! Keeps the declared part of each object, and what a source declares about itself.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unwedge_input::Object;
use unwedge_model::{KeptObject, KubeContext, Location, ObjectPaths};

use crate::adapter::{DESCRIBED, ResourceType};
use crate::redact::cut;

/// The key under which an excerpt holds the declared part of its object.
pub(super) const DECLARED_KEY: &str = "unwedge.dev/declared";

/// These are mostly free text, or hold what a workload's owner wrote.
const NEVER_KEPT: [&str; 4] = ["Pod", "Event", "ConfigMap", "CertificateSigningRequest"];

/// The object of a `DECLARED` event. It holds for the source's events from there on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// The paths that its excerpts hold.
    pub paths: ObjectPaths,
    /// Labels for all of its subjects.
    pub labels: BTreeMap<String, String>,
    /// What the commands about its subjects are to carry.
    pub context: Option<Arc<KubeContext>>,
}

/// What to keep of an object, and where in it to find that.
#[derive(Clone, Copy, Default)]
pub(crate) struct Keep<'a> {
    /// The paths to cut from a whole object. `None` if all objects are excerpts, in which an absent field proves nothing.
    pub of_whole: Option<&'a ObjectPaths>,
    /// The paths that an excerpt holds under its own key. `None` if no object is an excerpt.
    pub of_excerpt: Option<&'a ObjectPaths>,
    pub has_location: bool,
}

impl<'a> Keep<'a> {
    pub fn from_whole(paths: &'a ObjectPaths) -> Self {
        Self { of_whole: Some(paths), ..Self::default() }
    }

    pub(super) fn of(self, of: &ResourceType, object: Object<'_>) -> Option<Arc<KeptObject>> {
        if NEVER_KEPT.contains(&of.whole().kind) {
            return None;
        }
        let excerpt = self.of_excerpt.map(|paths| (paths, object.body.untracked().get(DECLARED_KEY)));
        let excerpt = excerpt.filter(|(_, field)| field.is_map());
        // A subject that is described in the model's own words, as in a test, has no object behind it.
        if excerpt.is_none() && self.of_whole.is_some() && object.api_version == DESCRIBED {
            return None;
        }
        let found = excerpt.or(self.of_whole.map(|paths| (paths, object.body)));
        let Some((paths, field)) = found.filter(|(paths, _)| !paths.is_empty() || self.has_location) else {
            return Some(KeptObject::blank());
        };
        let location = self.has_location.then(|| Location { file: field.place().file.into(), line: field.line() });
        Some(Arc::new(KeptObject { paths: paths.clone(), json: cut(field, paths), location }))
    }
}
