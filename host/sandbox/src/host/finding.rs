use unwedge_model::{Action, Basis, Cause, Change, Finding, Moment, PathStep, Role, Verdict};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::convert::timestamp;
use crate::state::State;
use crate::wit::unwedge::policy::host::{self, HostFinding};

type Handle = Resource<host::Finding>;

impl HostFinding for State {
    fn new(&mut self, verdict: host::Verdict, code: String, message: String) -> Result<Handle> {
        self.grow_result(code.len() + message.len())?;
        let verdict = match verdict {
            host::Verdict::Ok => Verdict::Ok,
            host::Verdict::Waiting => Verdict::Waiting,
            host::Verdict::Unknown => Verdict::Unknown,
            host::Verdict::Warn => Verdict::Warn,
            host::Verdict::Wedged => Verdict::Wedged,
            host::Verdict::Reject => Verdict::Reject,
        };
        self.add_finding(Finding::new(verdict, code, message))
    }

    fn since(&mut self, finding: Handle, moment: host::Moment) -> Result<()> {
        self.charge(0)?;
        let basis = match moment.basis {
            host::Basis::Reported => Basis::Reported,
            host::Basis::Observed => Basis::Observed,
            host::Basis::Assumed => Basis::Assumed,
        };
        self.finding(&finding)?.since = Some(Moment { at: timestamp(moment.at)?, basis });
        Ok(())
    }

    fn recheck(&mut self, finding: Handle, at: i64) -> Result<()> {
        self.charge(0)?;
        self.finding(&finding)?.recheck = Some(timestamp(at)?);
        Ok(())
    }

    fn evidence(&mut self, finding: Handle, mut facts: Vec<(String, String)>) -> Result<()> {
        self.charge(0)?;
        for (name, value) in &facts {
            self.grow_result(name.len() + value.len())?;
        }
        self.finding(&finding)?.evidence.append(&mut facts);
        Ok(())
    }

    fn role(&mut self, finding: Handle, role: String) -> Result<()> {
        self.charge(role.len())?;
        self.finding(&finding)?.role = match &*role {
            "symptom" => Some(Role::Symptom),
            "pattern" => Some(Role::Pattern),
            "cause" => Some(Role::Cause),
            _ => None,
        };
        Ok(())
    }

    fn caused_by(
        &mut self,
        finding: Handle,
        below: Vec<Resource<host::Subject>>,
        key: String,
        note: String,
    ) -> Result<()> {
        self.grow_result(key.len() + note.len())?;
        let mut path = Vec::new();
        for handle in [&self.judged()].into_iter().chain(&below) {
            let subject = self.subject(handle)?;
            let step = PathStep { id: subject.id.clone(), title: subject.title() };
            self.grow_result(step.id.len() + step.title.len())?;
            path.push(step);
        }
        self.finding(&finding)?.cause = Some(Cause { key, note, path }.into());
        Ok(())
    }

    fn first_move(&mut self, finding: Handle, text: String) -> Result<()> {
        self.grow_result(text.len())?;
        self.finding(&finding)?.first_move = Some(text).filter(|text| !text.trim().is_empty());
        Ok(())
    }

    fn propose(&mut self, finding: Handle, verb: String, target: Option<Resource<host::Subject>>) -> Result<()> {
        self.grow_result(verb.len())?;
        let target = target.map(|target| self.subject(&target).map(|subject| subject.id.clone())).transpose()?;
        self.finding(&finding)?.actions.push(Action { verb, target, change: None });
        Ok(())
    }

    fn suggest(&mut self, finding: Handle, field: String, from: String, to: String) -> Result<()> {
        self.grow_result(field.len() + from.len() + to.len())?;
        let change = Some(Change { field, from, to });
        self.finding(&finding)?.actions.push(Action { verb: "suggest".into(), target: None, change });
        Ok(())
    }

    fn drop(&mut self, _: Handle) -> Result<()> {
        self.release();
        Ok(())
    }
}
