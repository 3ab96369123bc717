"""Find what a payload names: modules, their attributes, and registered objects."""

from __future__ import annotations

import sys
import types
from importlib import import_module

from .._errors import MissingAttributeError, MissingModuleError, MissingNameError
from .._python.runtime import imported
from .._python.versions import PYTHON
from .._registry import objects
from .._types import Any
from .._wire import MODULE as WIRE
from .._wire import wire


@wire
def module(name: str) -> Any:
    try:
        return imported(name) or import_module(name)
    except ImportError as error:
        failure = error
    from .._python.moved import MODULES

    for place in MODULES.get(name, ()):
        try:
            return import_module(place)
        except ImportError:
            continue
    raise missing_module(name, failure, name) from failure


@wire
def lookup(home: str, qualname: str) -> Any:
    try:
        return attribute(imported(home) or import_module(home), qualname)
    except (ImportError, AttributeError) as error:
        return lookup_moved(home, qualname, error)


def lookup_moved(home: str, qualname: str, failure: Exception) -> Any:
    """Find what is not where the payload says, or raise our error for that `failure`."""
    from .._python.moved import other_places

    for place, name in other_places(home, qualname):
        try:
            return attribute(import_module(place), name)
        except (ImportError, AttributeError):
            continue
    key = f"{home}:{qualname}"
    if isinstance(failure, ImportError) or home not in sys.modules:
        raise missing_module(home, failure, key) from failure
    raise MissingAttributeError(f"module {home!r} has no {qualname!r}", [key]) from failure


def missing_module(name: str, failure: Exception, key: str) -> MissingModuleError:
    if name == WIRE and isinstance(failure, ImportError):
        name = key = failure.name or name  # One of our rebuild functions needs that library.
    error = MissingModuleError(f"cannot import module {name!r} ({failure})", [key])
    error.name = failure.name if isinstance(failure, ImportError) else name
    return error


def attribute(found: Any, qualname: str) -> Any:
    for part in qualname.split("."):
        found = getattr(found, part)
    return found


@wire
def registered(name: str) -> object:
    try:
        return objects[name]
    except KeyError:
        raise MissingNameError(
            f"the registry name {name!r} is not registered: call "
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
