"""`allow_code=False`: a stream calls only what was admitted, and changes only what it made."""

from __future__ import annotations

import enum
import gc
import mmap
import weakref
from array import array
from collections.abc import Sequence
from sys import intern
from types import BuiltinFunctionType, FunctionType, GetSetDescriptorType, MethodType, ModuleType
from typing import Any

from .._errors import NotAllowedError
from .._python.classes import is_python_class
from . import arrays
from .engine import Engine
from .gates import Gate
from .resolver import Resolver

_SHARED = (type, FunctionType, BuiltinFunctionType, MethodType, ModuleType, enum.Enum, Gate)
# Equal ones may be one object, so their identity says nothing of where they came from.
_IMMUTABLE = (type(None), bool, int, float, str, bytes, tuple)
# These may be windows on memory that is not the load's own.
_BUFFERS = (bytearray, memoryview, array, mmap.mmap)
# Setting the first aliases another object's attributes; setting the second changes the class.
_RESERVED = ("__dict__", "__class__")

# How a pickle of protocol 4 or 5 spells the name of `numpy.dtype`.
_DTYPE_WORDS = (b"\x8c\x05numpy", b"\x8c\x05dtype")


class Guard(Engine):
    resolver: Resolver
    memo: dict[int, Any]

    def __init__(self, file: Any, find: Any, **options: Any) -> None:
        super().__init__(file, find, **options)
        self._outside: dict[int, object] = {}
        self._opaque: dict[int, object] = {}
        self._callable: set[int] = set()
        self._gates: weakref.WeakSet[Gate] = weakref.WeakSet()
        self.empty_arrays: dict[int, object] = {}
        # By id, each class that has had an instance built, and whether `_is_ordinary` holds of it.
        self._built: dict[int, tuple[bool, type]] = {}

    def load(self) -> Any:
        value = super().load()
        self._check_no_gate_was_kept()
        return value

    def _rerouted(self) -> Any:
        # `replace` needs the memo, which the C unpickler does not lend while it runs.
        return None if all(word in self.data for word in _DTYPE_WORDS) else super()._rerouted()

    def _check_no_gate_was_kept(self) -> None:
        """A gate left in the data would stand for a function that the policy does not allow."""
        if not self._gates:
            return
        self.stack.clear()
        self.memo = {
            key: Gate(each.label, each.rule, each.function) if type(each) is Gate else each
            for key, each in self.memo.items()
        }
        if self._gates:
            gc.collect()
        if kept := sorted({gate.label for gate in self._gates}):
            raise NotAllowedError(*kept)
        self._gates.update(each for each in self.memo.values() if type(each) is Gate)

    def find_class(self, module: str, name: str) -> Any:
        return self.admit(super().find_class(module, name))

    def admit(self, value: Any, may_call: bool = True) -> Any:
        """Note something that was there before this load."""
        if type(value) is Gate:
            self._gates.add(value)
            return value
        if type(value) in _IMMUTABLE:
            return self._seal(value)
        self._outside[id(value)] = value
        if may_call and not arrays.is_unsafe_to_call(value):
            self._callable.add(id(value))
        return value

    def lists(self, value: object) -> bool:
        assert self.resolver.allowed is not None
        return self.resolver.allowed.gives(value)

    def is_outside(self, value: object) -> bool:
        return id(value) in self._outside

    def check_class(self, cls: Any) -> None:
        if not isinstance(cls, type) or id(cls) not in self._callable:
            raise NotAllowedError(f"making an instance of {_describe(cls)}")

    def check_attributes(self, target: Any, names: Any) -> None:
        self._check_own(target)
        if type(names) not in (dict, tuple) or any(type(name) is not str for name in names):
            raise NotAllowedError("attributes whose names are not strings")
        if any(name in names for name in _RESERVED):
            raise NotAllowedError(f"setting {' or '.join(_RESERVED)}")
        if arrays.is_array(target):
            arrays.check_attributes(target, names)
            # A subclass's __setstate__ would trust these attributes.
            self.empty_arrays.pop(id(target), None)

    def check_container(self, target: Any, *methods: str) -> None:
        if type(target) in (list, dict, set) and id(target) not in self._outside:
            return
        self._check_own(target, *methods)
        if isinstance(target, _BUFFERS) or arrays.is_array(target):
            raise NotAllowedError(f"changing the items of {_describe(target)}")

    def _check_own(self, target: Any, *methods: str) -> None:
        if id(target) in self._outside or isinstance(target, _SHARED):
            raise NotAllowedError(f"changing {_describe(target)}")
        for name in methods:
            if name in _own_attributes(target):
                raise NotAllowedError(f"calling the attribute {name!r} of {_describe(target)}")

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if type(arguments) is not tuple or id(arguments) in self._opaque:
            raise NotAllowedError("a call whose arguments are not spelled out")
        for each in arguments:
            if type(each) is Gate:
                raise NotAllowedError(*[each.label for each in arguments if type(each) is Gate])
        if type(function) is Gate:
            made = function.rule(self, function.function, *arguments)
        elif id(function) in self._callable:
            made = function(*arguments)
        else:
            raise NotAllowedError(f"calling {_describe(function)}")
        return (
            made if type(made) is not tuple or id(made) in map(id, arguments) else self._seal(made)
        )

    def _seal(self, value: Any) -> Any:
        """Unpacking `tuple(registered)` as arguments would put what that holds within reach."""
        if type(value) is tuple and value:
            self._opaque[id(value)] = value
        return value

    def new(self, cls: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if id(cls) not in self._callable or not isinstance(cls, type):
            self.check_class(cls)
        made = (
            cls.__new__(cls, *arguments, **keywords) if arguments or keywords else cls.__new__(cls)
        )
        return self._seal(made) if type(made) is tuple else made

    def build(self, target: Any, state: Any) -> None:
        cls = type(target)
        known = self._built.get(id(cls)) or self._built.setdefault(
            id(cls), (_is_ordinary(cls), cls)
        )
        if known[0] and type(state) is dict and id(target) not in self._outside:
            # The checks below, less those that the class has settled.
            attributes = target.__dict__
            if not ("__setstate__" in attributes or "__dict__" in state or "__class__" in state):
                for name in state:
                    if type(name) is not str:
                        break
                    attributes[intern(name)] = state[name]
                else:
                    return
        self._check_own(target, "__setstate__")
        if arrays.is_array(target):
            arrays.build(self, target, state)
            return
        if type(getattr(type(target), "__setstate__", None)) is not FunctionType:
            for part in state if isinstance(state, tuple) else (state,):
                if isinstance(part, dict):
                    self.check_attributes(target, tuple(part))
                elif part is not None and not hasattr(type(target), "__setstate__"):
                    raise NotAllowedError(f"state that is not a dict, for {_describe(target)}")
        super().build(target, state)

    def replace(self, old: object, new: object) -> None:
        """Put `new` in place of `old`, which is on top of the stack."""
        if not self.stack:  # The C unpickler is reading.
            raise NotAllowedError("changing a dtype that the stream did not make by that name")
        self.stack[-1] = new
        key = next((key for key in reversed(self.memo) if self.memo[key] is old), None)
        if key is not None:
            self.memo[key] = new

    def extend(self, target: Any, items: list[Any]) -> None:
        self.check_container(target, "extend", "append")
        super().extend(target, items)

    def assign(self, target: Any, flat: Sequence[Any]) -> None:
        self.check_container(target)
        super().assign(target, flat)

    def add(self, target: Any, items: list[Any]) -> None:
        self.check_container(target, "add")
        super().add(target, items)


def _is_ordinary(cls: Any) -> bool:
    """Whether its instances are what they seem, and take their state straight into a dict."""
    hooks = {"__setstate__", "__getattr__", "__getattribute__", "__class__"}
    return (
        all(is_python_class(base) and hooks.isdisjoint(vars(base)) for base in cls.__mro__[:-1])
        and {type(vars(base)["__dict__"]) for base in cls.__mro__ if "__dict__" in vars(base)}
        == {GetSetDescriptorType}
        and not (issubclass(cls, _SHARED) or arrays.makes_arrays(cls))
    )


def _own_attributes(target: object) -> Any:
    try:
        return object.__getattribute__(target, "__dict__")
    except AttributeError:
        return ()


def _describe(value: Any) -> str:
    if isinstance(value, type | FunctionType | BuiltinFunctionType):
        return f"{value.__module__}:{value.__qualname__}"
    return value.label if type(value) is Gate else f"an instance of {_describe(type(value))}"
