"""The entries that a script has made in its libraries' tables, by a hook, a decorator or a call.

Nothing is run again on the reader. The tables of the libraries that the script uses are searched
for what is not theirs. An entry goes with the class that it holds, or with a function that names
its key or its table.
"""

from __future__ import annotations

import re
import sys
import weakref
from _thread import RLock
from collections.abc import Iterable, Iterator
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType

from .._code.records import CodeInfo
from .._policy.engine import is_definition
from .._policy.locating import LOCAL, MAIN_MODULES, namespace_of, provenance
from .._python import reachable
from .._python.classes import (
    ABC_STATE,
    home_name,
    is_known_to_an_abc,
    is_mutable_type,
    virtual_subclasses,
)
from .._python.frames import Tolerate
from .._python.runtime import free_after_fork
from .._rebuild import registries as rebuild
from .._rebuild.registries import Entry, definitions_in
from .._types import Any
from .imported import imported
from .kind import Session
from .lookup import families, is_hashable
from .scripts import NO_LIBRARIES, packages_of
from .storage import ATOMS, own_dict

# Other libraries register here on a script's behalf.
_ALWAYS = ("copyreg", "optree.registry", "sqlite3", "torch.utils._pytree")
_NO_REGISTRY = re.compile(r"cache|memo|track|seen|instances|^__", re.IGNORECASE)
_PYTREES = "jax._src.tree_util"
_WEAK = (weakref.WeakKeyDictionary, weakref.WeakValueDictionary, weakref.WeakSet)
_TABLES = (dict, list, set, *_WEAK)
_LARGEST, _MOST_NESTED, _MOST_PARTS = 10_000, 100, 5_000
# A key, its value, and the definitions in them that are not the library's own.
Found = tuple[Any, Any, list[Any]]
_TRYING = "trying a registry's entry"


class _Table:
    """`items` is what the table holds: itself, or a view of its attributes or its cases."""

    __slots__ = ("home", "is_scope", "items", "lasting", "path", "size")

    def __init__(self, home: str, path: tuple[Any, ...], items: Any, is_scope: bool) -> None:
        self.home, self.path, self.items, self.is_scope, self.size = home, path, items, is_scope, -1
        self.lasting: list[Found] | None = []

    def read(self) -> list[tuple[Any, Any]]:
        """Note its size, and its entries unless a script may yet replace them or let them go."""
        self.size, pairs = len(self.items), self.pairs()
        entries = self._entries(pairs)
        found = [each for entry in entries for each in entry[2]]
        is_lasting = not any(_is_scripts(each) or _is_inner_class(each) for each in found)
        self.lasting = entries if is_lasting else None
        return pairs

    def entries(self) -> list[Found]:
        return self._entries(self.pairs()) if self.lasting is None else self.lasting

    def _entries(self, pairs: list[tuple[Any, Any]]) -> list[Found]:
        top = self.home.partition(".")[0]  # Nearly all is the package's own, so say no quickly.
        if self.is_scope:
            pairs = [pair for pair in pairs if _may_be_from_outside(pair[1], top)]
        else:
            pairs = [(k, v) for k, v in pairs if not (_is_own(v, top) and _is_own(k, top))]
        return [(*pair, found) for pair in pairs if (found := self.outsiders(*pair))]

    def pairs(self) -> list[tuple[Any, Any]]:
        items = self.items
        with Tolerate():  # Another thread may be changing it.
            if len(items) > _LARGEST:
                return []
            if issubclass(type(items), (list, set, weakref.WeakSet)):
                return [(None, each) for each in items]
            return list(dict.items(items) if issubclass(type(items), dict) else items.items())
        return []

    def outsiders(self, key: Any, value: Any) -> list[Any]:
        """The definitions in an entry that the table's own package has not made."""
        found = definitions_in(value)
        if type(key) is str:
            found.append(type(value))  # A plug-in that is kept by name may be an instance.
        elif id(type(key)) not in ATOMS:
            found += definitions_in(key)
        elif key is not None:
            return []  # A table of objects by their addresses.
        top = self.home.partition(".")[0]
        tops = [home_name(each).partition(".")[0] for each in found]
        if self.is_scope and not self.path:  # A module is full of what it imports.
            return [each for each, name in zip(found, tops, strict=True) if name in MAIN_MODULES]
        return [
            each
            for each, name in zip(found, tops, strict=True)
            if name in MAIN_MODULES
            or (name != top and name not in sys.stdlib_module_names)
            or (name == top and _is_inner_class(each))
        ]


