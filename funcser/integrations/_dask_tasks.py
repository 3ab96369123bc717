"""What a Dask scheduler sends a worker: a task, without the pieces that it has sent before.

The scheduler does not know which worker a message is for. A worker that lacks a piece, or has
other modules than the message supposes, asks for the task again.
"""

from __future__ import annotations

import threading
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from dask._task_spec import GraphNode
from distributed import get_worker
from distributed.utils import sync

from .._errors import DeserializeError
from .._policy.policy import DEFAULT
from . import _dask_warnings, _payloads, _project
from ._dask_messages import Naming, Parcel, write_for_dask
from ._pieces import END_OF_FUNCTION, Cutter, Piece, Recent, filled
from ._project import Needs

HANDLER = "funcser_task"

_cutter, _sent = Cutter(), Recent()
# The project's modules that the last worker to speak has, which the next likely has too.
_usually_own: set[str] = set()
_asking = threading.Lock()


class Message(NamedTuple):
    pieces: list[Piece]
    # The project's modules that the task uses, and those of them that go by name.
    needs: dict[str, Needs | None]
    named: list[str]


def _message(task: Any, own: Collection[str], had: Container[str]) -> Message:
    naming, root = Naming(own), (getattr(task, "func", None), END_OF_FUNCTION, task)
    pieces = _cutter.cut(write_for_dask(_cutter.write, root, DEFAULT, naming))
    pieces = [Piece(key, None if key in had else bytes(data)) for key, data in pieces]
    return Message(pieces, naming.needs, [name for name in naming.needs if name in own])


def save(task: Any, protocol: int, buffers: list[Any] | None) -> bytes:
    message = _message(task, _usually_own, _sent)
    for key, _ in message.pieces:
        if key is not None:
            _sent.put(key, True, 0)
    outline = task.key, task.dependencies, task.is_coro
    return Parcel(_Deferred, *outline, message).pickled(protocol, buffers)


def answer(scheduler: Any, key: Any, own: list[str], lacking: list[str], had: list[str]) -> Any:
    _usually_own.update(own)
    _usually_own.difference_update(lacking)
    message = _message(scheduler.tasks[key].run_spec, own, had)
    return {"pieces": list(map(tuple, message.pieces)), "needs": message.needs}


class _Deferred(GraphNode):  # type: ignore[misc]
    """Loads its task as it runs, so that no later task's load comes in between.

    A failure to load is then that task's error. At any other time it would stop the worker.
    """

    def __init__(self, key: Any, dependencies: Any, is_coro: bool, message: Message) -> None:
        self.key, self._dependencies, self._is_coro = key, frozenset(dependencies), is_coro
        self._message = message._replace(pieces=filled(message.pieces))

    @property
    def is_coro(self) -> bool:
        return self._is_coro

    def __repr__(self) -> str:
        return f"<Task {self.key!r}, not loaded yet>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Deferred, (self.key, self._dependencies, self._is_coro, self._message)

    def __call__(self, values: Any = ()) -> Any:
        if self._is_coro:
            return self._await(values)
        if self._question() is not None:
            # Other threads wait, as they likely lack the same pieces.
            with _asking:
                sync(get_worker().loop, self._complete, get_worker())
        with self._loaded() as task:
            return task(values)

    async def _await(self, values: Any) -> Any:
        await self._complete(get_worker())
        with self._loaded() as task:
            return await task(values)

    def _question(self) -> dict[str, list[str]] | None:
        """None if the message is whole, and names just those modules that this worker has."""
        pieces, needs, named = self._message
        pieces[:] = filled(pieces)
        own = [name for name, each in needs.items() if _project.has_same(each)]
        if own == named and all(data is not None for _, data in pieces):
            return None
        had = [key for key, data in pieces if key and data is not None]
        return {"own": own, "lacking": [name for name in needs if name not in own], "had": had}

    async def _complete(self, worker: Any) -> None:
        # A module that is shipped after all may use others, of which nothing was said before.
        for _ in range(len(self._message.needs) + 64):
            if (question := self._question()) is None:
                return
            said = await getattr(worker.scheduler, HANDLER)(key=self.key, **question)
            had = dict(self._message.pieces)
            pieces = [Piece(k, had[k] if data is None else data) for k, data in said["pieces"]]
            needs = {**self._message.needs, **said["needs"]}
            self._message = Message(pieces, needs, question["own"])
        raise DeserializeError(f"the scheduler did not send all of task {self.key}")

    @contextmanager
    def _loaded(self) -> Iterator[Any]:
        pieces, needs, named = self._message
        root, unpickler = _payloads.load(b"".join([each for _, each in pieces]), f"task {self.key}")
        for name in named:
            _dask_warnings.check_settings(needs[name])
        with _dask_warnings.running(_payloads.contents(unpickler)):
            del unpickler
            yield root[2]
