//! Finds pools, machines and clusters that are owed nodes and have stopped getting them.

mod context;
mod latent;
mod remedy;
mod settings;
mod stall;

use diagnosis::{Diagnosis, explains};
use settings::Wedge;
use unwedge_sdk::{About, Cause, ChildState, Counts, Finding, Hold, Kind, Policy, Refusal, Subject, Time, Verdict};

unwedge_sdk::export!(Wedge);

impl Policy for Wedge {
    const ABOUT: About = About::new("Finds pools, machines and clusters that have stopped making progress")
        .kinds(&[Kind::Cluster, Kind::Pool, Kind::Machine, Kind::Node, Kind::Prerequisite])
        .verbs(&["notify", "suggest", "replace", "recycle"]);

    fn validate(&self) -> Result<(), Refusal> {
        self.check_order()
    }

    fn evaluate(&self, subject: &Subject, now: Time) -> Option<Finding> {
        let kind = subject.kind();
        // Any other Node or prerequisite is judged through what it belongs to.
        if (kind == Kind::Node && subject.attribute("plain").is_none())
            || (kind == Kind::Prerequisite && subject.attribute("standalone").is_none())
        {
            return None;
        }
        let counts = subject.counts();
        let holds = subject.holds();
        if kind == Kind::Pool && counts.desired == Some(0) {
            let ok = Finding::ok("scaled-to-zero", "Scaled to zero.");
            return Some(if holds.is_empty() { self.latent(subject, now, ok) } else { ok });
        }
        if holds.contains(&Hold::Deleting) {
            return Some(Finding::waiting("deleting", "It is being deleted, so no node is expected."));
        }
        if let Some(finding) = left_to_a_person(subject, kind) {
            return Some(finding);
        }
        // The machines of a paused pool are worth a mention only while they lack a node.
        if holds.contains(&Hold::Paused) && (kind != Kind::Machine || counts.ready == Some(0)) {
            return Some(Finding::waiting("paused", "It is paused, so no progress is expected until it is resumed."));
        }
        if holds.contains(&Hold::ControlPlaneDown) && subject.shortfall().is_some() {
            return Some(
                Finding::waiting("control-plane-down", "No worker can join while its control plane is down.").symptom(),
            );
        }
        if holds.contains(&Hold::ControlPlaneUpgrading) {
            let message = "It may make no machine until its control plane has been upgraded.";
            return Some(Finding::waiting("control-plane-upgrading", message).symptom());
        }
        if counts.desired.is_none() && subject.attribute("spec-only").is_some() {
            // Its Mapping gives no counts, so there is no progress to judge, and only an error is worth a word.
            return Some(self.latent(subject, now, Finding::ok("spec-only", "")))
                .filter(|finding| finding.verdict != Verdict::Ok);
        }
        let stall = || subject.shortfall().map(|shortfall| self.stalled(subject, kind, counts, shortfall, now));
        let finding = match kind {
            Kind::Cluster => {
                // Nothing is granted to the pools of a cluster that is itself in error.
                let followed = self.follow_members(subject, now);
                let followed =
                    followed.filter(|finding| finding.code != "not-granted" || subject.shortfall().is_none());
                Some(followed.or_else(stall).unwrap_or_else(|| idle(subject)))
            }
            _ => stall().or_else(|| without_shortfall(subject, kind, counts)),
        };
        match finding {
            Some(finding) if finding.verdict == Verdict::Ok => Some(self.latent(subject, now, finding)),
            other => other,
        }
    }
}

struct JudgedMember {
    member: Subject,
    finding: Finding,
}

