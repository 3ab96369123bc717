"""Threads that work ahead of a consumer, which still gets the results in order."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")
Reply = SimpleQueue[tuple[Any, BaseException | None]]

# An iterator that is kept but no longer used, as a StatefulDataLoader's is, keeps no threads.
_IDLE_SECONDS = 1.0
# A read cannot be interrupted. One that outlasts this is left to finish, and its thread then ends.
_CLOSE_SECONDS = 1.0


class Preloader(Generic[Result]):
    """Maps `load` over `slots` on `threads` threads, at most `ahead` results ahead."""

    def __init__(
        self, load: Callable[[int], Result], slots: Iterable[int], threads: int, ahead: int
    ) -> None:
        self._load = load
        self._slots = iter(slots)
        self._most_threads = threads
        self._ahead = ahead
        self._tasks: SimpleQueue[tuple[int, Reply] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._serving = 0
        self._lock = threading.Lock()
        self._closed = False
        self._pid = os.getpid()

    def __iter__(self) -> Iterator[Result]:
        replies = deque(map(self._submit, islice(self._slots, self._ahead)))
        while replies:
            result, error = replies.popleft().get()
            if error is not None:
                raise error
            replies.extend(map(self._submit, islice(self._slots, 1)))
            yield result

    def close(self) -> None:
        """Stop the threads. The garbage collector may call this anywhere, so it takes no lock."""
        if os.getpid() != self._pid or sys.is_finalizing():
            return
        self._closed = True
        threads = self._threads
        for _ in threads:
            self._tasks.put(None)
        if threading.get_ident() in [thread.ident for thread in threads]:
            return
        deadline = time.monotonic() + _CLOSE_SECONDS
        for thread in threads:
            if thread.is_alive():
                thread.join(max(0.0, deadline - time.monotonic()))

    def _submit(self, slot: int) -> Reply:
        reply: Reply = SimpleQueue()
        with self._lock:
            self._tasks.put((slot, reply))
            if self._serving < self._most_threads:
                thread = threading.Thread(target=self._serve, name="funcser-preloader", daemon=True)
                self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
                thread.start()
                self._serving += 1
        return reply

    def _serve(self) -> None:
        while (task := self._next_task()) and not self._closed:
            slot, reply = task
            try:
                reply.put((self._load(slot), None))
            except BaseException as error:
                reply.put((None, error))
            del task, reply

    def _next_task(self) -> tuple[int, Reply] | None:
        while True:
            try:
                return self._tasks.get(timeout=_IDLE_SECONDS)
            except Empty:
                with self._lock:
                    if self._tasks.empty():
                        self._serving -= 1
                        return None
