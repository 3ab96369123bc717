"""Functions, their cells, and what binds or wraps them."""

from __future__ import annotations

import functools
import sys
from contextlib import suppress
from importlib import import_module
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .._code.names import globals_read, imports_in, nested_codes
from .._policy.locating import MAIN_MODULES, namespace_of, resolve
from .._python.annotations import LAZY, already_evaluated
from .._python.versions import HAS
from .._rebuild.modules import absolute_name, importer_of
from .._reducers.instances import stored_attributes
from .engine import ATOMS, Copier, Job, Task, are_atoms, assign, copy_values
from .instances import copy_attributes
from .modules import Namespace, is_live, namespace_for

_CLASS_CELLS = ("__class__", "__classdict__")
_REACHES_GLOBALS = frozenset(("globals", "eval", "exec", "__globals__", "f_globals"))
_LABELS = ("__qualname__", "__module__", "__doc__")
_LABELS += ("__type_params__",) if HAS["type parameters"] else ()  # type: ignore[assignment]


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


def is_shared_function(copier: Copier, function: FunctionType) -> bool:
    """Whether it can be imported, or has no state of its own that a copy would separate."""
    if is_importable(copier, function):
        return True
    if function is copier.root or vars(function):
        return False
    if function.__closure__ and set(function.__code__.co_freevars).difference(_CLASS_CELLS):
        return False
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    return are_atoms(map(type, defaults)) and is_live(copier, function.__globals__)


def copy_function(copier: Copier, obj: Any) -> Task:
    memo, code, space = copier.memo, obj.__code__, obj.__globals__
    if is_shared_function(copier, obj):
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
    for name in _LABELS:
        setattr(made, name, getattr(obj, name))
    if namespace is None:
        _keep_sentinels(copier, obj)
    yield from _fill_signature(copier, obj, made)
    for cell in unfilled:
        yield from _fill_cell(copier, cell)
    if namespace is not None:
        yield from _fill_globals(copier, code, namespace)
    for name, value in list(vars(obj).items()):
        yield Job(assign(copier, vars(made).__setitem__, name, value))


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
    try:
        value = cell.cell_contents
    except ValueError:
        return
    made = copier.memo[id(cell)]
    if type(value) in ATOMS:
        made.cell_contents = value
    else:
        yield Job(assign(copier, made.__setattr__, "cell_contents", value))


def _keep_sentinels(copier: Copier, function: FunctionType) -> None:
    """In `def f(x=missing): return x is missing`, the global stays, so the default must."""
    for value in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
        cls: Any = type(value)
        space = function.__globals__
        if cls in ATOMS or cls.__new__ is not object.__new__ or stored_attributes(value):
            continue
        if any(space.get(name) is value for name in _names(copier, function.__code__)[0]):
            copier.memo.setdefault(id(value), value)
            copier.kept.append(value)


def _fill_signature(copier: Copier, function: Any, made: Any) -> Task:
    if function.__defaults__ is not None:
        yield Job(_fill_defaults(copier, function.__defaults__, made))
    if function.__kwdefaults__ is not None:
        made.__kwdefaults__ = {}
        yield Job(copy_values(copier, function.__kwdefaults__, made.__kwdefaults__))
    if LAZY and function.__annotate__ is not None and already_evaluated(function) is None:
        yield Job(assign(copier, made.__setattr__, "__annotate__", function.__annotate__))
    elif function.__annotations__:
        if LAZY and function.__annotate__ is not None:
            yield Job(_fill_evaluated(copier, function, made))
        else:
            made.__annotations__ = {}
            yield Job(copy_values(copier, function.__annotations__, made.__annotations__))


def _fill_defaults(copier: Copier, defaults: tuple[Any, ...], made: FunctionType) -> Task:
    yield from defaults
    made.__defaults__ = tuple(copier.memo.get(id(value), value) for value in defaults)


def _fill_evaluated(copier: Copier, function: Any, made: Any) -> Task:
    # Setting either attribute clears the other, so `__annotate__` has to give the edited values.
    library: Any = import_module("annotationlib")
    values: dict[str, Any] = {}
    yield function.__annotate__
    annotate = copier.memo.get(id(function.__annotate__), function.__annotate__)
    yield from copy_values(copier, function.__annotations__, values)
    made.__annotate__ = lambda format, /: (
        library.call_annotate_function(annotate, format)
        if format == library.Format.STRING
        else values
    )


