//! What is kept of a cluster's pools and nodes.

use jiff::Timestamp;
use unwedge_model::{Fault, Moment, Shortfall, Spec};

use crate::adapter::{Meta, View, is};
use crate::key::{IndexKey, index_key};

/// CCE's node is a server, so it becomes a machine.
pub(super) struct Node {
    pub spec: Spec,
    pub pool_uid: Option<String>,
    pub pool_name: Option<String>,
    pub phase: Option<String>,
    pub has_server: bool,
    pub error: Option<String>,
    pub updated: Option<Timestamp>,
}

impl Node {
    pub fn is_active(&self) -> bool {
        is(&self.phase, "Active")
    }

    pub fn is_deleting(&self) -> bool {
        is(&self.phase, "Deleting")
    }

    pub fn is_launched(&self) -> bool {
        self.has_server || !(self.phase.is_none() || is(&self.phase, "Build") || is(&self.phase, "Error"))
    }

    /// One that may have been active is dated from its last change, so that a reboot is no wedge.
    pub fn shortfall(&self, meta: &Meta) -> Option<Shortfall> {
        let is_new = !self.is_launched() || is(&self.phase, "Build") || is(&self.phase, "Installing");
        let since = if is_new { meta.created } else { self.updated };
        (!self.is_active()).then(|| Shortfall::since(since.map(Moment::reported)))
    }

    pub fn pool<'a>(&self, meta: &Meta, view: &View<'a>) -> Option<(&'a Meta, &'a Pool)> {
        let with_uid = self.pool_uid.as_ref().and_then(|id| view.only(by_uid(id.rsplit('#').next()?)));
        with_uid.or_else(|| view.only(by_name(self.pool_name.as_ref()?, meta.origin.as_deref())))
    }
}

pub(super) struct Pool {
    pub spec: Spec,
    pub desired: Option<u32>,
    pub current: Option<u32>,
    /// How many of the current nodes are not up yet, where the API says.
    pub creating: u32,
    pub autoscaled: bool,
    pub phase: Option<String>,
}

impl Pool {
    pub fn is_deleting(&self) -> bool {
        is(&self.phase, "Deleting")
    }

    pub fn fault(&self) -> Option<Fault> {
        let meanings = [
            ("SoldOut", "sold-out", "the flavor is sold out in the pool's zone"),
            // The documents differ on which of the two it means.
            ("Synchronized", "other", "the pool's last update has failed, or is not done"),
            ("Error", "other", "the pool is in error"),
        ];
        let (code, class, message) = meanings.into_iter().find(|(phase, ..)| is(&self.phase, phase))?;
        Some(Fault { code: Some(code.into()), ..Fault::new(class, message) })
    }
}

pub(super) fn by_uid(uid: &str) -> IndexKey {
    index_key(("cce pool", uid))
}

pub(super) fn by_name(name: &str, origin: Option<&str>) -> IndexKey {
    index_key(("cce pool named", name, origin))
}
