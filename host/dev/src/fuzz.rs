//! A seeded fuzzer that spoils sound inputs. `UNWEDGE_FUZZ` multiplies its rounds, and `UNWEDGE_SEED` picks others.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use fastrand::Rng;

/// Pieces that parsers treat apart, and values at the ends of their ranges.
pub const PIECES: &[&str] = &[
    "",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "\"",
    "'",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    ": ",
    "- ",
    "#",
    "---\n",
    "```",
    "&a ",
    "*a",
    "<<: ",
    "|\n",
    "? ",
    "!!x ",
    "null",
    "true",
    "é",
    "İ",
    "\u{feff}",
    "\u{202e}",
    "\\ud800",
    "-1",
    "0",
    "1e999",
    "NaN",
    "0.5",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "99999999999999999999",
    "9999-12-30T22:00:00Z",
    "-009999-01-02T02:00:00Z",
    "0001-01-01T00:00:00Z",
    " +0000 UTC",
    "292277026596y",
    "2562047788015215h",
    "CCE.",
    "CCE.0140900é",
    "://",
    "../",
    "token=",
    "* ",
    "items",
    "List",
];

/// A few changes to a text.
pub fn spoil(seed: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = seed.to_vec();
    for _ in 0..rng.usize(1..4) {
        let from = rng.usize(..=bytes.len());
        let to = bytes.len().min(from + rng.usize(..8).pow(rng.u32(..3)));
        let piece = PIECES[rng.usize(..PIECES.len())].bytes();
        let elsewhere = rng.usize(..=seed.len());
        match rng.u8(..12) {
            0 => bytes.truncate(from),
            1 => bytes.insert(from, rng.u8(..)),
            2 => bytes = bytes.iter().flat_map(|byte| [*byte, 0]).collect(),
            3 | 4 => _ = bytes.splice(from..to, seed[elsewhere..].iter().copied().take(rng.usize(..60))),
            5 | 6 => _ = bytes.splice(from..from, piece),
            _ => _ = bytes.splice(from..to, piece),
        }
    }
    bytes
}

/// Gives `check` what `make` makes. It says whether the input was accepted, and some have to be and some not.
pub fn rounds(count: u64, mut make: impl FnMut(&mut Rng) -> Vec<u8>, mut check: impl FnMut(&[u8]) -> bool) {
    let number = |name| std::env::var(name).ok().and_then(|text| text.parse::<u64>().ok());
    let count = count * number("UNWEDGE_FUZZ").unwrap_or(1);
    let first = number("UNWEDGE_SEED").unwrap_or(0) << 32;
    let mut accepted = 0;
    for round in first..first + count {
        let input = make(&mut Rng::with_seed(round));
        accepted += u64::from(catch_unwind(AssertUnwindSafe(|| check(&input))).unwrap_or_else(|panic| {
            eprintln!("round {round}: {}", input.escape_ascii());
            resume_unwind(panic)
        }));
    }
    println!("{count} inputs, {accepted} accepted");
    assert!(0 < accepted && accepted < count, "the inputs try only one side");
}

/// Spoils one of these seeds each time.
pub fn one_of(seeds: Vec<Vec<u8>>) -> impl Fn(&mut Rng) -> Vec<u8> {
    move |rng| spoil(&seeds[rng.usize(..seeds.len())], rng)
}
