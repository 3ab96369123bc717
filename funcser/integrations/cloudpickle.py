"""For programs that hard-wire cloudpickle: have its functions save with funcser."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Iterator
from functools import lru_cache
from types import ModuleType
from typing import Any

import cloudpickle
from cloudpickle import cloudpickle as theirs

from .. import _wire
from .._pickler import saving
from .._policy.policy import Policy
from . import _payloads
from ._in_kind import dumps_in_kind, with_greeting
from ._patching import Patch, Setup, Swap

__all__ = ["setup"]

# Holds the patch in a process that has loaded one of these streams, though nobody called `setup`.
_IN_KIND = "in kind"
_was_set_up = False


def setup(policy: Policy | None = None) -> Setup:
    """Make `cloudpickle.dumps`, `dump` and `Pickler` save with funcser, throughout this process.

    Returns an object with an `undo` method, also good for a `with` statement.
    """
    global _was_set_up
    name = uuid.uuid4().hex
    _patch.hold(name, _payloads.saving_policy(policy))
    _was_set_up = True
    return Setup(lambda: _patch.release(name))


def _answer_in_kind() -> None:
    """A job's result must go back by funcser, or its sender would not know its own classes."""
    if not _was_set_up and not _patch.is_held_only_by(_IN_KIND):
        _patch.hold(_IN_KIND)


@lru_cache(maxsize=8)
def _with_modules(policy: Policy, names: tuple[str, ...]) -> Policy:
    return policy.replace(by_value=(*policy.by_value, *names)) if names else policy


def _policy() -> Policy:
    return _with_modules(_patch.policy, tuple(sorted(theirs.list_registry_pickle_by_value())))


def dumps(obj: object, protocol: int | None = None, buffer_callback: Any = None) -> bytes:
    if not _patch.is_held():  # Someone kept a reference to this function.
        return theirs.dumps(obj, protocol, buffer_callback)  # type: ignore[no-any-return]
    if _patch.is_held_only_by(_IN_KIND):
        buffers: list[Any] | None = None if buffer_callback is None else []
        protocol = saving.DEFAULT_PROTOCOL if protocol is None else protocol
        data = dumps_in_kind(obj, theirs, protocol, buffers)
        for buffer in buffers or ():
            buffer_callback(buffer)
        return data
    written = saving.written_for(obj, protocol, True, buffer_callback, _policy())
    return with_greeting(written, _wire.MODULE, "answer_in_kind")


def dump(obj: object, file: Any, protocol: int | None = None, buffer_callback: Any = None) -> None:
    file.write(dumps(obj, protocol, buffer_callback))


class Pickler(saving.Pickler):
    def __init__(self, file: Any, protocol: int | None = None, buffer_callback: Any = None) -> None:
        super().__init__(file, protocol, True, buffer_callback, policy=_policy())


def _swaps() -> Iterator[Swap]:
    # cloudpickle's inner module stays as it is, for the strategy that delegates to it.
    pairs: dict[str, Any] = {"dumps": (theirs.dumps, dumps), "dump": (theirs.dump, dump)}
    if not _patch.is_held_only_by(_IN_KIND):
        pairs |= dict.fromkeys(("Pickler", "CloudPickler"), (theirs.Pickler, Pickler))
    # Others may have imported them by name.
    for module in (cloudpickle, *list(sys.modules.values())):
        if type(module) is ModuleType and module not in (theirs, sys.modules[__name__]):
            yield from ((vars(module), name, old, new) for name, (old, new) in pairs.items())


_patch = Patch(_swaps)
