"""A folder of numbered checkpoints, on disk or behind a URL, which several processes may write.

One that several ranks saved is more than one file:

    ckpt-7                  the rank that came first
    ckpt-7.rank-1.SAVE      each other rank; SAVE tells this save from any other with its number
    ckpt-7.ranks-2.SAVE     empty, and written first: how many ranks are needed
"""

from __future__ import annotations

import json
import math
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

from .._envelope.atomic import remove
from .._envelope.places import locate, writing

_METRICS = "metrics.json"
_ENDING = r"(?:\.(rank|ranks)-([0-9]+)\.([0-9a-f]+))?"


class Files:
    """What a folder holds under one checkpoint's name."""

    def __init__(self) -> None:
        self.has_first = False
        self.endings: list[str] = []
        # By save: the ranks that have a file of their own, and how many ranks are needed in all.
        self.ranks: dict[str, list[int]] = {}
        self.needed: dict[str, int] = {}

    def add(self, found: re.Match[str]) -> None:
        sort, number, save = found.groups()[-3:]
        if sort is None:
            self.has_first = True
            return
        self.endings.append(f".{sort}-{number}.{save}")
        if sort == "rank":
            self.ranks.setdefault(save, []).append(int(number))
        else:
            self.needed[save] = max(int(number), self.needed.get(save, 0))

    def lacking(self, save: str) -> int:
        """How many ranks have yet to finish."""
        return max(0, self.needed.get(save, 1) - self.has_first - len(self.ranks.get(save, ())))

    @property
    def is_whole(self) -> bool:
        return self.has_first and not (self.needed and all(map(self.lacking, self.needed)))


class Folder:
    def __init__(self, path: str, stem: str = "ckpt") -> None:
        self.path, self.stem, self.is_url = path, stem, "://" in path

    @classmethod
    def of(cls, path: str) -> Folder:
        """The folder that `path` is in. Its stem is the last part of `path`."""
        if "://" in path:
            folder, _, stem = path.rpartition("/")
            return cls(folder + "/" if folder.endswith(":/") else folder, stem)
        folder, stem = os.path.split(path)
        return cls(os.path.abspath(folder), stem)

    def named(self, name: str) -> str:
        if self.is_url:
            return self.path + name if self.path.endswith("/") else f"{self.path}/{name}"
        return os.path.join(self.path, name)

    def file(self, number: int) -> str:
        return self.named(f"{self.stem}-{number}")

    def check(self) -> None:
        """A URL that cannot serve fails now, and not hours later."""
        places = [locate(each) for each in (self.path, self.named("file"))]
        folder, file = (each if isinstance(each, str) else each.path for each in places)
        if self.is_url and file != folder.rstrip("/") + "/file":
            raise ValueError(f"a name put after {self.path} does not lead to a file in that folder")

    def names(self) -> list[str]:
        place = locate(self.path)
        try:
            return os.listdir(place) if isinstance(place, str) else place.names()
        except FileNotFoundError:
            return []

    def make(self) -> None:
        if isinstance(place := locate(self.path), str):
            os.makedirs(place, exist_ok=True)
        else:
            place.make_folder()

    def listing(self) -> dict[int, Files]:
        """By number, oldest first, whether whole or not."""
        pattern = re.compile(re.escape(self.stem) + "-([1-9][0-9]*)" + _ENDING)
        listing: dict[int, Files] = {}
        for found in filter(None, map(pattern.fullmatch, self.names())):
            listing.setdefault(int(found[1]), Files()).add(found)
        return dict(sorted(listing.items()))

    def files_of_stem(self) -> Files:
        files = Files()
        for found in map(re.compile(re.escape(self.stem) + _ENDING).fullmatch, self.names()):
            if found:
                files.add(found)
        return files

    def numbers(self) -> list[int]:
        return [number for number, files in self.listing().items() if files.is_whole]

    def next_number(self, least: int) -> int:
        """Past those that were never finished too: a file of theirs must not pass for a new one."""
        return max(least, max(self.listing(), default=0) + 1)

    def metrics(self) -> dict[int, float]:
        place = locate(path := self.named(_METRICS))
        try:
            if isinstance(place, str):
                with open(place, "rb") as file:
                    text = file.read()
            else:
                text = place.read_past_caches()
            return {int(number): float(value) for number, value in json.loads(text).items()}
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(
                f"{path} is damaged, so the best checkpoint is unknown: mend or delete it"
            ) from error

    def record(self, number: int, metric: float | None) -> None:
        """Comes before the checkpoint's own file, lest a kill leave the best one unmarked."""
        old = self.metrics()
        present = self.listing().keys() - {number} if old else ()
        new = {each: value for each, value in old.items() if each in present}
        if metric is not None and not math.isnan(metric):
            new[number] = metric
        if new.get(number) != old.get(number):
            with writing(self.named(_METRICS)) as write:
                write(json.dumps(new).encode())

    def remove(self, number: int, endings: Iterable[str]) -> None:
        for ending in endings:
            place = locate(self.file(number) + ending)
            with suppress(FileNotFoundError):
                remove(place) if isinstance(place, str) else place.remove()


class Lock:
    """Makes writers take turns, and dies with its process. Any thread may release it.

    Where a folder cannot be locked it does nothing: each file is still written atomically.
    """

    def __init__(self, folder: Folder) -> None:
        folder.make()
        place = locate(folder.path)
        if sys.platform == "win32" or not isinstance(place, str):
            return
        import fcntl

        descriptor = _held[self] = os.open(place, os.O_RDONLY)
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
