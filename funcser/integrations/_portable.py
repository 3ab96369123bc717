"""`portable`: a wrapper that any pickler can carry, and that loads its object on first use."""

from __future__ import annotations

import builtins
import copy
import inspect
import operator
import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, overload

from xxhash import xxh3_128_hexdigest

from .._pickler.writing import write
from .._policy.policy import DEFAULT, Policy
from .._python.frames import is_asked_for_signature
from . import _carried, _outline, _payloads, _returning, _twins

T = TypeVar("T")

_MISSING: Any = object()
_set = object.__setattr__
# The wrappers whose payloads this thread is writing, outermost first.
_saving = threading.local()


@overload
def portable(obj: T, *, policy: Policy | None = None) -> T: ...
@overload
def portable(*, policy: Policy | None = None) -> Callable[[T], T]: ...
def portable(obj: Any = _MISSING, *, policy: Policy | None = None) -> Any:
    """Wrap `obj` so that any pickler saves it with funcser, under `policy`. Also a decorator.

    Calls, attributes and operators pass through, and `__wrapped__` is the object itself. It is
    saved each time the wrapper is pickled, and loaded when the copy is first used, so that a
    scheduler in between runs nothing and a failure to load is the error of that use.
    """
    if policy is not None:
        _payloads.saving_policy(policy)
    if obj is _MISSING:
        return partial(portable, policy=policy)
    if isinstance(obj, Portable):
        if policy is None:
            return obj
        obj = _object(obj)
    wrapper = _blank(_outline.operators_of(obj))
    _set(wrapper, "_funcser_policy", policy)
    _adopt(wrapper, obj)
    return wrapper


def received(payload: bytes | None, outline: dict[str, Any]) -> Portable:
    wrapper = _blank(outline["operators"])
    if payload is not None:
        _set(wrapper, "_funcser_parcel", (payload, outline, threading.RLock()))
        vars(wrapper).update(outline["labels"])
    return wrapper


class Portable:
    # `_funcser_parcel` is the payload, its outline and a lock, until it is loaded.
    # `_funcser_classes` is None at home, and elsewhere the classes that came in the payload.
    # `_funcser_twinned` is then the payload, and its last copy that uses a host's classes.
    __slots__ = (
        *("__dict__", "__weakref__", "__wrapped__"),
        *("_funcser_classes", "_funcser_is_member", "_funcser_parcel", "_funcser_policy"),
        "_funcser_twinned",
    )

    def __getattr__(self, name: str) -> Any:
        parcel = self._funcser_parcel
        if parcel is not None:
            return _attribute_before_loading(self, name, parcel[1])
        if name == "__wrapped__":
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_object(self), name, value)
        if name in _outline.LABELS:
            vars(self)[name] = value

    def __delattr__(self, name: str) -> None:
        delattr(_object(self), name)

    def __dir__(self) -> list[str]:
        parcel = self._funcser_parcel
        return [*vars(self), *parcel[1]["attributes"]] if parcel else dir(self.__wrapped__)

    def __repr__(self) -> str:
        if self._funcser_parcel is None:
            return f"portable({self.__wrapped__!r})"
        return f"portable(<{_name(self)}, not loaded yet>)"

    def __set_name__(self, owner: type, name: str) -> None:
        _set(self, "_funcser_is_member", True)
        if self._funcser_parcel is None and hasattr(type(self.__wrapped__), "__set_name__"):
            self.__wrapped__.__set_name__(owner, name)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[Any, ...]:
        return (_object(self),)

    def __copy__(self) -> Any:
        return _sibling(self, copy.copy(_object(self)))

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        obj = _object(self)
        made = memo[id(self)] = _sibling(self, obj)
        _adopt(made, copy.deepcopy(obj, memo))
        return made

    def __dask_tokenize__(self) -> tuple[str, str]:
        parcel = self._funcser_parcel
        if parcel is not None:
            return "portable", xxh3_128_hexdigest(parcel[0])
        from .._hashing import fingerprint

        return "portable", fingerprint([self.__wrapped__], self._funcser_policy)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduce_apart(self, DEFAULT)

    def __setstate__(self, state: tuple[Any]) -> None:
        _adopt(self, state[0])

    def _funcser_reduce(self, policy: Policy, is_sent: bool) -> tuple[Any, ...]:
        """In our own saves too the object is a payload apart, and so is loaded on first use.

        It goes in line where it must share globals and cells with what holds it: inside another
        wrapper's payload, or as an attribute of a class. So it does in a digest or a report.
        """
        if self._funcser_parcel is not None or (is_sent and _goes_apart(self, policy)):
            return _reduce_apart(self, policy)
        outline = {"operators": _outline.operators_of(self.__wrapped__)}
        return _carried.portable, (None, outline), (self.__wrapped__,)


def _goes_apart(wrapper: Portable, policy: Policy) -> bool:
    enclosing = getattr(_saving, "wrappers", ())
    if id(wrapper) in enclosing:
        return False
    if wrapper._funcser_policy is not None and wrapper._funcser_policy != policy:
        return True
    return not enclosing and not wrapper._funcser_is_member


def _reduce_apart(wrapper: Portable, policy: Policy) -> tuple[Any, ...]:
    parcel = wrapper._funcser_parcel
    if parcel is not None:
        return _carried.portable, parcel[:2]
    obj, outer = wrapper.__wrapped__, getattr(_saving, "wrappers", ())
    _saving.wrappers = (*outer, id(wrapper))
    try:
        payload = write(obj, wrapper._funcser_policy or policy).joined()
    finally:
        _saving.wrappers = outer
    return _carried.portable, (payload, _outline.outline_of(obj, _outline.labels_of(obj)))