impl Wedge {
    /// A cluster that has never had a node is as badly off as the worst of its pools.
    fn follow_members(&self, cluster: &Subject, now: Time) -> Option<Finding> {
        if cluster.has_served() {
            return None;
        }
        // A cause in the cluster's own objects comes before whatever its pools wait for.
        let is_own = |cause: &Cause| explains(cause) && cause.path.iter().all(|link| link.kind() == Kind::Prerequisite);
        if cluster.shortfall().is_some()
            && cluster.provider() == "cluster-api"
            && cluster.walk().as_ref().is_some_and(is_own)
        {
            return None;
        }
        let mut recheck = None;
        let members = cluster.children(Kind::Pool).into_iter().chain(cluster.children(Kind::Machine));
        let mut worst: Option<JudgedMember> = None;
        for member in members.filter(|member| !member.holds().contains(&Hold::ControlPlaneDown)) {
            let Some(finding) = self.evaluate(&member, now) else { continue };
            recheck = recheck.into_iter().chain(finding.recheck).min();
            if worst.as_ref().is_none_or(|worst| finding.verdict > worst.finding.verdict) {
                worst = Some(JudgedMember { member, finding });
            }
        }
        let JudgedMember { member, finding: worst } = worst?;
        if worst.verdict == Verdict::Ok {
            return None;
        }
        let kind = member.kind().name();
        let name = member.name();
        let had = if worst.verdict == Verdict::Unknown { "is not known to have had" } else { "has never had" };
        let message = format!("The cluster {had} a node. Its {kind} {name}: {}", worst.message);
        let mut finding =
            Finding::new(worst.verdict, worst.code, message).since(worst.since).recheck(recheck).symptom();
        finding.first_move = worst.first_move;
        let Some(mut cause) = member.walk().filter(|_| finding.first_move.is_some()) else { return Some(finding) };
        let diagnosis = Diagnosis::of(&member, &cause);
        cause.path.insert(0, member);
        Some(diagnosis.attach(finding, cause))
    }
}

/// The finding of a subject of which nothing is expected until a person does something.
fn left_to_a_person(subject: &Subject, kind: Kind) -> Option<Finding> {
    match kind {
        Kind::Node if subject.attribute("resting")? == "cordoned" => {
            Some(Finding::ok("cordoned", "It is cordoned, so nothing is expected of it."))
        }
        Kind::Node => Some(Finding::ok("leaving", "It is being scaled down, or was switched off on purpose.")),
        Kind::Cluster => {
            let message = "It has no machine pools, and waits for a person to register its first host.";
            subject.attribute("awaits").map(|_| Finding::waiting("awaits-hosts", message))
        }
        _ => None,
    }
}

/// A cluster that neither waits itself nor follows a pool.
fn idle(cluster: &Subject) -> Finding {
    if cluster.has_served() {
        return Finding::ok("provisioned", "It has had a node, and reports no error.");
    }
    match cluster.gap("pools").or_else(|| cluster.gap("ready")) {
        Some(gap) => Finding::unknown("not-observed", format!("Cannot tell whether it is owed a node. {gap}")),
        None => Finding::ok("nothing-owed", "It is owed no node."),
    }
}

fn without_shortfall(subject: &Subject, kind: Kind, counts: Counts) -> Option<Finding> {
    let unknown = |fact: &str| {
        let gap = subject.gap(fact).unwrap_or_else(|| "Its provider does not report it.".into());
        Some(Finding::unknown("not-observed", format!("The {fact} count is unknown. {gap}")))
    };
    let Some(desired) = counts.desired else { return unknown("desired") };
    let owed = counts.owed().unwrap_or(desired);
    match counts.ready {
        Some(1)
            if kind == Kind::Machine
                && let Some(finding) = mislabelled(subject) =>
        {
            Some(finding)
        }
        Some(ready) if ready >= desired => Some(Finding::ok("ready", format!("{ready} of {desired} ready."))),
        // Its pool speaks for a machine whose Node was not listed.
        None if kind == Kind::Machine && subject.parent().is_some() => None,
        None if owed > 0 => unknown("ready"),
        _ if owed >= desired && subject.has_child(Kind::Machine, ChildState::Deleting) => Some(
            Finding::waiting("draining", "A machine is being deleted, and its successor comes after it.").symptom(),
        ),
        _ => {
            let message = format!(
                "The provider has granted {owed} of {desired}, and owes nothing more until it grants the rest. \
                 That is a matter of bid, quota or stock."
            );
            let mut finding = Finding::waiting("not-granted", message);
            if let (Some(bid), Some(market)) = (subject.bid_price(), subject.market_price()) {
                finding = finding.evidence("price", format!("bid {bid}, market {market}"));
            }
            Some(stall::with_claims(finding, subject, &subject.faults()).symptom())
        }
    }
}

/// A failure label is a claim, and a ready Node is evidence.
fn mislabelled(machine: &Subject) -> Option<Finding> {
    let fault = machine.faults().into_iter().find(|fault| fault.current && fault.class == "terminal")?;
    let message = "Its controller calls it failed, but its Node is ready. Do not replace it for that alone.";
    Some(Finding::warn("failed-but-ready", message).evidence("error", fault.message).propose("notify"))
}
