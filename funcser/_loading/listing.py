"""What a stream names, and which of those names this process lacks. Nothing is loaded."""

from __future__ import annotations

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from io import BytesIO
from typing import Any, NamedTuple

from .._policy.policy import Policy, checked
from .._python.moved import other_places
from .._wire import HOMES
from .._wire import MODULE as WIRE
from .diagnosis import resolve
from .resolver import Resolver
from .scan import HIDDEN, REGISTRY, Name, Scan

# Importing these does something.
_PROGRAMS = {"antigravity", "this", "idlelib", "turtledemo", "__main__", "__hello__", "__phello__"}


class Requirement(NamedTuple):
    name: str  # "module", "module:Name" or "registry:name"
    needed_by: tuple[str, ...]
    problem: str | None  # Why it is missing, if it is.
    checked: bool  # False if its module exists, but was not imported to look inside.


def requirements(
    data: Any, policy: Policy | None = None, *, importing: bool = False
) -> list[Requirement]:
    """List what the stream in `data`, bytes or a binary file, asks of its reader.

    Importing a module runs it. Without `importing`, only those of the standard library are;
    others are looked for on the path.
    """
    resolver = Resolver(checked(policy))
    scan = Scan(data if hasattr(data, "readline") else BytesIO(data)).run()
    found = [(name, _examine(name, resolver, importing)) for name in scan.names.values()]
    return [
        Requirement(str(name), tuple(name.needed_by), problem, is_checked)
        for name, (problem, is_checked) in found
        if name.module != WIRE or name.qualname not in HOMES
    ]


def _examine(name: Name, resolver: Resolver, importing: bool) -> tuple[str | None, bool]:
    if name.module == WIRE and name.qualname in HOMES:
        return None, True
    home, path = resolver.place(name.module, name.qualname)
    is_free = name.kind in (REGISTRY, HIDDEN) or not isinstance(home, str) or _is_harmless(home)
    if not (importing or is_free):
        if any(map(_exists, (home, *(place for place, _ in other_places(home, path))))):
            return None, False
        return f"there is no module {home!r}", True
    try:
        resolve(name, resolver)
    except Exception as error:
        return str(error), True
    return None, True


def _is_harmless(module: str) -> bool:
    parts = module.split(".")
    if module in sys.modules or module == WIRE:
        return True
    return (
        parts[0] in sys.stdlib_module_names and _PROGRAMS.isdisjoint(parts) and "test" not in parts
    )


def _exists(module: str) -> bool:
    # `find_spec` would import the parents of a dotted name.
    top, *rest = module.split(".")
    try:
        spec = find_spec(top)
        for part in rest:
            places = spec and spec.submodule_search_locations
            if spec and not places:
                return True  # A module can make submodules when it runs.
            spec = PathFinder.find_spec(part, list(places)) if places else None
    except (ImportError, ValueError):
        return False
    except KeyError:
        return True  # A namespace package, which cannot be searched before its parent is imported.
    return spec is not None
