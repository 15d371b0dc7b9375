//! An operator's commands. Each goes into the ledger, and has its effect at the engine's next step.

use jiff::Timestamp;
use unwedge_model::{Subject, SubjectGraph, SubjectIndex, SubjectRef, source_of};

use super::manager::PlanManager;
use crate::alerts::AlertKey;
use crate::controls::{Attribution, Silence, SilenceScope};
use crate::hash::short_hash;
use crate::ledger::{LedgerEvent, LedgerLine};
use crate::plan::{APPROVAL, Approval, Plan};
use crate::proposal::without_source;
use crate::rules::Mode;
use crate::time::after;

/// Why a plan cannot be approved or dismissed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotOpen {
    #[error("no plan has this id: it may have been withdrawn, as when its target changes. Fix: see `unwedge actions`")]
    Unknown,
    #[error("this plan is under way or has ended. Fix: `unwedge actions PLAN` shows it, and how to go on by hand")]
    Started,
    #[error("this plan changes nothing. Fix: to stop its notices, use `unwedge silence`")]
    Harmless,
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
    /// Finds an open plan that has steps, marks it to be decided again, and drops its request for approval.
    fn open_plan_mut(&mut self, id: &str) -> Result<&mut Plan, NotOpen> {
        let missing = if self.started.iter().any(|plan| plan.id == id) { NotOpen::Started } else { NotOpen::Unknown };
        let plan = self.open.values_mut().flatten().find(|plan| plan.id == id).ok_or(missing)?;
        self.dirty.insert(plan.proposal.subject.id.clone());
        self.alerts.remove(&AlertKey::of_plan(plan, APPROVAL));
        match &plan.proposal.procedure {
            Err(why) => Err(NotOpen::Impossible(why.to_string())),
            Ok(procedure) if procedure.steps.is_empty() => Err(NotOpen::Harmless),
            Ok(_) => Ok(plan),
        }
    }

    /// Lets one plan start, once nothing else holds it back. It undoes a dismissal only if `seen` is the time of that
    /// dismissal, which shows that the caller knows of it.
    pub fn approve(&mut self, id: &str, attribution: Attribution, seen: Option<Timestamp>) -> Result<(), NotOpen> {
        let proposal = self.open_plan_mut(id)?.proposal.clone();
        let dismissal = self.controls.dismissal(&proposal).cloned();
        match (self.rules.ceiling.cap(&proposal.author), &dismissal) {
            (Mode::Observe, _) | (Mode::Enforce, None) => return Err(NotOpen::NotAsked),
            (_, Some(dismissal)) if Some(dismissal.at) != seen => return Err(NotOpen::Dismissed(dismissal.clone())),
            _ => {}
        }
        let until = after(attribution.at, self.rules.approval_lasts);
        let plan = self.open_plan_mut(id)?;
        let is_repeat =
            |approval: &Approval| approval.attribution.by == attribution.by && attribution.at < approval.until;
        if plan.approval.as_ref().is_some_and(is_repeat) {
            return Ok(());
        }
        plan.approval = Some(Approval { attribution: attribution.clone(), until });
        let plan = plan.clone();
        let line = LedgerLine::attributed(attribution, |by, reason| LedgerEvent::Approved { by, reason, until });
        self.unsaved.records.push(LedgerLine { about: Some((&plan).into()), ..line });
        self.unsaved.save_plan(&plan);
        if dismissal.is_some() {
            for key in proposal.dismissal_keys() {
                self.controls.dismissed.remove(&key);
            }
            self.unsaved.save_controls(&self.controls);
        }
        Ok(())
    }

    /// Keeps one plan from starting, until its target changes.
    pub fn dismiss(&mut self, id: &str, attribution: Attribution) -> Result<(), NotOpen> {
        let proposal = self.open_plan_mut(id)?.proposal.clone();
        if self.controls.dismissal(&proposal).is_some_and(|dismissal| dismissal.by == attribution.by) {
            return Ok(());
        }
        let plan = self.open_plan_mut(id)?;
        plan.approval = None;
        plan.mark_reported(APPROVAL);
        let plan = plan.clone();
        let line = LedgerLine::attributed(attribution.clone(), |by, reason| LedgerEvent::Dismissed { by, reason });
        self.unsaved.records.push(LedgerLine { about: Some((&plan).into()), ..line });
        self.unsaved.save_plan(&plan);
        self.controls.dismissed.insert(proposal.dismissal_key(), attribution);
        self.unsaved.save_controls(&self.controls);
        Ok(())
    }

    /// Lets no change start until this pause and every other has ended. Those under way finish.
    pub fn pause(&mut self, attribution: Attribution) {
        if !self.controls.pauses.iter().any(|pause| pause.has_same_author_and_reason(&attribution)) {
            self.controls.pauses.push(attribution.clone());
            self.record_control(LedgerLine::attributed(attribution, |by, reason| LedgerEvent::Paused { by, reason }));
        }
    }

    /// Ends the given pauses, if they are still in force.
    pub fn resume(&mut self, pauses: &[Attribution], attribution: Attribution) {
        if self.controls.pauses.extract_if(.., |pause| pauses.contains(pause)).count() > 0 {
            self.record_control(LedgerLine::attributed(attribution, |by, reason| LedgerEvent::Resumed { by, reason }));
        }
    }

    /// Stops notices and actions. It replaces an earlier silence of the same scope and policy.
    pub fn silence(
        &mut self,
        scope: SilenceScope,
        policy: Option<String>,
        until: Timestamp,
        attribution: Attribution,
    ) -> Silence {
        let (id, subject, uid, matches) = match scope {
            SilenceScope::Subject(SubjectRef { id, uid, .. }) => {
                (short_hash(&(&id, &policy, attribution.at)), Some(id), uid, None)
            }
            // Every shard has a copy, and one id has to end them all.
            SilenceScope::Match(matches) => (short_hash(&(&matches, &policy)), None, None, Some(matches)),
        };
        let silence = Silence {
            id: id.clone(),
            subject,
            matches,
            uid: uid.as_deref().map(Into::into),
            policy,
            until,
            attribution: attribution.clone(),
        };
        self.controls.silences.retain(|other| {
            (&other.subject, &other.matches, &other.policy) != (&silence.subject, &silence.matches, &silence.policy)
        });
        self.controls.silences.push(silence.clone());
        let on = silence.scope();
        self.record_control(LedgerLine::attributed(attribution, |by, reason| LedgerEvent::Silenced {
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
    pub fn unsilence(&mut self, id: &str, attribution: Attribution) -> Option<Silence> {
        let silence = self.controls.silences.extract_if(.., |silence| silence.id == id).next()?;
        self.record_control(LedgerLine::attributed(attribution, |by, reason| LedgerEvent::Unsilenced {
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
        for silence in &mut self.controls.silences {
            let Some(old) = silence.subject.as_ref().filter(|id| !sources.contains_key(source_of(id))) else {
                continue;
            };
            let is_same = |subject: &&Subject| {
                subject.id != *old
                    && without_source(&subject.id) == without_source(old)
                    && (silence.uid.is_none() || silence.uid.as_deref() == subject.uid.as_deref())
            };
            if let Some(subject) = graph.upwards(index).map(|index| &graph[index]).find(is_same) {
                silence.subject = Some(subject.id.clone());
                has_moved = true;
            }
        }
        if has_moved {
            self.unsaved.save_controls(&self.controls);
        }
    }

    fn record_control(&mut self, record: LedgerLine) {
        self.unsaved.records.push(record);
        self.unsaved.save_controls(&self.controls);
        self.mark_all_dirty();
    }
}
