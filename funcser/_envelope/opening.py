"""`deserialize`: sealed bytes as an object. It imports nothing that only saving needs."""

from __future__ import annotations

from struct import Struct

from xxhash import xxh3_64_digest

from .._errors import DeserializeError, FidelityWarning, NotAllowedError
from .._pickler.loading import read_stream
from .._python.versions import MINOR
from .._types import Any
from . import manifest
from .layout import BLOCK_SIZE, CHECKSUM_SIZE, HEADER_SIZE, checked_key, pack_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._policy.policy import Policy

_OURS = f"3.{MINOR}."
# The magic, version and flags as one field, then the sizes.
_unpack_start = Struct("<12sIQQ").unpack_from
_PLAIN = _unpack_start(pack_header(0, b"", b"", 0))[0]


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
    map_location: the device for torch, cupy and JAX, or a mapping or function of the saved one.
    placeholders: stand in for what this process cannot import, instead of failing.
    """
    options = (
        load_options(map_location, placeholders)
        if placeholders or map_location is not None
        else None
    )
    if type(data) is bytes and key is None and HEADER_SIZE < len(data) < BLOCK_SIZE:
        # The usual small payload, under one checksum. Anything else is the full reader's.
        start, manifest_size, stream_size, count = _unpack_start(data)
        stream_at = HEADER_SIZE + manifest_size
        end = stream_at + stream_size
        if start == _PLAIN and not count and xxh3_64_digest(data[:-CHECKSUM_SIZE]) == data[end:]:
            fields = manifest.decode(data[HEADER_SIZE:stream_at])
            return run(data[stream_at:end], None, fields, policy, options)
    from .reader import MemoryFile, Reader

    reader = Reader(MemoryFile(data), checked_key(key))
    return run(*reader.load(), reader.fields, policy, options)


def load_options(map_location: Any, placeholders: bool) -> dict[str, Any]:
    return {"map_location": map_location, "placeholders": bool(placeholders)}


def run_snapshot(
    stream: bytes,
    buffers: list[Any] | None,
    fields: dict[str, Any],
    policy: Policy | None,
    options: dict[str, Any],
) -> Any:
    """Like `run`, but a class of an earlier load is reused only if it is just as the file has it.

    That shows only once the file is loaded. If one is not, the file is loaded again without it.
    """
    renew: set[bytes] = set()
    while True:
        unfit: set[bytes] = set()
        loaded = run(stream, buffers, fields, policy, options | {"renew": renew, "unfit": unfit})
        if unfit <= renew:
            return loaded
        renew |= unfit


def run(
    stream: bytes,
    buffers: list[Any] | None,
    fields: dict[str, Any],
    policy: Policy | None,
    options: dict[str, Any] | None,
) -> Any:
    distributions = fields["distributions"]
    if not fields["oldest"] and not fields["python"].startswith(_OURS):
        from .first_release import adapted

        options = adapted(stream, buffers or [], fields, options)
    if fields["stateful"]:
        from .packages import warn_of_state

        warn_of_state(distributions, fields["stateful"], getattr(policy, "strict", False))
    try:
        return read_stream(
            stream,
            policy,
            buffers,
            writer_python=fields["python"],
            distributions=distributions,
            options=options,
        )
    except DeserializeError as error:
        if not isinstance(error, NotAllowedError | FidelityWarning):
            from .packages import mention_mismatches

            mention_mismatches(error, distributions)
        raise
