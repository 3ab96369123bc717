"""Find the saver of an object: one that was registered, `state_dict`, or its kind's."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._kinds.lookup import family_of
from .._kinds.savers import USERS, Saver

_STATE_DICT = Saver.of_state_dict(USERS)
_registered: dict[int, tuple[type, Saver]] = {}


def register_saver(
    cls: type, save: Callable[[Any], Any], restore: Callable[[Any, Any], object]
) -> None:
    """Have checkpoints keep `save(obj)` of each instance of `cls`, and `restore(obj, state)` it.

    This covers subclasses, outranks `state_dict`, and replaces an earlier saver of `cls`.
    """
    if not isinstance(cls, type):
        raise TypeError(f"a saver is registered for a class, not for {cls!r}")
    if not callable(save) or not callable(restore):
        raise TypeError("a saver needs two functions: save(obj) and restore(obj, state)")
    _registered[id(cls)] = cls, Saver("registered saver", save, restore, USERS)


class Savers:
    """Finds an object's saver, remembering each class while one save or restore lasts."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Saver | None, type]] = {}

    def __call__(self, obj: Any) -> Saver | None:
        cls = type(obj)
        if issubclass(cls, ModuleType):
            return family_of(cls).saver(obj)
        if id(cls) not in self._known:
            self._known[id(cls)] = _saver_of(cls, obj), cls
        return self._known[id(cls)][0]

    def of_class(self, cls: type) -> Any:
        """For a class whose saver made links, and so does not depend on the instance."""
        return _saver_of(cls, None)


def _saver_of(cls: type, obj: object) -> Saver | None:
    for base in cls.__mro__:
        if id(base) in _registered:
            return _registered[id(base)][1]
    own = family_of(cls).saver(obj)
    if all(callable(getattr(cls, name, None)) for name in ("state_dict", "load_state_dict")):
        return own if own is not None and own.name == _STATE_DICT.name else _STATE_DICT
    return own
