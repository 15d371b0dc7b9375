/// How long a source runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunMode {
    /// It lists everything once.
    ListOnce,
    /// It lists everything once, and tries each watch once.
    Probe,
    Forever,
}
