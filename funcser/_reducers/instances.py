"""Decide, once for each class in a save, how its instances are reduced."""

from __future__ import annotations

import copyreg
from collections import deque
from types import FunctionType, MemberDescriptorType

from .._errors import SerializeError
from .._policy.protocol import Plan
from .._python.classes import is_heap_type, is_python_class
from .._rebuild.instances import empty_container, fill_items, native_owner
from .._registry import recipe_for, recipes
from .lazy import families

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .session import Handler, Reduction, Session

# The module or package of a class or of one of its bases, and the reducers that know it.
FAMILIES = {
    "_contextvars": "resources",
    "_io": "files",
    "_struct": "resources",
    "_thread": "resources",
    "_weakrefset": "weak",
    "annotationlib": "hints",
    "dataclasses": "dataclasses",
    "enum": "enums",
    "funcser.integrations._portable": "wrappers",
    "functools": "callables",
    "itertools": "resources",
    "jinja2": "generated",
    "logging": "files",
    "numba": "generated",
    "numpy": "numpy",
    "pandas": "pandas",
    "pydantic._internal._validate_call": "pydantic",
    "pyfftw": "fftw",
    "random": "library",
    "torch": "torch",
    "torch.fx.graph_module": "generated",
    "typing": "hints",
    "typing_extensions": "hints",
    "weakref": "weak",
    **dict.fromkeys(("_queue", "argparse", "ast", "asyncio", "contextlib", "json"), "library"),
    **dict.fromkeys(
        ("html", "os", "pprint", "queue", "sys", "threading", "unittest.mock"), "library"
    ),
}
# Before 3.11, these say that they are of the builtins.
_WEAK_NAMES = ("weakref", "weakproxy", "weakcallableproxy")
HOOKS = ("__getstate__", "__setstate__", "__getnewargs__", "__getnewargs_ex__")
_SPECIAL = frozenset(
    (*HOOKS, "__reduce__", "__reduce_ex__", "__slots__", "__hash__", "__getattribute__")
) | {"__new__", "__getattr__"}
_FILLERS = ("append", "extend", "__setitem__", "__iter__", "items", "__init__")
_NEW_OBJECT = vars(copyreg)["__newobj__"]


def handler_for(session: Session, cls: type, is_by_value: bool) -> Handler:
    if recipes and (recipe := recipe_for(cls)) is not None:
        return lambda session, obj: follow_recipe(recipe, obj)
    is_simple = is_by_value and type(cls) is type and cls.__mro__[1] is object
    if is_simple and _SPECIAL.isdisjoint(own := vars(cls)) and cls not in session.dispatch_table:
        init = own.get("__init__")
        if type(init) is not FunctionType or "__dict__" not in init.__code__.co_names:
            return _plain_reduce
    if str(cls.__module__).startswith("funcser.") and "_funcser_reduce" in vars(cls):
        return lambda session, obj: obj._funcser_reduce(session)
    builtins = families.builtins
    entry = session.dispatch_table.get(cls) if is_hashable(cls) else None
    if entry is not None and entry is not copyreg.dispatch_table.get(cls):
        return _leave_to_pickle
    handler = builtins.EXACT.get(id(cls)) or _family_handler(session, cls)
    if handler is not None:
        return handler
    if entry is not None and not hasattr(entry, "for_other_picklers"):
        return _leave_to_pickle
    handler = (
        builtins.handler_for(session, cls)
        or (_may_need_storing(cls, is_by_value) and _stored_handler(session, cls, is_by_value))
        or _ordinary_handler(session, cls, is_by_value)
    )
    if entry is not None or not is_hashable(cls):
        handler = _past_dispatch_table(handler)
    return _watching_hashes(handler) if has_own_hash(cls) else handler


def _may_need_storing(cls: Any, is_by_value: bool) -> bool:
    """A quick no for most classes. An importable dataclass has its own checks."""
    if is_by_value or issubclass(cls, dict):
        return True
    meddles = any(
        type(getattr(cls, name, None)) is FunctionType
        for name in ("__new__", "__getattr__", "__setattr__")
    )
    return meddles and not hasattr(cls, "__dataclass_fields__")


def _stored_handler(session: Session, cls: type, is_by_value: bool) -> Handler | None:
    return families.stored.handler_for(session, cls, is_by_value)  # type: ignore[no-any-return]


def _family_handler(session: Session, cls: type) -> Handler | None:
    for base in cls.__mro__[:-1]:
        home = str(base.__module__)
        family = FAMILIES.get(home) or FAMILIES.get(home.partition(".")[0])
        if home == "builtins" and base.__name__ in _WEAK_NAMES:
            family = "weak"
        if family is not None:
            handler: Handler | None = getattr(families, family).handler_for(session, cls)
            if handler is not None:
                return handler
    return None


