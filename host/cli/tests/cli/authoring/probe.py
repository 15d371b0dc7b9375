"""Gives every fact as JSON, in the host's own shape, or misbehaves as its settings say."""

import json
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime, timedelta
from functools import cached_property

from unwedge import Finding, SettingError, Subject, declare, fail, in_force, is_linting, policy, query
from unwedge.settings import camel


def plain(value):
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Subject):
        return value.name
    if is_dataclass(value):
        return {camel(it.name.rstrip("_")): getattr(value, it.name) for it in fields(value)}
    raise TypeError(type(value))


@dataclass
class Limit:
    after: timedelta


def divide(count):
    return count / 0  # FAILS HERE


@policy("probe", version="0.1.0", verbs=["nudge", "suggest"], paths=["metadata.name"], lints=True)
class Probe:
    how: str = "read"
    by_region: dict[str, Limit] = field(default_factory=dict)

    def __post_init__(self):
        if self.how == "refuse":
            raise SettingError("how", "is refused", "choose another")
        declare(["spec", "userData" if self.how == "forbidden" else "desired"], "how")

    def evaluate(self, subject, now):
        if self.how == "fail":
            divide(1)
        if self.how == "give-up":
            fail("It cannot be judged.")
        if is_linting():
            return Finding("warn", "linted", "It was never applied.")
        while self.how == "loop":
            pass
        if self.how == "query":
            return Finding("ok", "counted", str(len(query("pool"))))
        if self.how == "walk":
            cause = subject.walk()
            if not cause:
                return None
            about = cause.fault.summary if cause.fault else cause.blocker.about if cause.blocker else ""
            finding = Finding("ok", cause.trouble, about, first_move="Look.")
            return finding.caused_by(cause.path, "key", "note")
        print("probing", subject.name)
        in_force("how", self.how)
        facts = {
            camel(name): getattr(subject, name) for name, it in vars(Subject).items() if isinstance(it, cached_property)
        }
        facts["children"] = {kind: subject.children(kind) for kind in ("pool", "machine", "node", "prerequisite")}
        facts["linked"] = {name: subject.linked(name) for name in ("waiting", "backing", "needs")}
        facts["gaps"] = {name: subject.gap(name) for name in ("desired", "ready", "pools", "spec", "exists", "waiting")}
        recheck = now + self.by_region["eu"].after if self.by_region else None
        finding = Finding(
            "warn",
            "read",
            "Read.",
            role="cause",
            since=now,
            recheck=recheck,
            evidence={"facts": json.dumps(facts, default=plain)},
        )
        return finding.propose("nudge", subject.parent).suggest("spec.on", False, True)
