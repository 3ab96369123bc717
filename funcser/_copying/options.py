"""What `share=` and `copy=` ask for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from .._policy.by_value import is_compiled
from .._policy.locating import namespace_of
from .errors import CopyError, also


class Options:
    def __init__(self, share: Any = (), copy: Any = ()) -> None:
        shared = _listed(share, "share", type | ModuleType)
        self.types = tuple(each for each in shared if isinstance(each, type))
        self.objects = [each for each in shared if not isinstance(each, type)]
        self.objects += [namespace_of(m) for m in self.objects if issubclass(type(m), ModuleType)]
        modules = [_module(each) for each in _listed(copy, "copy", str | ModuleType)]
        if any(module is each for module in modules for each in self.objects):
            raise ValueError("a module cannot be in both share= and copy=")
        self._spaces = {id(namespace_of(module)) for module in modules}
        self._packages = tuple(f"{namespace_of(module).get('__name__')}." for module in modules)
        self.copies_modules = bool(modules)

    def covers(self, space: dict[str, Any]) -> bool:
        """Whether `copy=` names the module with these globals, or a package that holds it."""
        if not self.copies_modules:
            return False
        is_inside = str(space.get("__name__")).startswith(self._packages)
        return id(space) in self._spaces or (is_inside and not is_compiled(space))


def _listed(value: Any, argument: str, single: Any) -> list[Any]:
    if isinstance(value, single):
        return [value]
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise TypeError(f"{argument}= takes a list or tuple, not {type(value).__name__}")
    return list(value)


def _module(given: object) -> object:
    if isinstance(given, str):
        if given not in sys.modules:
            raise ValueError(f"copy= names {given!r}, which is not an imported module")
        given = sys.modules[given]
    if not isinstance(given, ModuleType):
        raise TypeError(f"copy= takes modules or their names, not {type(given).__name__}")
    space = namespace_of(given)
    if is_compiled(space):
        refusal = CopyError(
            "it is a compiled module, whose state is out of reach.",
            path=str(space.get("__name__")),
            remedy="Name only pure-Python modules in copy=.",
        )
        raise also(refusal, ValueError(refusal.cause), TypeError)
    return given


NO_OPTIONS = Options()
