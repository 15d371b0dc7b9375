"""Turns a policy class into the contract's three exports."""

import json
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from io import TextIOWrapper
from typing import Any, NoReturn, Protocol, TypeVar, dataclass_transform

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.plugin import Refusal
from wit_world.imports import host

from unwedge import settings
from unwedge.finding import Finding, send
from unwedge.model import Kind, from_millis
from unwedge.subject import Subject


class _Policy(Protocol):
    def evaluate(self, subject: Subject, now: datetime, /) -> Finding | None: ...


_P = TypeVar("_P", bound=_Policy)
_declared: list[tuple[type[_Policy], str]] = []


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
def policy(
    name: str,
    *,
    version: str,
    kinds: Sequence[Kind] = (),
    providers: Sequence[str] = (),
    verbs: Sequence[str] = (),
    paths: Sequence[str] = (),
    lints: bool = False,
) -> Callable[[type[_P]], type[_P]]:
    """Makes a class the plugin. Its annotated fields are the settings, which manifests write in camelCase.

    `kinds` and `providers` limit the subjects that it sees, and `verbs` are those that it may propose.
    `paths` are those of `Subject.object` that it reads, such as `spec.limits` or `metadata.annotations["a.io/b"]`.
    `lints` says that it judges specs, so that `unwedge lint` reports all its findings and not only a `reject`.
    """

    def register(cls: type[_P]) -> type[_P]:
        summary = (cls.__doc__ or "").strip().split("\n")[0]
        schema = settings.schema_of(dataclass(cls, kw_only=True))
        match = {"kinds": _words(kinds), "providers": _words(providers)}
        about = {"name": name, "version": version, "summary": summary, "match": match, "verbs": _words(verbs)}
        _declared.append((cls, json.dumps(about | {"paths": _words(paths), "lints": lints, "settings": schema})))
        return cls

    return register


def _words(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def in_force(name: str, value: object) -> None:
    """Tells `unwedge explain` the value of a setting for this subject, after the policy's own overrides."""
    if host.is_explaining():
        host.in_force(settings.camel(name), str(settings.as_json(value)))


def declare(path: Sequence[str], setting: str) -> None:
    """Asks for a path of `Subject.object` that a setting needs. Call it from `__post_init__`.

    `path` is a list of keys, such as `["spec", "limits"]`. If it is forbidden, the error points at `setting`.
    """
    if isinstance(path, str):
        raise TypeError('a declared path is a list of keys, such as ["spec", "limits"]')
    host.declare(list(path), f"/{settings.camel(setting)}")


def fail(message: str) -> None:
    """Says that the subject cannot be judged, and why. Its verdict is then `error`, whatever `evaluate` returns."""
    host.fail(message)


def is_linting() -> bool:
    """Whether the subjects are manifests that were never applied, and so have no status or history."""
    return host.is_linting()


def _abort(error: BaseException) -> NoReturn:
    """Ends the instance with the message and the innermost place in the project, which the build mounts at /0."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [it for it in frames if it.filename.startswith("/0/")][-1:]
    place = "".join(f" at {it.filename[3:]}:{it.lineno}" for it in own) or " in what `evaluate` returned"
    host.log(host.Level.ERROR, f"{type(error).__name__}{place}: {error}")
    os._exit(1)


def check_declared() -> None:
    if len(_declared) != 1:
        raise TypeError(f"policy.py must have one class with the decorator @policy(...), and has {len(_declared)}")


class Plugin(exports.Plugin):
    _policy: Any = None

    def describe(self) -> str:
        return _declared[0][1]

    def configure(self, text: str) -> None:
        # Each write is a line of the host's log, and `print` makes one for each word.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                stream.reconfigure(line_buffering=True, write_through=False)

        try:
            Plugin._policy = settings.read(_declared[0][0], json.loads(text))
        except settings.SettingError as error:
            raise Err(Refusal(f"/{error.name}", error.message, error.fix)) from None
        except Exception as error:  # noqa: BLE001 - whatever it is, its author has to see it
            _abort(error)

    def evaluate(self, subject: host.Subject, now: int) -> host.Finding | None:
        try:
            finding = self._policy.evaluate(Subject(subject), from_millis(now))
            if not isinstance(finding, Finding | None):
                raise TypeError(f"evaluate must return a Finding or None, not {type(finding).__name__}")
            sys.stdout.flush()
            return send(finding) if finding else None
        except Exception as error:  # noqa: BLE001 - as above
            sys.stdout.flush()
            _abort(error)
