"""Turns a class's annotations into a JSON Schema, and a manifest's settings back into that class."""

import re
from dataclasses import MISSING, fields, is_dataclass
from datetime import timedelta
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

_PLAIN = {bool: "boolean", int: "integer", float: "number", str: "string"}
# By the start of its name, the longest first, as the host reads them.
_UNITS = [
    ("mil", 1e-3),
    ("mic", 1e-6),
    ("ms", 1e-3),
    ("mo", 2_630_016),
    ("n", 1e-9),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("s", 1),
    ("m", 60),
    ("h", 3600),
    ("d", 86_400),
    ("w", 604_800),
    ("y", 31_557_600),
]


class SettingError(Exception):
    """Raise it from `__post_init__` for settings that a schema cannot refuse, such as two that contradict."""

    def __init__(self, name: str, message: str, fix: str) -> None:
        super().__init__(message)
        self.name, self.message, self.fix = camel(name), message, fix


def camel(name: str) -> str:
    return re.sub(r"_(.)", lambda found: found[1].upper(), name)


def as_json(value: object) -> object:
    if isinstance(value, timedelta):
        millis = value // timedelta(milliseconds=1)
        parts = zip(
            (millis // 3_600_000, millis // 60_000 % 60, millis // 1000 % 60, millis % 1000),
            ("h", "m", "s", "ms"),
            strict=True,
        )
        return "".join(f"{count}{unit}" for count, unit in parts if count) or "0s"
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if is_dataclass(value):
        return {camel(it.name): as_json(getattr(value, it.name)) for it in fields(value)}
    return value


def _optional(hint: Any) -> Any:
    """The `T` of `T | None`."""
    others = [part for part in get_args(hint) if part is not NoneType]
    return others[0] if get_origin(hint) in (Union, UnionType) and len(others) == 1 else None


def schema_of(hint: Any) -> dict[str, Any]:
    origin, parts = get_origin(hint), get_args(hint)
    if hint in _PLAIN:
        return {"type": _PLAIN[hint]}
    if hint is timedelta:
        return {"type": "string", "format": "unwedge-duration"}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin is list:
        return {"type": "array", "items": schema_of(parts[0])}
    if origin is dict and parts[0] is str:
        return {"type": "object", "additionalProperties": schema_of(parts[1])}
    if inner := _optional(hint):
        return {"anyOf": [schema_of(inner), {"type": "null"}]}
    if not is_dataclass(hint):
        raise TypeError(
            f"a setting cannot be {hint}; use bool, int, float, str, timedelta, Literal, list[T], dict[str, T], T | None or a dataclass"
        )
    hints, properties, required = get_type_hints(hint), {}, []
    for it in (it for it in fields(hint) if it.init):
        default = it.default if it.default_factory is MISSING else it.default_factory()
        own = properties[camel(it.name)] = schema_of(hints[it.name])
        own.update(it.metadata)
        if default is MISSING:
            required.append(camel(it.name))
        else:
            own["default"] = as_json(default)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def read(hint: Any, value: Any) -> Any:
    """The host has checked the value against the schema."""
    origin, parts = get_origin(hint), get_args(hint)
    if value is None:
        return None
    if hint is timedelta:
        found = re.findall(r"([\d.]+)\s*([a-zµ]+)", value.lower())
        return timedelta(
            seconds=sum(float(count) * next(it[1] for it in _UNITS if unit.startswith(it[0])) for count, unit in found)
        )
    if origin is list:
        return [read(parts[0], item) for item in value]
    if origin is dict:
        return {key: read(parts[1], item) for key, item in value.items()}
    if inner := _optional(hint):
        return read(inner, value)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(
            **{it.name: read(hints[it.name], value[camel(it.name)]) for it in fields(hint) if camel(it.name) in value}
        )
    return hint(value) if hint in (int, float) else value