def _names(copier: Copier, code: CodeType) -> tuple[tuple[str, ...], bool, Any]:
    """The globals that `code` reads, whether it may read any other, and its imports."""
    known = copier.table("names")
    if id(code) not in known:
        codes = nested_codes(code)
        is_open = any(not _REACHES_GLOBALS.isdisjoint(each.co_names) for each in codes)
        known[id(code)] = globals_read(codes), is_open, imports_in(codes)
    return known[id(code)]  # type: ignore[no-any-return]


def _fill_globals(copier: Copier, code: CodeType, namespace: Namespace) -> Task:
    names, is_open, imports = _names(copier, code)
    if "__builtins__" not in namespace.original and "__spec__" not in namespace.original:
        # Nothing would tell this dict from plain data, if it turned up later.
        copier.memo[id(namespace.original)] = namespace.made
        is_open = True
    yield from namespace.fill_all(copier) if is_open else namespace.fill(copier, names)
    if namespace.importer is not None and imports:
        for name, module in _imported(copier, namespace.original, imports).items():
            yield Job(assign(copier, namespace.importer.modules.__setitem__, name, module))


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


def _is_library_method(method: Any) -> bool:
    """Such as `random.random`, a method of an instance that its module keeps."""
    home = str(type(method.__self__).__module__)
    name = getattr(method, "__name__", "")
    return home not in MAIN_MODULES and namespace_of(sys.modules.get(home)).get(name) is method


def copy_method(copier: Copier, obj: MethodType) -> Task:
    function, owner, memo = obj.__func__, obj.__self__, copier.memo
    if _is_library_method(obj) and id(owner) not in memo:
        return
    yield owner
    if not _is_of_class(function, owner):
        yield function
        function = memo.get(id(function), function)
    memo.setdefault(id(obj), MethodType(function, memo.get(id(owner), owner)))


def _is_of_class(function: Any, owner: Any) -> bool:
    bases = type(owner).__mro__ + (owner.__mro__ if issubclass(type(owner), type) else ())
    name = getattr(function, "__name__", "")
    return any(vars(base).get(name) is function for base in bases) or any(
        each is function or (type(each) is classmethod and each.__func__ is function)
        for base in bases[:-1]
        for each in vars(base).values()
    )


def copy_builtin(copier: Copier, obj: Any) -> Task | None:
    owner = obj.__self__
    if type(owner) in ATOMS or type(owner) is ModuleType or issubclass(type(owner), type):
        return None
    if _is_library_method(obj) and id(owner) not in copier.memo:
        return None
    for base in type(owner).__mro__:
        descriptor = vars(base).get(obj.__name__)
        is_native = type(descriptor).__name__ in ("method_descriptor", "wrapper_descriptor")
        if is_native and descriptor.__get__(owner) == obj:  # type: ignore[union-attr]
            return _rebind(copier, obj, descriptor)
    return None  # A compiled function whose `__self__` is its own private data.


def _rebind(copier: Copier, obj: Any, descriptor: Any) -> Task:
    owner = obj.__self__
    yield owner
    made = copier.memo.get(id(owner), owner)
    copier.memo.setdefault(id(obj), obj if made is owner else descriptor.__get__(made))


def copy_property(copier: Copier, obj: property) -> Task:
    parts = [obj.fget, obj.fset, obj.fdel]
    yield from parts
    made = [copier.memo.get(id(part), part) for part in parts]
    if made != parts:
        copier.memo.setdefault(id(obj), property(made[0], made[1], made[2], obj.__doc__))


def copy_cached(copier: Copier, obj: Any) -> Task:
    """An `lru_cache` wrapper. Its entries cannot be read, so the copy starts empty."""
    if is_importable(copier, obj) or not copier.begin(obj):
        return
    function = obj.__wrapped__
    yield function
    if id(obj) not in copier.memo:
        function = copier.memo.get(id(function), function)
        copier.memo[id(obj)] = functools.lru_cache(**obj.cache_parameters())(function)
    copier.finish(obj)
    attributes = {key: value for key, value in vars(obj).items() if key != "cache_parameters"}
    yield from copy_attributes(copier, attributes, copier.memo[id(obj)])
