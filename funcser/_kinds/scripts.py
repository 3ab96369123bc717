"""What a function that goes by value rests on outside its own globals and cells.

Finding that out takes time and seldom finds anything, so the answer is kept with the code.
"""

from __future__ import annotations

import builtins
from types import FunctionType, ModuleType

from .._code.records import CodeInfo
from .._policy.locating import LOCAL, MAIN_MODULES, provenance
from .._types import Any
from .kind import Session
from .lookup import families
from .steps import Step
from .storage import ATOMS

_BUILTINS = vars(builtins)
_STANDARD_HOMES = ("builtins", "_io", "io", "_sitebuiltins", "_frozen_importlib")


class _Notes:
    """Worked out for one function's globals, as they were then."""

    def __init__(self, function: FunctionType, info: CodeInfo, slots: dict[str, Any]) -> None:
        space, registries, borrowed = function.__globals__, families.registries, families.borrowed
        self.home = borrowed.sharing_home(space, info)
        is_script = space.get("__name__") in MAIN_MODULES
        values = [*slots.values(), *families.variables.closure_of(function).values()]
        is_users = is_script or provenance(str(space.get("__name__"))) == LOCAL
        self.settings = borrowed.settings_read(values, info.words) if is_users else []
        self.tables = borrowed.tables_taken(function, slots, registries.local_modules())
        self.packages = registries.packages_of(values) if is_script else []
        everything = registries.packages_of(space.copy().values()) if is_script else []
        self.registries = registries.named_in(everything, info.words) if is_script else []
        self.importers = _imported_for_effect(space, info) if self.packages else []
        self.added = [name for name in info.globals if name not in space and _is_added(name)]
        self.asks_for_main = is_script and ("modules" in info.words or bool(info.imports))
        self.is_quiet = not any(vars(self).values())


def _is_added(name: str) -> bool:
    """Whether some code put it among the builtins, as `gettext.install` does with `_`."""
    value = _BUILTINS.get(name)
    if name not in _BUILTINS or name[:2] == "__" or value is NotImplemented or value is ...:
        return False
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
    if notes.asks_for_main:
        families.lookups.warn_of_main(session, function, info)
    tables = notes.registries + (
        registries.named_in(notes.packages, info.words) if notes.packages else []
    )
    entries, makers = (
        registries.entries_named(session, function, info, tables) if tables else ((), [])
    )
    if entries:
        from .._rebuild.registries import add_entries

        slots[".registered"] = Step(add_entries, (entries,))
    importers = [home for home in notes.importers if not session.engine.refusal_of(home)]
    if makers or importers:
        slots[".possible_imports"] = (*makers, *importers)
