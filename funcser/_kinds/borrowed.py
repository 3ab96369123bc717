"""What a function shares with an imported module: its settings, its tables, or all its globals.

The reader imports the module afresh. So what it shares is the reader's own while that is as the
import left it; and once the script has changed it, the save says so.
"""

from __future__ import annotations

import copy
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from .._code import uses
from .._code.names import globals_written, nested_codes, strings_in
from .._code.records import CodeInfo, describe_code
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._policy.locating import (
    INSTALLED,
    LOCAL,
    MAIN_MODULES,
    STDLIB,
    namespace_of,
    provenance,
    resolve,
)
from .._python.classes import functions_in, home_name
from .._python.frames import script_calls
from .._rebuild.owned import library_globals, readers_own
from .imported import holder_of, imported
from .kind import Session
from .lookup import families
from .scripts import TABLES
from .steps import Step
from .storage import ATOMS, CONTAINERS, is_users

# A module, and the name of one of its globals.
Place = tuple[str, str]

_MOST_ITEMS = 1000
_paths: dict[CodeType, list[tuple[uses.Path, int]]] = {}


class Script:
    """What the script's running code has done so far, by the look of it."""

    def __init__(self) -> None:
        # The ids of a module's globals and of changed objects, with the name in the former.
        self.changed: set[tuple[int, str] | int] = set()
        self.codes: list[CodeType] = []
        for frame in script_calls():
            code = frame.f_code
            self.codes.append(code)
            if code not in _paths:
                if len(_paths) > _MOST_ITEMS:
                    _paths.clear()
                _paths[code] = list(uses.changes(code))
            for path, offset in _paths[code]:
                if offset < frame.f_lasti:
                    self._note(frame.f_globals, path)

    def _note(self, space: dict[str, Any], path: uses.Path) -> None:
        for name in path:
            if type(space.get(name)) is not ModuleType:
                self.changed.add((id(space), name))
                if id(type(space.get(name))) not in ATOMS and not is_definition(space.get(name)):
                    self.changed.add(id(space.get(name)))
                return
            space = vars(space[name])

    def names(self, word: str) -> bool:
        return any(word in strings_in(nested_codes(code)) for code in self.codes)


def _is_plain(value: Any) -> bool:
    """Whether it is a little data of built-in types."""
    pending = [value]
    for each in pending:
        if id(type(each)) in CONTAINERS and len(pending) + len(each) <= _MOST_ITEMS:
            pending += [*each, *each.values()] if type(each) is dict else each
        elif id(type(each)) not in ATOMS:
            return False
    return True


def _differs(value: Any, literal: Any) -> bool:
    return not _is_plain(value) or type(value) is not type(literal) or bool(value != literal)


def _was_changed(session: Session, home: str, name: str) -> bool:
    """Whether a global was changed from outside its module, or on an outsider's word."""
    space = namespace_of(sys.modules.get(home))
    value = space.get(name)
    if "." in name and home in sys.modules:
        literals, value = imported(home).literals, resolve(home, name)
        # An enum or a named tuple makes something else of the literal.
        return name in literals and _is_plain(value) and _differs(value, literals[name])
    if name not in space:
        return False
    script = session.memory[Script]
    if is_definition(value):
        is_made_there = value.__module__ == home if isinstance(value, type) else False
        return is_made_there and script.names(name) and name not in imported(home).words
    is_suspect = (id(space), name) in script.changed or id(value) in script.changed
    if provenance(home) != LOCAL:
        return is_suspect
    facts = imported(home)
    if name not in facts.literals:
        return is_suspect or not facts.may_bind(name)
    if not _differs(value, facts.literals[name]):
        return False
    # A table of functions or classes is a registry, whose entries go along.
    is_setting = _is_plain(value) or not issubclass(type(value), TABLES)
    return is_setting and (is_suspect or name not in facts.changed or name in facts.given)


def _is_as_imported(session: Session, home: str, name: str) -> bool:
    facts, value = imported(home), namespace_of(sys.modules[home])[name]
    if provenance(home) != LOCAL:
        return not _was_changed(session, home, name)
    if name in facts.literals:
        return not _differs(value, facts.literals[name])
    return not value  # Its first contents are unknown.


