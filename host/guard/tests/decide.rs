//! Each refusal of rules 1 to 5, caused by one edit to a case that is allowed.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use unwedge_guard::{
    Approval, Attribution, Checks, Controls, Decision, DecisionInput, Limit, Mode, PeerPlan, PolicyGrants,
    PolicyResult, Proposal, ProposedAction, Refusal, Rules, decide,
};
use unwedge_model::{
    Action, Counts, Finding, Hold, Kind, Link, LiveObject, Moment, ObjectRef, Op, Procedure, Shortfall, Step, StepKind,
    Subject, SubjectGraph, TenantScope, Verb, Verdict,
};

const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

/// A policy proposes to replace a machine that is not ready.
struct Case {
    pool: Subject,
    machine: Subject,
    node: Subject,
    template: Subject,
    author: PolicyGrants,
    verdict: Verdict,
    action: Action,
    is_unproven: bool,
    queried_in_part: bool,
    approval: Option<Approval>,
    checks: Checks,
    rules: Rules,
    controls: Controls,
    others: Vec<Subject>,
    peer_plans: Vec<PeerPlan>,
}

/// A change to the allowed case.
type Edit = fn(&mut Case);

fn subject(kind: Kind, name: &str, parent: Option<&Subject>) -> Subject {
    Subject {
        id: format!("provider/source/{}/{name}", kind.name()).into(),
        uid: Some(format!("uid-{name}").into()),
        kind,
        name: name.into(),
        namespace: Some("team".into()),
        counts: Counts { ready: Some(0), ..Counts::default() },
        parent: parent.map(|parent| parent.id.clone()),
        ..Subject::default()
    }
}

fn deleted_object() -> ObjectRef {
    ObjectRef { uid: Some("uid-web-1".into()), ..ObjectRef::named("v1", "machines", "team", "web-1") }
}

fn minutes_from_now(minutes: i64) -> Timestamp {
    NOW + SignedDuration::from_mins(minutes)
}

fn approval(until: Timestamp) -> Option<Approval> {
    Some(Approval {
        attribution: Attribution { by: "ann".into(), proven_by: None, reason: String::new(), at: NOW },
        until,
    })
}

fn start_rollout(case: &mut Case, at: Timestamp) {
    case.pool.holds.push(Hold::Rollout);
    case.pool.shortfall = Some(Shortfall::since(Some(Moment::observed(at))));
}

impl Case {
    fn allowed() -> Self {
        let pool = subject(Kind::Pool, "web", None);
        let template = subject(Kind::Prerequisite, "template", Some(&pool));
        let mut machine = subject(Kind::Machine, "web-1", Some(&pool));
        machine.link(Link::NEEDS, &template.id);
        Self {
            node: subject(Kind::Node, "node-1", Some(&machine)),
            pool,
            machine,
            template,
            author: PolicyGrants {
                policy: "policy".into(),
                digest: "sha256:0".into(),
                mode: Mode::Enforce,
                allow: vec![Verb::Replace],
                declared: vec!["replace".into()],
                tenant: None,
                is_object: false,
            },
            verdict: Verdict::Wedged,
            action: Action { verb: "replace".into(), target: None, change: None },
            is_unproven: false,
            queried_in_part: false,
            approval: None,
            checks: Checks { confirmed: Some(true), live: Some(Ok(vec![Some(deleted_object().as_unchanged())])) },
            rules: Rules::default(),
            controls: Controls::default(),
            others: Vec::new(),
            peer_plans: Vec::new(),
        }
    }

