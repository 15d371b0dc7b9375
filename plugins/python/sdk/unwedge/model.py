"""The values that a subject's facts come in. `None` is unknown, which is never zero. Times are in UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

Kind = Literal["cluster", "pool", "machine", "node", "prerequisite", "workload"]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def from_millis(millis: int) -> datetime:
    return _EPOCH + millis * _MILLISECOND


def to_millis(time: datetime) -> int:
    return (time - _EPOCH) // _MILLISECOND


@dataclass(frozen=True)
class Moment:
    """A time, with where it came from: `reported`, `observed` or `assumed`."""

    at: datetime
    basis: str = "reported"


@dataclass(frozen=True)
class Counts:
    """Members at each stage. A machine or node counts itself."""

    desired: int | None
    granted: int | None
    launched: int | None
    registered: int | None
    ready: int | None

    @property
    def owed(self) -> int | None:
        """What was granted, up to what is desired."""
        return self.desired if self.desired is None or self.granted is None else min(self.desired, self.granted)


@dataclass(frozen=True)
class Shortfall:
    """The clock of a subject that lacks something it is owed."""

    since: Moment | None
    progressed: datetime | None
    watched: datetime | None


@dataclass(frozen=True)
class Condition:
    """A condition in an object's status."""

    name: str
    status: bool | None
    reason: str
    message: str
    since: datetime | None


@dataclass(frozen=True)
class KnownError:
    """What a catalog says about an error. `transient` is whether waiting can cure it."""

    entry: str
    phrase: str | None
    cause: str
    first_move: str
    transient: bool
    runbook: str | None


@dataclass(frozen=True)
class Fault:
    """An error that a provider or controller reported."""

    class_: str
    code: str | None
    message: str
    at: datetime | None
    current: bool
    summary: str = ""
    """The part of its message that matters, on one line and short enough for a headline."""
    repeated: datetime | None = None
    """When it was last given, for one that comes from an Event and so may have passed."""
    known: KnownError | None = None

    @property
    def is_error(self) -> bool:
        """Whether it tells of more than a wait."""
        return self.class_ != "pending"

    @property
    def is_certain(self) -> bool:
        """Whether a catalog says that waiting cannot cure it."""
        return self.is_error and self.known is not None and not self.known.transient


@dataclass(frozen=True)
class Attempt:
    """A predecessor, or a machine of a pool, that was deleted before it ever had a ready node."""

    began: datetime
    ended: datetime
    fault: Fault | None


@dataclass(frozen=True)
class Blocker:
    """What a deletion waits for: a `finalizer`, `hook`, `pod`, `disruption-budget`, `volume` or `other`."""

    kind: str
    about: str


@dataclass(frozen=True)
class Deletion:
    """A subject's own deletion, while it lasts."""

    since: Moment | None
    blockers: list[Blocker]


@dataclass(frozen=True)
class PastAction:
    """A plan that has ended as `helped`, `did-not-help` or `failed`."""

    verb: str
    began: datetime
    ended: datetime
    outcome: str


@dataclass(frozen=True)
class Disk:
    """A disk of a machine or its template. `field` is the path to pass to `Finding.suggest`."""

    role: str
    class_: str | None
    size: int | None
    field: str
    defaulted: bool


@dataclass(frozen=True)
class Revision:
    """One respect in which a prerequisite can be out of date."""

    aspect: str
    wanted: str | None
    actual: str | None


@dataclass(frozen=True)
class Totals:
    """Sums over a group of subjects."""

    subjects: int
    short: int
    owed: int
    ready: int
    last_joined: datetime | None
    stalled_since: datetime | None
