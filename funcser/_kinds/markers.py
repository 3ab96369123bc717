"""Numbers and strings that code compares with `is`, as it does `argparse.SUPPRESS` or `np.nan`.

Pickle makes each of them anew, and shows none to a hook. So they are noted in the session, and the
iterative writer writes each once, or as the name that its library has for it.
"""

from __future__ import annotations

import builtins
import marshal
import sys
from types import FunctionType, ModuleType

from .._code.names import identities_compared
from .._code.records import CodeInfo
from .._policy.locating import MAIN_MODULES, namespace_of
from .._rebuild.owned import readers_own
from .._types import Any
from .kind import Reduce, Reduction, Session
from .lookup import families
from .steps import Step
from .storage import all_atoms, stored_attributes


def _can_be_marker(value: Any) -> bool:
    """Python keeps only one of each small int and of each single character."""
    kind = type(value)
    if kind is str or kind is bytes:
        return len(value) > 1
    return kind is float or (kind is int and not -5 <= value <= 256)


def _mark(session: Session, value: object, place: tuple[str, str] | None) -> None:
    step = None
    if place is not None and session.engine.reference(value, *place):
        step = Step(readers_own, (*place, marshal.loads(marshal.dumps(value, 2))))  # type: ignore[arg-type]
    is_number = type(value) is not str and type(value) is not bytes
    if step is not None or is_number:
        session.mark(value, step)
        # The fast writer's memo shows afterwards whether it met a string, but holds no numbers.
        session.needs_iterative_writer = session.needs_iterative_writer or is_number


def add_markers(session: Session, function: FunctionType, info: CodeInfo) -> None:
    for first, *rest in info.compared:
        scope = (
            families.variables.closure_of(function) if first in info.free else function.__globals__
        )
        value, place = scope.get(first), None
        for name in rest:
            is_module = type(value) is ModuleType
            place = (value.__name__, name) if is_module else None  # type: ignore[union-attr]
            value = vars(value).get(name) if is_module or isinstance(value, type) else None
        if _can_be_marker(value) and id(value) not in session.markers:
            if not rest and first not in info.free:
                place = families.imported.holder_of(value, first, [])
            _mark(session, value, None if place and place[0] in MAIN_MODULES else place)
        if _can_be_marker(value) and session.markers.get(id(value), (None, None))[1] is None:
            session.compared = {**session.compared, id(value): value}
        if not session.remembers and session.markers.get(id(value), (None, True))[1] is None:
            session.warn(
                function,
                f"it compares the number {'.'.join((first, *rest))} with `is`, and the pickler "
                "that Reducer works in makes each number anew.",
                "Compare with ==, use object() as the marker, or save with funcser.dumps.",
            )


_by_module: dict[str, tuple[int, list[str]]] = {}


def _names_in(home: str) -> list[str]:
    """The markers among a module's globals."""
    space, known = namespace_of(sys.modules.get(home)), _by_module.get(home)
    if known is None or known[0] != id(space):
        found = [k for k, v in space.copy().items() if _can_be_marker(v) and str(k)[:2] != "__"]
        paths = identities_compared(families.imported.imported(home).codes, found) if found else ()
        known = _by_module[home] = id(space), [name for name in found if (name,) in paths]
    return known[1]


def noting_markers(usual: Reduce, cls: type) -> Reduce:
    """For a class whose instances may hold the markers of its module, or of a base's."""
    places = {
        id(namespace_of(sys.modules.get(home)).get(name)): (home, name)
        for base in cls.__mro__[:-1]
        if type(home := base.__module__) is str and home not in MAIN_MODULES
        for name in _names_in(home)
    }
    if not places:
        return usual

    def reduce(session: Session, obj: Any) -> Reduction:
        for value in stored_attributes(obj).values() if session.is_sent else ():
            if id(value) in places and id(value) not in session.markers and _can_be_marker(value):
                _mark(session, value, places[id(value)])
        return usual(session, obj)

    return reduce


def add_tables_by_address(session: Session, function: FunctionType, slots: dict[str, Any]) -> None:
    """A dict whose keys are the `id` of builtins is made again with the reader's."""
    for name, table in slots.items():
        if type(table) is not dict or not table or id(table) in session.markers:
            continue
        if not all(type(key) is int and key % 8 == 0 for key in table):
            continue
        names = {id(value): key for key, value in vars(builtins).items()}
        if table.keys() <= names.keys() and all_atoms(table.values()):
            # One that the reader's Python lacks gets an address that nothing asks for.
            found = [Step(getattr, (builtins, names[key], names[key])) for key in table]
            pairs = zip([Step(id, (each,)) for each in found], table.values(), strict=True)
            session.mark(table, Step(dict, (list(pairs),)))
        elif min(table) >= 1 << 40:
            session.warn(
                function,
                f"its global {name!r} has the id() of objects as keys, and those will differ.",
                "Key it by the objects themselves, or empty it before saving.",
            )
