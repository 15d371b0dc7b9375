"""Write an unwedge policy in Python: a class of settings, with a method from a subject to a finding."""

from unwedge.finding import Finding, Verdict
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
)
from unwedge.plugin import declare, fail, in_force, is_linting, policy
from unwedge.settings import SettingError
from unwedge.subject import Cause, Subject, query

__all__ = [
    "Attempt",
    "Blocker",
    "Cause",
    "Condition",
    "Counts",
    "Deletion",
    "Disk",
    "Fault",
    "Finding",
    "Kind",
    "KnownError",
    "Moment",
    "PastAction",
    "Revision",
    "SettingError",
    "Shortfall",
    "Subject",
    "Totals",
    "Verdict",
    "declare",
    "fail",
    "in_force",
    "is_linting",
    "policy",
    "query",
]