def _is_own(part: Any, top: str) -> bool:
    kind = type(part)
    if kind is FunctionType or kind is type:
        return not _may_be_from_outside(part, top) and not _is_inner_class(part)
    return id(kind) in ATOMS or kind is BuiltinFunctionType


def _may_be_from_outside(value: Any, top: str) -> bool:
    """Whether an attribute is a function, a class or a wrapper that may be another package's."""
    if type(value) is property:
        value = value.fget
    elif type(value) is classmethod or type(value) is staticmethod:
        value = value.__func__
    kind = type(value)
    if kind is FunctionType or issubclass(kind, type):
        home = home_name(value).partition(".")[0]
        return home in MAIN_MODULES or (home != top and home not in sys.stdlib_module_names)
    is_wrapper = kind is partial or (is_mutable_type(kind) and hasattr(kind, "__get__"))
    return is_wrapper or (callable(value) and home_name(kind) in MAIN_MODULES)


class _Library:
    """The tables in a package's modules, and those of them that hold something from outside."""

    def __init__(self, name: str) -> None:
        self.name, self.total = name, 0
        self.imports: object = None
        self.modules: dict[str, dict[str, Any]] = {}
        self.tables: dict[int, _Table] = {}
        self.sized: list[Any] = []
        self.abcs: list[type] = []
        self.used: list[_Table] = []

    def update(self, imports: _Imports) -> None:
        """Tables are read again when their sizes change. Asking for those is quick."""
        if self.imports is not imports:
            self.imports = imports
            self._add_modules()
        if self.total == sum(map(len, self.sized)):
            return
        pending = [table for table in self.tables.values() if table.size != len(table.items)]
        for table in pending:
            for inner in _tables_in(table, table.read()):
                key = id(inner.items) if not inner.is_scope else hash((inner.home, inner.path))
                if self.tables.setdefault(key, inner) is inner:
                    pending.append(inner)
                    if inner.is_scope and ABC_STATE in inner.items:
                        self.abcs.append(table.items[inner.path[0]])
        self.used = [table for table in self.tables.values() if table.lasting != []]
        self.sized = [table.items for table in self.tables.values()]
        self.total = sum(table.size for table in self.tables.values())

    def _add_modules(self) -> None:
        modules, prefix = sys.modules.copy(), f"{self.name}."
        spaces = {
            home: namespace_of(module)
            for home, module in modules.items()
            if home == self.name or home.startswith(prefix)
        }
        if any(spaces.get(home) is not space for home, space in self.modules.items()):
            self.tables, self.abcs = {}, []  # It has been imported anew.
        for home, space in spaces.items():
            self.tables.setdefault(id(space), _Table(home, (), space, True))
        self.modules, self.total = spaces, -1


def _is_scope(table: Any) -> bool:
    """A library may keep a script's globals, or all modules."""
    return table is sys.modules or (type(table) is dict and "__builtins__" in table)


def _tables_in(outer: _Table, pairs: list[tuple[Any, Any]]) -> Iterator[_Table]:
    """In a module: tables, dispatchers, and its classes and objects. In those: tables."""
    home, path = outer.home, outer.path
    if not outer.is_scope and (len(pairs) > _MOST_NESTED or type(path[-1]) is tuple):
        return
    for name, value in pairs:
        kind = type(value)
        if type(name) is not str or id(kind) in ATOMS or kind is ModuleType:
            continue
        if not outer.is_scope:
            if kind is dict:
                yield _Table(home, (*path, (name,)), value, False)
        elif kind is FunctionType:
            if "dispatch" in value.__dict__ and "registry" in value.__dict__:
                yield _Table(home, (*path, name), value.__dict__["registry"], False)
        elif issubclass(kind, type):
            if (
                not path
                and is_mutable_type(value)
                and home_name(value) in (home, home.partition(".")[0])
            ):
                yield _Table(home, (name,), vars(value), True)
        elif _NO_REGISTRY.search(name) or value is _pytrees():
            continue
        elif issubclass(kind, _TABLES):
            is_quick = kind.__len__ in (dict.__len__, list.__len__, set.__len__) or kind in _WEAK
            if is_quick and not _is_scope(value):
                yield _Table(home, (*path, name), value, False)
        # A table of a library's own class may keep its entries in an attribute.
        is_object = outer.is_scope and kind is not FunctionType and not issubclass(kind, type)
        if is_object and not path and kind not in _WEAK and type(own := own_dict(value)) is dict:
            yield from _tables_in(_Table(home, (name,), own, True), list(own.items()))


