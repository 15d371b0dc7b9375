//! Rackspace Spot (`ngpc.rxt.io`): cloudspaces, their pools, and the server classes that pools bid on.

mod cloudspace;
mod pool;

use unwedge_input::{Object, Problem};
use unwedge_model::Kind;

use crate::adapter::{Adapter, Body, Watch};
use crate::credentials::Credentials;
use crate::record::{Meta, Record, Type, named};
use crate::steps::{Case, Step, object, on};

const PROVIDER: &str = "rackspace-spot";
const GROUP: &str = "ngpc.rxt.io";

static SERVER_CLASS: Type = Type::new(GROUP, "ServerClass", "serverclasses.ngpc.rxt.io", read_server_class).context();

pub(crate) static ADAPTER: Adapter = Adapter {
    provider: PROVIDER,
    types: &[&cloudspace::CLOUDSPACE, &pool::SPOT, &pool::ON_DEMAND, &SERVER_CLASS],
    watches: &[
        Watch::of(&cloudspace::CLOUDSPACE, "ngpc.rxt.io/v1"),
        Watch::of(&pool::SPOT, "ngpc.rxt.io/v1"),
        Watch::of(&pool::ON_DEMAND, "ngpc.rxt.io/v1"),
        Watch::of(&SERVER_CLASS, "ngpc.rxt.io/v1"),
    ],
    claim: Some(pool::claim),
    steps,
};

struct ServerClass {
    region: Option<String>,
    market_price: Option<f64>,
    attributes: Vec<(String, String)>,
}

impl Body for ServerClass {}

fn read_server_class(object: Object<'_>, _: &mut Credentials) -> Result<Option<Record>, Problem> {
    let (spec, status) = (object.body.get("spec"), object.body.get("status"));
    let class = ServerClass {
        region: spec.get("region").lowercase()?,
        market_price: status.get("spotPricing").get("marketPricePerHour").price()?,
        attributes: named([
            ("class-availability", spec.get("availability")),
            ("class-available", status.get("available")),
            ("class-minimum-bid", spec.get("minBidPricePerHour")),
        ])?,
    };
    Ok(Meta { namespace: String::new(), ..Meta::read(&SERVER_CLASS, object.body)? }.with(class))
}

/// No cure is known, and deleting a cloudspace destroys what support needs to see.
fn steps(case: &Case<'_>) -> Vec<Step> {
    let cloudspace = case.parent().filter(|parent| parent.kind == Kind::Cluster);
    let also = cloudspace.map(|cloudspace| format!(" {}", object(cloudspace))).unwrap_or_default();
    vec![Step::new("save the evidence for a support ticket", format!("{}{also} -o yaml", on(case.subject, "get")))]
}