def home_of(space: dict[str, Any]) -> str | None:
    """The imported module whose globals these are."""
    home = space.get("__name__")
    is_imported = type(home) is str and namespace_of(sys.modules.get(home)) is space
    return home if is_imported and home not in MAIN_MODULES else None


def settings_read(values: list[Any], words: tuple[str, ...]) -> tuple[list[Place], list[type]]:
    """The settings that code reads, itself or through the user's imported functions.

    Also gives the imported classes whose subclasses that code may ask for.
    """
    found: dict[Place, None] = {}
    pending: list[tuple[Any, tuple[str, ...], bool]] = [(each, words, True) for each in values]
    seen = set()
    classes: list[type] = []
    spoken = set(words)
    for value, asked, is_direct in pending:
        if (key := (id(value), id(asked) if type(value) is ModuleType else 0)) in seen:
            continue
        seen.add(key)
        classes += [value] if issubclass(type(value), type) else []
        for home, names, inner in _reads(value, asked, is_direct):
            space = namespace_of(sys.modules[home])
            spoken.update(inner)
            for name in [name for name in names if name[:2] != "__"]:
                if name not in space:
                    if is_direct and provenance(home) == LOCAL:
                        found[home, name] = None  # It may yet be added.
                    continue
                is_class = is_direct and isinstance(space[name], type)
                if is_class or not (is_definition(space[name]) or callable(space[name])):
                    found[home, name] = None
                pending.append((space[name], inner, is_direct and type(value) is ModuleType))
    classes = [each for each in classes if provenance(home_name(each)) != STDLIB]
    classes = [each for each in classes if home_name(each) not in MAIN_MODULES]
    for cls in [each for each in classes if is_users(each)]:
        names = sorted(spoken.intersection(vars(cls)))
        found.update({(home_name(cls), f"{cls.__qualname__}.{name}"): None for name in names})
    return list(found), classes if "__subclasses__" in spoken else []


def scripts_subclasses(bases: list[type]) -> tuple[type, ...]:
    """A class holds its subclasses weakly, so code that asks for them must bring and keep them."""
    found = {id(each): each for each in bases}
    pending = list(bases)
    for cls in pending:
        direct: list[type] = type.__subclasses__(cls)
        new = {id(each): each for each in direct if id(each) not in found}
        found.update(new)
        pending += new.values()
    return tuple(each for each in pending if home_name(each) in MAIN_MODULES)


def _reads(value: Any, words: tuple[str, ...], is_direct: bool) -> Iterator[tuple[str, Any, Any]]:
    """A module, the globals of it that using `value` reads, and what is then asked of those."""
    if type(value) is ModuleType:
        home = home_of(vars(value))
        if home and (provenance(home) == LOCAL or (is_direct and provenance(home) == INSTALLED)):
            yield home, words, words
        return
    functions = list(functions_in(value).values())
    cls = value if issubclass(type(value), type) else type(value)
    for base in cls.__mro__[:-1]:
        if provenance(str(base.__module__)) == LOCAL:
            functions += [
                f for each in list(vars(base).values()) for f in functions_in(each).values()
            ]
    for function in functions:
        if (home := home_of(function.__globals__)) and provenance(home) == LOCAL:
            info = describe_code(function.__code__, function)
            yield home, info.globals, info.words


def warn_of_changes(session: Session, function: FunctionType, places: list[Place]) -> None:
    for home, name in places:
        if not _was_changed(session, home, name) or session.engine.refusal_of(home):
            continue
        paths = [path for code in nested_codes(function.__code__) for path, _ in uses.changes(code)]
        if not any(
            path[1:] and path[-1] == name.rpartition(".")[2] for path in paths
        ):  # Or it sets that itself.
            session.warn(
                function,
                f"it uses {home}.{name}, which was set after the module was imported. The reader "
                "imports the module afresh.",
                f"Set it in the function, or ship the module: Policy(by_value=[{home!r}]).",
            )