_libraries: dict[str, _Library] = {}
_latest: list[_Imports] = []
_lock = RLock()
free_after_fork(_lock)


class _Imports:
    """`sys.modules` at one moment."""

    def __init__(self) -> None:
        modules = sys.modules.copy()
        self.count, self.last = len(modules), next(reversed(modules.values()))
        tops = [name for name in modules if "." not in name and name not in MAIN_MODULES]
        self.local = [name for name in tops if provenance(name) == LOCAL]


def _imports() -> _Imports:
    if not _latest or _latest[0].count != len(sys.modules) or _latest[0].last is not _last():
        _latest[:] = [_Imports()]
    return _latest[0]


def _last() -> object:
    try:
        return next(reversed(sys.modules.values()))
    except RuntimeError:  # Another thread is importing.
        return None


def local_modules() -> list[str]:
    """The top-level ones."""
    return _imports().local


def _libraries_for(packages: Iterable[str]) -> Iterator[_Library]:
    """These packages, and any that all scripts may use."""
    imports = _imports()
    for name in dict.fromkeys((*packages, *imports.local, *_ALWAYS, *rebuild.changed)):
        if name in sys.modules and name not in NO_LIBRARIES:
            with _lock:
                library = _libraries.get(name) or _libraries.setdefault(name, _Library(name))
                library.update(imports)
            yield library


def tables_for(packages: Iterable[str]) -> list[_Table]:
    """Those that have entries from outside."""
    return [table for library in _libraries_for(packages) for table in library.used]


def forget(package: str) -> None:
    """A search does not notice a table that has taken another value's place."""
    _libraries.pop(package, None)


def with_key(package: str, key: str) -> list[tuple[_Table, Any, Any]]:
    """The entries of a package's dicts that are under this key, whoever made them."""
    libraries = [each for each in _libraries_for([package]) if each.name == package]
    tables = [t for each in libraries for t in list(each.tables.values()) if not t.is_scope]
    return [
        (table, key, dict.__getitem__(table.items, key))
        for table in tables
        if isinstance(table.items, dict) and dict.__contains__(table.items, key)
    ]


def named_in(packages: list[str], words: tuple[str, ...]) -> list[_Table]:
    """Those that may have an entry for a function with these words."""
    return [
        table
        for table in tables_for(packages)
        if table.lasting is None or any(type(e[0]) is str and e[0] in words for e in table.lasting)
    ]


def _entries(
    session: Session, tables: list[_Table]
) -> Iterator[tuple[_Table, Any, Any, list[Any]]]:
    seen = set()
    for table in tables:
        if (table.home, table.path) not in seen and not session.engine.refusal_of(table.home):
            seen.add((table.home, table.path))
            yield from ((table, *entry) for entry in table.entries())


def _is_inner_class(definition: Any) -> bool:
    return isinstance(definition, type) and "<" in definition.__qualname__


def _is_scripts(definition: Any) -> bool:
    return home_name(definition) in MAIN_MODULES


def saveable(session: Session, owner: Any, found: list[tuple[_Table, Any, Any]]) -> list[Entry]:
    """An entry that cannot be saved stays behind, with a warning."""
    entries = []
    for table, key, value in found:
        parts = [p for p in (key, *(value if type(value) is list else [value])) if p is not owner]
        is_saveable = _TRYING in session.answers
        if not is_saveable:
            # Entries that it leads to are not tried on their own, or trials would nest without end.
            session.answers[_TRYING] = None, None, None
            try:
                is_saveable = all(map(session.can_save, parts))
            finally:
                del session.answers[_TRYING]
        if is_saveable:
            entries.append((table.home, table.path, key, value))
        else:
            session.warn(
                owner,
                f"its entry in {'.'.join(map(str, (table.home, *table.path)))} cannot be saved, "
                "so the reader's library will not know of it.",
                "Register it again after loading, or move it to a module that the reader imports.",
            )
    return entries


