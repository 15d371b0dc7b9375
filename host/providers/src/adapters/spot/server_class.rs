//! A class of server that pools bid on.

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Fault, Subject};

use super::kinds::SERVER_CLASS;
use crate::adapter::{Meta, ReadContext, Record, Resource, is, named};

pub(super) struct ServerClass {
    pub region: Option<String>,
    pub market_price: Option<f64>,
    pub least_bid: Option<f64>,
    pub availability: Option<String>,
    pub in_stock: Option<u32>,
    pub attributes: Vec<(String, String)>,
}

pub(super) fn read(object: Object<'_>, _: &mut ReadContext<'_>) -> Result<Option<Record>, Diagnostic> {
    let spec = object.body.get("spec");
    let status = object.body.get("status");
    let class = ServerClass {
        region: spec.get("region").lowercase()?,
        market_price: status.get("spotPricing").get("marketPricePerHour").price()?,
        least_bid: spec.get("minBidPricePerHour").price().unwrap_or_default(),
        availability: spec.get("availability").lowercase()?,
        in_stock: status.get("available").count().unwrap_or_default(),
        attributes: named([
            ("class-availability", spec.get("availability")),
            ("class-available", status.get("available")),
            ("class-minimum-bid", spec.get("minBidPricePerHour")),
        ])?,
    };
    Ok(Meta { namespace: Default::default(), ..Meta::read(&SERVER_CLASS, object.body)? }.with(class))
}

impl Resource for ServerClass {}

impl ServerClass {
    /// Why a pool that has not won all that it asks for cannot, where its class shows that.
    pub fn obstacle(&self, pool: &Subject) -> Option<Fault> {
        let name = pool.spec.machine_type.as_ref()?;
        let has_won = pool.counts.granted > Some(0);
        let is_outbid = pool.spec.bid_price.zip(self.market_price).is_some_and(|(bid, market)| bid <= market);
        let (class, message) =
            match (self.region.as_ref().zip(pool.region.as_ref()), pool.spec.bid_price.zip(self.least_bid)) {
                (Some((own, wanted)), _) if own != wanted && !has_won => {
                    ("not-offered", format!("{name} is a class of {own}, and not of {wanted}."))
                }
                (_, Some((bid, least))) if bid < least && !has_won => {
                    ("invalid", format!("Its bid of {bid} is below the least for {name}, {least}."))
                }
                _ if is(&self.availability, "unavailable") => ("sold-out", format!("{name} is marked unavailable.")),
                _ if self.in_stock == Some(0) && !is_outbid => ("sold-out", format!("{name} has no server available.")),
                _ => return None,
            };
        Some(Fault::new(class, message))
    }
}
