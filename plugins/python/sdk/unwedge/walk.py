"""The walk from a subject down to the deepest link that is missing, failing or held."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Generic, Literal, Protocol, Self, TypeVar

from unwedge.model import Blocker, Deletion, Fault, Kind, Shortfall

# Machines that are stuck together are mostly stuck alike, so a few stand for all.
_MOST_CHILDREN = 5
_MOST_VISITS = 100
# The kinds of blocker, the most telling first, each with its rank.
_BLOCKERS = {"disruption-budget": 4, "pod": 3, "volume": 3, "hook": 3, "other": 2, "finalizer": 2}
_MEMBERS: dict[str, tuple[Kind, ...]] = {"pool": ("machine", "node"), "machine": ("node",)}


class Walkable(Protocol):
    """What the walk reads of a subject."""

    @property
    def id(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def exists(self) -> bool | None: ...
    @property
    def holds(self) -> list[str]: ...
    @property
    def faults(self) -> list[Fault]: ...
    @property
    def deletion(self) -> Deletion | None: ...
    @property
    def shortfall(self) -> Shortfall | None: ...
    def children(self, kind: Kind) -> list[Self]: ...
    def linked(self, relation: str) -> list[Self]: ...


S = TypeVar("S", bound=Walkable)


@dataclass(frozen=True)
class WalkEnd(Generic[S]):
    """Where a walk over subjects of this type ended. A policy gets it as a `Cause`."""

    trouble: Literal["missing", "failing", "held", "pending"]
    fault: Fault | None = None
    blocker: Blocker | None = None
    path: tuple[S, ...] = ()
    """The subjects below the one that the walk began at. The trouble is with the last, or else with that one."""


def walk(start: S) -> WalkEnd[S] | None:
    """For a subject that is being deleted, it follows what the deletion waits for."""
    is_deleting, visited = start.deletion is not None, {start.id}

    def rank(cause: WalkEnd[S]) -> tuple[int, bool]:
        is_known = bool(cause.fault and cause.fault.known)
        if cause.trouble == "missing":
            return 5, True
        if cause.blocker:
            return _BLOCKERS.get(cause.blocker.kind, 2), False
        if cause.trouble == "failing" and cause.fault:
            return 4 if cause.fault.is_certain or (is_deleting and is_known) else 3, is_known
        return 1 if cause.fault else 0, is_known

    def visit(subject: S) -> WalkEnd[S] | None:
        found: list[WalkEnd[S]] = []
        for link in _awaited(subject) if is_deleting else _needed(subject):
            if link.id not in visited and len(visited) < _MOST_VISITS:
                visited.add(link.id)
                if cause := visit(link):
                    found.append(replace(cause, path=(link, *cause.path)))
        deeper, own = max(found, key=rank, default=None), max(_own(subject, is_deleting), key=rank, default=None)
        # An owner repeats what its links say, so between equals the deeper one is the source.
        return deeper if deeper and (not own or rank(own)[0] <= rank(deeper)[0]) else own

    return visit(start)


def _own(subject: S, is_deleting: bool) -> list[WalkEnd[S]]:
    is_link = subject.kind == "prerequisite"
    if is_link and not is_deleting and subject.exists is False:
        return [WalkEnd("missing")]
    found: list[WalkEnd[S]] = []
    if is_link and "paused" in subject.holds:
        found.append(WalkEnd("held", blocker=Blocker("paused", "")))
    # Why a machine never worked has no bearing on why it does not go.
    for fault in subject.faults if is_link or not is_deleting else []:
        if fault.current:
            # A controller's word that its machines keep failing does not say why they do.
            found.append(
                WalkEnd("failing" if fault.is_error and fault.class_ != "launches-failing" else "pending", fault)
            )
    if (is_link or is_deleting) and subject.deletion and subject.deletion.blockers:
        order = list(_BLOCKERS)
        first = min(subject.deletion.blockers, key=lambda it: order.index(it.kind if it.kind in order else "other"))
        found.append(WalkEnd("held", blocker=first))
    return found or ([WalkEnd("pending")] if not is_link and not is_deleting and subject.shortfall else [])


def _children(subject: S, kinds: tuple[Kind, ...], is_wanted: Callable[[S], object]) -> list[S]:
    return [it for kind in kinds for it in islice(filter(is_wanted, subject.children(kind)), _MOST_CHILDREN)]


def _needed(subject: S) -> list[S]:
    """What it needs and, while it is short, its members that are. A cluster's workers are no cause of its trouble."""
    kinds = _MEMBERS.get(subject.kind, ()) if subject.shortfall else ()
    lacking = _children(subject, kinds, lambda it: it.shortfall and not {"paused", "deleting"} & set(it.holds))
    return subject.linked("needs") + lacking


def _awaited(subject: S) -> list[S]:
    """What its deletion waits for."""
    kinds: tuple[Kind, ...] = () if subject.kind == "prerequisite" else ("pool", "machine", "node")
    leaving = _children(subject, kinds, lambda it: it.deletion)
    return subject.linked("blocked-by") + leaving + [it for it in subject.linked("needs") if it.deletion]
