"""Dask distributed, with the client, the scheduler and the workers on any Pythons."""

from __future__ import annotations

import asyncio
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from importlib import import_module
from io import BytesIO
from typing import Any, NoReturn

import cloudpickle
from dask._task_spec import GraphNode, Task
from distributed import WorkerPlugin
from distributed.protocol import pickle as dask_pickle

from .._errors import DeserializeError, SerializeError
from .._hashing import fingerprint
from .._pickler.loading import loads
from .._pickler.saving import HIGHEST_PROTOCOL, Pickler, dumps
from .._policy.policy import Policy
from .._python.frames import raise_if_interruption
from . import _payloads
from ._in_kind import dumps_in_kind
from ._patching import Patch, Setup, Swap

__all__ = ["setup"]

_tokenizing: Any = import_module("dask.tokenize")
_their_dumps, _their_loads = dask_pickle.dumps, dask_pickle.loads
_their_token = _tokenizing._normalize_pickle
# Holds the patch in a worker that has run a `portable`, though nobody called `setup`.
_IN_KIND = "in kind"


def setup(client: Any, policy: Policy | None = None) -> Any:
    """Make `client` and its cluster, later workers too, send everything with funcser.

    The default `policy` saves local modules by value. Returns an object with an `undo` method,
    also good for a `with` statement; for an asynchronous client, await it.
    """
    return client.sync(_set_up, client, _payloads.cluster_policy(policy))


async def _set_up(client: Any, policy: Policy) -> Setup:
    name = f"funcser-{uuid.uuid4().hex}"
    is_undone = False

    async def undo() -> None:
        nonlocal is_undone
        was_undone, is_undone = is_undone, True
        try:
            if not was_undone and client.status == "running":
                await client.run_on_scheduler(_leave, name)
        finally:
            _patch.release(f"client of {name}")

    await client.run_on_scheduler(_join, name)
    try:
        await client.register_plugin(_Plugin(name), name=name)
    except BaseException:
        await undo()
        raise
    _patch.hold(f"client of {name}", policy)
    return Setup(lambda: client.sync(undo) if client.status == "running" else _forget(client, name))


def _forget(client: Any, name: str) -> Any:
    """A closed client has no event loop to run on, and cannot reach its cluster."""
    _patch.release(f"client of {name}")
    return asyncio.sleep(0) if client._asynchronous else None


def _join(name: str) -> None:
    _patch.hold(name)


async def _leave(name: str, dask_scheduler: Any) -> None:
    if name in dask_scheduler.worker_plugins:
        await dask_scheduler.unregister_worker_plugin(None, name)
    _patch.release(name)


class _Plugin(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        self.name = name

    def setup(self, worker: Any) -> None:
        _patch.hold(f"{worker.id} for {self.name}")

    def teardown(self, worker: Any) -> None:
        _patch.release(f"{worker.id} for {self.name}")


def _answer_in_kind() -> None:
    global _answers_in_kind
    if not _answers_in_kind:
        _patch.hold(_IN_KIND)
        _answers_in_kind = True


def _dumps(
    obj: Any, *, buffer_callback: Callable[[Any], object] | None = None, protocol: int | None = None
) -> bytes:
    protocol = protocol or HIGHEST_PROTOCOL
    buffers: list[Any] | None = [] if buffer_callback and protocol >= 5 else None
    if _patch.is_held_only_by(_IN_KIND):
        try:
            data = dumps_in_kind(obj, cloudpickle, protocol, buffers)
        except Exception as error:
            raise_if_interruption(error)
            return _their_dumps(obj, buffer_callback=buffer_callback, protocol=protocol)  # type: ignore[no-any-return]
    elif isinstance(obj, GraphNode):
        data = _dumps_task(obj, protocol, buffers)
    else:
        data = _dumps_any(obj, protocol, buffers)
    if buffer_callback is not None:
        for buffer in buffers or ():
            buffer_callback(buffer)
    return data


def _dumps_any(obj: Any, protocol: int, buffers: list[Any] | None) -> bytes:
    collect = None if buffers is None else buffers.append
    try:
        return dumps(obj, protocol, buffer_callback=collect, policy=_patch.policy)
    except Exception as error:
        raise_if_interruption(error)
        failure = error
    file = BytesIO()
    try:
        _PicklerWithTheirTypes(file, protocol, True, collect, policy=_patch.policy).dump(obj)
    except Exception as error:
        raise_if_interruption(error)
        raise failure from failure.__cause__
    return file.getvalue()


class _PicklerWithTheirTypes(Pickler):
    """Dask has its own serializers for some types that cannot be pickled, such as h5py's."""

    def reducer_override(self, obj: Any) -> Any:
        value = dask_pickle._DaskPickler.reducer_override(self, obj)
        return super().reducer_override(obj) if value is NotImplemented else value


def _dumps_task(task: Any, protocol: int, buffers: list[Any] | None) -> bytes:
    """A worker that cannot load a message from its scheduler shuts down, so none may fail."""
    inner: list[Any] | None = None if buffers is None else []
    parcel = _Parcel(task.key, _dumps_any(task, protocol, inner), inner or [])
    return pickle.dumps(
        parcel, protocol, buffer_callback=None if buffers is None else buffers.append
    )


class _Parcel:
    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_task, self.arguments


def _load_task(key: Any, payload: bytes, buffers: list[Any]) -> Any:
    try:
        return _payloads.load(payload, f"task {key}", buffers=buffers)[0]
    except DeserializeError as error:
        return Task(key, _fail, error)


def _fail(error: Exception) -> NoReturn:
    raise error


def _loads(data: Any, *, buffers: Any = ()) -> Any:
    if _patch.is_held_only_by(_IN_KIND):
        return _their_loads(data, buffers=buffers)
    return loads(data, buffers=buffers) if buffers else loads(data)


def _token(obj: object) -> Any:
    if not _patch.is_held_only_by(_IN_KIND):
        try:
            # In a list, what is saved by name counts by its name alone.
            return "funcser", fingerprint([obj], _patch.policy)
        except SerializeError:
            pass  # Dask knows what to do about an object that has no stable token.
    return _their_token(obj)


def _swaps() -> Iterator[Swap]:
    yield vars(_tokenizing), "_normalize_pickle", _their_token, _token
    # Many of its modules import the two functions by name.
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in ("dask", "distributed") and module is not None:
            yield vars(module), "dumps", _their_dumps, _dumps
            yield vars(module), "loads", _their_loads, _loads


_patch = Patch(_swaps)
_answers_in_kind = False
