"""`save` and `restore`: the sealed format, streamed to and from files."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._policy.policy import Policy, checked
from .._python.frames import user_stacklevel
from .._python.versions import PYTHON
from .compression import compressor, level_of
from .layout import checked_key
from .opening import load_options, run_snapshot
from .places import Place, reading, writing
from .progress import Progress, meter
from .reader import Reader
from .writer import Writer

if TYPE_CHECKING:
    from .contents import Contents

_MOST_SHOWN = 5


def save(
    obj: object,
    path: Place,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    compress: bool | int | str | None = False,
    progress: Progress = False,
    check: Callable[[Any], object] | None = None,
) -> None:
    """Write what `serialize` would give to a path, a binary file or an fsspec URL.

    A path is replaced atomically: a save that fails or is killed leaves the old file whole.

    key: sign the file with HMAC-SHA256.
    compress: True, or a Zstandard level from 1 to 22.
    progress: True for a bar, or a function of the bytes done and their total.
    check: a function of the object. A fresh process loads the result and must give the same
        answer, or nothing is written. `funcser verify --run` asks it again.
    """
    from .contents import take_apart

    contents = take_apart(obj, policy)
    warn_if_not_portable(contents, stacklevel=3)
    if check is not None:
        from .checks import add_check

        add_check(contents, obj, check, policy)
    write(contents, path, key=key, compress=compress, progress=progress)


def write(
    contents: Contents,
    path: Place,
    *,
    key: bytes | str | None = None,
    compress: bool | int | str | None = False,
    progress: Progress = False,
) -> None:
    """The second half of `save`. It touches no object, so any thread may write a snapshot."""
    secret, level = checked_key(key), level_of(compress)
    pack = None if level is None else compressor(level)
    total = sum(map(len, contents.chunks)) + sum(each.nbytes for _, each in contents.buffers)
    with writing(path) as put, meter(progress, "saving", total) as advance:
        Writer(put, secret, pack, advance).seal(contents)


def warn_if_not_portable(contents: Contents, stacklevel: int) -> None:
    names = contents.not_portable
    if names:
        shown = ", ".join(names[:_MOST_SHOWN]) + (" and more" if names[_MOST_SHOWN:] else "")
        warnings.warn(
            f"this save is not portable: only Python {PYTHON.rpartition('.')[0]} can load it, "
            f"as it holds no source for {shown}. funcser.explain(obj) says why; "
            "Policy(portable=True) refuses such a save.",
            stacklevel=stacklevel,
        )


def restore(
    path: Place,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    mmap: bool = False,
    verify: bool = True,
    progress: Progress = False,
    map_location: Any = None,
    placeholders: bool = False,
) -> Any:
    """Load what `save` wrote. Every byte is checked first; then the code that it names runs.

    key: refuse a file that was not signed with this key.
    mmap: map arrays instead of reading them. Writing to them never changes the file.
    verify: with `mmap`, False leaves the buffers unread and unchecked.
    progress: True for a bar, or a function of the bytes done and their total.
    map_location: the device for torch, cupy and JAX, or a mapping or function of the saved one.
    placeholders: stand in for what this process cannot import, instead of failing.
    """
    checked(policy)
    secret = checked_key(key)
    if not verify and (secret is not None or not mmap):
        raise ValueError("verify=False needs mmap=True and no key: a signature covers every byte")
    with reading(path) as file:
        reader = Reader(file, secret)
        whole = mapped(file, reader) if mmap and reader.entries else None
        with meter(progress, "restoring", reader.content_size) as reader.advance:
            stream, buffers = reader.load(whole, verify)
    return run_snapshot(
        stream, buffers, reader.fields, policy, load_options(map_location, placeholders)
    )


def mapped(file: Any, reader: Reader) -> memoryview | None:
    from .allocation import map_file

    whole = None if reader.is_compressed else map_file(file)
    if whole is None:
        why = "is compressed" if reader.is_compressed else "is not a local file that can be mapped"
        warnings.warn(
            f"mmap=True has no effect: the payload {why}, so it is read",
            stacklevel=user_stacklevel(),
        )
    return whole
