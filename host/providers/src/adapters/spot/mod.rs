//! Rackspace Spot (`ngpc.rxt.io`): cloudspaces, their pools, and the server classes that pools bid on.

mod cloudspace;
mod hints;
mod kinds;
mod pool;
mod recycle;
mod server_class;

use kinds::{CLOUDSPACE, ON_DEMAND, PROVIDER, SERVER_CLASS, SPOT, VERSION};
use unwedge_model::Kind;

use crate::adapter::{Adapter, Admits, Reader, Watch};

pub(crate) static ADAPTER: Adapter = Adapter {
    title: Some("Spot"),
    readers: &[
        Reader { of: &CLOUDSPACE, read: cloudspace::read },
        Reader { of: &SPOT, read: pool::read_spot },
        Reader { of: &ON_DEMAND, read: pool::read_on_demand },
        Reader { of: &SERVER_CLASS, read: server_class::read },
    ],
    watches: &[
        Watch::of(&CLOUDSPACE, VERSION),
        Watch::of(&SPOT, VERSION),
        Watch::of(&ON_DEMAND, VERSION),
        Watch::of(&SERVER_CLASS, VERSION),
    ],
    admits: &[
        Admits { of: &CLOUDSPACE, subjects: &[Kind::Cluster, Kind::Pool] },
        Admits { of: &SPOT, subjects: &[Kind::Pool] },
        Admits { of: &ON_DEMAND, subjects: &[Kind::Pool] },
    ],
    claim: Some(pool::claim),
    hints: hints::hints,
    act: Some(recycle::procedure),
    ..Adapter::new(PROVIDER)
};
