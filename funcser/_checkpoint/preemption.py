"""Turn SIGTERM into a flag, for as long as anyone is there to read it."""

from __future__ import annotations

import os
import signal
import threading
import weakref
from types import FrameType
from typing import Any


class Flag:
    """`count` is how many signals have come since it was made."""

    def __init__(self) -> None:
        self.count = 0
        self._process = os.getpid()
        if threading.current_thread() is threading.main_thread():
            handler = signal.getsignal(signal.SIGTERM)
            if not isinstance(handler, _Handler):
                handler = _Handler(handler)
                signal.signal(signal.SIGTERM, handler)
            handler.flags.add(self)

    def close(self) -> None:
        handler = signal.getsignal(signal.SIGTERM)
        if isinstance(handler, _Handler):
            handler.flags.discard(self)
            if not handler.flags and threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, handler.previous or signal.SIG_DFL)


class _Handler:
    def __init__(self, previous: Any) -> None:
        self.previous = previous
        self.flags: weakref.WeakSet[Flag] = weakref.WeakSet()

    def __call__(self, number: int, frame: FrameType | None) -> None:
        # A forked worker has the flags but not the loop, and must still die when told to.
        flags = [flag for flag in self.flags if flag._process == os.getpid()]
        for flag in flags:
            flag.count += 1
        if callable(self.previous):
            self.previous(number, frame)
        elif not flags and self.previous != signal.SIG_IGN:
            terminate()


def terminate() -> None:
    """What SIGTERM would have done, had it not been caught."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTERM)


def would_have_terminated() -> bool:
    handler = signal.getsignal(signal.SIGTERM)
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and isinstance(handler, _Handler) and handler.previous == signal.SIG_DFL
