use std::time::Duration;

use jiff::Timestamp;

/// Adds a duration to a time, and saturates, since a config may give any duration.
pub(crate) fn after(time: Timestamp, length: Duration) -> Timestamp {
    time.checked_add(length).unwrap_or(Timestamp::MAX)
}
