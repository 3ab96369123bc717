"""Find what one of the reader's own modules holds. A reader that lacks it may use a copy."""

from __future__ import annotations

from importlib import import_module

from .._types import Any
from .._wire import wire
from .names import lookup


def _globals_of(home: str) -> dict[str, Any]:
    try:
        return vars(import_module(home))
    except ImportError:
        return {}


@wire
def readers_own(home: str, name: str, copy: Any) -> Any:
    """`copy` is None if there is none. A number or a string must also be equal to the reader's."""
    if copy is None:
        return lookup(home, name)
    own = _globals_of(home).get(name)
    if type(own) is not type(copy):
        return copy
    return own if type(own).__hash__ is None or repr(own) == repr(copy) else copy


@wire
def library_globals(home: str, names: tuple[str, ...], copies: dict[str, Any]) -> dict[str, Any]:
    """The globals for a closure that module `home` made, and that reads these names."""
    own = _globals_of(home)
    if all(name in own for name in names):
        return own
    rest = {name: lookup(home, name) for name in names if name not in copies}
    return {"__name__": home, **copies, **rest}
