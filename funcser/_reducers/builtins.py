"""Built-in objects that pickle cannot save, or saves with less than they hold."""

from __future__ import annotations

import builtins
import operator
import types
from collections import OrderedDict

from .._python.hidden import shown_mapping
from .._rebuild.steps import last, set_attributes
from .functions import cell_reduce
from .steps import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .session import Handler, Reduction, Session

_DESCRIPTORS = (property, staticmethod, classmethod)
_COPIED_FROM_FUNCTION = ("__module__", "__name__", "__qualname__", "__doc__", "__annotations__")


def _builtin_function_reduce(session: Session, function: Any) -> Reduction:
    if function is builtins.__build_class__:
        session.saw_builtins_dict()
    elif type(function.__self__) is types.ModuleType:
        session.imports.add(function.__module__ or "builtins")
    return NotImplemented


def _method_reduce(session: Session, method: Any) -> Reduction:
    function, owner = method.__func__, method.__self__
    name = getattr(function, "__name__", "")
    is_class = issubclass(type(owner), type)
    if type(function) is types.FunctionType:
        session.table("bound methods")[id(function)] = function
    # By name, it is the method of whichever class the reader has.
    for base in owner.__mro__ if is_class else type(owner).__mro__:
        if name in vars(base):
            found = vars(base)[name]
            if is_class and type(found) is classmethod and found.__func__ is function:
                return getattr, (owner, name)
            if found is function and not is_class:
                return types.MethodType, (Step(getattr, (base, name)), owner)
            break
    return types.MethodType, (function, owner)


def _descriptor_reduce(session: Session, descriptor: Any) -> Reduction:
    from .._rebuild.stdlib import new_as_base
    from .instances import stored_attributes

    cls = type(descriptor)
    base = next(each for each in _DESCRIPTORS if issubclass(cls, each))
    state = stored_attributes(descriptor)
    if base is property:
        arguments = [vars(property)[name].__get__(descriptor) for name in ("fget", "fset", "fdel")]
        doc = descriptor.__doc__ if cls is property else state.get("__doc__")
        arguments.append(doc)
    else:
        arguments = [descriptor.__func__]
        state.pop("__annotate__", None)
        for name in _COPIED_FROM_FUNCTION:
            if name in state and (
                name == "__annotations__" or state[name] is getattr(arguments[0], name, None)
            ):
                del state[name]
    head = (cls, tuple(arguments)) if cls is base else (new_as_base, (cls, base, *arguments))
    return (*head, state, None, None, set_attributes) if state else head


def _view_reduce(session: Session, view: Any) -> Reduction:
    base = OrderedDict if type(view).__name__.startswith("odict") else dict
    return getattr(base, type(view).__name__.partition("_")[2]), (shown_mapping(view),)


def _proxy_reduce(session: Session, proxy: Any) -> Reduction:
    return types.MappingProxyType, (shown_mapping(proxy),)


def _attribute_reduce(session: Session, descriptor: Any) -> Reduction:
    return operator.getitem, (Step(vars, (descriptor.__objclass__,)), descriptor.__name__)


def _memory_reduce(session: Session, view: Any) -> Reduction:
    # The bytes alone, which is what callers of cloudpickle expect.
    return bytes, (view.tobytes(),)


def _super_reduce(session: Session, proxy: Any) -> Reduction:
    return super, tuple(vars(super)[name].__get__(proxy) for name in ("__thisclass__", "__self__"))


_HANDLERS: dict[type, Handler] = {
    types.BuiltinFunctionType: _builtin_function_reduce,
    types.CellType: cell_reduce,
    types.MethodType: _method_reduce,
    types.MappingProxyType: _proxy_reduce,
    types.GetSetDescriptorType: _attribute_reduce,
    types.ClassMethodDescriptorType: _attribute_reduce,
    memoryview: _memory_reduce,
    super: _super_reduce,
    **dict.fromkeys(_DESCRIPTORS, _descriptor_reduce),
    **{
        type(getattr(mapping, name)()): _view_reduce
        for mapping in ({}, OrderedDict())  # type: ignore[var-annotated]
        for name in ("keys", "values", "items")
    },
}
if hasattr(types, "LazyImportType"):
    _HANDLERS[types.LazyImportType] = lambda session, lazy: (last, (lazy.resolve(),))
EXACT = {id(kind): handler for kind, handler in _HANDLERS.items()}


def handler_for(session: Session, cls: type) -> Handler | None:
    if issubclass(cls, _DESCRIPTORS) and cls.__reduce__ is object.__reduce__:
        return _descriptor_reduce
    if issubclass(cls, BaseException):
        from .exceptions import exception_reduce

        return exception_reduce
    return None
