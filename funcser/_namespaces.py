"""Save all that can be saved of a script's or a notebook's globals, and bring it back."""

from __future__ import annotations

import re
from functools import partial
from types import ModuleType
from typing import Any

from ._envelope import files
from ._envelope.contents import Contents, is_large
from ._errors import DeserializeError, SerializeError
from ._kinds.ours import SomeGlobals
from ._pickler.answers import Answers
from ._pickler.writing import write
from ._policy.locating import namespace_of
from ._policy.policy import Policy, checked
from ._python.frames import caller_globals
from ._rebuild.scripts import destination

# The interpreter's own names, and IPython's history.
_NOT_THE_USERS = re.compile(r"__\w*__|_+|_i+|_i?\d+")


def save_namespace(
    path: Any,
    namespace: dict[str, Any] | ModuleType | None = None,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
) -> dict[str, SerializeError]:
    """Save a namespace, by default the caller's globals. Returns what was left out, and why."""
    space = _dict_of(namespace, caller_globals())
    names, left_out = _users_names(space), {}
    attempt = partial(write, policy=checked(policy), out_of_band=is_large, answers=Answers())
    try:
        written = attempt(SomeGlobals(space, names), roots=[(n, space[n]) for n in names])
    except SerializeError:
        for name in names:
            try:
                attempt(space[name], warns=False)
            except SerializeError as error:
                left_out[name] = error
        if not left_out:
            raise
        kept = [name for name in names if name not in left_out]
        written = attempt(SomeGlobals(space, kept), roots=[(name, space[name]) for name in kept])
    contents = Contents(written)
    files.warn_if_not_portable(contents, stacklevel=3)
    files.write(contents, path, key=key)
    return left_out


def restore_namespace(
    path: Any,
    namespace: dict[str, Any] | ModuleType | None = None,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
) -> dict[str, Any]:
    """Load what `save_namespace` wrote into a namespace, by default the caller's globals.

    Returns that namespace. If the load fails, it is left as it was.
    """
    space = _dict_of(namespace, caller_globals())
    before = dict(space)
    mark = destination.set(space)
    try:
        loaded: object = files.restore(path, policy, key=key)
        if loaded is not space:
            raise DeserializeError(f"save_namespace did not write {path}: use funcser.restore")
    except BaseException:
        for name in space.keys() - before.keys():
            del space[name]
        space.update(before)
        raise
    finally:
        destination.reset(mark)
    return space


def _dict_of(namespace: object, default: dict[str, Any]) -> dict[str, Any]:
    if isinstance(namespace, ModuleType):
        return namespace_of(namespace)
    if namespace is not None and not isinstance(namespace, dict):
        raise TypeError(f"a namespace is a dict or a module, not {type(namespace).__name__}")
    return default if namespace is None else namespace


def _users_names(space: dict[str, Any]) -> list[str]:
    shell = getattr(space.get("get_ipython"), "__self__", None)
    hidden = getattr(shell, "user_ns_hidden", {})
    return [
        name
        for name, value in list(space.items())
        if isinstance(name, str)
        and not _NOT_THE_USERS.fullmatch(name)
        and not (name in hidden and hidden[name] is value)
        and not (isinstance(value, ModuleType) and vars(value) is space)
    ]
