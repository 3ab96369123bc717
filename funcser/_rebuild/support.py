"""What code calls once it is rewritten for this Python.

Functions that such code makes may be saved as bytecode, so these names are frozen too.
"""

from __future__ import annotations

import dataclasses
import sys
import typing
from collections.abc import Callable
from typing import Any
from typing import Generic as Generic

from .._python.frames import caller_globals
from .._python.versions import SINCE
from .classes import assign
from .dataclasses import keep_equality
from .hints import new_variable
from .meanings import keep_meaning, written_by_its_author


def type_parameter(kind: str, name: str, **parts: tuple[Callable[[], Any], str]) -> Any:
    """Each of `parts` is a function for its value, and its text."""
    options: dict[str, Any] = {} if kind == "TypeVarTuple" else {"infer_variance": True}
    for part, (evaluate, text) in parts.items():
        try:
            options[part] = evaluate()
        except NameError:  # The writer would not have evaluated it yet.
            reference = typing.ForwardRef(text)
            options[part] = (reference, reference) if part == "constraints" else reference
    return new_variable(kind, name, str(caller_globals().get("__name__")), options)


def set_parameters(owner: Any, *parameters: Any) -> None:
    (assign if isinstance(owner, type) else setattr)(owner, "__type_params__", parameters)


def with_timeouts(caught: Any) -> Any:
    """`caught`, and on top of it the other TimeoutErrors if it takes in one of them."""
    kinds = caught if type(caught) is tuple else (caught,)
    modules = [sys.modules.get(name) for name in ("builtins", "asyncio", "concurrent.futures")]
    timeouts = tuple(module.TimeoutError for module in modules if module)
    return kinds + timeouts if any(k is t for k in kinds for t in (OSError, *timeouts)) else caught


def as_made_on(minor: int, cls: Any) -> Any:
    if isinstance(cls, type):
        keep_meaning(cls, (minor, written_by_its_author(cls)))
    return cls


def with_equality(minor: int, cls: Any) -> Any:
    """For a new dataclass whose body has no `__eq__`."""
    if isinstance(cls, type) and dataclasses.is_dataclass(cls) and "__eq__" in vars(cls):
        names = [each.name for each in dataclasses.fields(cls) if each.compare]
        keep_equality(cls, minor >= SINCE["dataclasses compare by field"], names)
    return cls


def as_default(value: Any) -> Any:
    """A dataclass's default, which all instances share although it is not hashable."""
    field = value if isinstance(value, dataclasses.Field) else dataclasses.field(default=value)
    default = field.default
    # Python 3.10 refuses these three as well.
    if type(default).__hash__ is not None or isinstance(default, list | dict | set):
        return value
    field.default, field.default_factory = dataclasses.MISSING, lambda: default
    return field
