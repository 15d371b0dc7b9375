"""What a policy says about its subject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Literal, Self

from wit_world.imports import host

from unwedge.model import Moment, to_millis
from unwedge.subject import Subject

Verdict = Literal["ok", "waiting", "unknown", "warn", "wedged", "reject"]


@dataclass
class Finding:
    """`code` is a stable name for the cause. `message` names cause and fix, and holds no elapsed time."""

    verdict: Verdict
    code: str
    message: str
    _: KW_ONLY
    since: Moment | datetime | None = None
    """When the state that it describes began. A plain time counts as reported."""
    recheck: datetime | None = None
    """When it would change with no new facts. The host looks again then."""
    evidence: dict[str, object] = field(default_factory=dict)
    """The facts that it rests on."""
    role: Literal["symptom", "pattern", "cause"] | None = None
    """How near it is to the cause. A report folds the farther findings about a subject under the nearer."""
    first_move: str | None = None
    """What a person should do first, in words. The host adds the commands."""
    _cause: tuple[Sequence[Subject], str, str] | None = field(default=None, init=False)
    _actions: list[tuple[str, Subject | None] | tuple[str, str, str]] = field(default_factory=list, init=False)

    def caused_by(self, path: Sequence[Subject], key: str, note: str) -> Self:
        """Says where the cause is, by a walk's `path` and a few words. A report folds findings with the same `key`."""
        self._cause = (path, key, note)
        return self

    def propose(self, verb: str, target: Subject | None = None) -> Self:
        """Proposes a verb, on the subject or on a linked one."""
        self._actions.append((verb, target))
        return self

    def suggest(self, field: str, current: object, proposed: object) -> Self:
        """Proposes that a person changes one field of the subject's spec."""
        self._actions.append((field, _text(current), _text(proposed)))
        return self


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def send(finding: Finding) -> host.Finding:
    verdict = host.Verdict.__members__.get(finding.verdict.upper())
    if verdict is None:
        raise ValueError(f"{finding.verdict!r} is no verdict; use ok, waiting, unknown, warn, wedged or reject")
    sent = host.Finding(verdict, str(finding.code), str(finding.message))
    if finding.since:
        since = finding.since if isinstance(finding.since, Moment) else Moment(finding.since)
        sent.since(host.Moment(to_millis(since.at), host.Basis[since.basis.upper()]))
    if finding.recheck:
        sent.recheck(to_millis(finding.recheck))
    if finding.role:
        sent.role(str(finding.role))
    if finding._cause:
        path, key, note = finding._cause
        sent.caused_by([it._handle for it in path], str(key), str(note))
    if finding.first_move:
        sent.first_move(str(finding.first_move))
    if finding.evidence:
        sent.evidence([(str(name), _text(value)) for name, value in finding.evidence.items()])
    for action in finding._actions:
        if len(action) == 3:
            sent.suggest(*action)
        else:
            sent.propose(str(action[0]), action[1]._handle if action[1] else None)
    return sent
