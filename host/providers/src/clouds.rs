//! What the clouds' errors mean, as controllers pass them on.

use jiff::Timestamp;
use unwedge_model::Fault;

/// Text in lower case, by class. The first that fits wins, so the codes that a cloud wraps others in come last.
const SIGNS: [(&str, &[&str]); 6] = [
    (
        "throttled",
        &["requestlimitexceeded", "ratelimitexceeded", "rate_limit_exceeded", "throttling", "toomanyrequests"],
    ),
    (
        "quota",
        &["quota", "vcpulimitexceeded", "instancelimitexceeded", "maxspotinstancecount", "resource_limit_exceeded"],
    ),
    ("outbid", &["spotmaxpricetoolow"]),
    ("not-offered", &["is not supported in your requested availability zone", "nocompatibleinstancetypes"]),
    (
        "sold-out",
        &[
            "insufficientinstancecapacity",
            "insufficientcapacity",
            "insufficient capacity",
            "unfulfillablecapacity",
            "resource_pool_exhausted",
            "allocationfailed",
            "resource_unavailable",
            "no valid host was found",
        ],
    ),
    ("invalid", &["invalidconfiguration", "invalidparameter", "invalidamiid", "invalidsubnetid", "invalidkeypair"]),
];

pub(crate) fn classify(text: &str) -> &'static str {
    let text = text.to_lowercase();
    SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| text.contains(sign))).map_or("other", |(class, _)| class)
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

/// A controller's word that it has given up, and with it what that error means, if that is known.
pub(crate) fn terminal(reason: Option<String>, message: Option<String>) -> Vec<Fault> {
    let Some(message) = message.or(reason.clone()) else { return Vec::new() };
    let own = fault(&reason.unwrap_or_default(), &message, None);
    let meaning = (own.class != "other").then(|| Fault { code: None, ..own.clone() });
    [Fault { class: "terminal".into(), ..own }].into_iter().chain(meaning).collect()
}
