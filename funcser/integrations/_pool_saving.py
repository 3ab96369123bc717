"""Save for a process pool, leaving to multiprocessing what only it can pass between processes."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any

from .._errors import SerializeError
from .._kinds.steps import Step
from .._pickler.writing import write
from .._policy.policy import Policy
from . import _pool_worker
from ._pieces import END_OF_FUNCTION, Cutter, Piece


def _has_own_reducer(obj: Any, arguments: tuple[Any, ...]) -> bool:
    kind = type(obj)
    if type(kind).__hash__ is None or kind not in ForkingPickler._extra_reducers:  # type: ignore[attr-defined]
        return False
    home = kind.__module__.partition(".")[0]
    if home == "socket":
        # Handing over a socket is meant; one that a function merely captured is a mistake.
        return any(obj is each for each in arguments)
    if home == "torch":
        # Its reducers would move a private tensor into shared memory.
        return hasattr(obj, "is_shared") and bool(obj.is_shared())
    return home not in ("builtins", "functools")


def save_outcome(obj: object, policy: Policy, sentinels: list[object]) -> bytes:
    """The `sentinels` that the call brought go back as their positions."""
    carry, places = _carrying((obj,)), {id(each): n for n, each in enumerate(sentinels)}

    def intercept(part: object) -> Any:
        return (_pool_worker.sentinel, (places[id(part)],)) if id(part) in places else carry(part)

    return write(obj, policy, intercept=intercept).joined()


def _carrying(arguments: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Pipes and the like go as multiprocessing sends them."""
    # Each is pickled once, however many attempts the save takes: that duplicates a descriptor.
    sent: dict[int, tuple[bytes, object]] = {}

    def carry(part: Any) -> Any:
        if not _has_own_reducer(part, arguments):
            return None
        if id(part) not in sent:
            sent[id(part)] = bytes(ForkingPickler.dumps(part)), part
        return pickle.loads, sent[id(part)][:1]

    return carry


def save_call(
    call: _pool_worker.Call, policy: Policy, cutter: Cutter, sentinels: list[object]
) -> list[Piece]:
    """It fills `sentinels` as it goes, and that list is written last."""
    root = call.fn, END_OF_FUNCTION, call.args, call.kwargs, sentinels
    carry, met = _carrying((*call.args, *call.kwargs.values())), set()
    is_restricted = not policy.allow_code or policy.allow is not None

    def intercept(part: object) -> Any:
        if type(part) is object and id(part) not in met and not is_restricted:
            met.add(id(part))
            sentinels.append(part)
        return carry(part)

    try:
        return cutter.cut(cutter.write(root, policy, intercept=intercept))
    except SerializeError as error:
        raise _with_named_part(error, ("fn", "", "args", "kwargs")) from error.__cause__


def _with_named_part(
    error: SerializeError, names: tuple[str, ...] = _pool_worker.Call._fields
) -> SerializeError:
    for position, name in enumerate(names):
        if error.path.startswith(start := f"tuple[{position}]"):
            error.path = name + error.path.removeprefix(start)
    return error


def save_start(
    call: _pool_worker.Call | None, policy: Policy, is_forked: bool, for_results: Policy
) -> list[Any]:
    """The arguments of `_pool_worker.start`."""
    own = for_results if is_forked else write(for_results, policy).joined()
    if call is None:
        return [own, None, []]
    try:
        return [own, *_save_inheriting(call, policy, ())]
    except SerializeError as error:
        if not is_forked:
            raise _with_named_part(error) from error.__cause__
    # A forked worker inherits what cannot be saved.
    try:
        return [own, *_save_inheriting(call, policy, call.args)]
    except SerializeError:
        return [own, call, []]


def _save_inheriting(
    call: _pool_worker.Call, policy: Policy, also: tuple[Any, ...]
) -> tuple[bytes, list[Any]]:
    """Locks, queues and shared values can only be given to a process as it starts."""
    inherited: list[Any] = []

    def carry(part: Any) -> Any:
        homes = (str(base.__module__).partition(".")[0] for base in type(part).__mro__)
        if "multiprocessing" not in homes and not _has_own_reducer(part, call.args):
            return None
        inherited.append(part)
        return _pool_worker.inherited, (len(inherited) - 1,)

    root = tuple(call)
    if also:
        inherited.append(also)
        root = (call.fn, Step(_pool_worker.inherited, (0,)), {})
    return write(root, policy, intercept=carry).joined(), inherited
