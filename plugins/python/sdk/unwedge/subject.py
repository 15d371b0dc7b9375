"""One normalized thing that a policy judges."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from wit_world.imports import host

from unwedge.model import (
    Attempt,
    Blocker,
    Condition,
    Counts,
    Deletion,
    Disk,
    Fault,
    Kind,
    KnownError,
    Moment,
    PastAction,
    Revision,
    Shortfall,
    Totals,
    from_millis,
)
from unwedge.walk import WalkEnd, walk


def _time(millis: int | None) -> datetime | None:
    return None if millis is None else from_millis(millis)


def _moment(it: host.Moment | None) -> Moment | None:
    return Moment(from_millis(it.at), it.basis.name.lower()) if it else None


def _fault(it: host.Fault, detail: host.FaultDetail) -> Fault:
    known = KnownError(**vars(detail.known)) if detail.known else None
    return Fault(
        it.class_, it.code, it.message, _time(it.at), it.current, detail.summary, _time(detail.repeated), known
    )


def _totals(it: host.Totals) -> Totals:
    return Totals(it.subjects, it.short, it.owed, it.ready, _time(it.last_joined), _time(it.stalled_since))


def query(kind: Kind) -> list[Subject]:
    """The subjects of one kind within the policy's match, in order of id."""
    return [Subject(it) for it in host.query(kind)]


@dataclass(frozen=True)
class Cause(WalkEnd["Subject"]):
    """Where a walk ended. `pending` only points to where things stopped, and is no cause."""


