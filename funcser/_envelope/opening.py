"""`deserialize`: sealed bytes as an object. It imports nothing that only saving needs."""

from __future__ import annotations

from xxhash import xxh3_64_digest

from .._pickler.loading import read_stream
from .._policy import DEFAULT, checked
from . import manifest
from .layout import BLOCK_SIZE, CHECKSUM_SIZE, HEADER_SIZE, checked_key, unpack_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .._policy import Policy


def deserialize(
    data: bytes | bytearray | memoryview,
    policy: Policy | None = None,
    *,
    key: bytes | str | None = None,
    map_location: Any = None,
    placeholders: bool = False,
) -> Any:
    """Load what `serialize` made. Every byte is checked first; then the code that it names runs.

    key: refuse a payload that was not signed with this key.
    map_location: where tensors go: a device, or a mapping or function from the saved one.
    placeholders: stand in for what this process cannot import, instead of failing.
    """
    policy = DEFAULT if policy is None else checked(policy)
    options = (
        load_options(map_location, placeholders)
        if placeholders or map_location is not None
        else None
    )
    if type(data) is bytes and key is None and len(data) < BLOCK_SIZE:
        # The usual small payload. Anything else, damage included, is the full reader's.
        flags, manifest_size, stream_size, count, _ = unpack_header(data[:HEADER_SIZE])
        start = HEADER_SIZE + manifest_size
        end = start + stream_size
        if not (flags or count) and xxh3_64_digest(data[:-CHECKSUM_SIZE]) == data[end:]:
            fields = manifest.decode(data[HEADER_SIZE:start])
            return run(data[start:end], None, fields, policy, options)
    from .reader import MemoryFile, Reader

    reader = Reader(MemoryFile(data), checked_key(key))
    return run(*reader.load(), reader.fields, policy, options)


def load_options(map_location: Any, placeholders: bool) -> dict[str, Any]:
    return {"map_location": map_location, "placeholders": bool(placeholders)}


def run(
    stream: bytes,
    buffers: list[Any] | None,
    fields: dict[str, Any],
    policy: Policy,
    options: dict[str, Any] | None,
) -> Any:
    return read_stream(
        stream,
        policy,
        buffers,
        writer_python=fields["python"],
        distributions=fields["distributions"],
        options=options,
    )
