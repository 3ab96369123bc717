"""What runs in the workers of a `ProcessPoolExecutor`."""

from __future__ import annotations

import sys
from traceback import format_exception
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from .._errors import DeserializeError, SerializeError
from .._pickler.loading import Unpickler, loads
from .._pickler.saving import dumps
from .._policy.policy import DEFAULT, Policy
from .._rebuild.identity import scopes
from .._rebuild.options import current_options
from . import _payloads
from ._pool_files import payload_of

_CONSTANTS = (type(None), bool, int, float, complex, str, bytes, FunctionType, type, ModuleType)
_ABSENT = object()


class Call(NamedTuple):
    fn: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Outcome(NamedTuple):
    payload: bytes
    # None if the payload is a result rather than an exception.
    traceback: str | None = None
    # Whether it is our own error, which a policy that restricts loads is not to refuse.
    is_ours: bool = False


_policy = DEFAULT
_inherited: list[Any] = []
# What came with the initializer. A class that it changed would be forgotten if nothing held it.
_initial: list[Any] = []
# By module name, the globals that the initializer set or may have changed. Each call brings
# copies of its functions, which would otherwise see the values of the parent.
_kept: dict[str, dict[str, Any]] = {}


def same(value: Any) -> Any:
    return value


def inherited(position: int) -> Any:
    return _inherited[position]


def sentinel(position: int) -> Any:
    """In the parent, as it loads an outcome."""
    return current_options()["sentinels"][position]


def start(policy: Policy | bytes, initializer: Call | bytes | None, objects: list[Any]) -> None:
    global _policy, _inherited
    _policy, _inherited = loads(policy) if isinstance(policy, bytes) else policy, objects
    _kept.clear()
    if initializer is None:
        return
    if isinstance(initializer, Call):
        call, spaces = initializer, [getattr(initializer.fn, "__globals__", {})]
    else:
        parts, unpickler = _payloads.load(initializer, "the initializer", _policy)
        call, spaces = Call(*parts), _copied_globals(unpickler)
        _initial[:] = _payloads.contents(unpickler)
    before = [dict(space) for space in spaces]
    call.fn(*call.args)
    for space, old in zip(spaces, before, strict=True):
        for name, value in space.items():
            is_changed = old.get(name, _ABSENT) is not value
            may_have_changed = call is not initializer and not _is_constant(value)
            if name[:2] != "__" and (is_changed or may_have_changed):
                _kept.setdefault(space.get("__name__", ""), {})[name] = value


def _is_constant(value: object) -> bool:
    return type(value) is object or isinstance(value, _CONSTANTS)


def _copied_globals(unpickler: Unpickler) -> list[dict[str, Any]]:
    found = {}
    for each in _payloads.contents(unpickler):
        if type(each) is FunctionType or type(each) is ModuleType:
            space = each.__globals__ if type(each) is FunctionType else vars(each)
            own = getattr(sys.modules.get(space.get("__name__", "")), "__dict__", None)
            # A forked worker's classes keep the script's own globals, and a call may share them.
            if own is not space or id(space) in scopes:
                found[id(space)] = space
    return list(found.values())


def run(message: list[Any] | Outcome) -> Outcome:
    if isinstance(message, Outcome):
        return message
    try:
        payload = payload_of(message)
        call, unpickler = _payloads.load(payload, "a call", _policy)
    except DeserializeError as error:
        return refusal(error, _text(error))
    function, _, args, kwargs, sentinels = call
    spaces = _copied_globals(unpickler) if _kept else []
    del unpickler, payload
    lent = [(space, dict(_kept.get(space.get("__name__", ""), {}))) for space in spaces]
    for space, values in lent:
        space.update(values)
    try:
        result = function(*args, **kwargs)
    except BaseException as error:
        return _outcome(error, "exception", _text(error), sentinels)
    finally:
        for space, values in lent:
            for name, old in values.items():
                if space.get(name, old) is not old:
                    _kept[space["__name__"]][name] = space[name]
    return _outcome(result, "result", None, sentinels)


def _text(error: BaseException) -> str:
    traceback = error.__traceback__
    return "".join(format_exception(type(error), error, traceback and traceback.tb_next))


def _outcome(value: Any, name: str, traceback: str | None, sentinels: list[object]) -> Outcome:
    from ._pool_saving import save_outcome

    if traceback is not None:
        # The text tells of the chain, and the parent puts that text in the place of the cause.
        for link in ("__cause__", "__context__"):
            vars(BaseException)[link].__set__(value, None)
    try:
        return Outcome(save_outcome(value, _policy, sentinels), traceback)
    except SerializeError as error:
        error.path = f"the {name}: {error.path}"
        return refusal(error, traceback or "")


def refusal(error: Exception, traceback: str = "") -> Outcome:
    """Its message has the gist of its cause, which might not be savable."""
    error.__cause__ = error.__context__ = None
    return Outcome(dumps(error), traceback, is_ours=True)
