//! What the host keeps for one instance: handles, allowances and the log.

use std::sync::Arc;

use jiff::Timestamp;
use unwedge_model::{DependencyKey, Finding, ObjectPath, Subject, SubjectGraph, SubjectIndex};
use wasmtime::component::Resource;
use wasmtime::{ResourceLimiter, Result};

use crate::binding::Binding;
use crate::error::Failure;
use crate::limits::Limits;
use crate::reads::{Reads, Times};
use crate::trace::{Read, Trace};
use crate::wit::unwedge::policy::host::{self, Level};

/// About what a call into the host takes, in guest instructions.
const CALL_FUEL: u64 = 200;
/// What an item of a result or a line of log counts for beyond its text, so that empty ones are not free.
const OVERHEAD: usize = 32;
/// Handles live in the host's memory, outside the guest's limit. Enough to query a very large fleet.
pub(crate) const MAX_HANDLES: usize = 1 << 20;
/// How much of a plugin's error output goes into a finding.
const STDERR_TAIL: usize = 1000;

/// Handles of one call. Numbers are never reused, so one kept from an earlier call cannot name something else.
struct Handles<T> {
    first: u32,
    items: Vec<T>,
}

impl<T> Handles<T> {
    const EMPTY: Self = Self { first: 0, items: Vec::new() };

    fn add(&mut self, item: T) -> Result<u32> {
        if self.items.len() >= MAX_HANDLES {
            return Err(Failure::Memory.into());
        }
        self.items.push(item);
        Ok(self.first + self.items.len() as u32 - 1)
    }

    fn get(&mut self, handle: u32) -> Result<&mut T> {
        let item = handle.checked_sub(self.first).and_then(|at| self.items.get_mut(at as usize));
        item.ok_or_else(|| Failure::Trap("it used a handle that it kept from an earlier call".into()).into())
    }

    fn clear(&mut self) {
        self.first += self.items.len() as u32;
        self.items.clear();
    }
}

#[derive(Default)]
struct Spent {
    fuel: u64,
    result: usize,
    log: usize,
}

/// A path of objects that a plugin has asked for.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub path: ObjectPath,
    /// The JSON Pointer of the setting that wants it.
    pub setting: String,
}

pub(crate) struct State {
    pub limits: Limits,
    pub binding: Arc<Binding>,
    /// The time of the evaluation under way, which is all that a guest's clock shows.
    pub now: Timestamp,
    /// How many made-up random numbers this call has drawn.
    pub random_draws: u64,
    /// Handles that the guest owns and has not dropped.
    pub open_handles: usize,
    pub reads: Reads,
    pub times: Times,
    /// Set while `explain` is watching.
    pub trace: Option<Trace>,
    /// What it has asked for while it was configured.
    pub declarations: Vec<Declaration>,
    /// Why it cannot judge the subject of this call, if it has said so.
    pub reported: Option<String>,
    /// The subjects that this call has reached as a parent. It depends on only what it reads of those, since a pool
    /// changes with each of its machines.
    pub parents: Vec<SubjectIndex>,
    graph: Option<Arc<SubjectGraph>>,
    subjects: Handles<SubjectIndex>,
    findings: Handles<Option<Finding>>,
    spent: Spent,
    memory: usize,
    stderr_tail: String,
}

impl State {
    pub fn new(limits: Limits, binding: Arc<Binding>) -> Self {
        Self {
            limits,
            binding,
            now: Timestamp::UNIX_EPOCH,
            random_draws: 0,
            open_handles: 0,
            reads: Reads::default(),
            times: Times::AsKnown,
            trace: None,
            declarations: Vec::new(),
            reported: None,
            parents: Vec::new(),
            graph: None,
            subjects: Handles::EMPTY,
            findings: Handles::EMPTY,
            spent: Spent::default(),
            memory: 0,
            stderr_tail: String::new(),
        }
    }

    /// Opens the graph to the guest for one call, starting from one subject.
    pub fn begin_call(
        &mut self,
        graph: &Arc<SubjectGraph>,
        index: SubjectIndex,
        now: Timestamp,
    ) -> Result<Resource<host::Subject>> {
        self.graph = Some(graph.clone());
        self.now = now;
        self.reported = None;
        self.subjects.add(index).map(Resource::new_borrow)
    }

    /// The subject that the call under way is about.
    pub fn judged(&self) -> Resource<host::Subject> {
        Resource::new_borrow(self.subjects.first)
    }

    /// Ends a call, and gives the fuel that the host spent in it.
    pub fn finish(&mut self) -> u64 {
        self.graph = None;
        self.parents.clear();
        self.random_draws = 0;
        self.subjects.clear();
        self.findings.clear();
        self.stderr_tail.clear();
        std::mem::take(&mut self.spent).fuel
    }

