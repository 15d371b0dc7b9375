//! Rule 5: the objects on the server have to be the ones that the policy evaluated.

use unwedge_model::StepKind;

use super::input::DecisionInput;
use crate::refusal::Refusal;

pub(super) fn check_live(input: &DecisionInput<'_>) -> Option<Refusal> {
    let DecisionInput { proposal, rules, checks, .. } = *input;
    let source = proposal.source();
    if rules.sources.as_ref().is_some_and(|writable| writable.get(source) != Some(&true)) {
        return Some(Refusal::Unreachable { why: format!("the source {source} can only be read") });
    }
    let live_objects = match checks.live.as_ref()? {
        Ok(objects) => objects,
        Err(why) => return Some(Refusal::Unreachable { why: why.clone() }),
    };
    for (position, (_, object)) in proposal.procedure.as_ref().ok()?.checks().enumerate() {
        let live = live_objects.get(position).and_then(Option::as_ref);
        if let Some(how) = object.difference(live, StepKind::Change) {
            return Some(Refusal::TargetChanged { how });
        }
    }
    None
}
