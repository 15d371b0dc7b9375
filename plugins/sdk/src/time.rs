use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Basis, host};

/// An instant. A policy has no clock: it is handed the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    /// The last day of the year 9999, past which the host takes no time.
    const LAST: i64 = 253_402_128_000_000;

    /// From milliseconds since 1970.
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    /// Milliseconds since 1970.
    pub const fn millis(self) -> i64 {
        self.0
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.0).min(Self::LAST))
    }
}

/// The time from `earlier` to `self`, or zero if that is the later one.
impl Sub for Time {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0.saturating_sub(earlier.0).max(0))
    }
}

/// RFC 3339, in UTC.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let since_1970 = std::time::Duration::from_millis(self.0.clamp(0, Self::LAST).unsigned_abs());
        humantime::format_rfc3339_seconds(std::time::UNIX_EPOCH + since_1970).fmt(f)
    }
}

/// A time that says where it came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    /// The time.
    pub at: Time,
    /// Its origin.
    pub basis: Basis,
}

impl Moment {
    /// A time that the host saw for itself.
    pub fn observed(at: Time) -> Self {
        Self { at, basis: Basis::Observed }
    }

    /// A time that an object gives.
    pub fn reported(at: Time) -> Self {
        Self { at, basis: Basis::Reported }
    }
}

impl From<host::Moment> for Moment {
    fn from(moment: host::Moment) -> Self {
        Self { at: Time(moment.at), basis: moment.basis }
    }
}

/// A length of time, written in settings as `90s`, `25m`, `1h30m` or `30d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(i64);

impl Duration {
    /// So many seconds.
    pub const fn seconds(seconds: u32) -> Self {
        Self(seconds as i64 * 1000)
    }

    /// So many minutes.
    pub const fn minutes(minutes: u32) -> Self {
        Self(minutes as i64 * 60_000)
    }

    /// So many hours.
    pub const fn hours(hours: u32) -> Self {
        Self(hours as i64 * 3_600_000)
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 {
            return f.write_str("0s");
        }
        let mut rest = self.0;
        for (unit, millis) in [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if rest >= millis {
                write!(f, "{}{unit}", rest / millis)?;
                rest %= millis;
            }
        }
        Ok(())
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // In lower case, so that `25M` is minutes and not months.
        let text = String::deserialize(deserializer)?.to_ascii_lowercase();
        let duration = humantime::parse_duration(text.trim()).map_err(de::Error::custom)?;
        Ok(Self(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

impl JsonSchema for Duration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "unwedge-duration"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_reads_in_any_case_and_prints_as_it_is_written() {
        for (text, printed) in [("25M", "25m"), ("90s", "1m30s"), ("1h 30min", "1h30m"), ("30d", "30d"), ("0s", "0s")] {
            let duration: Duration = serde_json::from_value(text.into()).unwrap();
            assert_eq!(duration.to_string(), printed);
        }
    }

    #[test]
    fn time_saturates() {
        let forever: Duration = serde_json::from_value("900000000y".into()).unwrap();
        assert_eq!((Time(0) + forever).to_string(), "9999-12-30T00:00:00Z");
        assert_eq!(Time(0) - Time(5), Duration(0));
    }
}
