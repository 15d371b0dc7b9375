//! Rejects disk types that a region does not offer, and explains the errors that they cause.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unwedge_sdk::{About, Disk, Fault, Finding, Hold, Kind, Moment, Policy, Refusal, Subject, Time, Verdict};

unwedge_sdk::export!(DiskType);

/// Which disk types work where.
#[derive(Deserialize, JsonSchema)]
#[serde(default)]
struct DiskType {
    /// The types that each region offers, the one to suggest first. Other regions are not checked.
    regions: BTreeMap<String, Vec<String>>,
    /// The type to look for when the symptom is visible and the spec is not.
    suspect: String,
}

impl Default for DiskType {
    fn default() -> Self {
        Self { regions: [("eu-ch2".into(), vec!["SAS".into(), "SSD".into()])].into(), suspect: "SATA".into() }
    }
}

impl Policy for DiskType {
    const ABOUT: About = About::new("Rejects disk types that a region does not offer")
        .kinds(&[Kind::Cluster, Kind::Pool, Kind::Machine, Kind::Prerequisite])
        .verbs(&["notify", "suggest", "deny"]);

    fn validate(&self) -> Result<(), Refusal> {
        for (region, offered) in &self.regions {
            if region.contains(['*', '?']) {
                return Err(Refusal::new(&["regions", region], "is a glob", "name each region"));
            }
            if offered.is_empty() {
                return Err(Refusal::new(&["regions", region], "offers no type", "list one, or remove it"));
            }
        }
        Ok(())
    }

    fn evaluate(&self, subject: &Subject, _now: Time) -> Option<Finding> {
        if subject.holds().contains(&Hold::Deleting) {
            return None;
        }
        let mut disks = subject.disks();
        if disks.is_empty() && subject.kind() == Kind::Prerequisite {
            return None;
        }
        // A type that is not set is only a guess at the driver's default, and a node that has come up disproves it.
        if subject.has_served() && disks.iter().any(|disk| disk.defaulted) {
            disks.retain(|disk| !disk.defaulted);
            if disks.is_empty() {
                return Some(Finding::ok("has-worked", "It sets no disk type, and has had a node all the same."));
            }
        }
        let faults = subject.faults();
        let region = subject.region();
        let offer =
            self.regions.iter().find(|(name, _)| region.as_ref().is_some_and(|own| name.eq_ignore_ascii_case(own)));
        let duplicate = faults.iter().find(|fault| fault.current && fault.class == "duplicate-name");
        let refused: Vec<_> = disks.iter().filter(|disk| offer.is_some_and(|(_, types)| !is_in(types, disk))).collect();
        let finding = match (offer, duplicate) {
            (Some((region, offered)), _) if !refused.is_empty() => {
                reject(subject, region, offered, &refused, duplicate)
            }
            (_, Some(_)) => self.collision(subject, &disks, offer.is_some()),
            _ if disks.is_empty() => self.without_spec(subject, &faults, offer)?,
            (Some((region, _)), _) => return Some(Finding::ok("offered", format!("{region} offers its disk types."))),
            (None, _) => return Some(self.without_offer(region, &disks)),
        };
        let since = faults.first().and_then(|fault| fault.at).map(Moment::reported);
        let finding = if finding.verdict > Verdict::Unknown { finding.cause() } else { finding };
        Some(with_errors(finding.since(since), &faults))
    }
}

fn is_in(offered: &[String], disk: &Disk) -> bool {
    disk.class.as_ref().is_none_or(|class| offered.iter().any(|offer| offer.eq_ignore_ascii_case(class)))
}

