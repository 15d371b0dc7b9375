//! The OTC driver's configuration. It holds credentials in clear text, so only named keys are copied out.

use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Disk, Spec};

use crate::adapter::named;
use crate::adapters::cce;

/// Where the configuration is on the Kubernetes object, whichever API it was read from.
pub(super) const PATH: &str = "spec.genericEngineConfig.";

/// The driver's own defaults, which Rancher applies to an absent key and to an empty one.
const REGION: &str = "eu-de";
const ZONE: &str = "eu-de-01";
const VOLUME_TYPE: &str = "SATA";
const VOLUME_SIZES: [(&str, u32); 2] = [("root", 40), ("data", 100)];
const FLAVOR: &str = "s3.large.2";
const OS: &str = "EulerOS 2.9";
const POD_NETWORK: &str = "172.16.0.0/16";

pub(super) struct Config {
    pub spec: Spec,
    pub node_count: Option<u32>,
    region: Option<String>,
    region_by_zone: Option<String>,
}

/// The driver takes `rootVolumeType` and `root-volume-type` alike.
fn spelling(config: Field<'_>, key: &str) -> String {
    let hyphenated: String = key
        .chars()
        .flat_map(|c| c.is_ascii_uppercase().then_some('-').into_iter().chain([c.to_ascii_lowercase()]))
        .collect();
    let is_set = |key: &str| !matches!(config.get(key).text(), Ok(None));
    if !is_set(key) && config.has(&hyphenated) { hyphenated } else { key.to_owned() }
}

/// A driver that was added by hand has a generated name, and a new cluster has no `status.driver` yet.
pub(super) fn is_otc(config: Field<'_>, driver: Option<&str>) -> Result<bool, Diagnostic> {
    let name = config.get("driverName").lowercase()?;
    let has_own_keys = || {
        ["nodeFlavor", "clusterFlavor", "rootVolumeType", "dataVolumeType", "authUrl"]
            .iter()
            .any(|key| config.has(&spelling(config, key)))
    };
    Ok(match (driver, name.as_deref()) {
        (Some("otccce"), _) | (_, Some("otccce" | "opentelekomcloudcontainerengine")) => true,
        (None, name) => name.is_none_or(|name| name.starts_with("kd-")) && has_own_keys(),
        _ => false,
    })
}

impl Config {
    pub fn read(config: Field<'_>) -> Result<Self, Diagnostic> {
        let get = |key: &str| config.get(&spelling(config, key));
        let or = |key, default: &str| get(key).string().map(|value| value.unwrap_or_else(|| default.into()));
        let disk = |(role, size): (&str, u32)| {
            let key = spelling(config, &format!("{role}VolumeType"));
            let class = config.get(&key).text()?;
            Ok(Disk {
                role: role.into(),
                class: Some(class.unwrap_or(VOLUME_TYPE).to_uppercase()),
                size: Some(get(&format!("{role}VolumeSize")).count()?.unwrap_or(size)),
                field: format!("{PATH}{key}"),
                defaulted: class.is_none(),
            })
        };
        let spec = Spec {
            disks: VOLUME_SIZES.into_iter().map(disk).collect::<Result<_, Diagnostic>>()?,
            machine_type: Some(or("nodeFlavor", FLAVOR)?),
            zones: vec![or("availabilityZone", ZONE)?.to_lowercase()],
            image: Some(or("nodeOs", OS)?),
            versions: named([("kubernetes", get("clusterVersion"))])?,
            networks: vec![("pods".into(), or("containerNetworkCidr", POD_NETWORK)?)],
            ..Spec::default()
        };
        let region_by_zone = get("availabilityZone").text()?.and_then(cce::region_of_zone);
        Ok(Self { spec, node_count: get("nodeCount").count()?, region: get("region").lowercase()?, region_by_zone })
    }

    /// `seen` is the region that the provider's own answers name.
    pub fn region(&self, seen: Option<String>) -> String {
        self.region.clone().or(seen).or_else(|| self.region_by_zone.clone()).unwrap_or_else(|| REGION.into())
    }
}
