"""Weak references stay weak: they hold what else in the payload keeps alive."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from .._errors import SerializeError
from .._rebuild.stdlib import fill_weak, new_as_base, weak_reference
from .._rebuild.steps import set_attributes
from .instances import stored_attributes

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_COLLECTIONS = (weakref.WeakValueDictionary, weakref.WeakKeyDictionary, weakref.WeakSet)
_INSIDES = ("data", "_remove", "_pending_removals", "_iterating", "_dirty_len")


def handler_for(session: Session, cls: type) -> Handler | None:
    if cls is weakref.ProxyType or cls is weakref.CallableProxyType:
        return _proxy_reduce
    if issubclass(cls, _COLLECTIONS):
        return _collection_reduce
    if cls is weakref.WeakMethod:
        return _method_reduce
    if issubclass(cls, weakref.ref) and cls.__reduce__ is object.__reduce__:
        return _reference_reduce
    return None


def _reference_reduce(session: Session, reference: Any) -> Reduction:
    arguments = type(reference), weakref.ref.__call__(reference), reference.__callback__
    return (
        weak_reference,
        arguments,
        stored_attributes(reference) or None,
        None,
        None,
        set_attributes,
    )


def _method_reduce(session: Session, reference: Any) -> Reduction:
    method = reference()
    if method is None:
        return weak_reference, (weakref.ref, None, None)
    return weakref.WeakMethod, (method,)


def _proxy_reduce(session: Session, proxy: Any) -> Reduction:
    try:
        # A proxy hides its target, but a method got through it is bound to that target.
        target = proxy.__reduce_ex__.__self__
    except ReferenceError:
        target = None
    except AttributeError:
        raise SerializeError("a weak proxy to a class hides which class it is.") from None
    return weak_reference, (None, target, None)


def _collection_reduce(session: Session, collection: Any) -> Reduction:
    base: Any = next(each for each in _COLLECTIONS if isinstance(collection, each))
    items = list(base.__iter__(collection) if base is weakref.WeakSet else base.items(collection))
    state = {key: value for key, value in vars(collection).items() if key not in _INSIDES}
    return new_as_base, (type(collection), base), (base, items, state), None, None, fill_weak
