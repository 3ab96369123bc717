"""What the running script has set in a library that `process.py` does not list.

The script's code shows an assignment, as `Image.MAX_IMAGE_PIXELS = None`, or a call of a setter, as
`xarray.set_options(...)`, whose own code shows what it changes. A function that uses the library
notes a digest of what is there now, and the load warns if the reader has something else.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .._code.names import globals_written, nested_codes
from .._code.records import CodeInfo
from .._code.uses import Path, Use, changes, uses_in
from .._policy.locating import INSTALLED, MAIN_MODULES, provenance, resolve
from .._python.classes import functions_in, home_name
from .._python.frames import script_calls
from .._rebuild.process import SETTINGS, compare_places, digest_at
from .._rebuild.registries import definitions_in
from .imported import imported
from .kind import Session
from .lookup import families
from .scripts import STANDARD_SETTERS, TABLES, tops_of
from .steps import Step
from .storage import stored_attributes

# A module, and the attributes that lead from it to a value.
Place = tuple[str, str]
# Each with what tells, from the value that it has at a save, whether it is a setting.
Places = dict[Place, Callable[[Any], bool]]

_SETTER = re.compile(r"set|configure|register|enable|disable")
# Each process has these its own way, and they change no result.
_NO_SETTING = re.compile(
    r"cache|device|lock|(?<![a-z])log|progress|seed|thread|verbos|warn", re.IGNORECASE
)
_MOST_FUNCTIONS = 12


@lru_cache(maxsize=256)
def _statements(code: CodeType) -> list[tuple[Path, Use]]:
    """The assignments in the code, and the calls of setters whose result it drops."""
    found = []
    for use in uses_in(code):
        is_call = "CALL" in use.taker.opname and _SETTER.match(use.path[-1])
        path = use.path if is_call and use.result().taker.opname == "POP_TOP" else use.changed()
        if path and not _NO_SETTING.search(".".join(path)):
            found.append((path, use))
    return found


def places_set(info: CodeInfo, used: set[str]) -> Places:
    """`used` are the packages of the function that `info` describes."""
    used = {
        top
        for top in used
        if top not in SETTINGS and (top in STANDARD_SETTERS or provenance(top) == INSTALLED)
    }
    found: Places = {}
    for frame in script_calls() if used else ():
        space = frame.f_globals.copy()
        roots = {name for name, value in space.items() if tops_of([value]) & used}
        for code in nested_codes(frame.f_code):
            for path, use in _statements(code) if roots.intersection(code.co_names) else ():
                # A function that has the name sets it itself, or is seen to read it.
                if path[0] in roots and path[-1] not in info.words:
                    found |= _places_of(space[path[0]], path, use, info)
    return {place: test for place, test in found.items() if not _NO_SETTING.search(place[1])}


def _places_of(value: Any, path: Path, use: Use, info: CodeInfo) -> Places:
    owner, place = None, _place_of(value)
    for name in path[1:]:
        if place is None:
            return {}
        owner = place
        value = resolve(*(place := (owner[0], f"{owner[1]}.{name}".lstrip("."))))
        if issubclass(type(value), ModuleType):
            place = _place_of(value)
    if path != use.path or "CALL" not in use.taker.opname or use.changed():
        return {place: partial(_is_setting, place, owner)} if place and place[1] else {}
    if type(value) is MethodType:
        owner = _place_of(value.__self__) or owner
    places = _changed_by(value, owner)
    if not path[-1].startswith("register"):
        return dict.fromkeys(places, lambda value: True)
    # An entry under a name matters to a function that has the name; `calls.py` sees to whole ones.
    names = [each.argval for each in use.operands if each.opname == "LOAD_CONST"]
    names = [name for name in names if type(name) is str and name and "<lambda>" not in name]
    if not names or any(name in text and name != text for name in names for text in info.strings):
        return dict.fromkeys(places, lambda value: not _is_carried(value))
    return {}


def _place_of(value: Any) -> Place | None:
    """None for what the script has made itself."""
    if issubclass(type(value), ModuleType):
        return str(value.__name__), ""
    if type(value) is not FunctionType and not issubclass(type(value), type):
        return families.owned.place_of(value)  # type: ignore[no-any-return]
    place = home_name(value), value.__qualname__
    return place if resolve(*place) is value else None


def _is_setting(place: Place, owner: Place | None, value: Any) -> bool:
    """For what the script assigns. Something new that it adds for its own use is none."""
    if _is_carried(value):
        return False
    is_scripts = any(home_name(each) in MAIN_MODULES for each in definitions_in(value))
    return not (is_scripts and owner) or any(
        place[1].rpartition(".")[2] in imported(home).words for home in _homes_behind(owner)
    )


def _homes_behind(owner: Any) -> list[str]:
    value = resolve(*owner) if owner[1] else None
    return [owner[0], *map(home_name, value.__mro__ if isinstance(value, type) else ())]


def _is_carried(value: Any) -> bool:
    """Whether `registries.py` sees to it: a table with a script's class, or its code by name."""
    if not issubclass(type(value), TABLES):
        return False
    pairs = list(value.items()) if isinstance(value, dict) else [(None, each) for each in value]
    return any(
        home_name(each) in MAIN_MODULES and (type(key) is str or isinstance(each, type))
        for key, part in pairs
        for each in (*definitions_in(key), *definitions_in(part), type(part))
    )


def _changed_by(setter: Any, owner: Place | None) -> list[Place]:
    """The globals that a setter and the functions it names change, and its object's attributes."""
    holder = setter.__self__ if type(setter) is MethodType else None
    cls = setter if isinstance(setter, type) else holder
    cls = cls if isinstance(cls, type) else type(holder)
    first = _method(cls, "__init__") if cls is setter else getattr(setter, "__func__", setter)
    own = () if holder is None else vars(cls) if holder is cls else stored_attributes(holder)
    pending, found = list(functions_in(first).values()), []
    for function in pending:
        home, codes = str(function.__globals__.get("__name__")), nested_codes(function.__code__)
        paths = _paths_changed(function.__code__)
        found += [(home, ".".join(path)) for path in paths if path[0] in function.__globals__]
        for name in dict.fromkeys(name for code in codes for name in code.co_names):
            if owner and name in own:
                found.append((owner[0], f"{owner[1]}.{name}"))
            for other in functions_in(
                _method(cls, name) or function.__globals__.get(name)
            ).values():
                is_near = other.__globals__ is function.__globals__ and other not in pending
                if is_near and len(pending) < _MOST_FUNCTIONS:
                    pending.append(other)
    return found


@lru_cache(maxsize=256)
def _paths_changed(code: CodeType) -> list[Path]:
    codes = nested_codes(code)
    paths = [path for each in codes for path, _ in changes(each)]
    return [*((name,) for name in globals_written(codes)), *paths]


def _method(cls: type, name: str) -> Any:
    return next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)


def steps_for(session: Session, function: FunctionType, places: Places) -> list[Step]:
    wanted = {
        place: digest_at(*place)
        for place, is_setting in places.items()
        if place[0] in sys.modules and not session.engine.refusal_of(place[0])
        if is_setting(resolve(*place))
    }
    return [Step(compare_places, (function.__qualname__, wanted))] if wanted else []
