"""A folder of numbered checkpoints, which several processes may write."""

from __future__ import annotations

import json
import math
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

from .._envelope.atomic import atomic_file

_NAME = re.compile(r"ckpt-([1-9][0-9]*)")
_METRICS = "metrics.json"


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path

    def file(self, number: int) -> str:
        return os.path.join(self.path, f"ckpt-{number}")

    def numbers(self) -> list[int]:
        try:
            names = os.listdir(self.path)
        except FileNotFoundError:
            return []
        return sorted(int(found[1]) for found in map(_NAME.fullmatch, names) if found)

    def metrics(self) -> dict[int, float]:
        try:
            with open(os.path.join(self.path, _METRICS), "rb") as file:
                return {int(number): float(value) for number, value in json.load(file).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{file.name} is damaged, so the best checkpoint is unknown: mend or delete it"
            ) from error

    def record(self, number: int, metric: float | None) -> None:
        """Comes before the checkpoint's own file, lest a kill leave the best one unmarked."""
        old, present = self.metrics(), set(self.numbers())
        new = {each: value for each, value in old.items() if each in present}
        if metric is not None and not math.isnan(metric):
            new[number] = metric
        if new.get(number) != old.get(number):
            with atomic_file(os.path.join(self.path, _METRICS)) as file:
                file.write(json.dumps(new).encode())

    def remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            with suppress(FileNotFoundError):
                os.unlink(self.file(number))


class Lock:
    """Makes writers take turns, and dies with its process. Any thread may release it.

    Where a folder cannot be locked it does nothing: each file is still written atomically.
    """

    def __init__(self, folder: Folder) -> None:
        os.makedirs(folder.path, exist_ok=True)
        if sys.platform == "win32":
            return
        import fcntl

        descriptor = _held[self] = os.open(folder.path, os.O_RDONLY)
        try:
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        descriptor = _held.pop(self, None)
        if descriptor is not None:
            os.close(descriptor)


_held: dict[Lock, int] = {}


def _release_inherited() -> None:
    """A loader's worker, forked during a background save, would hold the lock while it lives."""
    for lock in list(_held):
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_inherited)
