//! What a person can say. Each goes into the ledger, and shows at the next step.

use jiff::Timestamp;
use unwedge_model::{Subject, SubjectGraph, SubjectIndex, SubjectRef, source_of};

use super::PlanManager;
use crate::notices::Notices;
use crate::proposal::without_source;
use crate::{Approval, Attribution, LedgerEvent, LedgerLine, Mode, Plan, Silence, after};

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
    /// Whoever approves it has not seen that it was dismissed.
    #[error(
        "this plan was dismissed by {} at {:.0}. Fix: ask them; `unwedge approve --undo-dismissal PLAN` overrules them",
        .0.by,
        .0.at
    )]
    Dismissed(Attribution),
}

impl PlanManager {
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

    /// Lets one plan start, once nothing else holds it back. It takes back a dismissal only if that is `seen`, by its time.
    pub fn approve(&mut self, id: &str, signature: Attribution, seen: Option<Timestamp>) -> Result<(), NotOpen> {
        let proposal = self.take_open(id)?.proposal.clone();
        let dismissal = self.controls.dismissal(&proposal).cloned();
        match (self.rules.ceiling.cap(&proposal.author), &dismissal) {
            (Mode::Observe, _) | (Mode::Enforce, None) => return Err(NotOpen::NotAsked),
            (_, Some(dismissal)) if Some(dismissal.at) != seen => return Err(NotOpen::Dismissed(dismissal.clone())),
            _ => {}
        }
        let until = after(signature.at, self.rules.approval_lasts);
        let plan = self.take_open(id)?;
        let is_repeat = |it: &Approval| it.signature.by == signature.by && signature.at < it.until;
        if plan.approval.as_ref().is_some_and(is_repeat) {
            return Ok(());
        }
        plan.approval = Some(Approval { signature: signature.clone(), until });
        let (plan, Attribution { by, reason, at }) = (plan.clone(), signature);
        self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::Approved { by, reason, until }, at));
        self.unsaved.keep(&plan);
        if dismissal.is_some() {
            proposal.dismissal_keys().iter().for_each(|key| _ = self.controls.dismissed.remove(key));
            self.unsaved.keep_controls(&self.controls);
        }
        Ok(())
    }

    /// Keeps one plan from starting, until its target changes.
    pub fn dismiss(&mut self, id: &str, signature: Attribution) -> Result<(), NotOpen> {
        let proposal = self.take_open(id)?.proposal.clone();
        if self.controls.dismissal(&proposal).is_some_and(|it| it.by == signature.by) {
            return Ok(());
        }
        let plan = self.take_open(id)?;
        plan.approval = None;
        plan.note("approval");
        let (plan, Attribution { by, reason, at }) = (plan.clone(), signature.clone());
        self.unsaved.records.push(LedgerLine::of(&plan, LedgerEvent::Dismissed { by, reason }, at));
        self.unsaved.keep(&plan);
        let [key, _] = proposal.dismissal_keys();
        self.controls.dismissed.insert(key, signature);
        self.unsaved.keep_controls(&self.controls);
        Ok(())
    }

    /// Lets no change start until this pause and every other has ended. Those under way finish.
    pub fn pause(&mut self, signature: Attribution) {
        if !self.controls.pauses.iter().any(|it| (&it.by, &it.reason) == (&signature.by, &signature.reason)) {
            self.controls.pauses.push(signature.clone());
            self.control(LedgerLine::signed(signature, |by, reason| LedgerEvent::Paused { by, reason }));
        }
    }

    /// Ends those of these pauses that hold.
    pub fn resume(&mut self, pauses: &[Attribution], signature: Attribution) {
        if self.controls.pauses.extract_if(.., |it| pauses.contains(it)).count() > 0 {
            self.control(LedgerLine::signed(signature, |by, reason| LedgerEvent::Resumed { by, reason }));
        }
    }

    /// Stops the notices and actions of a subject and of what belongs to it. It replaces a silence of the same reach.
    pub fn silence(
        &mut self,
        subject: &SubjectRef,
        policy: Option<String>,
        until: Timestamp,
        signature: Attribution,
    ) -> Silence {
        let (uid, subject) = (subject.uid.clone(), subject.id.clone());
        let id = crate::short_hash(&(&subject, &policy, signature.at));
        let silence = Silence { id: id.clone(), subject, uid, policy, until, signature: signature.clone() };
        self.controls.silences.retain(|other| (&other.subject, &other.policy) != (&silence.subject, &silence.policy));
        self.controls.silences.push(silence.clone());
        let on = silence.subject.to_string();
        self.control(LedgerLine::signed(signature, |by, reason| LedgerEvent::Silenced {
            silence: id,
            on,
            by,
            reason,
            until,
        }));
        self.requeue.all = true;
        silence
    }

    /// Ends a silence early. `None` if there is none with this id.
    pub fn unsilence(&mut self, id: &str, signature: Attribution) -> Option<Silence> {
        let silence = self.controls.silences.extract_if(.., |silence| silence.id == id).next()?;
        self.control(LedgerLine::signed(signature, |by, reason| LedgerEvent::Unsilenced {
            silence: id.into(),
            by,
            reason,
        }));
        self.requeue.all = true;
        Some(silence)
    }

    /// Moves the silences of a source that has left the config to the same subjects under another source.
    pub(super) fn follow_renamed_source(&mut self, graph: &SubjectGraph, index: SubjectIndex) {
        let Some(sources) = &self.rules.sources else { return };
        let mut has_moved = false;
        for silence in self.controls.silences.iter_mut().filter(|it| !sources.contains_key(source_of(&it.subject))) {
            let is_same = |it: &&Subject| {
                it.id != silence.subject
                    && without_source(&it.id) == without_source(&silence.subject)
                    && (silence.uid.is_none() || silence.uid == it.uid)
            };
            if let Some(subject) = graph.upwards(index).map(|index| &graph[index]).find(is_same) {
                (silence.subject, has_moved) = (subject.id.clone(), true);
            }
        }
        if has_moved {
            self.unsaved.keep_controls(&self.controls);
        }
    }

    fn control(&mut self, record: LedgerLine) {
        self.unsaved.records.push(record);
        self.unsaved.keep_controls(&self.controls);
        self.doubt_all();
    }
}
