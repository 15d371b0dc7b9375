use unwedge_model::Verdict;

/// The exit status. Scripts rely on these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    Stuck = 1,
    Failed = 2,
    Unknown = 3,
}

impl Exit {
    pub fn of(verdicts: impl Iterator<Item = Verdict>) -> Self {
        // A warning outranks `unknown` as a verdict, but must not hide it here.
        match verdicts.filter(|verdict| *verdict != Verdict::Warn).max() {
            Some(Verdict::Error) => Self::Failed,
            Some(Verdict::Wedged | Verdict::Reject) => Self::Stuck,
            Some(Verdict::Unknown) => Self::Unknown,
            _ => Self::Clean,
        }
    }
}

impl From<Exit> for std::process::ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
