"""Find what a payload names: modules, their attributes, and registered objects."""

from __future__ import annotations

import sys
import types
from importlib import import_module

from .._errors import PYTHON, MissingAttributeError, MissingModuleError, MissingNameError
from .._registry import objects
from .._wire import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Where else to look for what one supported Python keeps here and another there.
_MOVED = {
    "pathlib._local": ("pathlib",),
    "pathlib._abc": ("pathlib",),
    "pathlib": ("pathlib._local",),
    "_collections_abc": ("collections.abc",),
    "annotationlib": ("typing",),
    "typing": ("typing_extensions",),
    "_typing": ("typing",),
    "re._constants": ("sre_constants",),
    "re._parser": ("sre_parse",),
    "sre_constants": ("re._constants",),
    "sre_parse": ("re._parser",),
    "zipfile": ("zipfile._path",),
    "zipfile._path": ("zipfile",),
    "_datetime": ("datetime",),
    "_decimal": ("decimal",),
    "_functools": ("functools",),
    "asyncio.exceptions": ("asyncio",),
    "concurrent.futures._base": ("concurrent.futures",),
    "importlib.abc": ("importlib.resources.abc",),
    "importlib.resources.abc": ("importlib.abc",),
}
_RENAMED = {
    ("enum", "EnumType"): "EnumMeta",
    ("re", "PatternError"): "error",
    ("_thread", "lock"): "LockType",
}


@wire
def module(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise MissingModuleError(
            f"Python {PYTHON} here cannot import module {name!r} ({error})", [name]
        ) from error


@wire
def lookup(home: str, qualname: str) -> Any:
    try:
        return _attribute(module(home), qualname)
    except (MissingModuleError, AttributeError) as error:
        failure = error
    for other in (home, *_MOVED.get(home, ())):
        try:
            return _attribute(import_module(other), _RENAMED.get((home, qualname), qualname))
        except (ImportError, AttributeError):
            continue
    missing = [f"{home}:{qualname}"]
    if isinstance(failure, MissingModuleError):
        raise MissingModuleError(f"cannot load {home}.{qualname}: {failure}", missing) from failure
    message = f"module {home!r} has no {qualname!r} on Python {PYTHON} here"
    raise MissingAttributeError(message, missing) from failure


def _attribute(found: Any, qualname: str) -> Any:
    for part in qualname.split("."):
        found = getattr(found, part)
    return found


@wire
def registered(name: str) -> object:
    try:
        return objects[name]
    except KeyError:
        raise MissingNameError(
            f"the registry name {name!r} is not registered on Python {PYTHON} here: call "
            f"funcser.register({name!r}, ...) before loading",
            [f"registry:{name}"],
        ) from None


_hidden: dict[str, type] = {}


def _hidden_types() -> dict[str, type]:
    """Built-in types that are not where their names say."""
    if not _hidden:
        import _collections_abc
        import _thread
        import _weakref
        from collections import OrderedDict

        ordered: Any = OrderedDict()
        samples = [ordered.keys(), ordered.values(), ordered.items(), sys.flags, sys.version_info]
        samples += [_thread.allocate_lock(), _thread.RLock(), sys.float_info]
        spaces = (vars(types), vars(_collections_abc), vars(_weakref))
        kinds = [value for space in spaces for value in space.values() if isinstance(value, type)]
        kinds += map(type, samples)
        _hidden.update({kind.__name__: kind for kind in kinds if type(kind) is type})
        _hidden["UnionType"] = types.UnionType
    return _hidden


def hidden_type_name(kind: type) -> str | None:
    return kind.__name__ if _hidden_types().get(kind.__name__) is kind else None


@wire
def hidden_type(name: str) -> type:
    if name not in _hidden_types():
        raise MissingAttributeError(f"Python {PYTHON} has no built-in type {name!r}", [name])
    return _hidden[name]