class Subject:
    """Each fact is asked of the host when it is first read. A subject is good for one call of `evaluate`."""

    def __init__(self, handle: host.Subject) -> None:
        self._handle = handle

    def children(self, kind: Kind) -> list[Subject]:
        """What belongs to it, of one kind, in order of id."""
        return [Subject(it) for it in self._handle.children(kind)]

    def walk(self) -> Cause | None:
        """Follows its links to the deepest one that is missing, failing or held. `None` says that nothing is amiss."""
        end = walk(self)
        return Cause(end.trouble, end.fault, end.blocker, end.path) if end else None

    def linked(self, relation: str) -> list[Subject]:
        """Subjects in another relation, such as the machines `waiting` on a prerequisite."""
        return [Subject(it) for it in self._handle.linked(relation)]

    def gap(self, fact: str) -> str | None:
        """Why a fact such as `ready` could not be observed, and how to supply it."""
        return self._handle.gap(fact)

    def tried_in_vain(self, verb: str, since: datetime) -> bool:
        """Whether a verb has been tried on it, and was found not to help, at `since` or later."""
        return any(it.verb == verb and it.outcome == "did-not-help" and it.ended >= since for it in self.past_actions)

    @cached_property
    def id(self) -> str:
        """`provider/source/kind/[namespace/]name`."""
        return self._handle.id()

    @cached_property
    def uid(self) -> str | None:
        """The UID of its object."""
        return self._handle.uid()

    @cached_property
    def provider(self) -> str:
        """The adapter that made it, such as `rackspace-spot`."""
        return self._handle.provider()

    @cached_property
    def kind(self) -> str:
        """`cluster`, `pool`, `machine`, `node`, `prerequisite` or `workload`."""
        return self._handle.kind()

    @cached_property
    def name(self) -> str:
        """The object's own name."""
        return self._handle.name()

    @cached_property
    def object_kind(self) -> str | None:
        """The kind of its Kubernetes object, such as `AWSMachine`."""
        return self._handle.object_kind()

    @cached_property
    def source(self) -> str:
        """The name of the source that it is from."""
        return self._handle.source()

    @cached_property
    def object(self) -> dict[str, Any] | None:
        """Its own object, cut down to the paths that the policy has declared. `None` is unknown, and not empty."""
        text = self._handle.object()
        return None if text is None else json.loads(text)

    @cached_property
    def namespace(self) -> str | None:
        """The object's namespace."""
        return self._handle.namespace()

    @cached_property
    def cluster(self) -> str | None:
        """The name of the cluster that it is, or is part of."""
        return self._handle.cluster()

    @cached_property
    def region(self) -> str | None:
        """The provider's region, in lower case."""
        return self._handle.region()

    @cached_property
    def has_served(self) -> bool:
        """Whether it is known to have had a ready node at some time."""
        return self._handle.has_served()

    @cached_property
    def phase(self) -> str | None:
        """The vendor's phase: a claim, not evidence."""
        return self._handle.phase()

    @cached_property
    def holds(self) -> list[str]:
        """Reasons to leave it alone, its parents' included: `paused`, `rollout`, `deleting`, `control-plane-down`."""
        return self._handle.holds()

    @cached_property
    def verbs(self) -> list[str]:
        """The changes that its adapter has steps for, such as `replace`."""
        return self._handle.verbs()

    @cached_property
    def machine_type(self) -> str | None:
        """The provider's flavor, server class or instance type."""
        return self._handle.machine_type()

    @cached_property
    def zones(self) -> list[str]:
        """Availability zones."""
        return self._handle.zones()

    @cached_property
    def image(self) -> str | None:
        """The operating system or its image."""
        return self._handle.image()

    @cached_property
    def bid_price(self) -> float | None:
        """The bid for one machine and hour."""
        return self._handle.bid_price()

    @cached_property
    def market_price(self) -> float | None:
        """What one machine and hour costs now."""
        return self._handle.market_price()

    @cached_property
    def role(self) -> str | None:
        """What a prerequisite is for, such as `bootstrap-secret`."""
        return self._handle.role()

    @cached_property
    def exists(self) -> bool | None:
        """False for a prerequisite that a listing shows to be missing; `None` where nothing was listed."""
        return self._handle.exists()

    @cached_property
    def labels(self) -> dict[str, str]:
        """All labels."""
        return dict(self._handle.labels())

    @cached_property
    def attributes(self) -> dict[str, str]:
        """The open facts that an adapter adds."""
        return dict(self._handle.attributes())

    @cached_property
    def versions(self) -> dict[str, str]:
        """Versions by component, such as `kubernetes`."""
        return dict(self._handle.versions())

    @cached_property
    def networks(self) -> dict[str, str]:
        """CIDRs by role: `pods`, `services`."""
        return dict(self._handle.networks())

    @cached_property
    def created(self) -> datetime | None:
        """When its object was created."""
        return _time(self._handle.created())

    @cached_property
    def deletion(self) -> Deletion | None:
        """Set while its own object is being deleted."""
        it = self._handle.deletion()
        return Deletion(_moment(it.since), [Blocker(**vars(one)) for one in it.blockers]) if it else None

    @cached_property
    def expected_by(self) -> datetime | None:
        """When its own controller's timeout for what it lacks ends."""
        return _time(self._handle.expected_by())

    @cached_property
    def expires(self) -> datetime | None:
        """When a prerequisite stops working."""
        return _time(self._handle.expires())

    @cached_property
    def wanted_since(self) -> Moment | None:
        """Since when a prerequisite's wanted revision has been wanted."""
        return _moment(self._handle.wanted_since())

    @cached_property
    def counts(self) -> Counts:
        """Members at each stage."""
        return Counts(**vars(self._handle.counts()))

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """Set while it is known to lack something that it is owed."""
        it = self._handle.shortfall()
        return Shortfall(_moment(it.since), _time(it.progressed), _time(it.watched)) if it else None

    @cached_property
    def conditions(self) -> list[Condition]:
        """The object's conditions."""
        return [
            Condition(it.name, it.status, it.reason, it.message, _time(it.since)) for it in self._handle.conditions()
        ]

    @cached_property
    def faults(self) -> list[Fault]:
        """Errors, oldest first."""
        return list(map(_fault, self._handle.faults(), self._handle.fault_details()))

    @cached_property
    def attempts(self) -> list[Attempt]:
        """The failed attempts on its lineage since the last success, oldest first."""
        return [
            Attempt(from_millis(it.began), from_millis(it.ended), _fault(it.fault, more) if it.fault and more else None)
            for it, more in zip(self._handle.attempts(), self._handle.attempt_details(), strict=True)
        ]

    @cached_property
    def past_actions(self) -> list[PastAction]:
        """The recent actions on it and on its predecessors, oldest first."""
        return [
            PastAction(it.verb, from_millis(it.began), from_millis(it.ended), it.outcome)
            for it in self._handle.past_actions()
        ]

    @cached_property
    def disks(self) -> list[Disk]:
        """Root and data disks."""
        return [Disk(**vars(it)) for it in self._handle.disks()]

    @cached_property
    def revisions(self) -> list[Revision]:
        """What a prerequisite should be built from, beside what it was built from."""
        return [Revision(**vars(it)) for it in self._handle.revisions()]

    @cached_property
    def parent(self) -> Subject | None:
        """What it belongs to."""
        it = self._handle.parent()
        return Subject(it) if it else None

    @cached_property
    def siblings(self) -> Totals | None:
        """Totals over it and the others of its kind under the same parent."""
        it = self._handle.siblings()
        return _totals(it) if it else None

    @cached_property
    def regions(self) -> dict[str, Totals]:
        """Totals over its provider's pools in each region."""
        return {name: _totals(it) for name, it in self._handle.regions()}
