//! Settings, with other values for some regions: warn while a spot pool still has its machines, but the market has
//! nearly caught up.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Kind, Policy, Subject, Time, in_force};

unwedge_sdk::export!(BidMargin);

/// The fields are the settings. Their types and comments become the schema that the host checks.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct BidMargin {
    /// How far above the market price a bid should be, in percent.
    least_percent: u32,
    /// The same, for regions whose market swings more or less.
    regions: BTreeMap<String, u32>,
}

impl Default for BidMargin {
    fn default() -> Self {
        Self { least_percent: 25, regions: BTreeMap::new() }
    }
}

impl Policy for BidMargin {
    const ABOUT: About = About::new("Warns before a spot pool is outbid").kinds(&[Kind::Pool]).verbs(&["suggest"]);

    fn evaluate(&self, pool: &Subject, _now: Time) -> Option<Finding> {
        // A pool without a bid is none of this policy's business.
        let bid = pool.bid_price()?;
        let Some(market) = pool.market_price() else {
            return Some(Finding::unknown("no-price", "The market price is unknown. Add the pool's ServerClass."));
        };
        let percent = pool.region().and_then(|region| self.regions.get(&region).copied()).unwrap_or(self.least_percent);
        // Only the policy knows which value won. This tells `unwedge explain`.
        in_force("leastPercent", percent);
        let safe = market * (1.0 + f64::from(percent) / 100.0);
        if bid >= safe {
            return Some(Finding::ok("safe", "The bid is well above the market."));
        }
        let finding =
            Finding::warn("thin-margin", format!("The bid is less than {percent}% above the market. Raise it."));
        Some(finding.suggest("spec.bidPrice", bid.to_string(), format!("{safe:.3}")))
    }
}
