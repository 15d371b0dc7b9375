//! Seeded random histories, with policies that propose anything, against a checker that shares no code with the guard.
//!
//! `UNWEDGE_HISTORIES` sets how many are run, and `UNWEDGE_SEED` the first seed.

mod checker;
mod history;
mod things;

use std::collections::BTreeMap;

#[test]
fn no_history_breaks_a_rule_and_a_lone_fault_is_acted_on() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (first, count) = (number("UNWEDGE_SEED", 0), number("UNWEDGE_HISTORIES", 300));
    let mut met = BTreeMap::<String, u64>::new();
    for seed in first..first + count {
        for what in history::play(seed) {
            *met.entry(what).or_default() += 1;
        }
    }
    println!("{count} histories met: {met:?}");
    // A run in which nothing came close to a rule would prove nothing.
    let wanted = "nudge restart regenerate replace recycle helped did-not-help failed approved undeclared unrelated observe \
        not-allowed needs-approval dismissed unconfirmed ceiling-mode ceiling-verb ceiling-scope not-observed time-assumed \
        target-paused target-deleting control-plane-down opted-out own-timeout serving control-plane rollout target-changed budget cooldown futile \
        probe-running probe-failed busy paused silenced";
    let missed: Vec<_> = wanted.split(' ').filter(|what| count >= 300 && !met.contains_key(*what)).collect();
    assert!(missed.is_empty(), "no history met {missed:?}");
}
