"""Show how far a save or a restore has come."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = bool | Callable[[int, int], object]

_WIDTH = 30


@contextmanager
def meter(progress: Progress, verb: str, total: int) -> Iterator[Callable[[int], object] | None]:
    """A function to call with each count of bytes done, or None if nobody is watching."""
    if callable(progress):
        yield _totalling(progress, total)
    elif not progress:
        yield None
    elif (tqdm := _tqdm()) is not None:
        with tqdm(total=total, desc=verb, unit="B", unit_scale=True, unit_divisor=1024) as bar:
            yield bar.update
    else:
        try:
            yield _totalling(_PlainBar(verb).show, total)
        finally:
            print(file=sys.stderr)


def _tqdm() -> type | None:
    try:
        from tqdm.auto import tqdm
    except ImportError:
        return None
    return tqdm  # type: ignore[no-any-return]


def _totalling(report: Callable[[int, int], object], total: int) -> Callable[[int], object]:
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        report(done, total)

    return advance


class _PlainBar:
    """A checkpoint must not fail for want of tqdm."""

    def __init__(self, verb: str) -> None:
        self._verb, self._percent = verb, -1

    def show(self, done: int, total: int) -> None:
        percent = 100 * done // max(total, 1)
        if percent != self._percent:
            self._percent = percent
            bar = ("#" * (_WIDTH * percent // 100)).ljust(_WIDTH)
            print(f"\r{self._verb}: {percent:3}%|{bar}|", end="", file=sys.stderr, flush=True)
