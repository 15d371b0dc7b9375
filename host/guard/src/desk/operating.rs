//! What a person can say. Each goes into the ledger, and shows at the next step.

use jiff::Timestamp;
use unwedge_model::Id;

use super::Desk;
use crate::notices::Notices;
use crate::{Approval, Event, Mode, Plan, Record, Refusal, Signature, Silence, after};

/// Why a plan cannot be approved or dismissed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotOpen {
    /// There is none with the id.
    #[error("no plan has this id: it may have been withdrawn, as when its target changes. Fix: see `unwedge actions`")]
    Unknown,
    /// It is too late.
    #[error("this plan is under way or has ended. Fix: `unwedge actions PLAN` shows it, and how to go on by hand")]
    Started,
    /// It has no steps.
    #[error("this plan changes nothing. Fix: to stop its notices, use `unwedge silence`")]
    Harmless,
    /// No steps can be made for it.
    #[error("this plan cannot be carried out: {0}. Fix: `unwedge actions PLAN` shows what to do by hand")]
    Impossible(String),
    /// Its policy is not in `approve`, and an approval kept for a later change of mode would be a surprise.
    #[error("this plan does not wait for approval. Fix: set its policy's `mode` to approve, within the ceiling")]
    NotAsked,
}

impl Desk {
    fn take_open(&mut self, id: &str) -> Result<&mut Plan, NotOpen> {
        let missing = if self.started.iter().any(|plan| plan.id == id) { NotOpen::Started } else { NotOpen::Unknown };
        let plan = self.open.values_mut().flatten().find(|plan| plan.id == id).ok_or(missing)?;
        self.dirty.insert(plan.proposal.subject.id.clone());
        self.notices.forget(&Notices::key_of(plan, "approval"));
        match &plan.proposal.procedure {
            Err(why) => Err(NotOpen::Impossible(why.clone())),
            Ok(procedure) if procedure.steps.is_empty() => Err(NotOpen::Harmless),
            Ok(_) => Ok(plan),
        }
    }

    /// Lets one plan start, once nothing else holds it back. It takes back a dismissal.
    pub fn approve(&mut self, id: &str, signature: Signature) -> Result<(), NotOpen> {
        let (until, ceiling) = (after(signature.at, self.rules.approval_lasts), self.rules.ceiling.clone());
        let plan = self.take_open(id)?;
        let is_dismissed = plan.refusals.iter().any(|it| matches!(it, Refusal::Dismissed { .. }));
        match ceiling.cap(plan.proposal.author.mode) {
            Mode::Approve => {}
            Mode::Enforce if is_dismissed => {}
            _ => return Err(NotOpen::NotAsked),
        }
        plan.approval = Some(Approval { signature: signature.clone(), until });
        let (plan, Signature { by, reason, at }) = (plan.clone(), signature);
        self.unsaved.records.push(Record::of(&plan, Event::Approved { by, reason, until }, at));
        self.unsaved.keep(&plan);
        if self.controls.dismissed.remove(&plan.proposal.gist()).is_some() {
            self.unsaved.keep_controls(&self.controls);
        }
        Ok(())
    }

    /// Keeps one plan from starting, until its target changes.
    pub fn dismiss(&mut self, id: &str, signature: Signature) -> Result<(), NotOpen> {
        let plan = self.take_open(id)?;
        plan.approval = None;
        plan.note("approval");
        let (plan, Signature { by, reason, at }) = (plan.clone(), signature.clone());
        self.unsaved.records.push(Record::of(&plan, Event::Dismissed { by, reason }, at));
        self.unsaved.keep(&plan);
        self.controls.dismissed.insert(plan.proposal.gist(), signature);
        self.unsaved.keep_controls(&self.controls);
        Ok(())
    }

    /// Lets no change start. Those under way finish.
    pub fn pause(&mut self, signature: Signature) {
        self.controls.pause = Some(signature.clone());
        self.control(Record::signed(signature, |by, reason| Event::Paused { by, reason }));
    }

    /// Ends a pause, if there is one.
    pub fn resume(&mut self, signature: Signature) {
        if self.controls.pause.take().is_some() {
            self.control(Record::signed(signature, |by, reason| Event::Resumed { by, reason }));
        }
    }

    /// Stops the notices and actions of a subject and of what belongs to it. It replaces a silence of the same reach.
    pub fn silence(&mut self, subject: Id, policy: Option<String>, until: Timestamp, signature: Signature) -> Silence {
        let id = crate::short_hash(&(&subject, &policy, signature.at));
        let silence = Silence { id: id.clone(), subject, policy, until, signature: signature.clone() };
        self.controls.silences.retain(|other| (&other.subject, &other.policy) != (&silence.subject, &silence.policy));
        self.controls.silences.push(silence.clone());
        let on = silence.subject.to_string();
        self.control(Record::signed(signature, |by, reason| Event::Silenced { silence: id, on, by, reason, until }));
        self.recall.all = true;
        silence
    }

    /// Ends a silence early. `None` if there is none with this id.
    pub fn unsilence(&mut self, id: &str, signature: Signature) -> Option<Silence> {
        let silence = self.controls.silences.extract_if(.., |silence| silence.id == id).next()?;
        self.control(Record::signed(signature, |by, reason| Event::Unsilenced { silence: id.into(), by, reason }));
        self.recall.all = true;
        Some(silence)
    }

    fn control(&mut self, record: Record) {
        self.unsaved.records.push(record);
        self.unsaved.keep_controls(&self.controls);
        self.doubt_all();
    }
}
