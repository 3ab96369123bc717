"""Instances, by the protocols that copy.deepcopy follows and in the same order."""

from __future__ import annotations

import copyreg
import sys
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from copyreg import dispatch_table
from functools import partial
from types import FunctionType
from typing import Any

from .._policy.locating import is_local, namespace_of
from .._rebuild.instances import native_owner
from .._rebuild.steps import set_attributes
from .._reducers.custom import can_call, past_constructor
from .._reducers.instances import _container_reduce, follow_recipe, stored_attributes
from .._reducers.steps import Step
from .._registry import recipe_for, recipes
from .containers import build_tuple, copy_state, fill_pairs, fill_set
from .engine import ATOMS, Copier, Handler, Task, copy_each, copy_values
from .errors import CopyError
from .hooks import call_hook

PROTOCOL = 4
_NEW_OBJECT = vars(copyreg)["__newobj__"]


def copy_instance(copier: Copier, obj: Any) -> Task | None:
    hook = getattr(obj, "__deepcopy__", None)
    if hook is not None:
        return call_hook(copier, obj, hook)
    cls: Any = type(obj)
    if recipes and (recipe := recipe_for(cls)) is not None:
        return rebuild(copier, obj, follow_recipe(recipe, obj))
    reducer = dispatch_table.get(cls)
    is_unlisted = reducer is None or hasattr(reducer, "for_other_picklers")
    value: Any = obj.__reduce_ex__(PROTOCOL) if is_unlisted else reducer(obj)  # type: ignore[misc]
    if type(value) is not tuple or len(value) != 5 or value[0] is not _NEW_OBJECT:
        if type(value) is tuple and 2 <= len(value) <= 3 and value[0] is cls:
            # A compiled base, such as tzinfo, gives arguments that a subclass may not take.
            is_compiled = FunctionType not in (type(cls.__reduce__), type(cls.__reduce_ex__))
            if is_unlisted and is_compiled and not can_call(cls, len(value[1])):
                value = past_constructor(obj, value)
        return rebuild(copier, obj, value)
    _, arguments, state, items, pairs = value
    if len(arguments) != 1 or items is not None or pairs is not None:
        return rebuild(copier, obj, value)
    if state is None and _is_sentinel(copier, obj):
        return None
    try:
        made = copier.memo[id(obj)] = arguments[0].__new__(arguments[0])
    except TypeError:
        # Its `__new__` is a factory that wants arguments, as jinja2.Template's is.
        made = copier.memo[id(obj)] = native_owner(cls, "__new__").__new__(cls)
    if state is None or made is obj:
        return None
    if type(state) is not dict or hasattr(made, "__setstate__"):
        return _fill(copier, obj, made, state)
    for key, part in state.items():
        if type(part) not in ATOMS or type(key) is not str:
            if cls.__hash__ is object.__hash__ or cls.__hash__ is None:
                return _fill_attributes(copier.memo, obj, made.__dict__, state)
            return _fill(copier, obj, made, state)
    made.__dict__.update(state)
    return None


def _fill_attributes(memo: dict[Any, Any], obj: Any, target: Any, state: dict[Any, Any]) -> Task:
    for key, value in state.items():
        if type(value) not in ATOMS:
            yield value
            value = memo.get(id(value), value)
        if type(key) is not str:
            yield key
            key = memo.get(id(key), key)
        target[key] = value


def copy_namedtuple(copier: Copier, obj: Any) -> Task | None:
    cls: Any = type(obj)
    is_stock = cls.__reduce_ex__ is object.__reduce_ex__ and cls.__reduce__ is object.__reduce__
    if not is_stock or cls in dispatch_table or hasattr(obj, "__deepcopy__"):
        return copy_instance(copier, obj)
    return build_tuple(copier.memo, obj)


def copy_ordered_dict(copier: Copier, obj: Any) -> Task | None:
    """A torch module has a dozen of these, nearly all empty."""
    if obj.__dict__ or OrderedDict in dispatch_table:
        return copy_instance(copier, obj)
    made: Any = OrderedDict()
    copier.memo[id(obj)] = made
    return _fill_mapping(copier, obj, made) if obj else None


def copy_default_dict(copier: Copier, obj: Any) -> Task | None:
    if type(obj.default_factory) is not type or defaultdict in dispatch_table:
        return copy_instance(copier, obj)
    made: Any = defaultdict(obj.default_factory)
    copier.memo[id(obj)] = made
    return _fill_mapping(copier, obj, made)


def _fill_mapping(copier: Copier, obj: Any, made: Any) -> Task:
    yield from copy_state(copier, obj, made)


def _is_sentinel(copier: Copier, obj: object) -> bool:
    """Whether the module of its class holds this stateless object as a constant."""
    cls = type(obj)
    if obj is copier.root and is_local(str(cls.__module__)):
        return False
    known = copier.table("sentinels")
    if id(cls) not in known:
        home = str(cls.__module__)
        known[id(cls)] = (
            cls,
            {
                id(value)
                for name, value in namespace_of(sys.modules.get(home)).copy().items()
                if type(value) is cls and (name.isupper() or not is_local(home))
            },
        )
    return id(obj) in known[id(cls)][1] and not stored_attributes(obj)


