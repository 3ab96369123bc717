"""Instances that no family claims. How they are saved is decided once for each class."""

from __future__ import annotations

import copyreg
import sys
from collections import OrderedDict, defaultdict, deque
from types import FunctionType

from .._python.classes import is_heap_type, is_mutable_type, is_python_class
from .._rebuild.instances import empty_container, fill_items, native_owner
from .._types import Any
from .kind import Copier, Copy, Kind, Reduce, Reduction, Session, Task, share
from .lookup import copyreg_entry, families
from .steps import NEW_OBJECT
from .storage import ATOM_TYPES, HOOKS, has_own_hash, native_base, stored_attributes

_SPECIAL = HOOKS | {
    "__slots__",
    "__hash__",
    "__getattribute__",
    "__new__",
    "__getattr__",
    "__del__",
}
_LOAD_HOOKS = HOOKS - {"__getstate__"}
_HANDLE_NAMES = frozenset(
    f"{prefix}{name}"
    for name in ("handle", "ptr", "pointer", "addr", "address", "as_parameter_")
    for prefix in ("", "_")
)
_EVALUATORS = frozenset(("eval", "exec", "globals"))
_TELLING_NAMES = _HANDLE_NAMES | {"__dict__"}
_FILLERS = ("append", "extend", "__setitem__", "__iter__", "items", "__init__")
_COPY_PROTOCOL = 4


class InstanceKind(Kind):
    """Unless told otherwise, it saves as pickle would and copies as the copy module would."""

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        if "reduce" in vars(self):
            return self.reduce
        if is_by_value and _is_simple(cls) and "jax" not in sys.modules:
            return _plain_reduce
        if hasattr(cls, "__mypyc_attrs__") and not has_own_reduce(cls, object):
            return families.custom.compiled_reduce  # type: ignore[no-any-return]
        reduce = None
        if _may_need_storing(cls, is_by_value):
            reduce = families.stored.reducer_for(cls, is_by_value)
        reduce = reduce or _ordinary_reducer(session, cls, is_by_value)
        if is_by_value and any(type(getattr(cls, k, None)) is FunctionType for k in _LOAD_HOOKS):
            reduce = families.load_hooks.with_needs_met(reduce, cls)
        if is_by_value and any(map(_may_evaluate, cls.__mro__[:-1])):
            reduce = families.lookups.with_names_in_texts(reduce, cls)
        if is_by_value and "jax" in sys.modules and families.registries.is_pytree(cls):
            reduce = families.pytrees.checking_keys(reduce, cls)
        if _may_hold_handle(cls):
            reduce = families.handles.checking(reduce, cls)
        return _watching_hashes(reduce) if has_own_hash(cls) else reduce

    def copier(self, cls: Any) -> Copy:
        if "copy" in vars(self):
            return super().copier(cls)
        return (_has_own_access(cls) and families.stored.copier_for(cls)) or copy_instance


INSTANCE = InstanceKind()
SHARED = InstanceKind(copy=share, copies_first=True, supersedes="copyreg")


def _is_simple(cls: type) -> bool:
    own = vars(cls)
    if type(cls) is not type or cls.__mro__[1] is not object or not _SPECIAL.isdisjoint(own):
        return False
    if _may_evaluate(cls):
        return False
    init = own.get("__init__")
    return type(init) is not FunctionType or _TELLING_NAMES.isdisjoint(init.__code__.co_names)


def _may_evaluate(cls: type) -> bool:
    for method in tuple(vars(cls).values()):
        if type(method) is FunctionType and not _EVALUATORS.isdisjoint(method.__code__.co_names):
            return True
    return False


def _may_hold_handle(cls: Any) -> bool:
    """A quick no for most classes, and for all that say themselves what is saved."""
    init = cls.__init__
    names_one = type(init) is FunctionType and not _HANDLE_NAMES.isdisjoint(init.__code__.co_names)
    return (names_one or hasattr(cls, "__del__")) and HOOKS.isdisjoint(_defined_names(cls))


def _may_need_storing(cls: Any, is_by_value: bool) -> bool:
    """A quick no for most classes. An importable dataclass has its own checks."""
    if is_by_value or issubclass(cls, dict):
        return True
    return _has_own_access(cls) and not hasattr(cls, "__dataclass_fields__")


def _has_own_access(cls: type) -> bool:
    names = ("__new__", "__getattr__", "__setattr__")
    return any(type(getattr(cls, name, None)) is FunctionType for name in names)


