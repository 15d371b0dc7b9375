"""What componentize-py builds: the project's `policy.py`, behind the contract."""

import importlib

from unwedge.plugin import Plugin, check_declared

importlib.import_module("policy")
check_declared()

__all__ = ["Plugin"]
