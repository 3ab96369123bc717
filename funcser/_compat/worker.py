"""A long-lived interpreter that forks for each job, so no example leaves state to the next.

Where there is no fork, it does one job and ends.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import os
import pickle
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from . import jobs

# Saved and loaded once at the start, so that forks inherit the serializer's lazy imports.
_WARM_UP = b"""
import abc, collections, contextlib, dataclasses, enum, functools, math, textwrap, types, typing
@dataclasses.dataclass
class WarmRecord(abc.ABC):
    x: typing.Optional[int] = 0
    @property
    def y(self):
        return lambda: self.x
class WarmError(Exception):
    def __hash__(self):
        return len(self.args)
value = [WarmRecord(), enum.Enum("WarmEnum", "A"), functools.partial(lambda: math.pi), WarmError()]
value += collections.namedtuple("WarmPair", "x"), types.ModuleType("warm"), value[-1].__hash__
"""
_MEMORY = 8 << 30
# A job that waits uses no processor time, so the clock limits it too, with room for a busy machine.
PATIENCE = 10


def main(folder: str, forks: bool) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "r+b") as nothing:
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)
    codes, hidden = pickle.load(requests)
    tools, errors = _load_tools(codes)
    if forks and codes:
        warm_up = functools.partial(_warm_up, list(tools.values()), hidden)
        with _scratch(os.path.join(folder, "warm")):
            if {} in _in_fork(warm_up, 30, (requests, replies)):
                list(warm_up())
        gc.freeze()
    _send(errors, replies)
    while request := pickle.load(requests):
        name, code, arguments, limit = request
        job = functools.partial(jobs.JOBS[name], tools.get(code), *arguments)
        with _scratch(os.path.join(folder, "job")):
            for message in _in_fork(job, limit, (requests, replies)) if forks else _guarded(job):
                _send(message, replies)
        if not forks:
            break


def _load_tools(codes: list[str]) -> tuple[dict[str, jobs.Tools], dict[str, str]]:
    tools: dict[str, jobs.Tools] = {}
    errors = {}
    for code in codes:
        try:
            exec(code, tools.setdefault(code, {"__name__": "subject"}))
        except Exception as error:
            errors[code] = _describe(error)
    return tools, errors


def _warm_up(all_tools: list[jobs.Tools], hidden: bool) -> jobs.Steps:
    for tools in all_tools:
        with contextlib.suppress(Exception):
            value = jobs.run_script(_WARM_UP, hidden).value
            tools["copy"](value) if "copy" in tools else tools["load"](tools["save"](value))
    yield {}


@contextlib.contextmanager
def _scratch(folder: str) -> Iterator[None]:
    """Work in an empty folder that is gone, with the script, before anything is loaded."""
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    sys.path.insert(0, folder)
    tempfile.tempdir = folder
    try:
        yield
    finally:
        sys.path.remove(folder)
        os.chdir(os.path.dirname(folder))
        shutil.rmtree(folder, ignore_errors=True)


def _guarded(job: Callable[[], jobs.Steps]) -> jobs.Steps:
    try:
        yield from job()
    except BaseException as error:
        yield {"error": _describe(error)}


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:1000]


def _in_fork(job: Callable[[], jobs.Steps], limit: float, ours: tuple[IO[bytes], ...]) -> list[Any]:
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            for descriptor in (reading, *(stream.fileno() for stream in ours)):
                os.close(descriptor)
            _confine(limit)
            parent = os.fdopen(writing, "wb")
            for message in _guarded(job):
                _send(message, parent)
        finally:
            os._exit(0)
    os.close(writing)
    messages: list[Any] = []
    with os.fdopen(reading, "rb") as pipe, contextlib.suppress(Exception):
        while not _is_answered(messages):
            messages.append(pickle.load(pipe))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return messages if _is_answered(messages) else [*messages, {"status": status}]


def _is_answered(messages: list[Any]) -> bool:
    return bool(messages) and isinstance(messages[-1], dict)


def _confine(limit: float) -> None:
    """Foreign bytecode can do anything: bound its time and memory, and leave no core file."""
    import resource

    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, _MEMORY)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (most, resource.getrlimit(kind)[1]))
    signal.setitimer(signal.ITIMER_PROF, limit)
    signal.setitimer(signal.ITIMER_REAL, limit * PATIENCE)


def _send(message: object, stream: IO[bytes]) -> None:
    stream.write(pickle.dumps(message, 4))
    stream.flush()


if __name__ == "__main__":
    # Scripts take this module's place as `__main__`; the reference keeps its globals alive.
    _self = sys.modules["__main__"]
    with contextlib.suppress(EOFError, BrokenPipeError):
        main(os.path.realpath(sys.argv[1]), sys.argv[2] == "fork")
    os._exit(0)
