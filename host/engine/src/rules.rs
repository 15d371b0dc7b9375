//! Reads the parts of the operator's config that the guard obeys.

use std::time::Duration;

use unwedge_guard::{Budgets, Ceiling, Limit, Rules};
use unwedge_input::{Diagnostic, Field};
use unwedge_model::Waits;
use unwedge_providers::provider_names;

use crate::manifest::{read_match, read_mode, read_verbs};

/// Reads `ceiling`, `budgets`, `actions` and `notices` from the top of a config.
pub fn read_rules(config: Field<'_>) -> Result<Rules, Diagnostic> {
    let default = Rules::default();
    let actions = config.get("actions").only(&["approvalLasts", "retry", "rolloutStallsAfter", "waits"])?;
    let notices = config.get("notices").only(&["groupWait", "groupInterval"])?;
    Ok(Rules {
        ceiling: ceiling(config.get("ceiling"))?,
        budgets: budgets(config.get("budgets"))?,
        waits: waits(actions.get("waits"))?,
        retry: length(actions, "retry", default.retry)?,
        approval_lasts: length(actions, "approvalLasts", default.approval_lasts)?,
        rollout_stalls_after: length(actions, "rolloutStallsAfter", default.rollout_stalls_after)?,
        group_wait: length(notices, "groupWait", default.group_wait)?,
        group_interval: length(notices, "groupInterval", default.group_interval)?,
        ..default
    })
}

fn length(parent: Field<'_>, key: &str, default: Duration) -> Result<Duration, Diagnostic> {
    Ok(parent.get(key).bounded_duration()?.unwrap_or(default))
}

fn ceiling(field: Field<'_>) -> Result<Ceiling, Diagnostic> {
    let allow = field.only(&["mode", "allow", "scope"])?.has("allow").then(|| read_verbs(field.get("allow")));
    let scope = field.get("scope");
    // In a match, an empty list allows all. Here that would lift the ceiling just when its last entry is taken out.
    for (_, part) in scope.entries()? {
        if !part.is_present() || (part.is_list() && part.items()?.next().is_none()) {
            return Err(part.problem("is empty", "name what may be changed or, to allow nothing, set `mode: observe`"));
        }
    }
    Ok(Ceiling {
        mode: read_mode(field.get("mode"))?,
        allow: allow.transpose()?,
        scope: read_match(scope, &provider_names())?,
    })
}

fn budgets(field: Field<'_>) -> Result<Budgets, Diagnostic> {
    field.only(&[
        "window",
        "perTarget",
        "perPolicy",
        "perCluster",
        "overall",
        "cooldown",
        "together",
        "failures",
        "forgetAfter",
    ])?;
    let default = Budgets::default();
    let limit = |key| {
        field.get(key).parsed("a count or a percentage", "write it as in 5 or 20%", |text| {
            match text.strip_suffix('%') {
                Some(share) => share.trim().parse().ok().filter(|share| (1..=100).contains(share)).map(Limit::Percent),
                None => text.parse().ok().map(Limit::Count),
            }
        })
    };
    let positive = |key| {
        field
            .get(key)
            .parsed("a whole number above 0", "write it in digits", |text| text.parse().ok().filter(|it| *it > 0))
    };
    Ok(Budgets {
        window: length(field, "window", default.window)?,
        per_target: field.get("perTarget").count()?.unwrap_or(default.per_target),
        per_policy: field.get("perPolicy").count()?.unwrap_or(default.per_policy),
        per_cluster: limit("perCluster")?.unwrap_or(default.per_cluster),
        overall: limit("overall")?.unwrap_or(default.overall),
        cooldown: length(field, "cooldown", default.cooldown)?,
        together: positive("together")?.unwrap_or(default.together),
        failures: positive("failures")?.unwrap_or(default.failures),
        memory: length(field, "forgetAfter", default.memory)?,
    })
}

fn waits(field: Field<'_>) -> Result<Waits, Diagnostic> {
    field.only(&["nudge", "restart", "replace", "recycle", "atZero"])?;
    let default = Waits::default();
    Ok(Waits {
        nudge: length(field, "nudge", default.nudge)?,
        restart: length(field, "restart", default.restart)?,
        replace: length(field, "replace", default.replace)?,
        recycle: length(field, "recycle", default.recycle)?,
        at_zero: length(field, "atZero", default.at_zero)?,
    })
}