def _blank(operators: tuple[str, ...]) -> Portable:
    wrapper: Portable = object.__new__(_class_with(tuple(operators)))
    for name in ("_funcser_classes", "_funcser_is_member", "_funcser_parcel", "_funcser_policy"):
        _set(wrapper, name, None)
    _set(wrapper, "_funcser_twinned", None)
    return wrapper


def _adopt(wrapper: Portable, obj: object) -> None:
    _set(wrapper, "__wrapped__", obj)
    vars(wrapper).update(_outline.labels_of(obj))


def _sibling(wrapper: Portable, obj: object) -> Any:
    made = portable(obj, policy=wrapper._funcser_policy)
    _set(made, "_funcser_classes", wrapper._funcser_classes)
    return made


def _name(wrapper: Portable) -> str:
    return str(vars(wrapper).get("__qualname__", "an object"))


def _object(wrapper: Portable) -> Any:
    """The wrapped object. If it cannot be loaded, each use tries again."""
    parcel = wrapper._funcser_parcel
    if parcel is not None:
        with parcel[2]:
            if wrapper._funcser_parcel is not None:
                _returning.prepare_host()
                obj, unpickler = _payloads.load(parcel[0], _name(wrapper))
                classes = _returning.received_classes(_payloads.contents(unpickler))
                _returning.carry_instances_of(classes)
                _set(wrapper, "_funcser_classes", classes)
                _set(wrapper, "_funcser_twinned", (parcel[0], {}, None) if classes else None)
                _adopt(wrapper, obj)
                _set(wrapper, "_funcser_parcel", None)
    return wrapper.__wrapped__


async def _any_coroutine(*args: Any, **kwargs: Any) -> None:
    """Lends its code to a wrapper, so that `inspect` knows it for a coroutine function."""


_OF_COROUTINES = ("__code__", "__defaults__", "__kwdefaults__", "__annotations__")


def _attribute_before_loading(wrapper: Portable, name: str, outline: dict[str, Any]) -> Any:
    """Hosts probe for all sorts of attributes, so only one that the object has may load it."""
    if name == "__signature__" and outline.get("signature"):
        return _outline.signature_from(outline["signature"])
    if name in _OF_COROUTINES and outline.get("coroutine"):
        return {} if name == "__annotations__" else getattr(_any_coroutine, name)
    # inspect.signature looks for __wrapped__ before it looks for __signature__.
    if name == "__wrapped__" and not is_asked_for_signature(depth=2):
        return _object(wrapper)
    if name in outline["attributes"] or (outline["dynamic"] and name[:1] != "_"):
        return getattr(_object(wrapper), name)
    raise AttributeError(f"{wrapper!r} has no attribute {name!r}")


# Special methods


def _call(self: Portable, /, *args: Any, **kwargs: Any) -> Any:
    function = _object(self)
    if self._funcser_classes is None:
        return function(*args, **kwargs)
    if self._funcser_twinned is not None:
        twins = _twins.twins_among([*args, *kwargs.values()], self._funcser_classes)
        function = _with_twins(self, twins) if twins else function
    try:
        result = function(*args, **kwargs)
    except BaseException as error:
        _returning.expect_return(error, self._funcser_classes)
        raise
    _returning.expect_return(result, self._funcser_classes)
    return result


def _with_twins(wrapper: Portable, twins: dict[bytes, type]) -> Any:
    payload, known, function = wrapper._funcser_twinned
    if any(known.get(key) is not twin for key, twin in twins.items()):
        options = {"isolate": True, "twins": twins}
        function = _payloads.load(payload, _name(wrapper), current=options)[0]
        _set(wrapper, "_funcser_twinned", (payload, twins, function))
    return function


def _get(self: Portable, instance: object, owner: type | None = None) -> Any:
    obj = _object(self)
    bound = type(obj).__get__(obj, instance, owner)
    if bound is obj:
        return self
    return _sibling(self, bound) if inspect.isroutine(bound) else bound


def _plain(value: Any) -> Any:
    return _object(value) if isinstance(value, Portable) else value


def _forwarder(name: str) -> Callable[..., Any]:
    word = name.strip("_")
    is_reflected = word[1:] in _outline.ARITHMETIC and word[0] == "r"
    is_binary = word in (*_outline.COMPARISONS, *_outline.ARITHMETIC) or is_reflected

    def forward(self: Portable, /, *args: Any, **kwargs: Any) -> Any:
        obj = _object(self)
        if is_binary and len(args) == 1:
            # The whole operation, so that the other operand gets its turn with the real object.
            verb = word[is_reflected:]
            operation = builtins.divmod if verb == "divmod" else getattr(operator, f"__{verb}__")
            other = _plain(args[0])
            return operation(other, obj) if is_reflected else operation(obj, other)
        result = getattr(type(obj), name)(obj, *args, **kwargs)
        return self if result is obj and word[1:] in _outline.ARITHMETIC else result

    return forward


@cache
def _class_with(operators: tuple[str, ...]) -> type[Portable]:
    """Python finds special methods on the class, and `callable` or `Iterable` must not lie."""
    own = {"__call__": _call, "__get__": _get}
    known = _outline.OPERATORS.intersection(operators)
    methods = {name: own.get(name) or _forwarder(name) for name in known}
    # No stream names this class, but a pickler that could not find it would copy it.
    qualname = "Portable_" + xxh3_128_hexdigest(" ".join(operators).encode())
    space = {"__slots__": (), "__module__": __name__, "__qualname__": qualname, **methods}
    made: type[Portable] = globals().setdefault(qualname, type("Portable", (Portable,), space))
    return made
