"""Lists, tuples, dicts and sets, their subclasses, and the containers of `collections`."""

from __future__ import annotations

import copyreg
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from functools import partial
from itertools import chain
from types import FunctionType

from .._policy.locating import namespace_of
from .._python.classes import is_python_class
from .._python.versions import FROZEN_DICT
from .._rebuild.instances import empty_container, native_owner
from .._types import Any
from .instances import InstanceKind, copy_instance, has_own_reduce, is_refilled
from .kind import Copier, Copy, Describer, Kind, Task, after_hooks
from .modules import copy_namespace, is_builtins, is_live
from .shapes import Shape, as_item, indexed, named, pairs
from .storage import ATOM_TYPES, are_atom_types, has_python_hooks, native_base, stored_attributes


def _list_copy(copier: Copier, obj: list[Any]) -> Task | None:
    for item in obj:
        if type(item) not in ATOM_TYPES:
            return _fill_list(copier.memo, obj)
    copier.memo[id(obj)] = obj.copy()
    return None


def _fill_list(memo: dict[Any, Any], obj: list[Any]) -> Task:
    made: list[Any] = []
    memo[id(obj)] = made
    for item in obj:
        if type(item) not in ATOM_TYPES:
            yield item
            item = memo.get(id(item), item)
        made.append(item)


def _tuple_copy(copier: Copier, obj: tuple[Any, ...]) -> Task | None:
    for item in obj:
        if type(item) not in ATOM_TYPES:
            return _build_tuple(copier.memo, obj)
    return None


def _build_tuple(memo: dict[Any, Any], obj: tuple[Any, ...]) -> Task:
    items, is_same = [], True
    for item in obj:
        if type(item) not in ATOM_TYPES:
            yield item
            made = memo.get(id(item), item)
            if made is not item:
                item, is_same = made, False
        items.append(item)
    # A cycle through one of its items may have copied it already.
    if type(obj) is tuple:
        memo.setdefault(id(obj), obj if is_same else tuple(items))
    else:
        memo.setdefault(id(obj), tuple.__new__(type(obj), items))


def _dict_copy(copier: Copier, obj: dict[Any, Any]) -> Task | None:
    for key in obj:
        if type(key) not in ATOM_TYPES:
            return _fill_keyed_dict(copier, obj)
    if "__builtins__" in obj or "__spec__" in obj:
        return copy_namespace(copier, obj)
    for value in obj.values():
        if type(value) not in ATOM_TYPES:
            return _fill_dict(copier.memo, obj)
    copier.memo[id(obj)] = obj.copy()
    return None


def _fill_dict(memo: dict[Any, Any], obj: dict[Any, Any]) -> Task:
    made: dict[Any, Any] = {}
    memo[id(obj)] = made
    for key, value in obj.items():
        if type(value) not in ATOM_TYPES:
            yield value
            value = memo.get(id(value), value)
        made[key] = value


def _fill_keyed_dict(copier: Copier, obj: dict[Any, Any]) -> Task:
    made: dict[Any, Any] = {}
    copier.memo[id(obj)] = made
    yield from copier.fill_pairs(made, obj.items(), made.__setitem__)


def _set_copy(copier: Copier, obj: set[Any]) -> Task | None:
    if are_atom_types(map(type, obj)):
        copier.memo[id(obj)] = obj.copy()
        return None
    made: set[Any] = set()
    copier.memo[id(obj)] = made
    return copier.fill_set(obj, made)


def _frozen_copy(copier: Copier, obj: Any) -> Task:
    """A frozenset, or from Python 3.15 a frozendict."""
    is_set = type(obj) is frozenset
    parts: list[Any] = []
    yield from copier.copy_each(obj if is_set else chain(*obj.items()), parts)
    if id(obj) in copier.memo:
        return
    if are_atom_types(map(type, parts)):
        copier.memo[id(obj)] = type(obj)(iter(obj) if is_set else obj.items())
        return
    copier.lend_attributes(list(obj))
    made = type(obj)(parts if is_set else zip(parts[::2], parts[1::2], strict=True))
    copier.memo[id(obj)] = made
    copier.check_keys_later(made, len(obj))


def _is_live_dict(copier: Copier, obj: dict[Any, Any]) -> bool:
    is_globals = "__builtins__" in obj or "__spec__" in obj
    return is_globals and obj is not copier.root and is_live(copier, obj)


def _is_not_a_modules(saved: object, live: dict[Any, Any]) -> bool:
    """Filling an imported module's globals would empty that module."""
    name = live.get("__name__")
    return type(name) is not str or namespace_of(sys.modules.get(name)) is not live


def _dict_shape(describer: Describer, mapping: dict[Any, Any]) -> Shape:
    if is_builtins(mapping):
        return named("builtins", "__dict__")
    if is_builtins(mapping.get("__builtins__")):  # Added by exec, and by a load.
        mapping = {key: value for key, value in mapping.items() if key != "__builtins__"}
    if mapping and all(type(key) is int and key == id(value) for key, value in mapping.items()):
        return indexed("by address", [*mapping.values()], mutable=True)
    return Shape("dict", [*mapping, *mapping.values()], mutable=True, names=as_item)


def _ordered_dict_copy(copier: Copier, obj: Any) -> Task | None:
    """A torch module has a dozen of these, nearly all empty."""
    if obj.__dict__ or OrderedDict in copyreg.dispatch_table:
        return copy_instance(copier, obj)
    made = copier.memo[id(obj)] = type(obj)()
    return copier.copy_items(obj, made) if obj else None


