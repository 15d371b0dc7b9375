//! A team's own policy: warn while a spot pool still has its machines, but the market has nearly caught up.

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Finding, Kind, Policy, Subject, Time};

unwedge_sdk::export!(BidMargin);

/// The fields are the settings. Their types and comments become the schema that the host checks.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct BidMargin {
    /// How far above the market price a bid should be, in percent.
    least_percent: u32,
}

impl Default for BidMargin {
    fn default() -> Self {
        Self { least_percent: 25 }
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
        let safe = market * (1.0 + f64::from(self.least_percent) / 100.0);
        if bid >= safe {
            return Some(Finding::ok("safe", "The bid is well above the market."));
        }
        let message = format!("The bid is less than {}% above the market. Raise it.", self.least_percent);
        let finding = Finding::warn("thin-margin", message).evidence("price", format!("bid {bid}, market {market}"));
        Some(finding.suggest("spec.bidPrice", bid.to_string(), format!("{safe:.3}")))
    }
}
