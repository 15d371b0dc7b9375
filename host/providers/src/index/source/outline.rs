//! What a source holds, without the objects themselves.

use super::SourceIndex;
use crate::adapter::ListingState;
use crate::index::Scope;
use crate::key::KeySet;

pub(crate) struct Outline {
    /// The identities of its objects.
    pub objects: KeySet,
    /// Those of them that a damaged listing has not shown, and that stay as they were last seen.
    pub missing: KeySet,
    /// The names of those that were seen to be deleted.
    pub deleted: KeySet,
    /// Each comes after those that contain it.
    pub listings: Vec<(Scope, ListingState)>,
    pub has_unread_part: bool,
}

impl SourceIndex {
    pub fn outline(&self) -> Outline {
        let mut objects: KeySet = self.by_identity.keys().copied().collect();
        for group in self.groups.values() {
            objects.remove(group);
        }
        let mut listings: Vec<_> = self.listings.all().cloned().collect();
        listings.sort_by_key(|(scope, _)| (scope.of, scope.cluster.clone(), scope.namespace.clone()));
        Outline {
            objects,
            missing: self.missing.clone(),
            deleted: self.deleted.all(),
            listings,
            has_unread_part: self.has_unread_part,
        }
    }
}