def changed_settings(session: Session, homes: set[str], codes: list[CodeType]) -> list[Place]:
    """What the code names in these modules, and is no longer as an import leaves it."""
    codes = [each for code in codes for each in nested_codes(code)]
    words = {word for code in codes for word in code.co_names}
    # Such as a cache, which the code fills wherever it runs.
    filled = {name for code in codes for path, _ in uses.changes(code) for name in path}
    filled.update(globals_written(codes))
    found = []
    for home in sorted(homes):
        facts = imported(home)
        attributes = [name for name in facts.literals if name.partition(".")[2] in words]
        for name in [*sorted(words.intersection(facts.space)), *attributes]:
            value = facts.space.get(name)
            if type(value) is FunctionType and value.__module__ in MAIN_MODULES:
                is_changed = name not in filled
            elif name not in facts.changed or name in filled:
                is_changed = name not in filled and _was_changed(session, home, name)
            elif name in facts.literals:
                is_changed = _differs(value, facts.literals[name])
            else:
                is_changed = not issubclass(type(value), TABLES) or bool(value)
            found += [(home, name)] if is_changed else []
    return found


def tables_taken(function: FunctionType, slots: dict[str, Any]) -> dict[str, Place]:
    """The globals that are tables of another module, which reads them too."""
    found = {}
    for name, value in slots.items():
        if name[0] != "." and issubclass(type(value), TABLES):
            place = holder_of(value, name, families.registries.local_modules())
            is_other = place and namespace_of(sys.modules[place[0]]) is not function.__globals__
            if place and is_other and place[1] in imported(place[0]).read:
                found[name] = place
    return found


def own_table(session: Session, function: Any, table: Any, place: Place, read: list[Place]) -> Any:
    """What stands for a table taken with `from module import`. `read` is from `settings_read`."""
    if id(table) in session.markers:
        return session.markers[id(table)][1]
    if not session.engine.reference(table, *place):
        return table
    if _is_as_imported(session, *place):
        is_copied = provenance(place[0]) == LOCAL or _is_plain(table)
        step = Step(readers_own, (*place, copy.copy(table) if is_copied else None))
        session.mark(table, step)
        return step
    changed = [path for code in nested_codes(function.__code__) for path, _ in uses.changes(code)]
    is_changing = any(function.__globals__.get(path[0]) is table for path in changed)
    if place in read and (is_changing or place[1] in imported(place[0]).changed):
        session.warn(
            function,
            f"it gets a copy of {'.'.join(place)}, which has been filled since the import, while "
            "the module's own functions use the reader's.",
            f"Ship the module: Policy(by_value=[{place[0]!r}]).",
        )
    return table


def sharing_home(space: dict[str, Any], info: CodeInfo) -> str | None:
    """The imported module that made a closure, if the closure is to use the reader's globals of it.

    Those of the standard library differ between Pythons, so its closures take copies. So do those
    of the user's modules, unless they share something that the module changes.
    """
    home, names = home_of(space), [name for name in info.globals if name in space]
    if not (home and names) or (origin := provenance(home)) == STDLIB:
        return None
    facts = imported(home)
    if origin == LOCAL:
        return None if facts.changed.isdisjoint(names) else home
    # A global that only a function makes may not be there yet.
    return home if all(k in facts.top.co_names or k not in facts.words for k in names) else None


def own_globals(session: Session, function: FunctionType, info: CodeInfo, home: str) -> Step | None:
    """What stands for those globals. It has copies of some, for a reader that lacks the module."""
    space, is_local = function.__globals__, provenance(home) == LOCAL
    used = {name: space[name] for name in info.globals if name in space}
    if session.engine.refusal_of(home) or session.engine.has_rule_for(sys.modules[home]):
        return None
    if is_local and (session.wants_all_state or any(_may_be_set(session, home, k) for k in used)):
        return None
    copies = {k: v for k, v in used.items() if _is_copied(session, v, is_local)}
    session.imports.add(home)
    return Step(library_globals, (home, tuple(used), copies))


def _may_be_set(session: Session, home: str, name: str) -> bool:
    """Whether it has been changed from outside, or is a setting whose first value is unknown."""
    facts = imported(home)
    value = facts.space[name]
    is_setting = _is_plain(value) or issubclass(type(value), TABLES) or is_users(type(value))
    is_unknown = is_setting and name not in facts.literals and name not in facts.changed
    return (is_unknown and not is_definition(value)) or _was_changed(session, home, name)


def _is_copied(session: Session, value: Any, is_local: bool) -> bool:
    if not is_definition(value):
        return (
            id(type(value)) in ATOMS or type(value) is re.Pattern or (is_local and _is_plain(value))
        )
    plan = session.choose(value).plan
    return type(plan) is ImportPlan and provenance(plan.module) == STDLIB
