"""Small steps that put a stream's work in order."""

from __future__ import annotations

from types import GetSetDescriptorType, MemberDescriptorType

from .._errors import DeserializeError
from .._python.frames import raise_if_interruption
from .._types import Any
from .._wire import wire

# By id: comparing classes would call their metaclasses' `__eq__`.
_SLOTS = frozenset(map(id, (MemberDescriptorType, GetSetDescriptorType)))


@wire
def last(*values: Any) -> Any:
    """The arguments are loaded in order; only the last is wanted."""
    return values[-1]


@wire
def insert(container: Any, keys: list[Any], values: list[Any] | None, final: bool) -> None:
    """Fill a set or mapping whose keys were still being loaded; again when they are `final`."""
    container.clear()
    for position, key in enumerate(keys):
        try:
            if values is None:
                container.add(key)
            else:
                container[key] = values[position]
        except Exception as error:
            raise_if_interruption(error)
            if final:
                raise


@wire
def check_keys(container: frozenset[Any], size: int) -> None:
    if len(container) != size or not all(key in container for key in container):
        raise DeserializeError(
            "a frozenset holds objects whose hashes depend on that same frozenset being loaded. "
            "Use a set, or hash them by plain attributes."
        )


@wire
def set_attributes(obj: Any, attributes: dict[str, Any]) -> None:
    """Set attributes as they were stored, past the class's own `__setattr__` and properties."""
    kind = type(obj)
    for name, value in attributes.items():
        slot = _slot(kind, name)
        if slot is None:
            vars(obj)[name] = value
        else:
            slot.__set__(obj, value)


@wire
def drop_attributes(obj: Any, names: tuple[str, ...]) -> None:
    for name in names:
        slot = _slot(type(obj), name)
        if slot is None:
            vars(obj).pop(name, None)
        else:
            slot.__delete__(obj)


def _slot(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if name in (own := base.__dict__) and id(type(own[name])) in _SLOTS:
            return own[name]
    return None
