"""Functions, cells and code. `function_copies` and `function_shapes` have what no save needs."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType

from .._code.records import PYTEST_GLOBALS, CodeInfo, Record, describe_code, infos
from .._python.versions import HAS, LAZY_IMPORT
from .._rebuild import functions as rebuild
from .._rebuild.steps import last
from .._registry import by_value_modules
from .._types import Any
from .kind import Copier, Copy, Describer, Kind, Reduction, Session, share
from .lookup import families
from .scripts import add_outside
from .steps import Step
from .storage import ATOMS, ATTRIBUTE, Contents, Edge, Role

_BUILTINS = vars(builtins)
_IS_LAZY = HAS["lazy annotations"]
_HAS_TYPE_PARAMS = HAS["type parameters"]
_make, _fill = rebuild.function, rebuild.fill


def function_reduce(session: Session, function: FunctionType, record: Record) -> Reduction:
    space = function.__globals__
    info = infos.get(id(function.__code__)) or describe_code(function.__code__, function)
    # Closures of one factory use the same globals, unless strings in their cells name some.
    # In a namespace each has its own, as it may be restored alone.
    shared = session.shared
    sent = session.sent.get(info) if shared is None else None
    if (
        sent
        and sent[0] is space
        and sent[1] is not None
        and not (info.evaluates or session.leaves_out)
    ):
        slots: dict[str, Any] = {}
        namespace = sent[1]
    else:
        if info.name == "wrapper" and (special := _dispatcher_reduce(function)):
            return special
        slots = _globals(session, function, info) if info.uses_outer_names else {}
        if info.is_rewritten and not record.has_bytecode:
            slots = {key: value for key, value in slots.items() if key not in PYTEST_GLOBALS}
        if info.of_the_system and session.is_sent:
            families.systems.as_imported(slots, info.of_the_system)
        namespace = (shared and shared.namespace(session, function)) or session.namespace(space)
        if ".globals" in slots:
            namespace = slots.pop(".globals")
        elif slots and (".imports" in slots or ".builtins" in slots):
            from .._rebuild.modules import own_builtins

            namespace = Step(own_builtins, (namespace, ".builtins" not in slots))
        session.sent[info] = space, namespace, record
    _add_attributes(function, info, slots)
    if type(namespace) is Step and namespace.value[0].__name__ == "library_globals":
        slots = {key: value for key, value in slots.items() if key[0] == "."}
    if session.leaves_out:
        slots = _kept(session, space, slots)
    if info.free:
        arguments = (record.data, namespace, *_cells(session, function, info, slots))
    else:
        arguments = (record.data, namespace)
    if not slots:
        if shared and (info.written or info.free) and shared.fills(function):
            # A reader finds its variables again through the functions that it was told use them.
            return _make, arguments, slots, None, None, shared.arrival
        return _make, arguments
    return session.assemble(function, _make, arguments, _fill, slots)


def bare_record(session: Session, function: FunctionType) -> Record | None:
    """The record of a function that is nothing but its code."""
    if function.__closure__:
        return None
    # The answer must be the same on a first save, when the record is yet to be made.
    record = session.usual_record(function) or getattr(
        session.choose(function).plan, "record", None
    )
    if record is None:
        return None
    info = infos[id(function.__code__)]
    if function.__defaults__ or not function.__globals__.keys().isdisjoint(info.globals):
        return None
    if not _IS_LAZY and function.__annotations__:
        return None
    slots = _globals(session, function, info) if info.uses_outer_names else {}
    _add_attributes(function, info, slots)
    return None if slots or info.written else record


def bare_step(session: Session, function: FunctionType, record: Record) -> Step | None:
    """What makes such a function, unless the stream may hold it already."""
    info = infos[id(function.__code__)]
    is_sent = session.sent.setdefault(info, (function.__globals__, None, record))[1] is not None
    if is_sent or id(function) in session.prepared:
        return None
    return Step(_make, (record.data, session.namespace(function.__globals__)))


def function_contents(session: Session, function: FunctionType) -> dict[str, Any]:
    """All that goes with a function but its code, under the keys that `fill` takes."""
    info = describe_code(function.__code__, function)
    if info.name == "wrapper" and (special := _dispatcher_reduce(function)):
        return {".cases": special[2][0], ".attributes": special[2][1]}
    cells = families.variables.closure_of(function).items() if function.__closure__ else ()
    slots = {"^" + name: value for name, value in cells}
    slots.update(_globals(session, function, info))
    _add_attributes(function, info, slots)
    return _kept(session, function.__globals__, slots) if session.leaves_out else slots


def _kept(session: Any, space: dict[str, Any], slots: dict[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in slots.items() if k not in space or not session.leaves_out(space, k)}


def _cells(
    session: Session, function: FunctionType, info: CodeInfo, slots: dict[str, Any]
) -> list[Any]:
    """The first function to hold a cell carries its value; later ones ask that function for it."""
    closure: Any = (
        _cells_in_record_order(function, info) if info.reordered else function.__closure__
    )
    repeats = len(closure) > 1 and len(set(map(id, closure))) < len(closure)
    if repeats or info.reordered or not session.remembers:
        return list(closure)
    owners = session.owners
    arguments: list[Any] = []
    for cell in closure:
        value: Any = session.shared and session.shared.cell(cell)
        if value is not None:
            for contents in families.variables.cell_values(cell):
                slots["^" + info.free[len(arguments)]] = contents
        elif owners.setdefault(id(cell), function) is not function:
            value = cell
        else:
            try:
                value = cell.cell_contents
            except ValueError:
                value = ...
            else:
                if id(type(value)) not in ATOMS:
                    slots["^" + info.free[len(arguments)]], value = value, ...
        arguments.append(value)
    return arguments


def _cells_in_record_order(function: FunctionType, info: CodeInfo) -> Any:
    by_name = families.variables.cells_of(function)
    return [by_name[name] if name in by_name else CellType() for name in info.free]


def _cell_reduce(session: Session, cell: CellType) -> Reduction:
    if session.shared is not None and (step := session.shared.cell(cell)):
        contents = tuple(families.variables.cell_values(cell))
        return last, (step,), contents or None, None, None, session.shared.arrival
    owner = session.owners.setdefault(id(cell), cell)
    if type(owner) is Step:
        return last, (owner,)
    if owner is not cell:
        position = list(map(id, owner.__closure__)).index(id(cell))
        return rebuild.cell_of, (owner, owner.__code__.co_freevars[position])
    try:
        return rebuild.cell, (), (cell.cell_contents,), None, None, rebuild.fill_cell
    except ValueError:
        return rebuild.cell, ()


def _globals(session: Session, function: FunctionType, info: CodeInfo) -> dict[str, Any]:
    # `globals_of`, spelled out: a call for each function shows in the time of a small save.
    space, slots, has_package = function.__globals__, {}, False
    for name in info.globals:
        if name in space:
            value = slots[name] = space[name]
            if LAZY_IMPORT and type(value) is LAZY_IMPORT[0]:
                value = slots[name] = _resolved(value, info.words)
            if type(value) is ModuleType and "__path__" in value.__dict__:
                has_package = True
    if info.reaches_globals or info.quotes:
        if info.reaches_globals:
            families.variables.add_mentioned_names(function, info, slots)
            if session.leaves_the_process:
                families.lookups.add_looked_up(session, function, info, slots)
        if info.quotes:
            families.quoted.add_quoted(session, function, info, slots)
        has_package = any(type(v) is ModuleType and "__path__" in vars(v) for v in slots.values())
    if info.compared and session.is_sent:
        families.markers.add_markers(session, function, info)
    add_outside(session, function, info, slots)
    if ".globals" in slots:
        return slots
    if "id" in info.globals and session.is_sent:
        families.markers.add_tables_by_address(session, function, slots)
    for cell in function.__closure__ or ():
        try:
            has_package = has_package or type(cell.cell_contents) is ModuleType
        except ValueError:
            continue
    if info.needs_surroundings or function.__builtins__ is not _BUILTINS:  # type: ignore[attr-defined,unused-ignore]
        families.surroundings.add_surroundings(session, function, info, slots)
    if has_package:
        _add_submodules(function, info, slots)
    if session.policy.by_value or by_value_modules:
        families.packages.add_to_function(session, function, info, slots)
    return slots


def _resolved(lazy: Any, words: tuple[str, ...]) -> Any:
    """After `lazy import xml.dom`, the submodule too is imported only once it is asked for."""
    found = [lazy.resolve()]
    for package in found:
        if type(package) is ModuleType and "__path__" in vars(package):
            parts = [getattr(package, word, None) for word in words]
            prefix = f"{package.__name__}."
            found += [p for p in parts if type(p) is ModuleType and p.__name__.startswith(prefix)]
    return found[0]


def _add_submodules(function: FunctionType, info: CodeInfo, slots: dict[str, Any]) -> None:
    """`import xml` does not bring `xml.dom`, so the reader must import that as well."""
    values = [
        *slots.values(),
        *(function.__defaults__ or ()),
        *families.variables.closure_of(function).values(),
    ]
    packages = [each for each in values if type(each) is ModuleType and "__path__" in vars(each)]
    words = info.words + (families.quoted.words_in(info) if info.quotes else ())
    named = submodules(packages, words)
    if named:
        slots[".submodules"] = tuple(named)
    if packages and "getattr" in info.globals:
        # Any may be asked for, but another Python may lack some, so these are only tried.
        slots[".possible_submodules"] = tuple(
            sorted(m.__name__ for m in submodules(packages, None))
        )


def submodules(packages: list[ModuleType], words: tuple[str, ...] | None) -> list[ModuleType]:
    found = list(packages)
    for package in found:
        space = vars(package)
        for word in [w for w in list(space) if w[:1] != "_"] if words is None else words:
            child = space.get(word)
            if (
                type(child) is ModuleType
                and vars(child).get("__name__") == f"{space.get('__name__')}.{word}"
            ):
                found.append(child)
    return found[len(packages) :]


def _add_attributes(function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    if function.__name__ != info.name:
        slots[".__name__"] = function.__name__
    if function.__qualname__ != info.qualname:
        slots[".__qualname__"] = function.__qualname__
    if function.__doc__ is not info.doc:
        slots[".__doc__"] = function.__doc__
    if function.__module__ != function.__globals__.get("__name__"):
        slots[".__module__"] = function.__module__
    if function.__defaults__ is not None:
        slots[".__defaults__"] = function.__defaults__
        for value in function.__defaults__:
            if type(value) is ModuleType:
                _add_submodules(function, info, slots)
    if function.__kwdefaults__ is not None:
        slots[".__kwdefaults__"] = function.__kwdefaults__
    if function.__dict__:
        slots[".attributes"] = function.__dict__
    if _HAS_TYPE_PARAMS and function.__type_params__:
        slots[".__type_params__"] = function.__type_params__
    if (_IS_LAZY and function.__annotate__) or function.__annotations__:
        _add_annotations(function, slots)


def _add_annotations(function: Any, slots: dict[str, Any]) -> None:
    values, text = families.variables.annotations_of(function)
    if text is not None:
        slots[".unresolved_annotations"] = text, values
    elif values:
        slots[".__annotations__"] = values
    if any(type(value) is not type for value in values.values()):
        families.surroundings.add_annotated_names(function.__globals__, values, slots)


def annotated_globals(function: Any) -> list[str]:
    """The globals that its string annotations name, which `get_type_hints` will look up."""
    slots: dict[str, Any] = {}
    if (_IS_LAZY and function.__annotate__) or function.__annotations__:
        _add_annotations(function, slots)
    return [name for name in slots if name[0] != "."]


def _dispatcher_reduce(function: FunctionType) -> Any:
    if function.__globals__ is not vars(functools):
        return None
    return families.functools.dispatcher_reduce(function)


class FunctionKind(Kind):
    role = Role.FUNCTION
    copies_first = True

    def reduce(self, session: Session, obj: Any) -> Reduction:
        return function_reduce(session, obj, session.record_of(obj))

    def copier(self, cls: Any) -> Copy:
        return families.function_copies.copy_function  # type: ignore[no-any-return]

    def is_shared(self, copier: Copier, obj: Any) -> bool:
        return families.function_copies.is_shared(copier, obj)  # type: ignore[no-any-return]

    def shape(self, describer: Describer, obj: Any) -> Any:
        describer.functions.append(obj)
        return families.function_shapes.function_shape(describer, obj)

    def contrast(self, a: Any, b: Any) -> str:
        from .._code.digests import code_diff

        return code_diff(a, b)

    def parts(self, obj: Any) -> Iterator[Edge]:
        yield from families.variables.Variables(obj).edges()
        yield from ((ATTRIBUTE, name, value) for name, value in vars(obj).items())


def _cell_write(cell: CellType, contents: Contents) -> None:
    if contents.items:
        cell.cell_contents = contents.items[0]
    elif families.variables.cell_values(cell):
        del cell.cell_contents


_KINDS = {
    FunctionType: FunctionKind(),
    CodeType: Kind(
        lambda session, code: (rebuild.code, (session.record_of(code).data,)),
        copy=share,
        copies_first=True,
        shape=lambda describer, code: families.function_shapes.code_shape(describer, code),
    ),
    CellType: Kind(
        _cell_reduce,
        copier=lambda cls: families.function_copies.copy_cell,
        copies_first=True,
        shape=lambda describer, cell: families.function_shapes.cell_shape(describer, cell),
        role=Role.CELL,
        read=lambda cell: Contents([], families.variables.cell_values(cell), {}),
        write=_cell_write,
    ),
}
kind_for = _KINDS.get
