use unwedge_input::{Diagnostic, Field};
use unwedge_model::{Disk, Spec};

use crate::redact::Credentials;

/// A node's spec, which is also a pool's template.
pub(super) fn read(node: Field<'_>, credentials: &mut Credentials) -> Result<Spec, Diagnostic> {
    credentials.collect(node.get("login"));
    let root = node.get("rootVolume");
    let volumes = root.is_present().then_some(("root", root)).into_iter();
    let disk = |(role, volume): (&str, Field<'_>)| {
        Ok(Disk {
            role: role.into(),
            class: volume.get("volumetype").text()?.map(str::to_uppercase),
            size: volume.get("size").count()?,
            field: format!("{}.volumetype", volume.path()),
            defaulted: false,
        })
    };
    let volumes = volumes.chain(node.get("dataVolumes").items()?.map(|volume| ("data", volume)));
    Ok(Spec {
        disks: volumes.map(disk).collect::<Result<_, Diagnostic>>()?,
        machine_type: node.get("flavor").string()?,
        zones: node.get("az").lowercase()?.into_iter().filter(|zone| zone != "random").collect(),
        image: node.get("os").string()?,
        ..Spec::default()
    })
}

pub(super) fn region(spec: &Spec) -> Option<String> {
    spec.zones.iter().find_map(|zone| region_of_zone(zone))
}

/// `eu-de-01` is in `eu-de`, and `eu-ch2a` in `eu-ch2`.
pub(crate) fn region_of_zone(zone: &str) -> Option<String> {
    let numbered = zone.trim_end_matches(|c: char| c.is_ascii_digit()).strip_suffix('-');
    let lettered = || {
        zone.strip_suffix(|c: char| c.is_ascii_alphabetic()).filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit()))
    };
    numbered.or_else(lettered).map(str::to_lowercase)
}