    /// Whether handles have piled up, as under a lazy garbage collector, or their numbers are running out.
    pub fn needs_recycling(&self) -> bool {
        self.open_handles > MAX_HANDLES || self.subjects.first.max(self.findings.first) > u32::MAX / 2
    }

    /// Charges for a host call and for the `work`, in bytes or instructions, that it does.
    pub fn charge(&mut self, work: usize) -> Result<()> {
        self.spent.fuel += CALL_FUEL + work as u64;
        if self.spent.fuel > self.limits.fuel { Err(Failure::Fuel.into()) } else { Ok(()) }
    }

    pub fn note_read(&mut self, of: Option<SubjectIndex>, fact: &'static str, key: &str) {
        if let Some((parent, graph)) = of.filter(|index| self.parents.contains(index)).zip(self.graph.as_ref()) {
            self.reads.dependencies.extend(DependencyKey::fact(&graph[parent].id, fact, key));
        }
        if let Some(trace) = &mut self.trace {
            trace.read(Read { of, fact, key: key.chars().take(200).collect() });
        }
    }

    pub fn graph(&self) -> Result<&SubjectGraph> {
        self.graph.as_deref().ok_or_else(|| Failure::Trap("it asked for subjects outside `evaluate`".into()).into())
    }

    pub fn index(&mut self, handle: &Resource<host::Subject>) -> Result<SubjectIndex> {
        self.subjects.get(handle.rep()).copied()
    }

    pub fn subject(&mut self, handle: &Resource<host::Subject>) -> Result<&Subject> {
        let index = self.index(handle)?;
        Ok(&self.graph()?[index])
    }

    pub fn new_handle(&mut self, index: SubjectIndex) -> Result<Resource<host::Subject>> {
        self.charge(0)?;
        self.open_handles += 1;
        if self.graph()?[index].stale {
            self.reads.stale = Some(index);
        }
        self.subjects.add(index).map(Resource::new_own)
    }

    /// Counts one more part of a result, of so many bytes.
    pub fn grow_result(&mut self, bytes: usize) -> Result<()> {
        self.charge(bytes)?;
        self.spent.result += OVERHEAD + bytes;
        if self.spent.result > self.limits.result { Err(Failure::ResultSize.into()) } else { Ok(()) }
    }

    pub fn add_finding(&mut self, finding: Finding) -> Result<Resource<host::Finding>> {
        self.open_handles += 1;
        self.findings.add(Some(finding)).map(Resource::new_own)
    }

    pub fn finding(&mut self, handle: &Resource<host::Finding>) -> Result<&mut Finding> {
        self.findings.get(handle.rep())?.as_mut().ok_or_else(already_returned)
    }

    pub fn take_finding(&mut self, handle: &Resource<host::Finding>) -> Result<Finding> {
        self.release();
        self.findings.get(handle.rep())?.take().ok_or_else(already_returned)
    }

    pub fn release(&mut self) {
        self.open_handles = self.open_handles.saturating_sub(1);
    }

    /// A plugin's levels are moved down one, so that it cannot fill an operator's terminal unasked.
    pub fn write_log(&mut self, level: Level, text: &str) -> Result<()> {
        self.charge(text.len())?;
        self.spent.log += OVERHEAD + text.len();
        if self.spent.log > self.limits.log {
            return Err(Failure::LogVolume.into());
        }
        if let Some(trace) = &mut self.trace {
            let name = match level {
                Level::Debug => "debug",
                Level::Info => "info",
                Level::Warn => "warn",
                Level::Error => "error",
            };
            trace.log.push((name, text.into()));
        }
        let policy = self.binding.name.as_str();
        match level {
            Level::Debug => tracing::trace!(policy, text, "plugin log"),
            Level::Info => tracing::debug!(policy, text, "plugin log"),
            Level::Warn | Level::Error => tracing::info!(policy, text, "plugin log"),
        }
        if level == Level::Error {
            // Appended, since stderr arrives in pieces.
            self.stderr_tail += text;
            let excess = self.stderr_tail.len().saturating_sub(STDERR_TAIL);
            self.stderr_tail.drain(..self.stderr_tail.ceil_char_boundary(excess));
        }
        Ok(())
    }

    pub fn stderr_tail(&self) -> &str {
        &self.stderr_tail
    }

    /// Going over the limit is an error, since a guest could hide or misreport a mere refusal to grow.
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        self.memory = self.memory.saturating_add(bytes);
        if self.memory > self.limits.memory { Err(Failure::Memory.into()) } else { Ok(true) }
    }
}

fn already_returned() -> wasmtime::Error {
    Failure::Trap("it used a finding that it had returned".into()).into()
}

impl ResourceLimiter for State {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }
}