fn reject(
    subject: &Subject,
    region: &str,
    offered: &[String],
    refused: &[&Disk],
    duplicate: Option<&Fault>,
) -> Finding {
    let describe = |disk: &&Disk| {
        let origin = if disk.defaulted { " (the driver's default, since none is set)" } else { "" };
        format!("the {} disk is {}{origin}", disk.role, disk.class.as_deref().unwrap_or_default())
    };
    let mut asked: Vec<_> = refused.iter().map(describe).collect();
    asked.dedup();
    let works = offered.iter().map(|offer| offer.to_uppercase()).collect::<Vec<_>>().join(" or ");
    let mut message = format!("This cannot work in {region}: {}. Use {works}.", asked.join(", and "));
    if duplicate.is_some() {
        message += " The 409 about a duplicate name is a symptom: the node request failed, and each retry collides \
                    with the cluster that the first attempt made. ";
        message += &remove_leftover(subject);
    } else if subject.kind() != Kind::Cluster {
        message += &format!(" A disk type cannot be edited, so create a new {} with it.", subject.kind().name());
    }
    let replacement = offered.first().map(|offer| offer.to_uppercase()).unwrap_or_default();
    let mut finding = Finding::reject("disk-type-not-offered", message).propose("notify");
    for disk in refused {
        let class = disk.class.clone().unwrap_or_default();
        let seen = if disk.defaulted { format!("not set, so {class}") } else { class.clone() };
        finding = finding.evidence(&disk.field, seen).suggest(&disk.field, class, &replacement);
    }
    finding
}

fn remove_leftover(subject: &Subject) -> String {
    let backing = subject.linked("backing").into_iter().next();
    let id = backing.and_then(|cluster| cluster.uid()).map(|uid| format!(" (id {uid})")).unwrap_or_default();
    let name = subject.name();
    format!("The loop ends only when the leftover CCE cluster {name}{id} is deleted too; check first that it is empty.")
}

fn with_errors(finding: Finding, faults: &[Fault]) -> Finding {
    match faults {
        [] => finding,
        [only] => finding.evidence("error", &only.message),
        [first, .., last] => finding.evidence("first error", &first.message).evidence("last error", &last.message),
    }
}

impl DiskType {
    /// The 409 where the spec does not show its cause. Any failed node request ends the same way.
    fn collision(&self, subject: &Subject, disks: &[Disk], is_checked: bool) -> Finding {
        let cause = if disks.is_empty() {
            let suspect = &self.suspect;
            let gap = subject.gap("spec").unwrap_or_default();
            format!("Check whether a disk type is {suspect} or not set, which some regions refuse. {gap}")
        } else if !is_checked {
            let region = subject.region().unwrap_or("its region".into());
            format!(
                "Its disk types were not checked, since this policy's `regions` lacks {region}. Look for the first error in the provisioning log."
            )
        } else {
            "No disk type in its spec is known to be refused. Unless you have just corrected one, look for the first \
             error in the provisioning log."
                .into()
        };
        let message = format!(
            "Creation keeps failing with a 409 about a duplicate name. That is a symptom: an earlier step failed, \
             and each retry collides with the cluster that the first attempt made. {} {}",
            cause.trim_end(),
            remove_leftover(subject),
        );
        Finding::wedged("duplicate-name-loop", message).propose("notify")
    }

    /// A cluster that is still being built, whose spec was not supplied.
    fn without_spec(
        &self,
        subject: &Subject,
        faults: &[Fault],
        offer: Option<(&String, &Vec<String>)>,
    ) -> Option<Finding> {
        let gap = subject.gap("spec").filter(|_| !subject.has_served())?;
        let Some(quota) = faults.iter().find(|fault| fault.current && fault.class == "volume-quota") else {
            return Some(Finding::unknown("not-observed", format!("Its disk types are unknown. {gap}")));
        };
        let offered = offer.map(|(region, types)| format!(" {region} offers only {}.", types.join(" and ")));
        let message = format!(
            "The provider refused its disks with {}, which means a full quota or a type that is not offered.{} Check \
             whether a disk type is {} or not set. {gap}",
            quota.code.as_deref().unwrap_or("a quota error"),
            offered.unwrap_or_default(),
            self.suspect,
        );
        Some(Finding::warn("disks-refused", message).propose("notify"))
    }

    fn without_offer(&self, region: Option<String>, disks: &[Disk]) -> Finding {
        let refusing = self.regions.iter().find(|(_, offered)| !disks.iter().all(|disk| is_in(offered, disk)));
        match (region, refusing) {
            (Some(region), _) => {
                Finding::ok("not-checked", format!("No disk type is known to be refused in {region}."))
            }
            (None, None) => Finding::ok("offered", "Every listed region offers its disk types."),
            (None, Some((refusing, _))) => Finding::unknown(
                "not-observed",
                format!(
                    "Its region is unknown, and {refusing} would refuse its disk types. Supply its cluster or one of \
                     its nodes, whose zone names the region."
                ),
            ),
        }
    }
}
