"""A policy in Python, with settings of several types: only approved images, and none that is retired."""

from dataclasses import field
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Literal

from unwedge import Finding, SettingError, Subject, policy


@policy("allowed-images", version="0.1.0", kinds=["pool"])
class AllowedImages:
    """Keeps pools on approved images."""

    allowed: list[str] = field(metadata={"description": "Patterns such as ubuntu-24.*", "minItems": 1})
    successors: dict[str, str] = field(default_factory=dict, metadata={"description": "By retired image"})
    otherwise: Literal["warn", "reject"] = "warn"

    def __post_init__(self) -> None:
        for image in self.successors.values():
            if not self.allows(image):
                raise SettingError("successors", f"names {image}, which is not allowed", "add it to `allowed`")

    def allows(self, image: str) -> bool:
        return any(fnmatchcase(image, pattern) for pattern in self.allowed)

    def evaluate(self, pool: Subject, now: datetime) -> Finding | None:
        if pool.image is None:
            return None
        if successor := self.successors.get(pool.image):
            return Finding("warn", "retired", f"{pool.image} is retired. Move to {successor}.")
        if self.allows(pool.image):
            return Finding("ok", "allowed", "Its image is approved.")
        return Finding(self.otherwise, "not-allowed", f"{pool.image} is not approved. Use {self.allowed[0]}.")
