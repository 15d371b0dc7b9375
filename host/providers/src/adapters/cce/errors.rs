//! Digs CCE's codes out of the prose that other programs wrap them in.

use jiff::Timestamp;
use serde::Deserialize;
use unwedge_model::Fault;

#[derive(Deserialize)]
struct ErrorBody {
    message: Option<String>,
    #[serde(rename = "errorMessage")]
    error_message: Option<String>,
    error_msg: Option<String>,
}

pub(crate) fn fault(text: &str, at: Option<Timestamp>) -> Fault {
    let code = text.match_indices("CCE.").find_map(|(start, _)| {
        text.get(start..start + 12).filter(|code| code.bytes().skip(4).all(|byte| byte.is_ascii_digit()))
    });
    Fault { code: code.map(Into::into), at, ..Fault::new(Fault::OTHER, condense(text, code).unwrap_or(text.into())) }
}

/// The prose, then the code and message of the JSON body that follows it.
fn condense(text: &str, code: Option<&str>) -> Option<String> {
    let (prose, json) = text.split_at(text.find('{')?);
    let body: ErrorBody = serde_json::Deserializer::from_str(json).into_iter().next()?.ok()?;
    let message = body.message.or(body.error_msg).or(body.error_message)?;
    let parts = [prose.trim_end_matches([':', ' ', '\n', '\r']), code.unwrap_or_default(), &message];
    Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "))
}

/// The region in an endpoint such as `https://cce.eu-de.otc.t-systems.com`.
pub(crate) fn region_in_url(text: &str) -> Option<String> {
    let host = text.split_once("://")?.1.split(['/', ' ']).next()?.to_lowercase();
    host.ends_with(".otc.t-systems.com").then(|| host.split('.').nth(1).map(Into::into)).flatten()
}
