"""Hand an object to cloudpickle or dill. These use the public protocol alone."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from .._code.received import MAGIC
from .._python.frames import raise_if_interruption
from .._python.versions import PYTHON
from .._rebuild.delegates import delegated
from .protocol import Context, Plan, Refusal


class DelegateStrategy:
    def __init__(self, name: str) -> None:
        self.name = name
        # `integrations.cloudpickle` replaces the functions of the package, and leaves these.
        self._module = "cloudpickle.cloudpickle" if name == "cloudpickle" else name
        # Without recurse, dill refers to the reader's __main__ for a script's globals.
        self._options: dict[str, Any] = {"recurse": True} if name == "dill" else {}

    def plan(self, obj: object, context: Context) -> Plan | Refusal:
        try:
            library = import_module(self._module)
        except ImportError:
            return Refusal(f"{self.name} is not installed")
        try:
            data = library.dumps(obj, **self._options)
        except Exception as error:
            raise_if_interruption(error)
            return Refusal(f"{type(error).__name__}: {error}")
        label = str(getattr(obj, "__qualname__", type(obj).__qualname__))
        return Plan(delegated, (self.name, label, PYTHON, MAGIC, data), portable=False)
