"""Find the kind of a class: a recipe, copyreg, a library's family, a built-in one, or instances."""

from __future__ import annotations

import copyreg
import sys
from _weakref import ref
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType

from .._registry import recipe_for, recipes
from .._types import Any
from .kind import Kind, Reduction, Session

# The module or package of a class or of one of its bases, and the file here that knows it.
# Each such file has a `kind_for(cls)`, and is imported when an operation first meets its family.
_FAMILIES = {
    "builtins": "array types",
    "containers": "collections",
    "ctypes": "_ctypes ctypes",
    "cupy": "cupy cupyx.jit._interface",
    "dataclasses": "dataclasses",
    "dtensor": "torch.distributed.device_mesh torch.distributed.tensor",
    "enums": "enum",
    "fftw": "pyfftw",
    "files": "_io io logging",
    "functools": "functools",
    "fx": "torch.fx.graph torch.fx.graph_module torch.fx.node",
    "hints": "annotationlib typing typing_extensions",
    "ipython": "IPython.core.interactiveshell",
    "iterators": "_csv",
    "jax": "jax jaxlib",
    "jinja2": "jinja2",
    "keras": "keras",
    "numba": "numba",
    "numpy": "numpy",
    "ours": "funcser",
    "pint": "pint",
    "plum": "plum",
    "pydantic": "pydantic._internal._validate_call",
    "pygments": "pygments.token",
    "resources": "_contextvars _struct _thread itertools",
    "sqlalchemy": "sqlalchemy.orm.decl_api sqlalchemy.orm.mapper",
    "statsmodels": "statsmodels.base.data",
    "stdlib": "_abc _json _queue argparse ast asyncio contextlib fractions html json os "
    "pathlib pprint queue random re sys threading unittest.mock",
    "tables": "pandas polars scipy xarray",
    "torch": "torch",
    "triton": "triton",
    "weak": "_weakrefset weakref",
    "wrapt": "wrapt",
}
_BY_MODULE = {home: family for family, homes in _FAMILIES.items() for home in homes.split()}
# By name, for bases in the module `builtins`. The rest are in the file of that name.
_BUILT_IN = {
    **dict.fromkeys(("function", "cell", "code"), "functions"),
    **dict.fromkeys(("list", "tuple", "dict", "set", "frozenset", "frozendict"), "containers"),
    **dict.fromkeys(("weakref", "weakproxy", "weakcallableproxy"), "weak"),  # Before 3.11.
    **dict.fromkeys(("generator", "coroutine", "coroutine_wrapper"), "generators"),
    **dict.fromkeys(("async_generator", "anext_awaitable"), "generators"),
    **dict.fromkeys(("async_generator_asend", "async_generator_athrow"), "generators"),
    **dict.fromkeys(("enumerate", "filter", "map", "zip"), "iterators"),
    "BaseException": "exceptions",
}


class _Files:
    """Later uses find a module as an attribute, which is far quicker than an import statement."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        module = vars(self)[name] = import_module(f"{__package__}.{name}")
        return module


families = _Files()
# By the id of the class, so that none is kept alive.
_known: dict[int, tuple[Kind, object]] = {}


def kind_of(cls: Any, table: Mapping[type, Any] = copyreg.dispatch_table) -> Kind:
    """The kind that says how instances are made again. `table` is a pickler's own."""
    if recipes and recipe_for(cls) is not None:
        return RECIPE
    family, entry = family_of(cls), copyreg_entry(cls, table)
    if entry and str(getattr(entry, "__module__", None)).partition(".")[0] != family.supersedes:
        return REGISTERED
    return family if family.covers(cls) else families.instances.INSTANCE


def family_of(cls: Any) -> Kind:
    """The kind that knows how instances are stored, whoever says how they are made again."""
    known = _known.get(key := id(cls))
    if known is None:
        watch = ref(cls, lambda _, forget=_known.pop: forget(key, None))  # type: ignore[misc]
        known = _known[key] = _search(cls), watch
    return known[0]


def _search(cls: type) -> Kind:
    if issubclass(cls, type):
        return families.classes.CLASS  # type: ignore[no-any-return]
    if issubclass(cls, ModuleType):
        return families.modules.MODULE  # type: ignore[no-any-return]
    bases = cls.__mro__[:-1] or cls.__mro__
    names = [family_name(str(base.__module__)) for base in bases]
    names += [_BUILT_IN.get(b.__name__, "builtins") for b in bases if b.__module__ == "builtins"]
    names += ["iterators"] if cls.__name__.lower().endswith("iterator") else []
    # A container's own family, such as an enum's, comes before the container's.
    for name in sorted(filter(None, names), key="containers".__eq__):
        kind: Kind | None = getattr(families, name).kind_for(cls)
        if kind is not None:
            return kind
    return families.instances.INSTANCE  # type: ignore[no-any-return]


def family_name(module: str) -> str | None:
    top = "wrapt" if module == "_wrappers" else module.partition(".")[0]
    # The syntax of type parameters makes objects of `typing` without importing it.
    is_present = top in sys.modules or top == "typing"
    return (_BY_MODULE.get(module) or _BY_MODULE.get(top)) if is_present else None


def copyreg_entry(cls: Any, table: Mapping[type, Any] = copyreg.dispatch_table) -> Any:
    """None too for an entry that funcser made so that other picklers could save the class."""
    entry = table.get(cls) if is_hashable(cls) else None
    return None if hasattr(entry, "for_other_picklers") else entry


def is_hashable(cls: Any) -> bool:
    """Whether the class itself can be looked up in a table; its metaclass may prevent that."""
    return type(cls).__hash__ is not None


def _own_reduce(session: Session, obj: object) -> Reduction:
    return session.own_reduction(obj)


RECIPE, REGISTERED = Kind(_own_reduce), Kind(_own_reduce)