    fn decide(self) -> Decision {
        let subject_id = self.machine.id.clone();
        let stranger = subject(Kind::Machine, "stranger", None);
        let graph = SubjectGraph::new(
            [vec![self.pool, self.machine, self.node, self.template, stranger], self.others].concat(),
        );
        let index_of = |id: &str| graph.find(id).expect("the case has this subject");
        let result = PolicyResult {
            author: &self.author,
            finding: &Finding::new(self.verdict, "stuck", "It is stuck."),
            actions: Vec::new(),
            hints: Vec::new(),
            queried_in_part: self.queried_in_part,
        };
        let op = Op::Delete { object: deleted_object() };
        let step = Step { about: "delete it".into(), command: None, kind: StepKind::Change, op };
        let proposed = ProposedAction {
            action: &self.action,
            target: index_of(self.action.target.as_deref().unwrap_or(&subject_id)),
            procedure: Ok(Procedure { steps: vec![step], by_hand: Vec::new() }),
            is_unproven: self.is_unproven,
        };
        decide(&DecisionInput {
            proposal: &Proposal::new(&graph, index_of(&subject_id), &result, &proposed),
            approval: self.approval.as_ref(),
            checks: &self.checks,
            graph: &graph,
            rules: &self.rules,
            controls: &self.controls,
            started: &[],
            peer_plans: &self.peer_plans,
            halt: None,
            now: NOW,
        })
    }
}

fn decide_after(edit: Edit) -> Decision {
    let mut case = Case::allowed();
    edit(&mut case);
    case.decide()
}

/// Each edit has to cause its refusal and no other.
#[track_caller]
fn assert_refusals(rule: u8, rows: &[(&str, Edit)]) {
    for (row, &(reason, edit)) in rows.iter().enumerate() {
        let Decision::Refuse(refusals) = decide_after(edit) else { panic!("row {row} is not refused as {reason}") };
        assert_eq!(refusals.iter().map(Refusal::reason).collect::<Vec<_>>(), [reason], "row {row}");
        assert_eq!(refusals[0].rule(), rule, "row {row}");
    }
}

#[test]
fn a_change_is_allowed_only_after_both_checks() {
    assert_eq!(decide_after(|case| case.checks = Checks::default()), Decision::Confirm);
    assert_eq!(decide_after(|case| case.checks.live = None), Decision::ReadLive);
    assert_eq!(decide_after(|_| {}), Decision::Allow);
}

#[test]
fn a_change_needs_every_grant() {
    assert_refusals(
        1,
        &[
            ("unknown-verb", |case| case.action.verb = "destroy".into()),
            ("unrelated", |case| case.action.target = Some("provider/source/machine/stranger".into())),
            ("undeclared", |case| case.author.declared.clear()),
            ("observe", |case| case.author.mode = Mode::Observe),
            ("not-allowed", |case| case.author.allow.clear()),
            ("needs-approval", |case| case.author.mode = Mode::Approve),
            ("needs-approval", |case| case.rules.ceiling.mode = Some(Mode::Approve)),
            ("needs-approval", |case| {
                case.author.mode = Mode::Approve;
                case.approval = approval(NOW);
            }),
            ("unconfirmed", |case| case.checks.confirmed = Some(false)),
            ("impossible", |case| {
                case.author.tenant = Some(TenantScope { source: "source".into(), namespace: "other".into() })
            }),
        ],
    );
}

/// The keys are written out, since a store holds keys that an earlier release has computed.
#[test]
fn a_stored_dismissal_holds_under_either_of_its_keys() {
    for key in ["5d956aee7b0d", "1569d61e4a44"] {
        let stored = json!({"silences": [], "dismissed": {key: {"by": "ann", "reason": "", "at": NOW}}});
        let case = Case { controls: serde_json::from_value(stored).unwrap(), ..Case::allowed() };
        assert_eq!(case.decide(), Decision::Refuse(vec![Refusal::Dismissed { by: "ann".into() }]), "{key}");
    }
}

#[test]
fn the_ceiling_overrules_the_manifest() {
    assert_refusals(
        2,
        &[
            ("ceiling-mode", |case| case.rules.ceiling.mode = Some(Mode::Observe)),
            ("ceiling-mode", |case| case.author.is_object = true),
            ("ceiling-verb", |case| case.rules.ceiling.allow = Some(vec![Verb::Nudge])),
            ("ceiling-scope", |case| case.rules.ceiling.scope.namespaces = vec!["other".into()]),
        ],
    );
}

