"""A worker on another Python. Calls come on its standard input, and go back on its output."""

from __future__ import annotations

import io
import os
import pickle
import sys
import threading
from typing import IO

OUTPUT, RESULT = range(2)
_LENGTH_SIZE = 8
# What starts a worker, such as a `sitecustomize`, may print before we can stop it.
_MARK = b"\0funcser\n"


def send(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(_MARK + len(data).to_bytes(_LENGTH_SIZE, "little"))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    while not (line := pipe.readline()).endswith(_MARK):
        if not line:
            raise EOFError
    size = int.from_bytes(pipe.read(_LENGTH_SIZE), "little")
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data


class _Replies(io.TextIOBase):
    """It stands for `sys.stdout` too, so that the parent prints what a call does."""

    encoding = "utf-8"

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe, self._lock, self._owner = pipe, threading.RLock(), os.getpid()

    def reply(self, kind: int, value: object) -> None:
        with self._lock:
            send(self._pipe, pickle.dumps((kind, value)))

    def write(self, text: str) -> int:
        if self._owner == os.getpid():
            self.reply(OUTPUT, text)
        else:
            sys.stderr.write(text)
        return len(text)

    def fileno(self) -> int:
        return 1


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), _Replies(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    usual, sys.stdout = sys.stdout, replies
    sys.path[:] = [*sys.argv[1:], *filter(None, sys.path)]
    del sys.argv[1:]
    try:
        while request := receive(requests):
            function, arguments = pickle.loads(request)
            replies.reply(RESULT, function(*arguments))
    except (EOFError, KeyboardInterrupt, BrokenPipeError):
        return
    finally:
        sys.stdout = usual