def _default_dict_copy(copier: Copier, obj: Any) -> Task | None:
    if type(obj.default_factory) is not type or defaultdict in copyreg.dispatch_table:
        return copy_instance(copier, obj)
    made: Any = defaultdict(obj.default_factory)
    copier.memo[id(obj)] = made
    return copier.copy_items(obj, made)


def _named_tuple_copy(copier: Copier, obj: Any) -> Task | None:
    cls: Any = type(obj)
    is_stock = cls.__reduce_ex__ is object.__reduce_ex__ and cls.__reduce__ is object.__reduce__
    if not is_stock or cls in copyreg.dispatch_table or hasattr(obj, "__deepcopy__"):
        return copy_instance(copier, obj)
    return _build_tuple(copier.memo, obj)


def _subclass_copy(copier: Copier, obj: Any) -> Task | None:
    value = copier.reduction(obj)
    if type(value) is not tuple or value[0] is not empty_container:
        return copier.rebuild(obj, value)
    cls, arguments = value[1]
    if type(cls.__new__) is FunctionType and not is_refilled(cls):
        return copy_instance(copier, obj)  # Its `__new__` may hand out one instance.
    return _refill(copier, obj, arguments, *value[2])


def _refill(copier: Copier, obj: Any, arguments: Any, items: Any, attributes: Any) -> Task:
    """Its items have been through its own `append` or `__setitem__` once already."""
    cls = type(obj)
    parts: list[Any] = []
    yield from copier.copy_each(arguments, parts)
    if id(obj) in copier.memo:
        return
    made = copier.memo[id(obj)] = empty_container(cls, tuple(parts))
    yield from copier.copy_attributes(attributes, made)
    if isinstance(obj, set):
        yield from copier.fill_set(obj, made)
    elif isinstance(obj, dict):
        insert = partial(native_owner(cls, "__setitem__").__setitem__, made)
        yield from copier.fill_pairs(made, items.items(), insert)
    else:
        parts = []
        yield from copier.copy_each(items, parts)
        native_owner(cls, "extend").extend(made, parts)


class _CollectionKind(InstanceKind):
    """Any container but the exact built-in ones, which pickle writes by itself."""

    def copier(self, cls: Any) -> Copy:
        if cls is OrderedDict or cls is defaultdict:
            return _ordered_dict_copy if cls is OrderedDict else _default_dict_copy
        if cls.__bases__ == (tuple,) and "_field_defaults" in vars(cls):
            return _named_tuple_copy
        if issubclass(cls, (list, dict, set, deque)) and is_python_class(cls):
            return after_hooks(cls, _subclass_copy)
        return super().copier(cls)

    def shape(self, describer: Describer, obj: Any) -> Shape:
        cls: Any = type(obj)
        if cls is deque:
            return Shape("deque", (obj.maxlen, indexed("items", [*obj])), True, names=(".maxlen",))
        base = native_base(cls)
        if base is tuple and "_fields" in dir(cls) and not has_python_hooks(cls):
            fields = dict(zip(cls._fields, tuple.__iter__(obj), strict=False))
            if len(fields) == tuple.__len__(obj):
                state = stored_attributes(obj)
                return Shape(
                    "record", (cls, pairs(fields | state)), bool(state), names=(".__class__",)
                )
        if base not in (set, frozenset) or has_own_reduce(cls, base):
            return describer.reduced(obj)
        has_hook = getattr(cls, "__getstate__", None) is not getattr(object, "__getstate__", None)
        return set_shape(
            obj, base, obj.__getstate__() if has_hook else pairs(stored_attributes(obj))
        )

    def fits(self, saved: Any, live: Any) -> bool:
        room = live.maxlen if isinstance(live, deque) and isinstance(saved, deque) else None
        return not room or len(saved) <= room


def set_shape(obj: Any, base: Any, state: object) -> Shape:
    """Its own way lists the members in an order that depends on the hash seed."""
    members = Shape("members", list(base.__iter__(obj)), ordered=False)
    return Shape("set of", (type(obj), members, state), mutable=True)


def _exact(copy: Copy, shape: Callable[[Describer, Any], Shape], **answers: Any) -> Kind:
    return Kind(copy=copy, copies_first=True, shape=shape, **answers)


_COLLECTION = _CollectionKind()
_KINDS = {
    id(tuple): _exact(_tuple_copy, lambda _, items: indexed("tuple", items)),
    id(list): _exact(_list_copy, lambda _, items: indexed("list", items.copy(), True)),
    id(dict): _exact(_dict_copy, _dict_shape, is_shared=_is_live_dict, fits=_is_not_a_modules),
    id(set): _exact(_set_copy, lambda _, items: Shape("set", [*items], True, ordered=False)),
    id(frozenset): _exact(
        _frozen_copy, lambda _, items: Shape("frozenset", [*items], ordered=False)
    ),
    **{
        id(cls): InstanceKind(copier=lambda cls: _frozen_copy, copies_first=True)
        for cls in FROZEN_DICT
    },
}


def kind_for(cls: type) -> Kind | None:
    is_container = issubclass(cls, (list, tuple, dict, set, frozenset, deque))
    return _KINDS.get(id(cls), _COLLECTION if is_container else None)