#[test]
fn a_change_rests_only_on_what_was_observed() {
    assert_refusals(
        3,
        &[
            ("not-observed", |case| case.machine.stale = true),
            ("not-observed", |case| case.pool.doubt = Some("Node")),
            ("not-observed", |case| case.queried_in_part = true),
            ("not-observed", |case| case.verdict = Verdict::Unknown),
            ("not-observed", |case| case.machine.counts.ready = None),
            ("time-assumed", |case| case.is_unproven = true),
        ],
    );
}

#[test]
fn a_target_that_is_held_or_serving_is_left_alone() {
    assert_refusals(
        4,
        &[
            ("target-paused", |case| case.pool.holds.push(Hold::Paused)),
            ("target-paused", |case| case.machine.holds.push(Hold::PoolPaused)),
            ("target-paused", |case| case.template.holds.push(Hold::Paused)),
            ("target-deleting", |case| case.pool.holds.push(Hold::Deleting)),
            ("control-plane-down", |case| case.machine.holds.push(Hold::ControlPlaneDown)),
            ("opted-out", |case| case.pool.opted_out = true),
            ("opted-out", |case| case.node.opted_out = true),
            ("own-timeout", |case| case.machine.left_until = Some(minutes_from_now(1))),
            ("serving", |case| case.machine.counts.ready = Some(1)),
            ("serving", |case| case.node.counts.ready = Some(1)),
            ("control-plane", |case| case.pool.control_plane = true),
            ("control-plane", |case| case.node.control_plane = true),
            ("health-check", |case| case.machine.holds.push(Hold::HealthCheck)),
            ("rollout", |case| case.pool.holds.push(Hold::Rollout)),
            ("rollout", |case| start_rollout(case, minutes_from_now(-44))),
        ],
    );
}

#[test]
fn a_refusal_ends_with_its_cause() {
    let edits: [Edit; 3] = [
        |case| case.machine.left_until = Some(NOW),
        |case| start_rollout(case, minutes_from_now(-45)),
        |case| {
            case.author.mode = Mode::Approve;
            case.approval = approval(minutes_from_now(1));
        },
    ];
    for (row, edit) in edits.into_iter().enumerate() {
        assert_eq!(decide_after(edit), Decision::Allow, "row {row}");
    }
}

#[test]
fn the_live_object_has_to_be_the_one_that_was_judged() {
    fn read(case: &mut Case, live: LiveObject) {
        case.checks.live = Some(Ok(vec![Some(live)]));
    }
    assert_refusals(
        5,
        &[
            ("unreachable", |case| case.rules.sources = Some([("source".into(), false)].into())),
            ("unreachable", |case| case.checks.live = Some(Err("it is down".into()))),
            ("target-changed", |case| case.checks.live = Some(Ok(vec![None]))),
            ("target-changed", |case| case.checks.live = Some(Ok(Vec::new()))),
            ("target-changed", |case| read(case, LiveObject { uid: Some("another".into()), ..LiveObject::default() })),
            ("target-changed", |case| read(case, LiveObject { is_deleting: true, ..deleted_object().as_unchanged() })),
            ("target-changed", |case| read(case, LiveObject { opted_out: true, ..deleted_object().as_unchanged() })),
        ],
    );
}

#[test]
fn the_subjects_of_a_package_with_no_grant_widen_no_share_of_a_budget() {
    let decide_with = |added_by: Option<&str>| {
        let mut case = Case::allowed();
        case.rules.budgets.overall = Limit::Percent(50);
        let spent = json!({"plan": "1", "policy": "other", "verb": "nudge", "code": "c", "target": "t", "began": NOW});
        case.peer_plans.push(serde_json::from_value(spent).expect("it is a peer's plan"));
        for name in ["a", "b"] {
            case.others.push(Subject { added_by: added_by.map(Into::into), ..subject(Kind::Machine, name, None) });
        }
        case.decide()
    };
    assert_eq!(decide_with(None), Decision::Allow);
    let Decision::Refuse(refusals) = decide_with(Some("racks")) else { panic!("the budget has grown") };
    assert!(matches!(refusals[..], [Refusal::Budget { limit: 1, .. }]), "{refusals:?}");
}
