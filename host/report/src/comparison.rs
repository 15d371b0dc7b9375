//! Finds where two replays of one recording differ, as they run side by side.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;
use unwedge_engine::{TimelineEntry, TimelineEvent};
use unwedge_guard::{LedgerEvent, LedgerLine};
use unwedge_model::{Id, SubjectRef, Verdict};

use crate::plans;
use crate::spool::{Spool, temporary_file};

pub(crate) const SIDES: [&str; 2] = ["baseline", "candidate"];
/// Stands for the end of a difference that has none. No time is this early.
const NO_END: i128 = i128::MIN;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub verdict: Verdict,
    pub code: String,
}

/// A stretch of time in which the two disagree in one way. `ok` and silence are both null.
#[derive(Serialize, Deserialize)]
pub(crate) struct Difference {
    pub from: Timestamp,
    /// Null if it lasts to the end.
    pub to: Option<Timestamp>,
    pub subject: SubjectRef,
    pub policy: String,
    pub baseline: Option<Answer>,
    pub candidate: Option<Answer>,
}

/// A decision of the guard that only one of the two has.
#[derive(Serialize, Deserialize)]
pub(crate) struct Decision {
    pub only: String,
    #[serde(flatten)]
    pub record: LedgerLine,
}

/// What each side currently says about one subject for one policy.
#[derive(Default)]
struct Current {
    sides: [Option<Answer>; 2],
    /// The index of the difference that has not ended yet, and what the sides said when it began.
    open: Option<(u64, [Option<Answer>; 2])>,
}

/// Side 0 is the baseline, and side 1 the candidate.
pub struct Comparison {
    /// What has yet to be compared, since more may come for its time.
    entries: Vec<(usize, TimelineEntry)>,
    records: Vec<(usize, LedgerLine)>,
    current: BTreeMap<(Id, Arc<str>), Current>,
    pub(crate) differences: Spool<Difference>,
    /// The end of each difference, which is known only later, in 16 bytes at its index.
    ends: RefCell<SpooledTempFile>,
    pub(crate) decisions: Spool<Decision>,
    /// How often each side raised each alarm, started a plan and sent a notice.
    pub(crate) totals: [BTreeMap<&'static str, usize>; 2],
}

impl Default for Comparison {
    fn default() -> Self {
        let alarms = Verdict::ALL.into_iter().filter(|verdict| *verdict > Verdict::Waiting);
        let names = alarms.map(|verdict| verdict.name()).chain(["plans", "notices"]);
        let totals: BTreeMap<_, _> = names.map(|name| (name, 0)).collect();
        Self {
            entries: Vec::new(),
            records: Vec::new(),
            current: BTreeMap::new(),
            differences: Spool::default(),
            ends: temporary_file().into(),
            decisions: Spool::default(),
            totals: [totals.clone(), totals],
        }
    }
}

pub(crate) fn words(record: &LedgerLine) -> String {
    let plan = record.about.as_ref().map(|about| format!("{}, ", plans::title(about))).unwrap_or_default();
    match &record.event {
        // A message may name a plan, whose id differs from run to run.
        LedgerEvent::Refused { refusals } => {
            format!("{plan}refused: {}", refusals.iter().map(|refusal| &*refusal.reason).collect::<Vec<_>>().join(", "))
        }
        event => plan + &plans::describe_event(event),
    }
}

impl Comparison {
    pub fn add(&mut self, side: usize, entries: Vec<TimelineEntry>) {
        for entry in entries {
            match &entry.what {
                TimelineEvent::Verdict { finding, .. } => self.count(side, finding.verdict.name()),
                TimelineEvent::Gone => {}
                _ => continue,
            }
            self.entries.push((side, entry));
        }
    }

    pub fn add_ledger(&mut self, side: usize, records: Vec<LedgerLine>) {
        for record in records {
            match record.event {
                LedgerEvent::StepBegun { .. } | LedgerEvent::StepDone { .. } => continue,
                LedgerEvent::Started { .. } => self.count(side, "plans"),
                LedgerEvent::Notified { .. } => self.count(side, "notices"),
                _ => {}
            }
            self.records.push((side, record));
        }
    }

