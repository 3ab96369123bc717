"""`serialize`: an object as sealed bytes."""

from __future__ import annotations

from collections.abc import Callable

from xxhash import xxh3_64_digest

from .._policy.policy import Policy
from .._types import Any
from . import manifest
from .contents import Contents, pickled
from .layout import checked_key, pack_header


def serialize(
    obj: object,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    compress: bool | int | str | None = False,
    check: Callable[[Any], object] | None = None,
) -> bytes:
    """Save `obj` as versioned, checksummed bytes, or raise `SerializeError`.

    key: sign the payload with HMAC-SHA256.
    compress: True, or a Zstandard level from 1 to 22.
    check: a function of the object. A fresh process loads the result and must give the same
        answer, or this raises. `funcser verify --run` asks it again.
    """
    if key is not None or compress is not False or check is not None:
        return _in_full(obj, policy, checked_key(key), compress, check)
    stream = pickled(obj, policy)
    if len(stream) > 1 or stream.buffers:
        return _joined(Contents(stream), None, None)
    about, chunk = manifest.encode(stream), stream[0]
    body = b"".join((pack_header(0, about, b"", len(chunk)), about, chunk))
    return body + xxh3_64_digest(body)


def _in_full(
    obj: object, policy: Policy | None, key: bytes | None, compress: object, check: Any
) -> bytes:
    from .compression import level_of

    level, contents = level_of(compress), Contents(pickled(obj, policy))
    if check is not None:
        from .checks import add_check

        add_check(contents, obj, check, policy)
    return _joined(contents, key, level)


def _joined(contents: Contents, key: bytes | None, level: int | None) -> bytes:
    from io import BytesIO

    from .compression import compressor
    from .writer import Writer

    file = BytesIO()
    Writer(file.write, key, None if level is None else compressor(level)).seal(contents)
    return file.getvalue()