def _ordinary_reducer(session: Session, cls: Any, is_by_value: bool) -> Reduce:
    defined = _defined_names(cls)
    if issubclass(cls, (list, dict, set, deque)) and is_refilled(cls):
        return container_reduce
    if "__reduce__" in defined or "__reduce_ex__" in defined or has_own_reduce(cls, object):
        return families.custom.custom_reduce  # type: ignore[no-any-return]
    has_hooks = "__getattribute__" in defined or not defined.isdisjoint(HOOKS)
    is_plain = not has_hooks and all(map(is_python_class, cls.__mro__[:-1]))
    if is_by_value:
        return _plain_reduce if is_plain and "__slots__" not in defined else _leave_to_pickle
    reduce: Reduce = _leave_to_pickle
    if is_plain:
        reduce = _slotted_reduce if "__slots__" in defined or cls is object else _imported_reduce
    if "__dataclass_fields__" in defined:
        reduce = families.dataclasses.checking_fields(session, cls, reduce)
    return reduce


def _defined_names(cls: type) -> set[str]:
    return {name for base in cls.__mro__[:-1] if is_heap_type(base) for name in vars(base)}


def has_own_reduce(cls: Any, base: Any) -> bool:
    return cls.__reduce__ is not base.__reduce__ or cls.__reduce_ex__ is not base.__reduce_ex__


def is_refilled(cls: Any) -> bool:
    """Whether pickle would pass a container's items through its own methods a second time."""
    defined = _defined_names(cls)
    if "__getattribute__" in defined or not defined.isdisjoint(HOOKS):
        return False
    if issubclass(cls, set):
        return cls is not set
    # `object.__reduce_ex__` calls no constructor, so there an `__init__` does no harm.
    names = _FILLERS[:-1] if cls.__reduce__ is object.__reduce__ else _FILLERS
    is_overridden = any(type(getattr(cls, name, None)) is FunctionType for name in names)
    return is_overridden and native_base(cls) in (list, dict, deque, OrderedDict, defaultdict)


def _leave_to_pickle(session: Session, obj: object) -> Reduction:
    return NotImplemented


def _plain_reduce(session: Session, obj: object) -> Reduction:
    # Pickle's own way would leave a __slotnames__ attribute on the class.
    return NEW_OBJECT, (type(obj),), object.__getattribute__(obj, "__dict__") or None


def _imported_reduce(session: Session, obj: object) -> Reduction:
    return NotImplemented if obj.__dict__ else _stateless_reduce(session, obj)


def _slotted_reduce(session: Session, obj: object) -> Reduction:
    return NotImplemented if stored_attributes(obj) else _stateless_reduce(session, obj)


def _stateless_reduce(session: Session, obj: object) -> Reduction:
    return families.singletons.owner_reduce(session, obj) or NotImplemented


def container_reduce(session: Session, obj: Any) -> Reduction:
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


def _watching_hashes(usual: Reduce) -> Reduce:
    def reduce(session: Session, obj: Any) -> Reduction:
        session.hashed.append(obj)
        return usual(session, obj)

    return reduce


def copy_instance(copier: Copier, obj: Any) -> Task | None:
    """By the protocols that copy.deepcopy follows, and in the same order."""
    hook = getattr(obj, "__deepcopy__", None)
    if hook is not None:
        return copier.call_hook(obj, hook)
    cls: Any = type(obj)
    if cls in copyreg.dispatch_table and (entry := copyreg_entry(cls)):
        return copier.rebuild(obj, entry(obj))
    value: Any = obj.__reduce_ex__(_COPY_PROTOCOL)
    if type(value) is not tuple or len(value) != 5 or value[0] is not NEW_OBJECT:
        if type(value) is tuple and value and value[0] is cls and is_mutable_type(cls):
            value = families.custom.past_wrong_constructor(copier.session, obj, value)
        return copier.rebuild(obj, value)
    _, arguments, state, items, pairs = value
    if len(arguments) != 1 or items is not None or pairs is not None:
        return copier.rebuild(obj, value)
    if state is None and families.singletons.is_marker(copier, obj):
        return None
    try:
        made = copier.memo[id(obj)] = arguments[0].__new__(arguments[0])
    except TypeError:
        # Its `__new__` is a factory that wants arguments, as jinja2.Template's is.
        made = copier.memo[id(obj)] = native_owner(cls, "__new__").__new__(cls)
    if state is None or made is obj:
        return None
    if type(state) is not dict or hasattr(made, "__setstate__"):
        return copier.set_state(obj, made, state)
    for key, part in state.items():
        if type(part) not in ATOM_TYPES or type(key) is not str:
            if cls.__hash__ is object.__hash__ or cls.__hash__ is None:
                return copier.copy_names(state, made.__dict__)
            return copier.set_state(obj, made, state)
    made.__dict__.update(state)
    return None
