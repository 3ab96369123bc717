"""Instances with no pickling hooks, which pickle would rebuild wrongly or not at all.

Pickle calls their `__new__` again, asks their `__getattr__` for hooks while they are still
empty, and fills their slots through `__setattr__`. These are put back as they were stored.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from types import FunctionType, MemberDescriptorType

from .._policy.locating import is_local
from .._python.classes import is_python_class
from .._python.frames import Tolerate
from .._rebuild.instances import native_instance
from .._rebuild.steps import set_attributes
from .._types import Any
from .custom import accepts, custom_reduce
from .instances import container_reduce
from .kind import Copier, Copy, Reduce, Reduction, Session, Task, after_hooks
from .lookup import families
from .steps import NEW_OBJECT
from .storage import HOOKS, native_base, stored_attributes

_NEW_TUPLE, _ALL = tuple.__new__, slice(None)
_VALUES = (int, float, complex, str, bytes, tuple, frozenset)
_OWN_ACCESS = frozenset(("__new__", "__getattr__"))


def reducer_for(cls: Any, is_by_value: bool) -> Reduce | None:
    if cls is Counter:
        return _counter_reduce
    if cls is defaultdict:
        return _default_dict_reduce
    own = [base for base in cls.__mro__ if is_python_class(base) and base is not Counter]
    defined = {name for base in own for name in vars(base)}
    if _is_named_tuple(cls) and (is_by_value or not accepts(cls.__new__, len(cls._fields))):
        defined.discard("__getnewargs__")
        if not cls.__dictoffset__ and HOOKS.isdisjoint(defined):
            return _tuple_reduce
    if not own or not HOOKS.isdisjoint(defined):
        return None
    native = native_base(cls)
    home = str(cls.__module__)
    # A library's `__new__` is called if it can be: it may intern its instances.
    is_ours = is_by_value or home == "unittest.mock" or is_local(home)
    has_own_access = not _OWN_ACCESS.isdisjoint(defined) or {"__slots__", "__setattr__"} <= defined
    if native is defaultdict or (native is dict and issubclass(cls, Counter)):
        return container_reduce  # Their own way calls the constructor and drops attributes.
    if native in (list, dict, set, deque):
        return container_reduce if is_by_value or (is_ours and has_own_access) else None
    if native is not object and native not in _VALUES:
        return None
    if "__new__" in defined and not accepts(cls.__new__, int(native is not object)):
        return _stored_reduce
    if is_by_value:
        return _by_value_reducer(own, native, defined, has_own_access)
    is_proxy = "__getattr__" in defined or {"__slots__", "__setattr__"} <= defined
    if is_proxy and "__new__" not in defined:
        return _imported_reduce
    return (
        _imported_reduce if is_ours and has_own_access and (is_proxy or native in _VALUES) else None
    )


def _by_value_reducer(
    own: list[type], native: type, defined: set[str], has_own_access: bool
) -> Reduce | None:
    if "__new__" in defined and native is object:
        return _unless_singleton_reduce
    holds_dicts = any(type(value) is dict for base in own for value in vars(base).values())
    if has_own_access or native is not object:
        return _stored_reduce
    if "__slots__" in defined:
        return _slots_reducer(own[0])
    return _stored_reduce if holds_dicts and _sets_its_dict(own) else None


def _sets_its_dict(classes: list[type]) -> bool:
    methods = [vars(base).get("__init__") for base in classes]
    return any(type(m) is FunctionType and "__dict__" in m.__code__.co_names for m in methods)


def _is_named_tuple(cls: Any) -> bool:
    method = getattr(cls, "__getnewargs__", None) if issubclass(cls, tuple) else None
    return getattr(method, "__module__", None) == "collections"


def _tuple_reduce(session: Session, items: Any) -> Reduction:
    return _NEW_TUPLE, (type(items), tuple.__getitem__(items, _ALL))


def _slots_reducer(cls: type) -> Reduce:
    """Pickle's own way would leave a `__slotnames__` attribute on the class."""
    slots = {
        name: slot
        for base in reversed(cls.__mro__)
        for name, slot in vars(base).items()
        if type(slot) is MemberDescriptorType and slot.__objclass__ is base
    }
    if cls.__dictoffset__ or any(getattr(cls, name) is not slot for name, slot in slots.items()):
        return _stored_reduce

    def reduce(session: Session, obj: object) -> Reduction:
        values = {name: v for name in slots if (v := getattr(obj, name, slots)) is not slots}
        return NEW_OBJECT, (cls,), (None, values) if values else None

    return reduce


def _counter_reduce(session: Session, counter: Any) -> Reduction:
    return (container_reduce if vars(counter) else custom_reduce)(session, counter)


def _default_dict_reduce(session: Session, mapping: Any) -> Reduction:
    is_own_factory = getattr(mapping.default_factory, "__self__", None) is mapping
    return container_reduce(session, mapping) if is_own_factory else NotImplemented


def _imported_reduce(session: Session, obj: object) -> Reduction:
    owned = None if stored_attributes(obj) else families.singletons.owner_reduce(session, obj)
    return owned or _stored_reduce(session, obj)


def _unless_singleton_reduce(session: Session, obj: Any) -> Reduction:
    """A `__new__` that hands out the class's one instance keeps it one, load after load."""
    cls: Any = type(obj)
    if _is_class_attribute(obj, cls):
        return cls.__new__, (cls,), stored_attributes(obj) or None, None, None, set_attributes
    return _stored_reduce(session, obj)


def _stored_reduce(session: Session, obj: Any) -> Reduction:
    cls = type(obj)
    native = native_base(cls)
    if native is frozenset:
        arguments: tuple[Any, ...] = (list(frozenset.__iter__(obj)),)
    else:
        arguments = () if native is object else native.__getnewargs__(obj)
    state = stored_attributes(obj)
    if cls.__dictoffset__:
        space = object.__getattribute__(obj, "__dict__")
        if _is_class_attribute(space, cls):
            state = {"__dict__": space, **{k: v for k, v in state.items() if k not in space}}
    if type(cls.__new__) is FunctionType:
        return native_instance, (cls, arguments), state or None, None, None, set_attributes
    return NEW_OBJECT, (cls, *arguments), state or None, None, None, set_attributes


def _is_class_attribute(obj: object, cls: type) -> bool:
    return any(value is obj for base in cls.__mro__[:-1] for value in list(vars(base).values()))


def copier_for(cls: Any) -> Copy | None:
    """For a class that the copy module would ask about its own half-made copy, or build twice."""
    native, has_new = native_base(cls), type(cls.__new__) is FunctionType
    if has_new and native in _VALUES and not str(cls.__new__.__module__).startswith("namedtuple_"):
        return after_hooks(cls, _value_copy)
    is_proxy = hasattr(cls, "__getattr__") and not has_new and native is object
    return after_hooks(cls, _saved_copy) if is_proxy and reducer_for(cls, True) else None


def _saved_copy(copier: Copier, obj: Any) -> Task | None:
    return copier.rebuild(obj, copier.reduction(obj))


def _value_copy(copier: Copier, obj: Any) -> Task | None:
    cls: Any = type(obj)
    value = copier.reduction(obj)
    if type(value) is tuple and value[0] is native_instance:
        # Its `__new__` may intern its instances, or may want quite other arguments.
        with Tolerate():
            if cls.__new__(cls, *value[1][1]) is obj:
                return None
    return copier.rebuild(obj, value)
