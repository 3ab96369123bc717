"""joblib's disk cache, keyed by `fingerprint`."""

from __future__ import annotations

from typing import Any

import joblib
from joblib.func_inspect import filter_args
from joblib.memory import AsyncMemorizedFunc, MemorizedFunc

from .._hashing import fingerprint
from .._policy.policy import Policy, checked

__all__ = ["Memory"]


class Memory(joblib.Memory):  # type: ignore[misc]
    """A `joblib.Memory` whose keys cover a function's closure, globals and helpers as well.

    The key is taken at each call, and arguments may be lambdas. What `policy` saves by name
    counts by its name.
    """

    def __init__(self, *args: Any, policy: Policy | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._policy = checked(policy)

    def cache(self, func: Any = None, *args: Any, **kwargs: Any) -> Any:
        if func is None:
            return lambda func: self.cache(func, *args, **kwargs)
        cached = super().cache(func, *args, **kwargs)
        if isinstance(cached, MemorizedFunc):
            cached.__class__ = _AsyncCached if isinstance(cached, AsyncMemorizedFunc) else _Cached
            cached._policy = self._policy
        return cached


class _Cached(MemorizedFunc):  # type: ignore[misc]
    def _get_args_id(self, *args: Any, **kwargs: Any) -> str:
        arguments = filter_args(self.func, self.ignore, args, kwargs)
        if isinstance(arguments.get("**"), dict):
            arguments["**"] = sorted(arguments["**"].items())
        # Two calls agree whichever way each argument was passed.
        function = fingerprint(self.func, self._policy)
        return fingerprint((function, sorted(arguments.items())), self._policy)

    def _check_previous_func_code(self, stacklevel: int = 2) -> bool:
        # The key covers the code, so a function of the same name is no reason to clear the cache.
        return True


class _AsyncCached(_Cached, AsyncMemorizedFunc):  # type: ignore[misc]
    pass
