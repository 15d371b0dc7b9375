//! Every way in which another task can change the daemon's state. `event_loop/commands.rs` carries them out.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::sync::oneshot;
use unwedge_guard::{Attribution, NotOpen, NotOwnPause, Silence, SilenceScope};
use unwedge_input::Diagnostic;
use unwedge_loader::Manifests;
use unwedge_model::{PeerKinds, StepReply};
use unwedge_providers::Mappings;
use unwedge_sources::SourceConfig;
use unwedge_store::{Expired, Search};

use super::data::{DaemonState, Part};
use super::dry_run::{DryRunRequest, PreparedDryRun};
use super::event_queue::VerdictChange;
use super::shared::{SharedChange, SharedState};
use crate::config::Config;

pub type Reply<T> = oneshot::Sender<T>;

pub enum Command {
    // From the reloader.
    Configure {
        config: Box<Config>,
        sources: Vec<SourceConfig>,
        problems: Vec<Diagnostic>,
    },
    LoadPolicies(Box<LoadedPolicies>),

    // From a person. The event loop dates each attribution, so that it comes after all that went before.
    Approve {
        plan: String,
        by: Attribution,
        dismissal: Option<Timestamp>,
        reply: Reply<Result<(), NotOpen>>,
    },
    Dismiss {
        plan: String,
        by: Attribution,
        reply: Reply<Result<(), NotOpen>>,
    },
    Pause(Attribution),
    Resume {
        by: Attribution,
        all: bool,
        reply: Reply<Result<(), NotOwnPause>>,
    },
    Silence {
        scope: SilenceScope,
        policy: Option<String>,
        length: Duration,
        by: Attribution,
        reply: Reply<Silence>,
    },
    Unsilence {
        id: String,
        by: Attribution,
        reply: Reply<Option<Silence>>,
    },
    /// It leaves the state as it was. The reply is `None` after the deadline, and before any policy has loaded.
    PrepareDryRun {
        request: DryRunRequest,
        deadline: Instant,
        reply: Reply<Option<PreparedDryRun>>,
    },

    // From the executor and the sink workers.
    StepReplied {
        plan: String,
        reply: StepReply,
    },
    RemoveNotice {
        sink: String,
        notice: String,
    },
    GiveUpNotice {
        sink: String,
        notice: std::sync::Arc<unwedge_model::Notice>,
        detail: String,
    },
    SetSinkError {
        sink: String,
        error: Option<String>,
    },

    // From the other shards.
    /// Brings the plans and the shards' state up to date with each other. The flag says whether the change was made.
    SyncShared {
        shared: SharedState,
        identity: String,
        change: SharedChange,
        reply: Reply<(SharedState, bool)>,
    },
    SetPeerKinds(PeerKinds),

    // From the writer of Kubernetes Events.
    TakeVerdictChange(Reply<Option<VerdictChange>>),
    ReturnVerdictChange(Box<VerdictChange>),
    CountDroppedEvent,

    // From the daemon itself.
    SetErrors {
        part: Part,
        problems: Vec<Diagnostic>,
    },
    FindExpired(Reply<Search>),
    /// It deletes a few of the rows, and replies with the rest.
    DeleteExpired {
        rows: Expired,
        reply: Reply<Result<Expired, unwedge_store::Error>>,
    },
    WindDown,
    Stop(Reply<Result<(), unwedge_store::Error>>),
}

impl Command {
    /// Whether it goes ahead of all that is queued, even in the middle of a step. Such a command must not start a step.
    pub fn is_urgent(&self) -> bool {
        match self {
            Self::Pause(_) => true,
            Self::PrepareDryRun { request, .. } => request.is_admission(),
            _ => false,
        }
    }
}

pub struct LoadedPolicies {
    /// It is `None` if they are the ones that are running.
    pub manifests: Option<Manifests>,
    pub mappings: Mappings,
    pub generations: BTreeMap<PathBuf, i64>,
    pub problems: Vec<Diagnostic>,
    pub tenant_problems: Vec<Diagnostic>,
}

pub enum Message {
    Read(Box<dyn FnOnce(&DaemonState) + Send>),
    Change { command: Box<Command>, done: Reply<()> },
}
