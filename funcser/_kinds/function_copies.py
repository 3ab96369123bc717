"""Which functions a deep copy shares, and how it copies the others."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from types import CellType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from .._code.records import CodeInfo, describe_code
from .._policy.locating import MAIN_MODULES, namespace_of, resolve
from .._python.annotations import LAZY, already_evaluated
from .._python.classes import is_python_class
from .._rebuild.modules import absolute_name, importer_of
from .functions import annotated_globals
from .kind import Copier, Task
from .lookup import families, family_of
from .modules import is_live, namespace_for
from .storage import ATOM_TYPES, Role, are_atom_types, is_users, is_value_type, stored_attributes
from .variables import FUNCTION_LABELS, Variables, cell_values

if TYPE_CHECKING:
    from .kind import Kind
    from .modules import Namespace

_DEEPEST = 4
_CLASS_CELLS = ("__class__", "__classdict__")


def is_importable(copier: Copier, obj: Any) -> bool:
    """Whether a shared module, other than the script, holds `obj` under its own name."""
    home = getattr(obj, "__module__", None)
    if type(home) is not str or home in MAIN_MODULES or home not in sys.modules:
        return False
    space = namespace_of(sys.modules[home])
    if copier.options.covers(space):
        return False
    if space.get(getattr(obj, "__name__", "")) is obj:
        return True
    qualname = getattr(obj, "__qualname__", "<")
    if "<" in qualname:
        return False
    found = resolve(home, qualname)
    return found is obj or (type(found) is MethodType and found.__func__ is obj)


def is_shared(copier: Copier, function: FunctionType) -> bool:
    """Whether it can be imported, or has no state of its own that a copy would separate."""
    if is_importable(copier, function):
        return True
    if function is copier.root or vars(function):
        return False
    if function.__closure__ and set(function.__code__.co_freevars).difference(_CLASS_CELLS):
        return False
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    if not is_live(copier, function.__globals__):
        return False
    return are_atom_types(map(type, defaults)) or _are_constant(copier, defaults, _DEEPEST)


def _are_constant(copier: Copier, values: Iterable[Any], depth: int) -> bool:
    """Whether nothing in them can change, or a copy would share what can."""
    for value in values:
        cls = type(value)
        kind = family_of(cls)
        if cls in ATOM_TYPES or kind.is_value or _is_shared_value(copier, kind, value):
            continue
        if kind.role_of(cls) not in Role.IMMUTABLE:
            if kind.is_link or not is_value_type(cls) or is_users(cls):
                return False
            if is_python_class(cls):
                continue  # Such as a Path, whose attributes are caches.
        if not (depth and _are_constant(copier, [e[2] for e in kind.parts(value)], depth - 1)):
            return False
    return True


def _is_shared_value(copier: Copier, kind: Kind, value: Any) -> bool:
    if type(value) is FunctionType:  # Not by its own defaults, which may lead back here.
        is_bare = not (value.__defaults__ or value.__kwdefaults__)
        return is_importable(copier, value) or (is_bare and is_shared(copier, value))
    return kind.is_shared(copier, value)


def copy_function(copier: Copier, obj: Any) -> Task:
    memo, code, space = copier.memo, obj.__code__, obj.__globals__
    if is_shared(copier, obj):
        memo[id(obj)] = obj
        return
    namespace = None
    if not is_live(copier, space):
        if id(space) in memo and ("funcser globals", id(space)) not in memo:
            space = memo[id(space)]
        else:
            namespace = namespace_for(copier, space)
            space = namespace.made
    cells, unfilled = _cells(copier, obj)
    made = memo[id(obj)] = FunctionType(code, space, obj.__name__, None, cells)
    for name in FUNCTION_LABELS:
        setattr(made, name, getattr(obj, name))
    if namespace is None:
        _keep_sentinels(copier, obj)
    yield from _fill_signature(copier, obj, made)
    for cell in unfilled:
        yield from _fill_cell(copier, cell)
    if namespace is not None:
        info = describe_code(code, obj)
        yield from _fill_globals(copier, info, namespace)
        if namespace.pending:
            yield from namespace.fill(copier, annotated_globals(obj))
            if info.quotes:
                yield from namespace.fill(copier, families.quoted.quoted_globals(obj, info))
    for name, value in list(vars(obj).items()):
        yield copier.assign_later(vars(made).__setitem__, name, value)


def _cells(copier: Copier, function: FunctionType) -> tuple[tuple[CellType, ...], list[CellType]]:
    """The copy's cells, and the originals of those that are new."""
    cells, unfilled = [], []
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if id(cell) not in copier.memo and name not in _CLASS_CELLS:
            copier.memo[id(cell)] = CellType()
            copier.kept.append(cell)
            unfilled.append(cell)
        cells.append(copier.memo.get(id(cell), cell))
    return tuple(cells), unfilled


