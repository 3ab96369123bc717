"""The standard process pool, able to run its workers on another interpreter.

multiprocessing cannot do that: it hands a worker its own `sys.path`, and objects whose insides
change between versions. So each worker here is a plain subprocess, with a thread that waits on it.
"""

from __future__ import annotations

import concurrent.futures
import multiprocessing
import os
import pickle
import subprocess
import sys
import sysconfig
import threading
import weakref
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._python.runtime import fill_wakeups
from ._piped_worker import OUTPUT, receive, send

if TYPE_CHECKING:
    from .._compat.environments import Python


def prepared(python: str | os.PathLike[str]) -> Python:
    """The interpreter at that path or of that version, made able to import this funcser."""
    from .._compat.environments import remembered

    if not isinstance(python, str | os.PathLike):
        raise TypeError(f'python must be a path, or a version such as "3.12", not {python!r}')
    found = remembered((os.fspath(python),))
    if not found.pythons:
        raise ValueError(f"cannot start workers: {'; '.join(found.notes)}")
    return found.pythons[0]


class AnyPythonExecutor(concurrent.futures.ProcessPoolExecutor):
    """Without `python`, it is the standard pool. Either way, plain pickle carries its messages."""

    def __init__(
        self,
        max_workers: int | None,
        mp_context: Any,
        initializer: Callable[..., object],
        initargs: Any,
        python: Python | None,
        **options: Any,
    ) -> None:
        self.__workers = None
        if python is None:
            super().__init__(max_workers, mp_context, initializer, initargs, **options)
            fill_wakeups(self)
            return
        if mp_context is not None:
            raise ValueError("python= starts workers in its own way, so it takes no mp_context")
        self._max_workers = (os.cpu_count() or 1) if max_workers is None else max_workers
        self._mp_context = multiprocessing.get_context("spawn")
        self.__workers = _Workers(python.executable, (initializer, initargs), **options)
        self.__threads = concurrent.futures.ThreadPoolExecutor(self._max_workers, "funcser pool")

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.__workers is None:
            return super().submit(fn, *args, **kwargs)
        self.__workers.require_unbroken()
        return self.__threads.submit(self.__workers.call, fn, args)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        pool: Any = super() if self.__workers is None else self.__threads
        pool.shutdown(wait, cancel_futures=cancel_futures)

    def _force_shutdown(self, operation: str) -> None:
        """From Python 3.14, `terminate_workers` and `kill_workers` call this."""
        if self.__workers is None:
            super()._force_shutdown(operation)  # type: ignore[misc]
            return
        self.shutdown(wait=False, cancel_futures=True)
        for worker in list(self.__workers.alive):
            getattr(worker.process, operation)()


class _Workers:
    """Each thread has one worker, which ends when that thread does."""

    def __init__(
        self, executable: str, start: tuple[Any, Any], max_tasks_per_child: int | None = None
    ) -> None:
        if max_tasks_per_child is not None and max_tasks_per_child < 1:
            raise ValueError("max_tasks_per_child must be >= 1")
        self._executable, self._start, self._most_tasks = executable, start, max_tasks_per_child
        self._own = threading.local()
        self._failure: str | None = None
        self.alive: weakref.WeakSet[_Worker] = weakref.WeakSet()

    def require_unbroken(self) -> None:
        if self._failure:
            raise BrokenProcessPool(self._failure)

    def call(self, function: Any, arguments: Any) -> Any:
        self.require_unbroken()
        worker = getattr(self._own, "worker", None)
        try:
            if worker is None:
                worker = self._own.worker = _Worker(self._executable)
                self.alive.add(worker)
                worker.call(*self._start)
            result = worker.call(function, arguments)
        except Exception as error:
            self._failure = f"a worker on {self._executable} cannot go on: {error}"
            if worker is not None:
                worker.stop()
            raise BrokenProcessPool(self._failure) from error
        worker.tasks += 1
        if worker.tasks == self._most_tasks:
            self._own.worker = None
        return result


class _Worker:
    def __init__(self, executable: str) -> None:
        start = "from funcser.integrations._piped_worker import main; main()"
        self.process: Any = subprocess.Popen(
            [executable, "-c", start, *_own_folders()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.stop = weakref.finalize(self, _stop, self.process, os.getpid())
        self.tasks = 0

    def call(self, function: Any, arguments: Any) -> Any:
        request = pickle.dumps((function, tuple(arguments)))
        try:
            send(self.process.stdin, request)
            while (reply := pickle.loads(receive(self.process.stdout)))[0] == OUTPUT:
                print(reply[1], end="")
        except (OSError, EOFError):
            raise ChildProcessError(f"it ended with status {self.process.wait()}") from None
        return reply[1]


def _stop(process: Any, parent: int) -> None:
    if parent == os.getpid():
        # Closing the pipe would not do: a forked child of ours may hold it too.
        with suppress(OSError), process:
            send(process.stdin, b"")


def _own_folders() -> list[str]:
    """Where the program's own modules are: all of `sys.path` but this Python's libraries."""
    library = os.path.dirname(sysconfig.get_path("stdlib")), sys.base_exec_prefix + os.sep + "DLLs"
    folders = [os.path.abspath(each) for each in sys.path if isinstance(each, str)]
    return [each for each in folders if "-packages" not in each and not each.startswith(library)]
