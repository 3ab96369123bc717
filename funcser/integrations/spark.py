"""PySpark: RDD functions, UDFs, their data and broadcasts, saved with funcser."""

from __future__ import annotations

import pickle
import uuid
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from pyspark import cloudpickle, serializers

from .._pickler.saving import DEFAULT_PROTOCOL
from .._pickler.writing import write
from .._policy.policy import Policy
from . import _payloads
from ._in_kind import dumps_in_kind, with_greeting
from ._patching import Patch, Setup, Swap, require

__all__ = ["setup"]


def setup(policy: Policy | None = None) -> Setup:
    """Make every SparkContext of this process send Python objects with funcser.

    The default `policy` saves local modules by value. Returns an object with an `undo` method,
    also good for a `with` statement.
    """
    name = uuid.uuid4().hex
    _patch.hold(name, _payloads.cluster_policy(policy))
    return Setup(lambda: _patch.release(name))


class _Facade:
    """A pickle module with some of its functions replaced."""

    def __init__(self, module: Any, **functions: Any) -> None:
        vars(self).update(functions, _module=module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


def _driver_dumps(obj: object, protocol: int = DEFAULT_PROTOCOL) -> bytes:
    # A stream without code may be rows, which the JVM reads.
    return with_greeting(write(obj, _patch.policy, protocol=protocol), __name__, "_answer_in_kind")


def _driver_dump(obj: object, file: Any, protocol: int = DEFAULT_PROTOCOL) -> None:
    file.write(write(obj, _patch.policy, protocol=protocol).joined())


def _worker_dumps(obj: object, protocol: int = DEFAULT_PROTOCOL) -> bytes:
    return dumps_in_kind(obj, cloudpickle, protocol, None)


_FOR_DRIVER = _Facade(cloudpickle, dumps=_driver_dumps)
_FOR_BROADCASTS = _Facade(pickle, dump=_driver_dump)
_FOR_WORKER = _Facade(cloudpickle, dumps=_worker_dumps)


def _answer_in_kind() -> None:
    """Spark has no hook for the start of a worker, so the streams that need this call it."""
    is_worker = import_module("pyspark.taskcontext").TaskContext.get() is not None
    if is_worker and serializers.cloudpickle is cloudpickle:
        serializers.cloudpickle = _FOR_WORKER


def _swaps() -> Iterator[Swap]:
    require("pyspark", (4,))
    yield vars(serializers), "cloudpickle", cloudpickle, _FOR_DRIVER
    yield vars(import_module("pyspark.core.broadcast")), "pickle", pickle, _FOR_BROADCASTS


_patch = Patch(_swaps)
