//! What the clouds' errors mean, as controllers pass them on.

use jiff::Timestamp;
use unwedge_model::{Condition, Fault};

/// Text in lower case, by class. The first that fits wins, so the codes that a cloud wraps others in come last.
const SIGNS: &[(&str, &[&str])] = &[
    (
        "throttled",
        &["requestlimitexceeded", "ratelimitexceeded", "rate_limit_exceeded", "throttling", "toomanyrequests"],
    ),
    (
        "quota",
        &[
            "quota",
            "vcpulimitexceeded",
            "instancelimitexceeded",
            "maxspotinstancecount",
            "resource_limit_exceeded",
            "insufficientfreeaddresses",
            "maxfleetcountexceeded",
        ],
    ),
    ("outbid", &["spotmaxpricetoolow"]),
    ("denied", &["authfailure", "unauthorizedoperation", "invalid credentials"]),
    // A fleet request tries many types and zones at once, and may come through on one that is only sold out.
    ("sold-out", &["insufficientinstancecapacity", "zonal shift"]),
    ("prerequisite-not-ready", &["resolving nodeclass"]),
    (
        "invalid",
        &[
            "validating minvalues",
            "aminotfound",
            "securitygroupsubnetvpcmismatch",
            "userdatasizelimitexceeded",
            "freetierineligible",
        ],
    ),
    (
        "not-offered",
        &[
            "is not supported in your requested availability zone",
            "the requested configuration is currently not supported",
            "nocompatibleinstancetypes",
            "skunotavailable",
            "does not exist in zone",
            "unsupported location",
            "invalidinstancetype",
        ],
    ),
    (
        "sold-out",
        &[
            "insufficientcapacity",
            "insufficient capacity",
            "unfulfillablecapacity",
            "resource_pool_exhausted",
            "does not have enough resources available",
            "overconstrained",
            "allocationfailed",
            "resource_unavailable",
            "no valid host was found",
        ],
    ),
    ("invalid", &["invalidconfiguration", "invalidparameter", "invalidamiid", "invalidsubnetid", "invalidkeypair"]),
];

const COMPLAINTS: [&str; 12] = [
    "fail",
    "error",
    "denied",
    "unauthorized",
    "forbidden",
    "invalid",
    "cannot",
    "unable",
    "exceed",
    "timed out",
    "does not exist",
    "no available",
];

pub(crate) fn classify(text: &str) -> &'static str {
    // machine-controller's providers wrap any error in this, a 503 too.
    let text = text.to_lowercase().replace("error of type = invalidconfiguration", "");
    // Beside a hyphen it is a part of somebody's name, as in `quota-service-7f9`.
    let has = |sign: &&str| {
        text.match_indices(sign).any(|(at, _)| !text[..at].ends_with('-') && !text[at + sign.len()..].starts_with('-'))
    };
    SIGNS.iter().find(|(_, signs)| signs.iter().any(has)).map_or("other", |(class, _)| class)
}

/// A controller's reason and message, of which either may be empty.
pub(crate) fn fault(reason: &str, message: &str, at: Option<Timestamp>) -> Fault {
    Fault {
        class: classify(&format!("{reason} {message}")).into(),
        code: (!reason.is_empty()).then(|| reason.into()),
        message: if message.is_empty() { reason } else { message }.into(),
        at,
        current: true,
    }
}

/// A condition that is as false while all goes well as when it does not. Only its words tell.
pub(crate) fn progress(condition: &Condition) -> Fault {
    let own = fault(&condition.reason, &condition.message, condition.since);
    let text = format!("{} {}", condition.reason, condition.message).to_lowercase();
    let is_error = own.class != "other" || COMPLAINTS.iter().any(|word| text.contains(word));
    if is_error { own } else { Fault { class: Fault::PENDING.into(), ..own } }
}

/// A controller's word that an error will not pass by itself, and with it what that error means, if that is known.
pub(crate) fn terminal(reason: Option<String>, message: Option<String>) -> Vec<Fault> {
    let Some(message) = message.or(reason.clone()) else { return Vec::new() };
    let own = fault(&reason.unwrap_or_default(), &message, None);
    let meaning = (own.class != "other").then(|| Fault { code: None, ..own.clone() });
    [Fault { class: "terminal".into(), ..own }].into_iter().chain(meaning).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_is_classed_by_its_words_and_not_by_a_name_in_it() {
        for (text, class) in [
            ("SkuNotAvailable: The requested VM size is currently not available in location", "not-offered"),
            ("Machine type with name 'a3' does not exist in zone 'europe-west1-b'", "not-offered"),
            ("OverconstrainedZonalAllocationRequest", "sold-out"),
            ("InsufficientFreeAddressesInSubnet", "quota"),
            ("Quota 'CPUS' exceeded", "quota"),
            ("An error of type = InvalidConfiguration, with message = googleapi: Error 503", "other"),
            ("An error of type = InvalidConfiguration, with message = rejected due to invalid credentials", "denied"),
            ("insufficient capacity, AuthFailure.ServiceLinkedRoleCreationNotPermitted", "denied"),
            ("insufficient capacity, truncating instance types, validating minValues", "invalid"),
            ("m7i is not supported in your requested Availability Zone; InsufficientInstanceCapacity", "sold-out"),
            ("m7i is not supported in your requested Availability Zone", "not-offered"),
            ("AMINotFound", "invalid"),
            ("Waiting for AWSMachine quota-svc-7f9", "other"),
        ] {
            assert_eq!(super::classify(text), class, "{text}");
        }
    }
}
