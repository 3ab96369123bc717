"""Files behind fsspec URLs. Each is replaced in one step, in whatever way its store allows."""

from __future__ import annotations

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from .atomic import SUFFIX, atomic_file, temporary_name, write_error

_ABANDONED_AFTER = 24 * 3600


class Url:
    """`system` and `path` are those of the store itself, under any caches in front of it."""

    def __init__(self, url: str) -> None:
        try:
            from fsspec.core import url_to_fs
            from fsspec.implementations.cached import CachingFileSystem
            from fsspec.implementations.dirfs import DirFileSystem
        except ImportError:
            raise ImportError("a URL needs fsspec: pip install 'funcser[fsspec]'") from None
        self._front = system, path = url_to_fs(url)
        self._caches: list[tuple[Any, str]] = []
        while isinstance(system, CachingFileSystem | DirFileSystem):
            if isinstance(system, DirFileSystem):
                path = system._join(path)
            else:
                self._caches.append((system, path))
            system = system.fs
            path = system._strip_protocol(path)
        self.system: Any = system
        self.path: str = path

    def _is_on(self, name: str) -> bool:
        return any(base.__name__ == name for base in type(self.system).__mro__)

    @property
    def is_local(self) -> bool:
        return self._is_on("LocalFileSystem") and not self._caches

    def open(self) -> Any:
        # A listing that fsspec remembers would give the size of a file that has been replaced.
        self._forget_listing()
        return self._front[0].open(self._front[1], "rb")

    def read_past_caches(self) -> bytes:
        self._forget_listing()
        return bytes(self.system.cat_file(self.path))

    def stamp(self) -> str:
        self._forget_listing()
        return str(self.system.ukey(self.path))

    def names(self) -> list[str]:
        """What this folder holds now."""
        self.system.invalidate_cache(self.path)
        return [each.rstrip("/").rpartition("/")[2] for each in self.system.ls(self.path, False)]

    def make_folder(self) -> None:
        if not self.system.async_impl:  # An object store has none, and would make a bucket.
            self.system.makedirs(self.path, exist_ok=True)

    def remove(self) -> None:
        self.system.rm_file(self.path)
        self._forget_copies()

    @contextmanager
    def replacing(self) -> Iterator[Any]:
        """A file that takes this name once the block has ended well."""
        try:
            with self._way_to_replace() as file:
                yield file
        except OSError as error:
            raise write_error(error, self.path) from error
        self._forget_copies()

    def _is_folder(self) -> bool:
        with suppress(Exception):  # One may be allowed to write, and not to list.
            return bool(self.system.isdir(self.path))
        return False

    def _way_to_replace(self) -> AbstractContextManager[Any]:
        from fsspec import AbstractFileSystem

        if self._is_on("LocalFileSystem"):
            return atomic_file(self.path)
        if self._is_folder():  # An object store would allow it, but its readers get confused.
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if self.system.async_impl:
            return self._upload()
        # fsspec's own `mv` expands patterns, and copies into a name that is also a prefix.
        can_rename = type(self.system).mv is not AbstractFileSystem.mv
        return self._renamed() if can_rename else self._spooled()

    @contextmanager
    def _upload(self) -> Iterator[Any]:
        """An object store shows an upload only once it is finished."""
        file = self.system.open(self.path, "wb")
        try:
            yield file
            file.close()
        except BaseException:
            with suppress(Exception):
                file.discard()
                file.closed = True  # Or collecting it would finish the upload.
            raise

    @contextmanager
    def _spooled(self) -> Iterator[Any]:
        """Opening a file may empty it, so that waits until all the bytes are at hand."""
        with tempfile.TemporaryFile() as spool:
            yield spool
            spool.seek(0)
            if self._is_on("MemoryFileSystem"):
                self.system.pipe_file(self.path, spool.read())
            else:
                with self._upload() as file:
                    shutil.copyfileobj(spool, file)

    @contextmanager
    def _renamed(self) -> Iterator[Any]:
        folder, slash, name = self.path.rpartition("/")
        temporary = folder + slash + temporary_name(name)
        self._clear_leftovers(folder)
        try:
            with self.system.open(temporary, "wb") as file:
                yield file
            self.system.mv(temporary, self.path)
        except BaseException:
            with suppress(Exception):
                self.system.rm_file(temporary)
            raise

    def _clear_leftovers(self, folder: str) -> None:
        # There are no locks to tell a live save by, so only age can. Stores fail in their own ways.
        system = self.system
        with suppress(Exception):
            for path in system.ls(folder, detail=False):
                is_ours = path.endswith(SUFFIX) and path.rpartition("/")[2].startswith(".")
                if is_ours and time.time() - system.modified(path).timestamp() > _ABANDONED_AFTER:
                    system.rm_file(path)

    def _forget_listing(self) -> None:
        self.system.invalidate_cache(self.path)
        self.system.invalidate_cache(self.path.rpartition("/")[0])

    def _forget_copies(self) -> None:
        self._forget_listing()
        for cache, path in self._caches:
            if isinstance(copy := cache._check_file(path), str):  # simplecache keeps no index.
                with suppress(FileNotFoundError):
                    os.unlink(copy)
            else:
                cache.pop_from_cache(path)