class _Seen(dict[tuple[str, ...], list[_Table]]):
    """The tables of some packages."""


# By a class's id: a watch on it, and how it was held in the last two searches that found nothing.
_holders: dict[int, tuple[object, list[tuple[int, int]]]] = {}


def is_pytree(cls: Any) -> bool:
    return _PYTREES in sys.modules and is_hashable(cls) and cls in _pytrees()


def _pytrees() -> Any:
    """JAX's table of them, which only mirrors the one that counts."""
    return namespace_of(sys.modules.get(_PYTREES)).get("_registry", ())


def add_to_class(
    session: Session, cls: type, attributes: dict[str, Any], packages: list[str]
) -> None:
    if is_pytree(cls):
        families.pytrees.add_pytree(session, cls, attributes)
    key = id(cls)
    # Registering a class adds a reference to it, so a loop of like saves need not search again.
    held, known = (sys.getrefcount(cls), weakref.getweakrefcount(cls)), _holders.get(key)
    if known is not None and known[1] == [held, held]:
        return
    abcs = _abcs_with(cls, packages) if is_known_to_an_abc(cls) else []
    if abcs:
        attributes[".virtual_bases"] = [*attributes.get(".virtual_bases", ()), *abcs]
    entries = list(_entries(session, _tables_for_class(session, packages)))
    own = [
        each
        for each in entries
        if any(found is cls for found in each[3]) and _counts(session, each[0], each[2])
    ]
    watch = known[0] if known else weakref.ref(cls, lambda _: _holders.pop(key, None))
    _holders[key] = watch, [] if own or abcs else [held, *(known[1][:1] if known else ())]
    if not own:
        return
    # A schema may name another in a string, to be found in the table that holds them both.
    tables = [each[0] for each in own if type(each[1]) is str and not each[0].is_scope]
    others = [e for e in entries if e[0] in tables and e not in own and any(map(_is_scripts, e[3]))]
    words = _strings_in(attributes) if others else ()
    chosen = [each[:3] for each in (*own, *(e for e in others if e[1] in words))]
    if saved := saveable(session, cls, chosen):
        attributes[".registered"] = saved


def _abcs_with(cls: type, packages: list[str]) -> list[type]:
    """The abstract bases of libraries that it was registered with."""
    abcs = {id(abc): abc for library in _libraries_for(packages) for abc in library.abcs}
    return [abc for abc in abcs.values() if any(each is cls for each in virtual_subclasses(abc))]


def _counts(session: Session, table: _Table, value: Any) -> bool:
    """A library may give every class of some sort a reducer, and would do so on the reader too."""
    return table.home != "copyreg" or any(
        session.engine.refusal_of(home_name(each)) for each in definitions_in(value)
    )


def _tables_for_class(session: Session, packages: list[str]) -> list[_Table]:
    seen, key = session.memory[_Seen] if session.remembers else _Seen(), tuple(packages)
    if key not in seen:
        seen[key] = tables_for(packages)
    return seen[key]


def _strings_in(attributes: dict[str, Any]) -> set[str]:
    seen = reachable([*attributes.values()], lambda each: not is_definition(each), _MOST_PARTS)
    return {each for each in seen.values() if type(each) is str}


def entries_named(session: Session, function: Any, info: CodeInfo, tables: list[_Table]) -> Any:
    """The script's entries that a function may ask for, and the modules that made others."""
    chosen = []
    makers: list[str] = []
    uses = packages_of(function.__globals__[k] for k in info.globals if k in function.__globals__)
    for table, key, value, found in _entries(session, tables):
        is_named = type(key) is str and key in info.words
        if key is None and isinstance(value, type) and _is_scripts(value):  # A list of plug-ins.
            is_named = type(name := vars(value).get("name")) is str and name in info.strings
        if not any(map(_is_scripts, found)):
            if is_named and key[:2] != "__" and key not in imported(table.home).words:
                makers += map(home_name, found)
            continue
        is_in_users = table.home.partition(".")[0] in uses and provenance(table.home) == LOCAL
        is_whole = not table.is_scope and (is_in_users or table.path[-1] in info.words)
        if (is_named or is_whole) and _counts(session, table, value):
            chosen.append((table, key, value))
    makers = [home for home in dict.fromkeys(makers) if not session.engine.refusal_of(home)]
    return saveable(session, function, chosen), makers
