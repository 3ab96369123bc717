"""ctypes. A library is opened again and its functions are found by name; a pointer is refused."""

from __future__ import annotations

import ctypes
import operator
import os
from functools import partial
from typing import Any

from .._errors import SerializeError
from .._rebuild.steps import set_attributes
from .instances import InstanceKind
from .kind import Kind, Reduce, Reduction, Session, by_base, share
from .steps import Step
from .storage import Role, has_python_hooks, stored_attributes

_PRIVATE: dict[str, Any] = vars(ctypes)
_OF_THE_PROCESS = ("_name", "_handle", "_FuncPtr")
_POINTER_CODES = ("P", "z", "Z", "O", "X")


def _library_reduce(session: Session, library: Any) -> Reduction:
    name, flags = library._name, library._FuncPtr._flags_
    if name is not None and os.path.dirname(name):
        name = os.path.abspath(name)
    make: Any = type(library)
    if flags & _PRIVATE["_FUNCFLAG_USE_ERRNO"]:
        make = partial(make, use_errno=True)
    state = {k: v for k, v in stored_attributes(library).items() if k not in _OF_THE_PROCESS}
    return make, (name,), state or None, None, None, set_attributes


def _function_reduce(session: Session, function: Any) -> Reduction:
    held = (function._objects or {}).values()
    library = next((each for each in held if issubclass(type(each), ctypes.CDLL)), None)
    state = stored_attributes(function)
    if library is None or "__name__" not in state:
        raise SerializeError(
            "the C function is known only by its address in this process.",
            remedy="Make it after loading, from the Python function or the library that it calls.",
        )
    state["restype"] = function.restype
    state |= {key: value for key in ("argtypes", "errcheck") if (value := getattr(function, key))}
    find = Step(operator.getitem, (library, state["__name__"]))
    return *find.value, state, None, None, set_attributes


def _holds_pointer(cls: Any) -> bool:
    """ctypes has this check too, but forgets what a class inherits."""
    if issubclass(cls, (ctypes._Pointer, _PRIVATE["_CFuncPtr"])):
        return True
    if issubclass(cls, ctypes.Array):
        return _holds_pointer(cls._type_)
    fields = [field for base in cls.__mro__ for field in vars(base).get("_fields_", ())]
    is_simple_pointer = getattr(cls, "_type_", None) in _POINTER_CODES
    return is_simple_pointer or any(_holds_pointer(field[1]) for field in fields)


class _DataKind(InstanceKind):
    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        usual = super().reducer(session, cls, is_by_value)
        if not _holds_pointer(cls) or has_python_hooks(cls):
            return usual

        def reduce(session: Session, obj: Any) -> Reduction:
            value = usual(session, obj)
            if any(bytes(obj)):
                raise SerializeError(
                    "it holds an address in this process, which would be saved as a number.",
                    remedy="Save the data that it points to, and make it again after loading.",
                )
            return value

        return reduce


def _handle(reduce: Reduce, role: str) -> Kind:
    return Kind(reduce, copy=share, role=role, covers=lambda cls: not has_python_hooks(cls))


_KINDS = {
    ctypes.CDLL: _handle(_library_reduce, Role.OPAQUE),
    _PRIVATE["_CFuncPtr"]: _handle(_function_reduce, Role.ROUTINE),
    ctypes.Structure.__mro__[1]: _DataKind(),
}
kind_for = by_base(_KINDS)
