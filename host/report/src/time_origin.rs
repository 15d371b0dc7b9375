use serde::Serialize;

/// Where the time of a run came from.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimeOrigin {
    Flag,
    Clock,
    MustGather,
    Heartbeat,
    Modified,
    Newest,
    Recording,
}

impl TimeOrigin {
    pub fn words(self) -> &'static str {
        match self {
            Self::Flag => "from --now",
            Self::Clock => "now",
            Self::MustGather => "from the must-gather's timestamp",
            Self::Heartbeat => "from the last heartbeat of a ready Node",
            Self::Modified => "from when the input was last modified; --now names another time",
            Self::Newest => "from the newest time in the input",
            Self::Recording => "the end of the replay",
        }
    }
}
