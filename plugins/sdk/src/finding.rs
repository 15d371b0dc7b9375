use std::borrow::Cow;

use crate::{Moment, Subject, Time, Verdict, host};

/// What a policy says about its subject.
#[derive(Debug)]
#[must_use]
pub struct Finding {
    /// The judgement.
    pub verdict: Verdict,
    /// A stable name for the cause.
    pub code: Cow<'static, str>,
    /// Cause and fix. Leave elapsed time out: readers render it from `since`.
    pub message: Cow<'static, str>,
    /// When the state that it describes began.
    pub since: Option<Moment>,
    /// When it would change with no new facts.
    pub recheck: Option<Time>,
    /// What a person should do first, in words.
    pub first_move: Option<String>,
    role: Option<&'static str>,
    cause: Option<CausedBy>,
    evidence: Vec<(String, String)>,
    actions: Vec<Action>,
}

#[derive(Debug)]
struct CausedBy {
    path: Vec<Subject>,
    key: String,
    note: String,
}

#[derive(Debug)]
enum Action {
    Verb { verb: &'static str, target: Option<Subject> },
    Suggest { field: String, from: String, to: String },
}

macro_rules! constructors {
    ($($(#[$doc:meta])* $name:ident => $verdict:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(code: impl Into<Cow<'static, str>>, message: impl Into<Cow<'static, str>>) -> Self {
            Self::new(Verdict::$verdict, code, message)
        }
    )*};
}

impl Finding {
    /// A finding with any verdict.
    pub fn new(verdict: Verdict, code: impl Into<Cow<'static, str>>, message: impl Into<Cow<'static, str>>) -> Self {
        Self {
            verdict,
            code: code.into(),
            message: message.into(),
            since: None,
            recheck: None,
            first_move: None,
            role: None,
            cause: None,
            evidence: Vec::new(),
            actions: Vec::new(),
        }
    }

    constructors! {
        /// Nothing to do.
        ok => Ok,
        /// Not there yet, for a normal reason.
        waiting => Waiting,
        /// A fact is missing. Say which, and how to supply it: [`Subject::gap`] often knows.
        unknown => Unknown,
        /// Worth a look.
        warn => Warn,
        /// It will not finish without help.
        wedged => Wedged,
        /// This spec cannot work.
        reject => Reject,
    }

    /// Says when this began.
    pub fn since(self, since: impl Into<Option<Moment>>) -> Self {
        Self { since: since.into(), ..self }
    }

    /// Asks to be run again then, whether or not anything changes.
    pub fn recheck(self, at: impl Into<Option<Time>>) -> Self {
        Self { recheck: at.into(), ..self }
    }

    /// Marks it as saying only that something is late. A report folds it under a finding that says more.
    pub fn symptom(self) -> Self {
        Self { role: Some("symptom"), ..self }
    }

    /// Marks it as saying how things go wrong. A report puts it above a symptom and under a cause.
    pub fn pattern(self) -> Self {
        Self { role: Some("pattern"), ..self }
    }

    /// Marks it as saying why. A report leads with it.
    pub fn cause(self) -> Self {
        Self { role: Some("cause"), ..self }
    }

    /// Says where the cause is, by the `path` of a walk and a `note` of a few words on what is wrong at its end. A report
    /// draws that, and folds findings with the same `key` into one.
    pub fn caused_by(self, path: Vec<Subject>, key: impl Into<String>, note: impl Into<String>) -> Self {
        Self { cause: Some(CausedBy { path, key: key.into(), note: note.into() }), ..self }
    }

    /// Says in words what a person should do first. The host adds the commands.
    pub fn first_move(self, text: impl Into<String>) -> Self {
        Self { first_move: Some(text.into()), ..self }
    }

    /// Adds a fact that it rests on.
    pub fn evidence(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.evidence.push((name.into(), value.into()));
        self
    }

    /// Proposes a verb on the subject.
    pub fn propose(mut self, verb: &'static str) -> Self {
        self.actions.push(Action::Verb { verb, target: None });
        self
    }

    /// Proposes a verb on a linked subject.
    pub fn propose_on(mut self, verb: &'static str, target: Subject) -> Self {
        self.actions.push(Action::Verb { verb, target: Some(target) });
        self
    }

    /// Proposes that a person changes one field of the subject's spec.
    pub fn suggest(mut self, field: impl Into<String>, from: impl Into<String>, to: impl Into<String>) -> Self {
        self.actions.push(Action::Suggest { field: field.into(), from: from.into(), to: to.into() });
        self
    }

    pub(crate) fn send(self) -> host::Finding {
        let sent = host::Finding::new(self.verdict, &self.code, &self.message);
        if let Some(Moment { at, basis }) = self.since {
            sent.since(host::Moment { at: at.millis(), basis });
        }
        if let Some(at) = self.recheck {
            sent.recheck(at.millis());
        }
        if let Some(role) = self.role {
            sent.role(role);
        }
        if let Some(CausedBy { path, key, note }) = &self.cause {
            sent.caused_by(&path.iter().map(Subject::handle).collect::<Vec<_>>(), key, note);
        }
        if let Some(text) = &self.first_move {
            sent.first_move(text);
        }
        if !self.evidence.is_empty() {
            sent.evidence(&self.evidence);
        }
        for action in &self.actions {
            match action {
                Action::Verb { verb, target } => sent.propose(verb, target.as_ref().map(Subject::handle)),
                Action::Suggest { field, from, to } => sent.suggest(field, from, to),
            }
        }
        sent
    }
}
