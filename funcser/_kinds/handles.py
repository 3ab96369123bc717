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


def _is_mapped(number: int) -> bool:
    if number < _LOW or number % 4:
        return False
    try:
        with open("/proc/self/maps") as maps:
            spans = [line.split(maxsplit=1)[0].split("-") for line in maps]
    except OSError:
        return _HIGH <= number < 1 << 47 and number % 16 == 0
    return any(int(start, 16) <= number < int(end, 16) for start, end in spans)


def _check(session: Session, obj: object, fields: dict[str, Any], is_owner: bool) -> None:
    for name, number in fields.items():
        if type(number) is not int or not number:
            continue
        is_suspect = _POINTER.search(name) or (is_owner and number >= _HIGH)
        if is_suspect and _is_mapped(number):
            raise SerializeError(
                f"its {name!r} is an address in this process, and would be saved as a number.",
                remedy=_REMEDY,
            )
        if is_owner and _HANDLE.search(name):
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
