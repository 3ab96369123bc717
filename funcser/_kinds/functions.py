"""Functions, cells and code. `function_copies` has how a function is copied."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType

from .._code.records import PYTEST_GLOBALS, CodeInfo, Record, describe_code, infos
from .._code.source import plain_doc
from .._python.annotations import LAZY, of_lazy_function
from .._python.versions import HAS
from .._rebuild import functions as rebuild
from .._types import Any
from .kind import Copier, Copy, Describer, Kind, Reduction, Session, share
from .lookup import families
from .shapes import Shape, as_attribute, as_item, pairs, table, without_place
from .steps import Step
from .storage import ATOMS, ATTRIBUTE, Contents, Edge, Role
from .variables import Variables, cell_values, cells_of, closure_of, globals_of

_BUILTINS = vars(builtins)
_HAS_TYPE_PARAMS = HAS["type parameters"]
# Where a function was defined, and what the process happens to have imported.
_PLACE = frozenset(
    (".__name__", ".__qualname__", ".__doc__", ".__module__", ".submodules", ".possible_submodules")
)
# Tables whose entries a path names directly.
_NAMED_TABLES: dict[str, Any] = {
    **dict.fromkeys((".__defaults__", ".__kwdefaults__"), "default {!r}".format),
    ".__annotations__": "annotation {!r}".format,
    ".attributes": as_attribute,
}
_COMPILER_CELLS = ("__classdict__", "__conditional_annotations__")
_make, _fill = rebuild.function, rebuild.fill


def function_reduce(session: Session, function: FunctionType, record: Record) -> Reduction:
    space = function.__globals__
    info = infos.get(id(function.__code__)) or describe_code(function.__code__, function)
    # Closures of one factory use the same globals, which need sending only once.
    sent = session.sent.get(info)
    if sent is not None and sent[0] is space:
        slots: dict[str, Any] = {}
        namespace = sent[1]
    else:
        if info.name == "wrapper" and (special := _dispatcher_reduce(function)):
            return special
        slots = _globals(session, function, info) if info.uses_outer_names else {}
        if info.is_rewritten and not record.has_bytecode:
            slots = {key: value for key, value in slots.items() if key not in PYTEST_GLOBALS}
        namespace = session.namespace(space)
        if slots and (".imports" in slots or ".builtins" in slots):
            from .._rebuild.modules import own_builtins

            namespace = Step(own_builtins, (namespace, ".builtins" not in slots))
        session.sent[info] = space, namespace, record
    _add_attributes(function, info, slots)
    if info.free:
        arguments = (record.data, namespace, *_cells(session, function, info, slots))
    else:
        arguments = (record.data, namespace)
    if not slots:
        return _make, arguments
    return session.assemble(function, _make, arguments, _fill, slots)


def prepare_if_bare(session: Session, function: FunctionType) -> bytes | None:
    """A function that is nothing but its code can be reduced early. Returns its checksum."""
    if function.__closure__:
        return None
    # The answer must be the same on a first save, when the record is yet to be made.
    record = session.usual_record(function) or getattr(
        session.choose(function).plan, "record", None
    )
    if record is None:
        return None
    info = infos[id(function.__code__)]
    slots = _globals(session, function, info) if info.uses_outer_names else {}
    _add_attributes(function, info, slots)
    if slots:
        return None
    space = function.__globals__
    namespace = session.namespace(space)
    session.sent[info] = space, namespace, record
    session.prepared[id(function)] = _make, (record.data, namespace)
    return record.checksum


def function_contents(session: Session, function: FunctionType) -> dict[str, Any]:
    """All that goes with a function but its code, under the keys that `fill` takes."""
    info = describe_code(function.__code__, function)
    if info.name == "wrapper" and (special := _dispatcher_reduce(function)):
        return {".cases": special[2][0], ".attributes": special[2][1]}
    slots = {"^" + name: value for name, value in closure_of(function).items()}
    slots.update(_globals(session, function, info))
    _add_attributes(function, info, slots)
    return slots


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
        value = cell
        if owners.setdefault(id(cell), function) is function:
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
    by_name = cells_of(function)
    return [by_name[name] if name in by_name else CellType() for name in info.free]


def _cell_reduce(session: Session, cell: CellType) -> Reduction:
    owner = session.owners.setdefault(id(cell), cell)
    if owner is not cell:
        position = list(map(id, owner.__closure__)).index(id(cell))
        return rebuild.cell_of, (owner, owner.__code__.co_freevars[position])
    try:
        return rebuild.cell, (), (cell.cell_contents,), None, None, rebuild.fill_cell
    except ValueError:
        return rebuild.cell, ()


def _globals(session: Session, function: FunctionType, info: CodeInfo) -> dict[str, Any]:
    slots, has_package = globals_of(function, info), False
    for value in slots.values():
        if type(value) is ModuleType and "__path__" in value.__dict__:
            has_package = True
    for cell in function.__closure__ or ():
        try:
            has_package = has_package or type(cell.cell_contents) is ModuleType
        except ValueError:
            continue
    if info.needs_surroundings or function.__builtins__ is not _BUILTINS:  # type: ignore[attr-defined,unused-ignore]
        families.surroundings.add_surroundings(session, function, info, slots)
    if has_package:
        _add_submodules(function, info, slots)
    return slots


def _add_submodules(function: FunctionType, info: CodeInfo, slots: dict[str, Any]) -> None:
    """`import xml` does not bring `xml.dom`, so the reader must import that as well."""
    values = [*slots.values(), *(function.__defaults__ or ()), *closure_of(function).values()]
    packages = [each for each in values if type(each) is ModuleType and "__path__" in vars(each)]
    named = submodules(packages, info.words)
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
    if (LAZY and function.__annotate__) or function.__annotations__:
        _add_annotations(function, slots)


def _add_annotations(function: Any, slots: dict[str, Any]) -> None:
    values, text = of_lazy_function(function) if LAZY else (function.__annotations__, None)
    if text is not None:
        slots[".unresolved_annotations"] = text, values
    elif values:
        slots[".__annotations__"] = values
    if any(type(value) is not type for value in values.values()):
        families.surroundings.add_annotated_names(function.__globals__, values, slots)


def annotated_globals(function: Any) -> list[str]:
    """The globals that its string annotations name, which `get_type_hints` will look up."""
    slots: dict[str, Any] = {}
    if (LAZY and function.__annotate__) or function.__annotations__:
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

    def shape(self, describer: Describer, obj: Any) -> Shape:
        describer.functions.append(obj)
        return function_shape(describer, obj)

    def contrast(self, a: Any, b: Any) -> str:
        from .._code.digests import code_diff

        return code_diff(a, b)

    def parts(self, obj: Any) -> Iterator[Edge]:
        yield from Variables(obj).edges()
        yield from ((ATTRIBUTE, name, value) for name, value in vars(obj).items())


def function_shape(describer: Describer, function: Any, with_globals: bool = True) -> Shape:
    contents = function_contents(describer.session, function)
    head = function.__name__, plain_doc(function.__doc__)
    if ".cases" in contents:
        cases = Shape("cases", [part for case in contents[".cases"] for part in case])
        state = table(without_place(contents[".attributes"]))
        return Shape("dispatcher", (*head, cases, state), mutable=True)
    facts = describer.code_facts(function.__code__, function)
    entries = {}
    for key, value in contents.items():
        if key[0] == ".":
            if key not in _PLACE:
                entries.update(_attribute_shapes(key, value))
        # A class body reads __name__ unasked, and pytest's asserts read names with "@".
        elif with_globals and key[0] not in "^@" and (key != "__name__" or facts.names_module):
            entries[key] = value
    if function.__defaults__ and len(function.__defaults__) <= function.__code__.co_argcount:
        entries[".__defaults__"] = table(Variables(function).defaults, "default {!r}".format)
        entries.pop(".__kwdefaults__", None)
    cells = cells_of(function).items()
    entries.update({"^" + name: cell for name, cell in cells if name not in _COMPILER_CELLS})
    return Shape("function", (*head, facts.digest, table(entries, _label)), mutable=True)


def _label(key: str) -> str | None:
    if key[0] == ".":
        return None if key in _NAMED_TABLES else key
    return f"closure {key[1:]!r}" if key[0] == "^" else f"global {key!r}"


def _attribute_shapes(key: str, value: Any) -> dict[str, Any]:
    if key == ".attributes":
        # Before 3.12, a loaded function keeps __type_params__ among its attributes.
        rest = without_place(value)
        moved = (
            {".__type_params__": rest.pop("__type_params__")} if "__type_params__" in rest else {}
        )
        return {key: pairs(rest), **moved} if rest else moved
    if key == ".unresolved_annotations":
        return {".__annotations__": table({**value[0], **value[1]}, "annotation {!r}".format)}
    return {key: table(value, _NAMED_TABLES.get(key, as_item)) if type(value) is dict else value}


def sharing_globals(functions: list[FunctionType]) -> list[list[object]]:
    """Groups of functions that share globals, where one of them assigns what they use."""
    infos = [(each, describe_code(each.__code__, each)) for each in functions]
    written = {(id(each.__globals__), name) for each, info in infos for name in info.written}
    groups: dict[int, list[object]] = {}
    for function, info in infos:
        key = id(function.__globals__)
        if info.reaches_globals or info.written or any((key, n) in written for n in info.globals):
            groups.setdefault(key, []).append(function)
    return list(groups.values())


def _code_shape(describer: Describer, code: CodeType) -> Shape:
    digest = describer.code_facts(code, None).digest
    return Shape("code", (code.co_name, digest, *sorted(code.co_freevars)))


def _cell_write(cell: CellType, contents: Contents) -> None:
    if contents.items:
        cell.cell_contents = contents.items[0]
    elif cell_values(cell):
        del cell.cell_contents


_KINDS = {
    FunctionType: FunctionKind(),
    CodeType: Kind(
        lambda session, code: (rebuild.code, (session.record_of(code).data,)),
        copy=share,
        copies_first=True,
        shape=_code_shape,
    ),
    CellType: Kind(
        _cell_reduce,
        copier=lambda cls: families.function_copies.copy_cell,
        copies_first=True,
        shape=lambda describer, cell: Shape("cell", cell_values(cell), mutable=True, names=("",)),
        role=Role.CELL,
        read=lambda cell: Contents([], cell_values(cell), {}),
        write=_cell_write,
    ),
}
kind_for = _KINDS.get
