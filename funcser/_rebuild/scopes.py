"""Let `get_type_hints` resolve a class's string annotations, though its module stayed behind.

`typing` looks names up in `sys.modules[cls.__module__]` and in the class, and a load may add to
neither. So the annotations carry the names, and give values to a caller that wants to evaluate.
"""

from __future__ import annotations

import builtins
import sys
import typing
from collections.abc import Iterator
from types import FunctionType
from typing import Any

from .._python.frames import hint_evaluation
from .classes import assign


class ScopedAnnotations(dict[str, Any]):
    __slots__ = ("owner", "scope")

    owner: type
    scope: dict[str, Any]

    def __iter__(self) -> Iterator[str]:
        # Unless this is overridden, `dict(self)` does not go through `__getitem__`.
        return super().__iter__()

    def __getitem__(self, name: str) -> Any:
        return self._for_caller(super().__getitem__(name), hint_evaluation())

    def items(self) -> Any:
        caller = hint_evaluation()
        if caller is None:
            return super().items()
        return {name: self._for_caller(hint, caller) for name, hint in super().items()}.items()

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(super().items()),)

    def _for_caller(self, hint: Any, caller: tuple[str, dict[str, Any]] | None) -> Any:
        if caller is None or (caller[0] != "get_type_hints" and type(hint) is not str):
            return hint
        parameters = {each.__name__: each for each in vars(self.owner).get("__type_params__", ())}
        names = {**vars(self.owner), **self.scope, **parameters}
        for given in ("globalns", "localns", "globals", "locals"):
            if given.endswith("ns") or caller[1].get(given) is not _module_dict(self.owner):
                names.update(caller[1].get(given) or {})
        model = type("Model", (), {"__annotations__": {"hint": hint}})
        try:
            return typing.get_type_hints(model, {}, names, include_extras=True)["hint"]
        except NameError:
            return hint  # The caller has more places to look, and its own way to fail.


def _module_dict(cls: type) -> object:
    return getattr(sys.modules.get(cls.__module__), "__dict__", None)


def set_scope(cls: Any, scope: dict[str, Any]) -> None:
    stored = vars(cls).get("__annotations__") or vars(cls).get("__annotations_cache__")
    if isinstance(stored, dict):
        scoped = ScopedAnnotations(stored)
        scoped.owner, scoped.scope = cls, scope
        assign(cls, next(key for key, value in vars(cls).items() if value is stored), scoped)
    init = vars(cls).get("__init__")
    if type(init) is FunctionType and init.__globals__ is vars(builtins):
        assign(cls, "__init__", _with_globals(init, {**scope, "__builtins__": vars(builtins)}))


def _with_globals(method: FunctionType, space: dict[str, Any]) -> FunctionType:
    """The `__init__` that `dataclasses` wrote again has the same annotations to resolve."""
    made = FunctionType(method.__code__, space, None, method.__defaults__, method.__closure__)
    for name in ("__kwdefaults__", "__annotations__", "__qualname__", "__module__"):
        setattr(made, name, getattr(method, name))
    return made
