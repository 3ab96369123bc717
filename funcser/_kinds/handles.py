"""Numbers that stand for something inside this process, and would crash another.

Nothing marks such a number, so there must be two signs of three: its name, an owner that is
compiled or frees something, and memory at that address.
"""

from __future__ import annotations

import re
from typing import Any

from .._errors import SerializeError
from .._python.frames import Tolerate
from .kind import Reduce, Reduction, Session
from .storage import stored_attributes

_HANDLE = re.compile(r"(^|_)handle_*$", re.IGNORECASE)
_POINTER = re.compile(r"(^|_)(handle|ptr|pointer|addr|address|as_parameter)_*$", re.IGNORECASE)
# No count or size is likely to be above this, and at a mapped address too.
_HIGH, _LOW = 1 << 40, 1 << 20
_REMEDY = "Make the object after loading, or say how to make it again with funcser.register_recipe."


def _memory_at(number: int) -> str | None:
    """The system's line about the memory at that address, if there is any."""
    try:
        with open("/proc/self/maps") as maps:
            lines = list(maps)
    except OSError:
        return "likely" if _HIGH <= number < 1 << 47 and number % 16 == 0 else None
    spans = ((line, *line.split(maxsplit=1)[0].split("-")) for line in lines)
    return next((line for line, a, b in spans if int(a, 16) <= number < int(b, 16)), None)


def _check(session: Session, obj: object, fields: dict[str, Any], is_owner: bool) -> None:
    for name, number in fields.items():
        if type(number) is not int or not number:
            continue
        is_named = bool(_POINTER.search(name))
        if number >= _HIGH and (is_named or is_owner) and _memory_at(number):
            raise SerializeError(
                f"its {name!r} is an address in this process, and would be saved as a number.",
                remedy=_REMEDY,
            )
        # Some builds of Python have their heap low down, among the numbers that programs count to.
        may_be_low = is_named and number >= _LOW and number % 16 == 0
        if is_owner and (_HANDLE.search(name) or (may_be_low and _memory_at(number))):
            cause = f"its {name!r} seems to be a handle of this process, and is saved as a number."
            session.warn(obj, cause, _REMEDY)


def checking(usual: Reduce, cls: type) -> Reduce:
    """For a Python class whose attributes are saved as they are."""
    is_owner = hasattr(cls, "__del__")

    def reduce(session: Session, obj: Any) -> Reduction:
        if session.leaves_the_process:
            _check(session, obj, stored_attributes(obj), is_owner)
        return usual(session, obj)

    return reduce


def check_generated(session: Session, obj: object, value: tuple[Any, ...]) -> None:
    """For the pickling that Cython writes, unasked, for any class without a C pointer."""
    make, (cls, _, state) = value[:2]
    state = value[2] if state is None else state
    if not any(type(each) is int and each for each in state):
        return
    names = _field_names(make, cls) or [f"field {n + 1}" for n in range(len(state))]
    fields = dict(zip(names, state, strict=False))
    for name in filter(_HANDLE.search, fields):
        if type(fields[name]) is int and fields[name]:
            raise SerializeError(
                f"its {name!r} is a handle of this process, and would be saved as a number.",
                remedy=_REMEDY,
            )
    _check(session, obj, fields, True)


_names: dict[object, list[str]] = {}


def _field_names(make: Any, cls: type) -> list[str]:
    """Its loader lists them when it is given the wrong checksum, before it makes anything."""
    if make not in _names:
        _names[make] = []
        with Tolerate():
            try:
                make(cls, 0, None)
            except Exception as error:
                _names[make] = str(error).rpartition("= (")[2].rstrip(")").split(", ")
    return _names[make]
