"""See which object `copy.deepcopy` is copying, when it asks a memo for nothing but an id."""

from __future__ import annotations

import copy
import sys
import threading
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType
from typing import Any
from weakref import ref

from .versions import HAS

_STANDARD = copy.deepcopy.__code__
_ARGUMENT, _MEMO = _STANDARD.co_varnames[:2]
_SKIPPED = frozenset((FunctionType, BuiltinFunctionType, ref, property))


class Boxed:
    def __init__(self, content: object) -> None:
        self.content = content


def object_asked_about() -> Any:
    """For a memo's method: the argument of the `copy.deepcopy` that called it, or else None."""
    caller = sys._getframe(2)
    return caller.f_locals.get(_ARGUMENT) if caller.f_code is _STANDARD else None


class SkipWatch:
    """While it is on, box what `copy.deepcopy` would return without asking the memo."""

    def __init__(self, is_our_memo: Callable[[object], bool]) -> None:
        self._lock, self._users, self._tool = threading.RLock(), 0, 0
        self._is_our_memo = is_our_memo
        self._monitoring: Any = HAS["deepcopy skips the memo"] and vars(sys)["monitoring"]

    def start(self) -> None:
        if not (monitoring := self._monitoring):
            return
        with self._lock:
            if not self._users:
                free = [tool for tool in (4, 3, 5, 2, 1, 0) if monitoring.get_tool(tool) is None]
                if not free:
                    raise RuntimeError("all the tool ids of sys.monitoring are in use")
                self._tool = free[0]
                monitoring.use_tool_id(self._tool, "funcser.deepcopy")
                monitoring.register_callback(self._tool, monitoring.events.PY_START, self._box)
                monitoring.set_local_events(self._tool, _STANDARD, monitoring.events.PY_START)
            self._users += 1

    def stop(self) -> None:
        if not (monitoring := self._monitoring):
            return
        with self._lock:
            self._users -= 1
            if not self._users:
                monitoring.set_local_events(self._tool, _STANDARD, 0)
                monitoring.free_tool_id(self._tool)

    def _box(self, code: object, offset: int) -> None:
        names = sys._getframe(1).f_locals
        if type(names[_ARGUMENT]) in _SKIPPED and self._is_our_memo(names[_MEMO]):
            names[_ARGUMENT] = Boxed(names[_ARGUMENT])
