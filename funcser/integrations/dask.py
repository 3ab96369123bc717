"""Dask distributed, with the client, the scheduler and the workers on any Pythons."""

from __future__ import annotations

import asyncio
import sys
import uuid
from collections.abc import Callable, Iterator
from importlib import import_module
from types import MethodType
from typing import Any

import distributed
from cloudpickle import cloudpickle
from distributed.protocol import pickle as dask_pickle

from .._errors import SerializeError
from .._hashing import fingerprint
from .._pickler.loading import loads
from .._pickler.saving import HIGHEST_PROTOCOL
from .._policy.policy import Policy
from .._python.frames import Tolerate, raise_if_interruption
from . import _dask_messages, _payloads, _project
from ._in_kind import dumps_in_kind
from ._patching import Patch, Setup, Swap, require

require("distributed", (2025, 4))

from dask._expr import Expr  # noqa: E402
from dask._task_spec import GraphNode  # noqa: E402

from . import _dask_tasks  # noqa: E402

__all__ = ["setup"]

_tokenizing: Any = import_module("dask.tokenize")
_their_dumps, _their_loads = dask_pickle.dumps, dask_pickle.loads
_their_token = _tokenizing._normalize_pickle
# Holds the patch in a worker that has run a `portable`, though nobody called `setup`.
_IN_KIND = "in kind"


def setup(client: Any, policy: Policy | None = None) -> Any:
    """Make `client` and its cluster, later workers too, send everything with funcser.

    By default, a local module is shipped only to a worker that does not have the same one. Returns
    an object with an `undo` method, also good for a `with` statement; for an asynchronous client,
    await it.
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

    try:
        await client.run_on_scheduler(_join, name)
        await client.register_plugin(_Plugin(name), name=name)
        _patch.hold(f"client of {name}", policy)
    except BaseException:
        with Tolerate():  # The first failure is the one to report.
            await undo()
        raise
    return Setup(lambda: client.sync(undo) if client.status == "running" else _forget(client, name))


def _forget(client: Any, name: str) -> Any:
    """A closed client has no event loop to run on, and cannot reach its cluster."""
    _patch.release(f"client of {name}")
    return asyncio.sleep(0) if client._asynchronous else None


def _join(name: str, dask_scheduler: Any) -> None:
    # It stays after `undo`, for the tasks that are on their way.
    dask_scheduler.handlers[_dask_tasks.HANDLER] = MethodType(_dask_tasks.answer, dask_scheduler)
    _patch.hold(name)


async def _leave(name: str, dask_scheduler: Any) -> None:
    if name in dask_scheduler.worker_plugins:
        await dask_scheduler.unregister_worker_plugin(None, name)
    _patch.release(name)


class _Plugin(distributed.WorkerPlugin):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        self.name = name

    def setup(self, worker: Any) -> None:
        _project.note_imported()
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
        data = _dask_tasks.save(obj, protocol, buffers)
    else:
        # Workers in this very process are handed the scheduler's objects as they are.
        is_graph = isinstance(obj, Expr) and not _has_workers_in_process()
        data = _dask_messages.save(obj, _patch.policy, protocol, buffers, is_graph)
    if buffer_callback is not None:
        for buffer in buffers or ():
            buffer_callback(buffer)
    return data


def _has_workers_in_process() -> bool:
    running = [each for each in distributed.Worker._instances if each.status.name == "running"]
    return any(each.address.startswith("inproc:") for each in running)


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
