"""Replace a file so that, whatever happens, its name holds either all the old or all the new."""

from __future__ import annotations

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from .._errors import SerializeError

SUFFIX = ".funcser-tmp"
_NO_FOLDER_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EPERM, errno.EBADF)

# On NFS a lock does not keep out the process that holds it, so we also know our own by name.
_in_use: set[str] = set()
# By crowded folder: how many more saves go by before it is listed again.
_rests: dict[str, int] = {}
_NAMES_PER_SAVE, _MOST_RESTING = 200, 10_000


class WriteError(SerializeError, OSError):
    """The disk, not the object, made a save fail."""


@contextmanager
def atomic_file(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[BinaryIO]:
    """A file that takes the name `path` once the block has ended well and it is on disk.

    Without `overwrite`, raises FileExistsError if the name is taken by then.
    """
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    clear_leftovers(folder)
    try:
        with _temporary(target) as (name, file):
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # Elsewhere the lock must last until the file has its name.
            (_replace if overwrite else _rename_if_free)(name, target)
    except (FileExistsError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    except OSError as error:
        raise write_error(error, os.fspath(path), "Any earlier file there is unchanged.") from error
    sync_folder(folder)


def write_error(error: OSError, where: object, remedy: str = "") -> WriteError:
    failure = WriteError(f"cannot write {where}: {error.strerror or error}.", remedy=remedy)
    failure.errno, failure.strerror = error.errno, error.strerror
    return failure


def temporary_name(name: str) -> str:
    # The target's name is cut so that ours fits wherever it does.
    return f".{name[:40]}.{os.urandom(8).hex()}{SUFFIX}"


def clear_leftovers(folder: str) -> None:
    """Remove the temporary files of saves that were killed, and never those of a live one.

    A process lists a folder at its first save there, and then less often the more it holds.
    """
    if (rest := _rests.pop(folder, 0)) > 0:
        _rests[folder] = rest - 1
        return
    with suppress(OSError):
        names = os.listdir(folder)
        if len(names) >= _NAMES_PER_SAVE:
            if len(_rests) >= _MOST_RESTING:
                _rests.clear()
            _rests[folder] = len(names) // _NAMES_PER_SAVE
        for name in names:
            if name.endswith(SUFFIX) and name.startswith(".") and name not in _in_use:
                with suppress(OSError):
                    _remove_if_abandoned(os.path.join(folder, name))


def sync_folder(folder: str) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in _NO_FOLDER_SYNC:
            raise write_error(error, folder, "The new file may not survive a crash.") from error


@contextmanager
def _temporary(target: str) -> Iterator[tuple[str, BinaryIO]]:
    folder, base = os.path.split(target)
    while True:
        name = temporary_name(base)
        path = os.path.join(folder, name)
        _in_use.add(name)
        try:
            with open(path, "xb") as file:
                with suppress(OSError):  # Where nothing can be locked, nothing is cleared either.
                    _lock(file.fileno(), wait=True)
                # Another process may have taken it for a leftover before it was locked.
                if os.path.exists(path):
                    with suppress(OSError):
                        os.chmod(path, stat.S_IMODE(os.stat(target).st_mode))
                    yield path, file
                    return
        finally:
            with suppress(OSError):
                os.unlink(path)
            _in_use.discard(name)


def _rename_if_free(name: str, target: str) -> None:
    try:
        os.link(name, target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        # This file system has no hard links, and so no way to test and rename in one step.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        os.replace(name, target)


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _lock(descriptor: int, wait: bool) -> None:
        """Windows does not let an open file be removed, which is lock enough."""

    def open_to_read(path: str) -> BinaryIO:
        """Unlike `open`, it lets the file be renamed and removed while it is open or mapped."""
        shares_all = 7
        access, existing = _winapi.GENERIC_READ, _winapi.OPEN_EXISTING
        try:
            handle = _winapi.CreateFile(path, access, shares_all, 0, existing, 0, 0)
        except OSError:
            return open(path, "rb")  # For the usual error.
        return open(msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT), "rb")

    def _replace(name: str, target: str) -> None:
        try:
            os.replace(name, target)
        except PermissionError:
            if not (os.path.isfile(target) and os.access(target, os.W_OK)):
                raise
            # A mapped file can be renamed but not replaced. A crash here leaves it under this name.
            aside = f"{target}.{os.urandom(4).hex()}.old"
            os.rename(target, aside)
            try:
                os.rename(name, target)
            except BaseException:
                os.rename(aside, target)
                raise
            remove(aside)

    def remove(path: str) -> None:
        """A mapped file keeps its name until it is let go, so it first gets that of a leftover."""
        folder, base = os.path.split(path)
        leftover = os.path.join(folder, temporary_name(base))
        os.rename(path, leftover)
        with suppress(PermissionError):
            os.unlink(leftover)

    _remove_if_abandoned = os.unlink
else:
    import fcntl

    def _replace(name: str, target: str) -> None:
        os.replace(name, target)

    remove = os.unlink

    def open_to_read(path: str) -> BinaryIO:
        return open(path, "rb")

    def _lock(descriptor: int, wait: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_SH | fcntl.LOCK_NB)

    def _remove_if_abandoned(path: str) -> None:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            _lock(descriptor, wait=False)
            os.unlink(path)
        finally:
            os.close(descriptor)
