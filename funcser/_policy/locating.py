"""Whether a new process would find a module, and an object within it, by name."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from .._python.frames import raise_if_interruption
from .._types import Any

MAIN_MODULES = ("__main__", "__mp_main__")
STDLIB, INSTALLED, LOCAL = range(3)

_STDLIB_FOLDER = os.path.dirname(getattr(os, "__file__", None) or sys.prefix)
_ABSENT = object()

# name -> (id of the module, its file, the sys.path under which it was found)
_found: dict[str, tuple[int, str | None, list[str]]] = {}


def namespace_of(module: object) -> dict[str, Any]:
    """The dict of an entry of `sys.modules`, without waking a module that loads lazily."""
    try:
        return object.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]
    except AttributeError:
        return {}


def provenance(name: str) -> int:
    """Whether the imported module `name` is of the STDLIB, INSTALLED or LOCAL."""
    top = name.partition(".")[0]
    space = namespace_of(sys.modules.get(top))
    file = space.get("__file__") or namespace_of(sys.modules.get(name)).get("__file__")
    file = file or next(iter(space.get("__path__") or ()), None)
    if not isinstance(file, str):
        return STDLIB if top in sys.stdlib_module_names else LOCAL
    if top == "funcser" or "site-packages" in file or "dist-packages" in file:
        return INSTALLED
    if top in sys.stdlib_module_names and file.startswith((_STDLIB_FOLDER, sys.base_prefix)):
        return STDLIB
    return LOCAL if file.endswith((".py", ".pyc")) or os.path.isdir(file) else INSTALLED


def is_local(name: str) -> bool:
    return name in MAIN_MODULES or provenance(name) == LOCAL


def is_findable(name: str) -> bool:
    """Whether importing `name` in a new process with this `sys.path` gives this module."""
    module = sys.modules.get(name)
    if module is None or name in MAIN_MODULES:
        return False
    known = _found.get(name)
    if known and known[0] == id(module) and known[2] == sys.path:
        return known[1] is None or os.path.exists(known[1])
    if not _search(name, module):
        return False
    file = namespace_of(module).get("__file__")
    watched = isinstance(file, str) and provenance(name) == LOCAL and os.path.exists(file)
    _found[name] = id(module), file if watched else None, list(sys.path)
    return True


def _search(name: str, module: object) -> bool:
    space = namespace_of(module)
    parent, _, child = name.rpartition(".")
    if parent and not is_findable(parent):
        return False
    if provenance(name) != LOCAL and (parent or space.get("__spec__")):
        return True
    file = space.get("__file__")
    path = namespace_of(sys.modules[parent]).get("__path__") if parent else None
    spec = _find_spec(name, path) if path or not parent else None
    if spec is None:
        # Packages and extensions make submodules while they are imported.
        return bool(parent) and not file
    if isinstance(file, str) and spec.has_location:
        return os.path.realpath(str(spec.origin)) == os.path.realpath(file)
    return bool(parent or space.get("__spec__")) or type(module) is not ModuleType


def _find_spec(name: str, path: Any) -> Any:
    for finder in list(sys.meta_path):
        try:
            spec = finder.find_spec(name, path)
        except Exception as error:
            raise_if_interruption(error)
            continue  # Someone else's finder; the next may still know the module.
        if spec is not None:
            return spec
    return None


def resolve(module: str, qualname: str) -> object:
    """What the imported `module` holds at `qualname`, or an object that is nothing else."""
    found: object = sys.modules.get(module, _ABSENT)
    try:
        for part in qualname.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise_if_interruption(error)
        return _ABSENT
    return found


def home_of(obj: object, qualname: str) -> str | None:
    """The name of the module that holds `obj` at `qualname`, if there is one."""
    module = getattr(obj, "__module__", None)
    if isinstance(module, str):
        return str(module) if resolve(module, qualname) is obj else None
    return any_home_of(obj, qualname)


def any_home_of(obj: object, qualname: str) -> str | None:
    """The first imported module that holds it, whatever it says of itself."""
    first = qualname.partition(".")[0]
    for name, candidate in list(sys.modules.items()):
        held = name not in MAIN_MODULES and first in namespace_of(candidate)
        if held and resolve(name, qualname) is obj:
            return name
    return None


def public_home(obj: object, module: str, qualname: str) -> str:
    """The stdlib moves things between its private modules, so prefer the public one."""
    if "._" not in module or provenance(module) != STDLIB:
        return module
    public = module.partition("._")[0]
    return public if resolve(public, qualname) is obj else module