def copy_cell(copier: Copier, obj: CellType) -> Task:
    copier.memo[id(obj)] = CellType()
    return _fill_cell(copier, obj)


def _fill_cell(copier: Copier, cell: CellType) -> Task:
    made = copier.memo[id(cell)]
    for value in cell_values(cell):
        if type(value) in ATOM_TYPES:
            made.cell_contents = value
        else:
            yield copier.assign_later(made.__setattr__, "cell_contents", value)


def _keep_sentinels(copier: Copier, function: FunctionType) -> None:
    """In `def f(x=missing): return x is missing`, the global stays, so the default must."""
    if function.__defaults__ or function.__kwdefaults__:
        found = Variables(function)
        for value in found.defaults.values():
            cls: Any = type(value)
            is_bare = cls.__new__ is object.__new__ and not stored_attributes(value)
            if is_bare and any(each is value for each in found.globals.values()):
                copier.memo.setdefault(id(value), value)
                copier.kept.append(value)


def _fill_signature(copier: Copier, function: Any, made: Any) -> Task:
    if function.__defaults__ is not None:
        yield copier.job(_fill_defaults(copier, function.__defaults__, made))
    if function.__kwdefaults__ is not None:
        made.__kwdefaults__ = {}
        yield copier.job(copier.copy_values(function.__kwdefaults__, made.__kwdefaults__))
    if LAZY and function.__annotate__ is not None and already_evaluated(function) is None:
        yield copier.assign_later(made.__setattr__, "__annotate__", function.__annotate__)
    elif function.__annotations__:
        if LAZY and function.__annotate__ is not None:
            yield copier.job(_fill_evaluated(copier, function, made))
        else:
            made.__annotations__ = {}
            yield copier.job(copier.copy_values(function.__annotations__, made.__annotations__))


def _fill_defaults(copier: Copier, defaults: tuple[Any, ...], made: FunctionType) -> Task:
    yield from defaults
    made.__defaults__ = tuple(copier.memo.get(id(value), value) for value in defaults)


def _fill_evaluated(copier: Copier, function: Any, made: Any) -> Task:
    # Setting either attribute clears the other, so `__annotate__` has to give the edited values.
    library: Any = import_module("annotationlib")
    values: dict[str, Any] = {}
    yield function.__annotate__
    annotate = copier.memo.get(id(function.__annotate__), function.__annotate__)
    yield from copier.copy_values(function.__annotations__, values)
    made.__annotate__ = lambda format, /: (
        library.call_annotate_function(annotate, format)
        if format == library.Format.STRING
        else values
    )


def _fill_globals(copier: Copier, info: CodeInfo, namespace: Namespace) -> Task:
    names, is_open, imports = info.globals, info.reaches_globals, info.imports
    if "__builtins__" not in namespace.original and "__spec__" not in namespace.original:
        # Nothing would tell this dict from plain data, if it turned up later.
        copier.memo[id(namespace.original)] = namespace.made
        is_open = True
    yield from namespace.fill_all(copier) if is_open else namespace.fill(copier, names)
    if namespace.importer is not None and imports:
        for name, module in _imported(copier, namespace.original, imports).items():
            yield copier.assign_later(namespace.importer.modules.__setitem__, name, module)


def _imported(copier: Copier, space: dict[str, Any], imports: Any) -> dict[str, ModuleType]:
    """The copied modules that these import statements name."""
    importer = importer_of(space.get("__builtins__"))
    found = dict(importer.modules) if importer else {}
    for name, level, members in imports if copier.options.copies_modules else ():
        full = absolute_name(name, level, space)
        for each in (full.partition(".")[0], full, *(f"{full}.{member}" for member in members)):
            if each not in sys.modules and copier.options.covers({"__name__": each}):
                with suppress(ImportError):
                    import_module(each)
            if each in sys.modules and copier.options.covers(namespace_of(sys.modules[each])):
                found.setdefault(each, sys.modules[each])
                _link_to_parent(copier, each)
    return found


def _link_to_parent(copier: Copier, name: str) -> None:
    """The package may have been copied before this submodule was imported."""
    parent, _, child = name.rpartition(".")
    package, module, memo = sys.modules.get(parent), sys.modules[name], copier.memo

    def link() -> None:
        if memo.get(id(package), package) is not package:
            namespace_of(memo[id(package)]).setdefault(child, memo.get(id(module), module))

    copier.at_end(link)


def copy_unless_importable(copier: Copier, obj: Any) -> Task | None:
    """For a wrapper of a function, such as an `lru_cache`. The copy's cache starts empty."""
    return None if is_importable(copier, obj) else copier.rebuild(obj, copier.reduction(obj))