def _ordinary_handler(session: Session, cls: Any, is_by_value: bool) -> Handler:
    defined = {name for base in cls.__mro__[:-1] if is_heap_type(base) for name in vars(base)}
    is_custom = "__reduce__" in defined or "__reduce_ex__" in defined
    has_hooks = "__getattribute__" in defined or not defined.isdisjoint(HOOKS)
    if issubclass(cls, (list, dict, set, deque)) and not is_custom and not has_hooks:
        is_keyed = issubclass(cls, set) and cls is not set
        if is_keyed or (_is_native_container(cls) and _overrides_filling(cls)):
            return _container_reduce
    if is_custom or cls.__reduce__ is not object.__reduce__:
        handler: Handler = families.custom.custom_reduce
        return handler
    is_plain = not has_hooks and all(is_python_class(base) for base in cls.__mro__[:-1])
    if is_by_value:
        return _plain_reduce if is_plain and "__slots__" not in defined else _leave_to_pickle
    handler = _leave_to_pickle
    if is_plain:
        handler = _slotted_reduce if "__slots__" in defined or cls is object else _imported_reduce
    if "__dataclass_fields__" in defined:
        handler = families.dataclasses.checked_handler(session, cls, handler)
    return handler


def _is_native_container(cls: type) -> bool:
    return next(b for b in cls.__mro__ if not is_python_class(b)).__name__ in (
        "list",
        "dict",
        "deque",
        "OrderedDict",
        "defaultdict",
    )


def _overrides_filling(cls: Any) -> bool:
    # `object.__reduce_ex__` calls no constructor, so there an `__init__` does no harm.
    names = _FILLERS[:-1] if cls.__reduce__ is object.__reduce__ else _FILLERS
    return any(type(getattr(cls, name, None)) is FunctionType for name in names)


def follow_recipe(recipe: Any, obj: object) -> Reduction:
    answer = recipe(obj)
    if isinstance(answer, Plan):
        return answer.rebuild, answer.args
    if not isinstance(answer, tuple):
        raise SerializeError(f"its recipe gave {answer!r}, not a Plan or a reduce tuple.")
    return answer


def _leave_to_pickle(session: Session, obj: object) -> Reduction:
    return NotImplemented


def _plain_reduce(session: Session, obj: object) -> Reduction:
    # Pickle's own way would leave a __slotnames__ attribute on the class.
    return _NEW_OBJECT, (type(obj),), object.__getattribute__(obj, "__dict__") or None


def _imported_reduce(session: Session, obj: object) -> Reduction:
    return NotImplemented if obj.__dict__ else _stateless_reduce(session, obj)


def _slotted_reduce(session: Session, obj: object) -> Reduction:
    return NotImplemented if stored_attributes(obj) else _stateless_reduce(session, obj)


def _stateless_reduce(session: Session, obj: object) -> Reduction:
    return families.singletons.owner_reduce(session, obj) or NotImplemented


def _container_reduce(session: Session, obj: Any) -> Reduction:
    """Pickle would pass the items through the subclass's methods a second time."""
    cls = type(obj)
    base = native_owner(cls, "__init__")
    if issubclass(cls, set):
        items: Any = set(set.__iter__(obj))
    elif issubclass(cls, dict):
        items = dict(native_owner(cls, "items").items(obj))
    else:
        items = list(base.__iter__(obj))
    if base is deque:
        arguments: tuple[Any, ...] = ((), obj.maxlen)
    else:
        arguments = (obj.default_factory,) if base.__name__ == "defaultdict" else ()
    is_own_dict = cls.__dictoffset__ and object.__getattribute__(obj, "__dict__") is obj
    attributes = {"__dict__": obj} if is_own_dict else stored_attributes(obj)
    factory = obj.default_factory if base.__name__ == "defaultdict" else None
    if getattr(factory, "__self__", None) is obj:
        # As in `ids.default_factory = ids.__len__`: the factory cannot come before its owner.
        arguments, attributes = (), {**attributes, "default_factory": factory}
    return empty_container, (cls, arguments), (items, attributes), None, None, fill_items


def _past_dispatch_table(handler: Handler) -> Handler:
    def reduce(session: Session, obj: Any) -> Reduction:
        value = handler(session, obj)
        return obj.__reduce_ex__(session.protocol) if value is NotImplemented else value

    return reduce


def _watching_hashes(handler: Handler) -> Handler:
    def reduce(session: Session, obj: Any) -> Reduction:
        session.hashed.append(obj)
        return handler(session, obj)

    return reduce


def is_hashable(cls: Any) -> bool:
    """Whether the class itself can be looked up in a table; its metaclass may prevent that."""
    return type(cls).__hash__ is not None


def has_own_hash(cls: type) -> bool:
    """Whether hashing an instance runs Python code, which may read its attributes."""
    # Reading `cls.__hash__` would run a descriptor, and a mock's makes new mocks.
    for base in cls.__mro__:
        if "__hash__" in base.__dict__:
            method = base.__dict__["__hash__"]
            return type(method) is FunctionType and method.__module__ != "enum"
    return False


def stored_attributes(obj: object) -> dict[str, Any]:
    """What is in the instance's `__dict__` and in the slots of Python classes."""
    try:
        found = dict(object.__getattribute__(obj, "__dict__"))
    except AttributeError:
        found = {}
    for base in type(obj).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is MemberDescriptorType and slot.__objclass__ is base:
                try:
                    found.setdefault(name, slot.__get__(obj))
                except AttributeError:
                    continue
    return found
