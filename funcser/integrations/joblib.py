"""joblib's disk cache, keyed by `fingerprint`."""

from __future__ import annotations

import dis
import inspect
import warnings
from collections.abc import Iterable
from typing import Any

import joblib
from joblib.func_inspect import filter_args
from joblib.memory import AsyncMemorizedFunc, CacheWarning, MemorizedFunc

from .._errors import SerializeError
from .._hashing import fingerprint
from .._hashing.calls import Call
from .._hashing.outlines import differences
from .._hashing.wrappers import is_users_code, wrapped_by
from .._policy.policy import Policy, checked
from .._python.frames import user_stacklevel
from ._results import Packed, Surroundings, loading_for

__all__ = ["Memory"]

_FOLLOWING = Policy(by_value="local")
_MOST_REASONS = 5


class Memory(joblib.Memory):  # type: ignore[misc]
    """A `joblib.Memory` whose keys cover a function's closure, globals and helpers as well.

    The key is taken at each call. Arguments and results may be whatever funcser can save.
    With `verbose`, a call that misses says what has changed.

    policy: what it saves by name counts by its name. By default your own modules are followed.
    ignore: globals and closure variables that never count, such as a connection. The `ignore` of
        `cache` takes those too, beside parameters.
    """

    def __init__(
        self, *args: Any, policy: Policy | None = None, ignore: Iterable[str] = (), **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self._policy = _FOLLOWING if policy is None else checked(policy)
        self._ignored = _names(ignore)

    def cache(self, func: Any = None, *args: Any, **kwargs: Any) -> Any:
        if func is None:
            return lambda func: self.cache(func, *args, **kwargs)
        cached = super().cache(func, *args, **kwargs)
        if isinstance(cached, MemorizedFunc):
            cached.__class__ = _AsyncCached if isinstance(cached, AsyncMemorizedFunc) else _Cached
            named, parameters = _names(cached.ignore), _parameters(cached.func)
            cached.ignore = [name for name in named if name in parameters]
            cached._variables = tuple(name for name in named if name not in parameters)
            cached._policy, cached._ignored = self._policy, vars(self).get("_ignored", ())
        return cached


def _names(given: Iterable[str]) -> tuple[str, ...]:
    names = () if isinstance(given, str) else tuple(given)
    if isinstance(given, str) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"ignore takes a list of names, not {given!r}")
    return names


def _parameters(function: Any) -> list[str]:
    try:
        return ["*", "**", *inspect.signature(getattr(function, "__func__", function)).parameters]
    except (TypeError, ValueError):
        return ["*", "**"]


def _sees_order(function: Any) -> bool:
    """Whether it may read a `**` parameter, whose keys come in the caller's order."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return True
    name = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), None)
    if name is None or not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return name is not None
    operands = [step.argval for step in dis.get_instructions(function)]
    words = [x for each in operands for x in (each if type(each) is tuple else [each])]
    return any(word in words for word in (name, "locals", "vars", "eval"))


class _Cached(MemorizedFunc):  # type: ignore[misc]
    # The variables that do not count: by this function's wish, and by its `Memory`'s.
    _variables: tuple[str, ...] = ()
    _ignored: tuple[str, ...] = ()

    def _described(self, args: Any, kwargs: Any) -> Call:
        arguments = filter_args(self.func, self.ignore, args, kwargs)
        # Two calls agree whichever way each argument was passed.
        if len(extra := arguments.get("**", {})) > 1:
            # Older joblibs have sorted them already.
            order = kwargs if _sees_order(self.func) else sorted(extra)
            arguments["**"] = {name: extra[name] for name in order if name in extra}
        return Call(self.func, arguments, (*self._variables, *self._ignored), self._policy)

    def _get_args_id(self, /, *args: Any, **kwargs: Any) -> str:
        call = self._described(args, kwargs)
        try:
            key = call.key()
        except SerializeError as error:
            error.remedy += " If it does not bear on the result, list its name in ignore=."
            raise
        for name in self._variables:
            if name not in call.met and name not in self._globals():
                raise ValueError(
                    f"Ignore list: {name!r} is neither a parameter of {self.func!r}, "
                    "nor a global or closure variable that it uses"
                )
        return key

    def _check_previous_func_code(self, stacklevel: int = 2) -> bool:
        # The key covers the code, so a function of the same name is no reason to clear the cache.
        return True

    def _globals(self) -> dict[str, Any]:
        functions = filter(inspect.isfunction, wrapped_by(inspect.unwrap(self.func)).values())
        return next((each.__globals__ for each in functions if is_users_code(each)), {})

    def _surroundings(self, args: Any, kwargs: Any) -> Surroundings:
        return Surroundings(
            self._globals,
            lambda name: self._described(args, kwargs).classes_named(name),
            lambda name, value: self._described(args, kwargs).reads(name, value),
        )

    def _cached_call(self, args: Any, kwargs: Any, *rest: Any, **more: Any) -> Any:
        with loading_for(self._surroundings(args, kwargs)):
            return super()._cached_call(args, kwargs, *rest, **more)

    def _call(self, call_id: Any, args: Any, kwargs: Any, *rest: Any, **more: Any) -> Any:
        if self._verbose > 0 and not self.store_backend.contains_item(call_id):
            self._explain_miss(call_id, self._described(args, kwargs))
        return super()._call(call_id, args, kwargs, *rest, **more)

    def _explain_miss(self, call_id: Any, call: Call) -> None:
        """Compare with the last call that had these arguments, or else with the last of all."""
        store, (function, arguments) = self.store_backend, call.outlines()
        # Two digits keep the number of these notes small.
        notes = [(self.func_id, "last", name) for name in (fingerprint(arguments)[:2], "any")]
        keys = [store.get_metadata(note).get("key") for note in notes]
        same, latest = (store.get_metadata((self.func_id, str(key), "outline")) for key in keys)
        if earlier := same if same.get("arguments") == arguments else latest:
            reasons = differences(earlier["function"], function)
            reasons += differences(earlier["arguments"], arguments)
            if reasons[_MOST_REASONS:]:
                reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS} more"]
            if not reasons and call_id[1] not in keys:
                reasons = ["something deep within it, or what its parts share"]
            if reasons:
                lines = ["[Memory] Not in the cache. Since an earlier call:", *reasons]
                print("\n".join(lines).replace("\n", "\n  "))
        store.store_metadata((*call_id, "outline"), {"function": function, "arguments": arguments})
        for note in notes:
            store.store_metadata(note, {"key": call_id[1]})

    def _after_call(
        self, call_id: Any, args: Any, kwargs: Any, shelving: bool, output: Any, start_time: float
    ) -> Any:
        around = self._surroundings(args, kwargs)
        try:
            packed = Packed(output, around, self._policy.replace(by_value=()), shelving)
        except SerializeError as error:
            if shelving:
                raise
            warnings.warn(f"not cached: {error}", CacheWarning, stacklevel=user_stacklevel())
            return (output, {}) if _GIVES_METADATA else output
        # Only joblib's own way gives arrays of the class `memmap`.
        is_mapped = getattr(self.store_backend, "mmap_mode", None)
        stored = output if is_mapped and not packed.has_definitions else packed
        with loading_for(around):  # With `mmap_mode`, it loads what it has stored.
            answer = super()._after_call(call_id, args, kwargs, shelving, stored, start_time)
        if _GIVES_METADATA and answer[0] is packed:
            return output, answer[1]
        return output if answer is packed else answer


class _AsyncCached(_Cached, AsyncMemorizedFunc):  # type: ignore[misc]
    pass


_GIVES_METADATA = joblib.__version__ not in ("1.4.0", "1.4.1")
