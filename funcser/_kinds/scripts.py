"""What a function that goes by value rests on outside its own globals and cells.

Finding that out takes time and seldom finds anything, so the answer is kept with the code.
"""

from __future__ import annotations

import builtins
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from copyreg import dispatch_table
from functools import lru_cache
from types import CodeType, FrameType, FunctionType, ModuleType

from .._code.names import attributes_set, nested_codes
from .._code.records import CodeInfo
from .._policy.locating import LOCAL, MAIN_MODULES, namespace_of, provenance
from .._python.classes import home_name
from .._python.frames import script_calls
from .._types import Any
from .kind import Session
from .lookup import families, is_hashable
from .steps import Step
from .storage import ATOMS

_BUILTINS = vars(builtins)
# Once this is imported, a load may have put entries anywhere.
_ENTRIES = "funcser._rebuild.registries"
TABLES = (dict, list, set, deque)
# These keep track of a script's code without giving it any meaning.
NO_LIBRARIES = (
    "IPython",
    "_pytest",
    "cloudpickle",
    "dill",
    "funcser",
    "hypothesis",
    "ipykernel",
    "pytest",
)
_ENVIRONMENT = frozenset(("environ", "getenv"))
# The interpreter's own tables, and the module by which a script adds to each.
_NAMED_TABLES = (("codec", "codecs"), ("error handler", "codecs"), ("dialect", "csv"))
# A script that has none of these words has not set the module up, which saves a search.
STANDARD_SETTERS = {
    "calendar": ("setfirstweekday",),
    "csv": ("field_size_limit",),
    "json": ("JSONDecoder", "JSONEncoder"),
    "locale": ("setlocale",),
    "time": ("tzset",),
    "urllib": ("uses_netloc", "uses_params", "uses_relative"),
    "warnings": ("filterwarnings", "simplefilter"),
    "xml": ("register_namespace",),
}
_SET_UP_BY = {word: top for top, words in STANDARD_SETTERS.items() for word in words}
_STANDARD_HOMES = ("builtins", "_io", "io", "_sitebuiltins", "_frozen_importlib")


@lru_cache(maxsize=32)
def _outline(code: CodeType) -> tuple[list[tuple[str, str]], set[str]]:
    """The attributes that a script assigns, and the standard modules whose setters it names."""
    codes = nested_codes(code)
    words = _SET_UP_BY.keys() & {name for each in codes for name in each.co_names}
    paths = [path for each in codes for path in attributes_set(each)]
    return paths, {_SET_UP_BY[word] for word in words}


class _Notes:
    """Worked out for one function's globals, as they were then."""

    def __init__(self, function: FunctionType, info: CodeInfo, slots: dict[str, Any]) -> None:
        space = function.__globals__
        values = list(slots.values())
        if function.__closure__:
            values += families.variables.closure_of(function).values()
        home = str(space.get("__name__"))
        is_script, tops = home in MAIN_MODULES, tops_of(values)
        around = tops_of(space.copy().values()) if is_script else set()
        used = _libraries(tops)
        # The module whose globals it shares; the settings and tables that it takes from others.
        self.home = None if is_script else families.borrowed.sharing_home(space, info)
        self.settings, self.tables, self.bases = [], {}, []
        is_users = is_script or provenance(home) == LOCAL
        if used and is_users:
            self.settings, self.bases = families.borrowed.settings_read(values, info.words)
        if any(issubclass(type(value), TABLES) for value in slots.values()):
            self.tables = families.borrowed.tables_taken(function, slots)
        # The libraries that it uses itself, and tables that it may use in any of its script's.
        running = script_calls() if is_script and tops else []
        self.packages = used + _patched(values, info, running) if is_script else []
        everything = _libraries(around)
        self.registries = (
            families.registries.named_in(everything, info.words)
            if is_script and _may_register(everything)
            else []
        )
        # What it may rest on of the whole process.
        has_names = is_script and tops and (info.strings or "mimetypes" in tops)
        self.keys = families.calls.keys_registered(info, tops) if has_names else []
        set_up = {top for frame in running for top in _outline(frame.f_code)[1]}
        has_settings = is_users and (used or everything or set_up or tops & {"decimal", "logging"})
        self.groups = (
            families.process.groups_for(info, tops, around, set_up) if has_settings else []
        )
        configured = {*used, *(set_up & tops)} if running else None
        self.places = families.configured.places_set(info, configured) if configured else []
        self.reads_environment = "os" in tops and not _ENVIRONMENT.isdisjoint(info.words)
        self.named = [table for table, top in _NAMED_TABLES if top in around]
        self.importers = _imported_for_effect(space, info) if self.packages else []
        self.added = [name for name in info.globals if name not in space and _may_be_added(name)]
        self.asks_for_main = is_script and ("modules" in info.words or "__main__" in info.words)
        self.is_quiet = not any(vars(self).values())


