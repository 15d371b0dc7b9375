use jiff::Timestamp;

use crate::Moment;

/// What a subject asks for, with the provider's defaults resolved.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// Root and data disks.
    pub disks: Vec<Disk>,
    /// The provider's flavor, server class or instance type.
    pub machine_type: Option<String>,
    /// Availability zones.
    pub zones: Vec<String>,
    /// The operating system or its image.
    pub image: Option<String>,
    /// Versions by component, such as `kubernetes`.
    pub versions: Vec<(String, String)>,
    /// CIDRs by role, such as `pods`.
    pub networks: Vec<(String, String)>,
    /// The bid for one machine and hour.
    pub bid_price: Option<f64>,
    /// What one machine and hour costs now.
    pub market_price: Option<f64>,
    /// What a prerequisite is for, such as `bootstrap-secret`.
    pub role: Option<String>,
    /// What a prerequisite should be built from, beside what it was built from.
    pub revisions: Vec<Revision>,
    /// Since when the wanted revision has been wanted.
    pub wanted_since: Option<Moment>,
    /// When the host first saw that it is not what is wanted.
    pub flaw_watched: Option<Timestamp>,
    /// When a prerequisite stops working.
    pub expires: Option<Timestamp>,
}

/// One disk of a machine or its template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disk {
    /// `root` or `data`.
    pub role: String,
    /// The provider's type, in upper case.
    pub class: Option<String>,
    /// The size in GB.
    pub size: Option<u32>,
    /// The path of the field that sets the type.
    pub field: String,
    /// Whether the type is the provider's default, because the field is absent or empty.
    pub defaulted: bool,
}

/// One respect in which a prerequisite can be out of date.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision {
    /// What is compared, such as `revision` or `profile version`.
    pub aspect: String,
    /// The value that its owner wants, if known.
    pub wanted: Option<String>,
    /// The value that it carries, if any.
    pub actual: Option<String>,
}
