use jiff::Timestamp;

/// The fix for a time that [`parse_time`] refuses.
pub const TIME_FORMAT: &str = "write it with its offset, as in 2026-08-22T01:20:00Z";

/// Reads RFC 3339 with any offset, or Go's default form, which CCE uses: `2020-02-02 07:37:24.005 +0000 UTC`.
///
/// A time without an offset is refused, since a guess would move every deadline by hours.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| {
        let mut words = text.split_whitespace();
        let date = words.next()?;
        let time = words.next()?;
        let zone = words.next()?;
        let offset = if zone.eq_ignore_ascii_case("UTC") { "Z" } else { zone };
        format!("{date}T{time}{offset}").parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant_agrees() {
        let instant = Timestamp::from_second(1_787_361_600).ok();
        for text in [
            "2026-08-22T01:20:00Z",
            " 2026-08-22t01:20:00z",
            "2026-08-22 01:20:00+00:00",
            "2026-08-22T07:05:00.000+05:45",
            "2026-08-21T17:20:00-08:00",
            "2026-08-22T01:20:00-00:00",
            "2026-08-22 01:20:00.000000000 +0000 UTC",
            "2026-08-22 09:20:00 +0800 CST",
            "2026-08-22 01:20:00 UTC",
        ] {
            assert_eq!(parse_time(text), instant, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_time_is_refused() {
        for text in ["2026-08-22T01:20:00", "2026-08-22", "08/22/2026 01:20", "2026-08-22 01:20:00 CST", "soon"] {
            assert_eq!(parse_time(text), None, "{text}");
        }
    }
}