def packages_of(values: Iterable[Any]) -> list[str]:
    """Those that the values are from, other than the standard library's."""
    return _libraries(tops_of(values))


def tops_of(values: Iterable[Any]) -> set[str]:
    homes = set()
    for value in values:
        kind = type(value)
        if issubclass(kind, ModuleType):
            homes.add(str(namespace_of(value).get("__name__")))
        elif id(kind) not in ATOMS:
            homes.add(home_name(value if kind is FunctionType or issubclass(kind, type) else kind))
    return {home.partition(".")[0] for home in homes}.difference(NO_LIBRARIES, MAIN_MODULES)


def _libraries(tops: set[str]) -> list[str]:
    return sorted(top for top in tops if top in sys.modules and top not in sys.stdlib_module_names)


def _patched(values: list[Any], info: CodeInfo, running: list[FrameType]) -> list[str]:
    """The standard modules among them that have a function of the script, under a name it uses.

    Also those to which the running script may yet assign one.
    """
    found = []
    coming = [
        frame.f_globals.get(path[0])
        for frame in running
        for path in _outline(frame.f_code)[0]
        if path[-1] in info.words
    ]
    for space in [vars(value) for value in values if type(value) is ModuleType]:
        top = str(space.get("__name__")).partition(".")[0]
        if top in sys.stdlib_module_names and top != "builtins":
            scopes = [space, *(vars(v) for v in space.copy().values() if type(v) is type)]
            parts = [scope[word] for scope in scopes for word in info.words if word in scope]
            if top in tops_of(coming) or any(
                type(f) is FunctionType and f.__module__ in MAIN_MODULES for f in parts
            ):
                found.append(top)
    return found


def _may_register(packages: list[str]) -> bool:
    """False for most scripts that use only the standard library, which saves a search."""
    return bool(packages) or "sqlite3" in sys.modules or _ENTRIES in sys.modules


class _Used(dict[int, list[str]]):
    """By the id of some globals, the packages that they use."""


def add_registered(session: Session, cls: Any, attributes: dict[str, Any]) -> None:
    """The entries that hold a class, in the libraries that its bases or its script are from."""
    home, used = home_name(cls), session.memory[_Used] if session.remembers else _Used()
    space = namespace_of(sys.modules.get(home))
    for method in attributes.values():
        if type(method) is FunctionType and method.__globals__.get("__name__") == home:
            space = method.__globals__
            break
    if id(space) not in used:
        used[id(space)] = packages_of(space.copy().values())
    packages = used[id(space)]
    if type(cls) is not type or cls.__base__ is not object:
        packages = sorted({*packages, *packages_of((*cls.__mro__[1:], type(cls)))})
    if _may_register(packages) or (is_hashable(cls) and cls in dispatch_table):
        families.registries.add_to_class(session, cls, attributes, packages)


