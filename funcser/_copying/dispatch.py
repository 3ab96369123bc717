"""Choose the handler for a class. Hooks can be added to a class later, so handlers seek those."""

from __future__ import annotations

import builtins
import contextvars
import functools
import io
import sys
import types
import weakref
from collections import OrderedDict, defaultdict, deque
from importlib import import_module
from typing import Any

from .._reducers import builtins as saved_builtins
from .._reducers import callables, resources
from .._reducers.instances import _container_reduce, _ordinary_handler
from . import containers, functions, weak
from .engine import Copier, Handler, Job, Task, run_job, share
from .instances import (
    SESSION,
    by_reducer,
    copy_container_subclass,
    copy_default_dict,
    copy_instance,
    copy_namedtuple,
    copy_ordered_dict,
    unless_hooked,
)
from .modules import copy_module

# The top-level module of a base class, and the handlers that know it.
_LIBRARIES = {"numpy": "arrays", "torch": "tensors", "numba": "jitted", "pyfftw": "fftw"}
_IMMUTABLE_MODULES = ("typing", "typing_extensions", "annotationlib", "_json")
_STREAMS = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__")

_SHARED = (
    *(type(None), bool, int, float, complex, str, bytes, range, types.CodeType),
    *(object, type, types.EllipsisType, types.NotImplementedType, contextvars.ContextVar),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.ClassMethodDescriptorType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType, types.GenericAlias, types.UnionType),
)


def _copy_memoryview(copier: Copier, obj: Any) -> Task:
    owner = obj.obj
    yield owner
    made = copier.memo.get(id(owner), owner)
    if made is not owner:
        whole = memoryview(made)
        if obj.nbytes != whole.nbytes or not obj.c_contiguous:
            raise TypeError("a memoryview does not tell which part of its buffer it shows")
        view = whole.cast("B").cast(obj.format, obj.shape) if obj.nbytes else whole
        copier.memo[id(obj)] = view.toreadonly() if obj.readonly else view


def _copy_stream(copier: Copier, obj: Any) -> Task | None:
    if not isinstance(obj, io.StringIO) and any(obj is getattr(sys, name) for name in _STREAMS):
        return None
    return copy_instance(copier, obj)


_EXACT: dict[Any, Handler] = {
    **dict.fromkeys(_SHARED, share),
    list: containers.copy_list,
    tuple: containers.copy_tuple,
    dict: containers.copy_dict,
    set: containers.copy_set,
    frozenset: containers.copy_frozen,
    getattr(builtins, "frozendict", frozenset): containers.copy_frozen,
    getattr(types, "LazyImportType", object): share,
    bytearray: containers.copy_bytearray,
    memoryview: _copy_memoryview,
    types.FunctionType: functions.copy_function,
    property: functions.copy_property,
    OrderedDict: copy_ordered_dict,
    defaultdict: copy_default_dict,
    types.CellType: functions.copy_cell,
    types.MethodType: functions.copy_method,
    types.BuiltinFunctionType: functions.copy_builtin,
    types.MethodWrapperType: functions.copy_builtin,
    functools._lru_cache_wrapper: functions.copy_cached,
    weakref.ProxyType: weak.copy_proxy,
    weakref.CallableProxyType: weak.copy_proxy,
    Job: run_job,
}

# By the id of the class, so that none is kept alive.
HANDLERS: dict[int, Handler] = {id(cls): handler for cls, handler in _EXACT.items()}
_watches: dict[int, Any] = {}


class StandardCopier(Copier):
    exact, handlers = _EXACT, HANDLERS

    def classify(self, cls: type) -> Handler:
        key = id(cls)
        handler = HANDLERS.get(key)
        if handler is None:
            handler = HANDLERS[key] = _handler_for(cls)
            _watches[key] = weakref.ref(cls, functools.partial(_forget, HANDLERS, _watches, key))
        if self.handlers is not HANDLERS:
            if cls is not Job and issubclass(cls, self.options.types):
                handler = share
            self.kept.append(cls)
            self.handlers[key] = handler
        return handler


def _forget(handlers: dict[int, Any], watches: dict[int, Any], key: int, watch: object) -> None:
    handlers.pop(key, None)
    watches.pop(key, None)


def _handler_for(cls: Any) -> Handler:
    if issubclass(cls, type):
        return share
    if issubclass(cls, types.ModuleType):
        return copy_module
    if cls.__module__ in _IMMUTABLE_MODULES:
        return share
    for top in dict.fromkeys(str(base.__module__).partition(".")[0] for base in cls.__mro__):
        if top in _LIBRARIES and top in sys.modules:
            found: Handler | None = import_module(f"{__package__}.{_LIBRARIES[top]}").handler_for(
                cls
            )
            if found is not None:
                return found
    return _standard_handler(cls) or copy_instance


def _standard_handler(cls: Any) -> Handler | None:
    if issubclass(cls, weak.COLLECTIONS):
        hook = getattr(cls, "__deepcopy__", None)
        return weak.copy_collection if hook is None or hook.__module__ == "weakref" else None
    if issubclass(cls, weakref.ref) and cls.__reduce__ is object.__reduce__:
        return unless_hooked(weak.copy_reference)
    if cls.__bases__ == (tuple,) and "_field_defaults" in vars(cls):
        return copy_namedtuple
    if issubclass(cls, io.IOBase):
        return _copy_stream
    if issubclass(cls, list | dict | set | deque):
        is_refilled = _ordinary_handler(SESSION, cls, True) is _container_reduce
        return unless_hooked(copy_container_subclass) if is_refilled else None
    reducer = (
        saved_builtins.EXACT.get(id(cls))
        or saved_builtins.handler_for(SESSION, cls)
        or resources.handler_for(SESSION, cls)
        or (not issubclass(cls, functools.partialmethod) and callables.handler_for(SESSION, cls))
    )
    return by_reducer(reducer) if reducer else None