def unless_hooked(handler: Handler) -> Handler:
    """`handler`, for instances with no `__deepcopy__` and no entry in copyreg's table."""

    def guarded(copier: Copier, obj: Any) -> Task | None:
        entry = dispatch_table.get(type(obj))
        is_registered = entry is not None and not hasattr(entry, "for_other_picklers")
        if is_registered or getattr(obj, "__deepcopy__", None) is not None:
            return copy_instance(copier, obj)
        return handler(copier, obj)

    return guarded


class _Session:
    """All that the reducers which copying borrows ask of a save."""

    protocol = PROTOCOL


SESSION: Any = _Session()


def by_reducer(reducer: Callable[[Any, Any], Any]) -> Handler:
    """A handler made of one of the reducers that saving uses."""

    def handler(copier: Copier, obj: Any) -> Task | None:
        value = reducer(SESSION, obj)
        if value is NotImplemented:
            value = obj.__reduce_ex__(PROTOCOL)
        return rebuild(copier, obj, value)

    return unless_hooked(handler)


def rebuild(copier: Copier, obj: Any, value: Any) -> Task | None:
    """Copy `obj` from its reduce value."""
    if type(value) is not tuple:
        if isinstance(value, str):
            return None
        value = tuple(value)
    if not 2 <= len(value) <= 6:
        raise CopyError("its __reduce__ must return a string, or a tuple of two to six items.")
    make, arguments = value[0], value[1]
    for part in arguments:
        if type(part) not in ATOMS and type(part) is not type:
            return _build_from_parts(copier, obj, *value)
    if type(make) is Step:
        return _build_from_parts(copier, obj, *value)
    made = copier.memo[id(obj)] = make(*arguments)
    # Filling a singleton would change the original.
    return None if len(value) == 2 or made is obj else _complete(copier, obj, made, *value[2:])


def _build_from_parts(copier: Copier, obj: Any, make: Any, arguments: Any, *rest: Any) -> Task:
    if not copier.begin(obj):
        return
    memo, parts = copier.memo, []
    for part in arguments:
        if type(part) not in ATOMS:
            yield part
            part = memo.get(id(part), part)
        parts.append(part)
    if type(make) is Step:
        yield make
        make = memo[id(make)]
    made = obj
    if id(obj) not in memo:  # A cycle through the arguments may have made it.
        made = memo[id(obj)] = make(*parts)
    copier.finish(obj)
    if rest and made is not obj:
        yield from _complete(copier, obj, made, *rest)


def _complete(
    copier: Copier,
    obj: Any,
    made: Any,
    state: Any,
    items: Any = None,
    pairs: Any = None,
    setter: Any = None,
) -> Task:
    if state is not None:
        yield from _fill(copier, obj, made, state, setter)
    for item in () if items is None else items:
        if type(item) not in ATOMS:
            yield item
            item = copier.memo.get(id(item), item)
        made.append(item)
    if pairs is not None:
        yield from fill_pairs(copier, made, pairs, made.__setitem__)


def _fill(copier: Copier, obj: Any, made: Any, state: Any, setter: Any = None) -> Task:
    unfinished = None
    cls: Any = type(obj)
    if cls.__hash__ is not object.__hash__:
        unfinished = copier.table("unfinished")
        unfinished[id(obj)] = obj, state
    if setter is None and not hasattr(made, "__setstate__"):
        slots = None
        if isinstance(state, tuple) and len(state) == 2:
            state, slots = state
        if state is not None:
            yield from _fill_attributes(copier.memo, obj, made.__dict__, dict(state))
        for name, value in slots.items() if slots is not None else ():
            if type(value) not in ATOMS:
                yield value
                value = copier.memo.get(id(value), value)
            setattr(made, name, value)
    else:
        if type(state) is dict and id(state) not in copier.memo:
            # Not by way of the engine: share=[dict] is about the user's dicts.
            copier.kept.append(state)
            copier.memo[id(state)] = {}
            yield from copy_state(copier, state, copier.memo[id(state)])
        else:
            yield state
        state = copier.memo.get(id(state), state)
        made.__setstate__(state) if setter is None else setter(made, state)
    if unfinished:
        unfinished.pop(id(obj), None)


def copy_attributes(copier: Copier, source: dict[str, Any], made: Any) -> Task:
    """Give `made` copies of these attributes, past its own `__setattr__`."""
    attributes: dict[str, Any] = {}
    yield from copy_values(copier, source, attributes)
    set_attributes(made, attributes)


def copy_container_subclass(copier: Copier, obj: Any) -> Task:
    """Its items have been through its own `append` or `__setitem__` once already."""
    value: Any = _container_reduce(SESSION, obj)
    make, (cls, arguments), (items, attributes) = value[:3]
    parts: list[Any] = []
    yield from copy_each(copier, arguments, parts)
    if id(obj) in copier.memo:
        return
    made = copier.memo[id(obj)] = make(cls, tuple(parts))
    yield from copy_attributes(copier, attributes, made)
    if isinstance(obj, set):
        yield from fill_set(copier, obj, made)
    elif isinstance(obj, dict):
        insert = partial(native_owner(cls, "__setitem__").__setitem__, made)
        yield from fill_pairs(copier, made, items.items(), insert)
    else:
        parts = []
        yield from copy_each(copier, items, parts)
        native_owner(cls, "extend").extend(made, parts)