def _may_be_added(name: str) -> bool:
    """Whether code put it among the builtins, as `gettext.install` does with `_`, or may yet."""
    value = _BUILTINS.get(name)
    if name[:2] == "__" or value is NotImplemented or value is ...:
        return False
    if name not in _BUILTINS:
        return True
    is_named = isinstance(value, (type, FunctionType, type(len)))
    home = str((value if is_named else type(value)).__module__)
    is_standard = home in _STANDARD_HOMES and (is_named or home != "builtins")
    return not is_standard and not home.startswith("IPython")


def _imported_for_effect(space: dict[str, Any], info: CodeInfo) -> list[str]:
    """The script's own modules that pass one of the function's strings to something at import."""
    found = []
    for name, value in space.copy().items():
        if type(value) is ModuleType and name not in info.globals:
            home = str(vars(value).get("__name__"))
            if home.partition(".")[0] in families.registries.local_modules():
                facts = families.imported.imported(home)
                if any(
                    text in facts.top.co_consts for text in info.strings if text not in facts.space
                ):
                    found.append(home)
    return found


def add_outside(session: Session, function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    space = function.__globals__
    key = [id(space), len(space)]
    for value in slots.values():
        if id(type(value)) not in ATOMS:
            key.append(id(value))
    known = info.notes
    if known is None or known[0] != key:
        known = info.notes = key, _Notes(function, info, slots)
    if not known[1].is_quiet and session.leaves_the_process:
        _add(session, function, info, slots, known[1])


def _add(
    session: Session, function: Any, info: CodeInfo, slots: dict[str, Any], notes: _Notes
) -> None:
    borrowed, registries = families.borrowed, families.registries
    if notes.home and (own := borrowed.own_globals(session, function, info, notes.home)):
        slots.clear()
        slots[".globals"] = own
        return
    if not session.wants_all_state:
        borrowed.warn_of_changes(session, function, notes.settings)
        for name, place in notes.tables.items():
            slots[name] = borrowed.own_table(session, function, slots[name], place, notes.settings)
    for name in [name for name in notes.added if name in _BUILTINS]:
        if session.can_save(_BUILTINS[name]):
            slots[name] = _BUILTINS[name]
        else:
            cause = f"it uses {name!r}, which was put among the builtins and cannot be saved."
            session.warn(function, cause, "Put it there on the reader too.")
    for cls in borrowed.scripts_subclasses(notes.bases):
        if session.can_save(cls):
            slots[f"<subclass {cls.__qualname__}>"] = cls
        else:
            cause = f"it may ask for the subclass {cls.__qualname__}, which cannot be saved."
            session.warn(function, cause, "Move that class to a module that the reader imports.")
    if notes.asks_for_main:
        families.lookups.warn_of_main(session, function, info)
    tables = notes.registries + (
        registries.named_in(notes.packages, info.words) if notes.packages else []
    )
    entries, makers = (
        registries.entries_named(session, function, info, tables) if tables else ((), [])
    )
    if notes.keys:
        entries = [*entries, *families.calls.entries_under(session, function, notes.keys, entries)]
    steps = list(_for_the_process(session, function, info, slots, notes))
    if entries:
        from .._rebuild.registries import add_entries

        steps.append(Step(add_entries, (entries,)))
    if notes.places and session.is_sent and not session.wants_all_state:
        steps += families.configured.steps_for(session, function, notes.places)
    if steps:
        slots[".registered"] = tuple(steps)
    importers = [home for home in notes.importers if not session.engine.refusal_of(home)]
    if makers or importers:
        slots[".possible_imports"] = (*makers, *importers)


def _for_the_process(
    session: Session, function: Any, info: CodeInfo, slots: dict[str, Any], notes: _Notes
) -> Iterator[Step]:
    if session.wants_all_state:
        return
    if notes.named:
        defaults = *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()
        texts = [*info.strings, *slots.values(), *defaults]
        yield from families.process.named_steps(session, function, texts, notes.named)
    if notes.groups and session.is_sent:
        yield from families.process.settings_steps(session, function, info, notes.groups)
    if notes.reads_environment and session.is_sent:
        yield from families.process.environment_steps(session, function, info)
