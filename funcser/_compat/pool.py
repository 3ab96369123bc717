"""Workers, seen from the process that gives them jobs."""

from __future__ import annotations

import collections
import contextlib
import os
import pickle
import signal
import subprocess
import tempfile
import threading
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .discovery import UnusableError
from .environments import Python, cache_folder
from .worker import PATIENCE

FORKS = hasattr(os, "fork")
_START = 120


@dataclass
class Reply:
    """How a job ended: with an `answer`, or else with an `error` or a `crash` at `stage`."""

    stage: str = "start"
    answer: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    crash: str = ""


class Pool:
    """Starts workers as they are needed and keeps them. Threads may share it.

    A writer and a reader are never forks of one process, and have different hash seeds.
    """

    def __init__(self, codes: Sequence[str], paths: Sequence[str] = (), hidden: bool = False):
        self.codes, self.paths, self.hidden = list(codes), list(paths), hidden
        self._idle: dict[tuple[Python, str], list[_Worker]] = collections.defaultdict(list)
        self._lock = threading.Lock()

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        for workers in self._idle.values():
            while workers:
                workers.pop().close()

    def ask(self, python: Python, job: str, code: str, *arguments: object, limit: float) -> Reply:
        """Run a job of `jobs.JOBS`, allowing it `limit` seconds of processor time."""
        role = "reader" if job.startswith("load") else "writer"
        with self._lock:
            idle = self._idle[python, role]
            worker = idle.pop() if idle else None
        worker = worker or _Worker(python, role, self)
        try:
            if code in worker.errors:
                raise UnusableError(f"on Python {python}, {worker.errors[code]}")
            return worker.ask((job, code, arguments, limit), limit * PATIENCE + 5 * FORKS)
        finally:
            idle.append(worker) if FORKS and worker.is_alive() else worker.close()


def _environment(paths: Sequence[str]) -> dict[str, str]:
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    search = os.pathsep.join([*paths, *map(os.path.abspath, inherited)])
    # One BLAS thread: the time of idle ones would count against a job's limit.
    variables = {**os.environ, "PYTHONPATH": search, "OPENBLAS_NUM_THREADS": "1"}
    if variables.pop("PYTHONDONTWRITEBYTECODE", None):
        # Each fork would compile its imports again. This too keeps the user's folders clean.
        variables.setdefault("PYTHONPYCACHEPREFIX", str(cache_folder() / "bytecode"))
    return variables


class _Worker:
    def __init__(self, python: Python, role: str, pool: Pool) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="funcser-", ignore_cleanup_errors=True)
        self._overdue = False
        seed = str(zlib.crc32(f"{python} {role}".encode()))
        mode = "fork" if FORKS else "once"
        self._process = subprocess.Popen(
            [python.executable, "-m", "funcser._compat.worker", self._folder.name, mode],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._folder.name,
            env={**_environment(pool.paths), "PYTHONHASHSEED": seed},
            start_new_session=True,
        )
        reply = self.ask((pool.codes, pool.hidden), _START)
        if reply.crash:
            said = self.close().decode(errors="replace").strip().rpartition("\n")[2]
            raise UnusableError(f"no worker starts on Python {python}: {said or reply.crash}")
        self.errors: dict[str, str] = reply.answer

    def ask(self, request: object, patience: float) -> Reply:
        assert self._process.stdin and self._process.stdout
        reply = Reply()
        watchdog = threading.Timer(patience, self._give_up)
        watchdog.start()
        try:
            self._process.stdin.write(pickle.dumps(request, 4))
            self._process.stdin.flush()
            while isinstance(message := pickle.load(self._process.stdout), str):
                reply.stage = message
        except (OSError, EOFError, pickle.UnpicklingError):
            message = {"status": self._process.wait()}
        finally:
            watchdog.cancel()
        if "status" in message:
            reply.crash = "it hung" if self._overdue else _cause(message["status"])
        reply.answer, reply.error = message, message.get("error", "")
        return reply

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> bytes:
        """End the worker, and return what it said if it could not start."""
        self._kill()
        said = b""
        with contextlib.suppress(OSError):
            said = self._process.communicate()[1]
        self._folder.cleanup()
        return said

    def _give_up(self) -> None:
        self._overdue = True
        self._kill()

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if self.is_alive() and hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()


def _cause(status: int) -> str:
    names = {-number.value: number.name for number in signal.Signals}
    if names.get(status) in ("SIGPROF", "SIGALRM"):
        return "it hung"
    return f"killed by {names[status]}" if status in names else f"it exited with status {status}"