    fn count(&mut self, side: usize, name: &'static str) {
        self.totals[side].entry(name).and_modify(|count| *count += 1);
    }

    /// Compares what happened before a time that both sides have reached.
    pub fn compare_before(&mut self, time: Timestamp) -> io::Result<()> {
        let mut entries: Vec<_> = self.entries.extract_if(.., |(_, entry)| entry.at < time).collect();
        entries.sort_by_key(|(side, entry)| (entry.at, *side));
        for together in entries.chunk_by(|(_, one), (_, other)| one.at == other.at) {
            self.compare_verdicts(together)?;
        }
        let mut alike = BTreeMap::<_, [Vec<LedgerLine>; 2]>::new();
        for (side, record) in self.records.extract_if(.., |(_, record)| record.at < time) {
            let target = record.about.as_ref().map(|about| about.target.id.clone());
            alike.entry((record.at, words(&record), target)).or_default()[side].push(record);
        }
        for mut both in alike.into_values() {
            let side = usize::from(both[1].len() > both[0].len());
            let shared = both[1 - side].len();
            for record in both[side].drain(shared..) {
                self.decisions.push(&Decision { only: SIDES[side].into(), record })?;
            }
        }
        Ok(())
    }

    fn compare_verdicts(&mut self, together: &[(usize, TimelineEntry)]) -> io::Result<()> {
        let mut touched = BTreeMap::new();
        for (side, entry) in together {
            let id = &entry.subject.id;
            let (keys, answer) = match &entry.what {
                TimelineEvent::Verdict { policy, finding } => {
                    let answer = Answer { verdict: finding.verdict, code: finding.code.clone() };
                    (vec![(id.clone(), policy.clone())], Some(answer).filter(|answer| answer.verdict != Verdict::Ok))
                }
                _ => {
                    let keys = self.current.range((id.clone(), Arc::from(""))..).map(|(key, _)| key);
                    (keys.take_while(|(subject, _)| subject == id).cloned().collect(), None)
                }
            };
            for key in keys {
                self.current.entry(key.clone()).or_default().sides[*side] = answer.clone();
                touched.insert(key, entry);
            }
        }
        for (key, entry) in touched {
            let Current { sides, mut open } = self.current.remove(&key).unwrap_or_default();
            if let Some((index, _)) = open.take_if(|(_, said)| *said != sides) {
                self.set_end(index, entry.at.as_nanosecond())?;
            }
            if open.is_none() && sides[0] != sides[1] {
                let index = self.differences.len();
                let [baseline, candidate] = sides.clone();
                let (subject, policy) = (entry.subject.clone(), key.1.to_string());
                self.differences.push(&Difference {
                    from: entry.at,
                    to: None,
                    subject,
                    policy,
                    baseline,
                    candidate,
                })?;
                self.set_end(index, NO_END)?;
                open = Some((index, sides.clone()));
            }
            if sides != [None, None] {
                self.current.insert(key, Current { sides, open });
            }
        }
        Ok(())
    }

    fn set_end(&mut self, index: u64, nanosecond: i128) -> io::Result<()> {
        let ends = self.ends.get_mut();
        ends.seek(SeekFrom::Start(index * size_of::<i128>() as u64))?;
        ends.write_all(&nanosecond.to_ne_bytes())
    }

    /// Takes the differences, in order of their start.
    pub(crate) fn read_differences(&self) -> io::Result<impl Iterator<Item = io::Result<Difference>>> {
        let mut ends = BufReader::new(self.ends.replace(temporary_file()));
        ends.rewind()?;
        Ok(self.differences.read()?.map(move |difference| {
            let mut end = [0; size_of::<i128>()];
            ends.read_exact(&mut end)?;
            let end = Some(i128::from_ne_bytes(end)).filter(|end| *end != NO_END);
            Ok(Difference { to: end.and_then(|end| Timestamp::from_nanosecond(end).ok()), ..difference? })
        }))
    }
}
