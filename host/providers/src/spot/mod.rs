//! Rackspace Spot (`ngpc.rxt.io`): cloudspaces, their pools, and the server classes that pools bid on.

mod cloudspace;
mod pool;
mod recycle;

use unwedge_input::{Diagnostic, Object};
use unwedge_model::{Fault, Hint, Kind, Subject};

use crate::adapter::{Adapter, Body, Watch};
use crate::credentials::Credentials;
use crate::hints::{Case, object, on};
use crate::record::{Meta, Record, Type, is, named};

const PROVIDER: &str = "rackspace-spot";
const GROUP: &str = "ngpc.rxt.io";
const VERSION: &str = "ngpc.rxt.io/v1";

static SERVER_CLASS: Type = Type::new(GROUP, "ServerClass", "serverclasses.ngpc.rxt.io", read_server_class);

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&cloudspace::CLOUDSPACE, &pool::SPOT, &pool::ON_DEMAND, &SERVER_CLASS],
    watches: &[
        Watch::of(&cloudspace::CLOUDSPACE, VERSION),
        Watch::of(&pool::SPOT, VERSION),
        Watch::of(&pool::ON_DEMAND, VERSION),
        Watch::of(&SERVER_CLASS, VERSION),
    ],
    admits: &[
        (&cloudspace::CLOUDSPACE, &[Kind::Cluster, Kind::Pool]),
        (&pool::SPOT, &[Kind::Pool]),
        (&pool::ON_DEMAND, &[Kind::Pool]),
    ],
    claim: Some(pool::claim),
    hints,
    act: Some(recycle::procedure),
};

struct ServerClass {
    region: Option<String>,
    market_price: Option<f64>,
    least_bid: Option<f64>,
    availability: Option<String>,
    in_stock: Option<u32>,
    attributes: Vec<(String, String)>,
}

impl Body for ServerClass {}

impl ServerClass {
    /// Why a pool that has not won all that it asks for cannot, where its class shows that.
    fn obstacle(&self, pool: &Subject) -> Option<Fault> {
        let (name, has_won) = (pool.spec.machine_type.as_ref()?, pool.counts.granted > Some(0));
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

fn read_server_class(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Diagnostic> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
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
    Ok(Meta { namespace: String::new(), ..Meta::read(&SERVER_CLASS, object.body)? }.with(class))
}

/// No cure is known, and deleting a cloudspace destroys what support needs to see.
fn hints(case: &Case<'_>) -> Vec<Hint> {
    vec![evidence_hint(case.subject, case.parent().filter(|parent| parent.kind == Kind::Cluster))]
}

fn evidence_hint(subject: &Subject, cloudspace: Option<&Subject>) -> Hint {
    let also = cloudspace.map(|cloudspace| format!(" {}", object(cloudspace))).unwrap_or_default();
    Hint::new("save the evidence for a support ticket", format!("{}{also} -o yaml", on(subject, "get")))
}
