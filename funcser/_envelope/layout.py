"""The fixed header, and the constants of the sealed format. All of it is frozen."""

from __future__ import annotations

from struct import Struct

from xxhash import xxh3_64_digest

from .._errors import CorruptError, DeserializeError

MAGIC = b"\x89funcser"
VERSION = 1
SIGNED, ZSTD, SHARES = 1, 2, 16

# Magic, version, flags, manifest size, stream size, buffer count, checksum of the index.
FIELDS = Struct("<8sHHIQQ8s")
CHECKSUM_SIZE, SIGNATURE_SIZE = 8, 32
HEADER_SIZE = FIELDS.size + CHECKSUM_SIZE

# A buffer's size, and what the stream expects it as.
ENTRY = Struct("<QB")
MEMORY, BYTES, BYTEARRAY, SHARED = range(4)
# What a shared buffer holds: the number of a buffer in the first rank's file.
REFERENCE = Struct("<Q")

ALIGNMENT = 64
BLOCK_SIZE = 1 << 20
BLOCK_PREFIX = Struct("<I")
MOST_MANIFEST_BYTES, MOST_MANIFEST_DEPTH = 4 << 20, 8


class SignatureError(CorruptError):
    """A payload was not signed with the reader's key."""


def pack_header(flags: int, manifest: bytes, table: bytes, stream_size: int) -> bytes:
    count, checksum = len(table) // ENTRY.size, xxh3_64_digest(manifest + table)
    fields = FIELDS.pack(MAGIC, VERSION, flags, len(manifest), stream_size, count, checksum)
    return fields + xxh3_64_digest(fields)


def unpack_header(header: bytes) -> tuple[int, int, int, int, bytes]:
    """The fields that follow the version."""
    if header[: len(MAGIC)] != MAGIC[: len(header)]:
        raise _foreign(header)
    if len(header) < HEADER_SIZE:
        raise CorruptError(f"the payload is cut short: {len(header)} bytes cannot hold a header")
    # The checksum comes first, so that a damaged version is not taken for a newer one.
    if xxh3_64_digest(header[: FIELDS.size]) != header[FIELDS.size :]:
        raise damaged("its header's checksum does not match")
    _, version, flags, manifest_size, stream_size, count, checksum = FIELDS.unpack_from(header)
    if version > VERSION or flags & ~(SIGNED | ZSTD | SHARES):
        raise DeserializeError(
            f"a newer funcser wrote this payload (format version {version}, flags {flags:#x}), "
            f"and this one reads up to version {VERSION}: upgrade funcser"
        )
    if version < 1:
        raise damaged("there is no format version 0")
    if manifest_size > MOST_MANIFEST_BYTES:
        raise damaged(f"its manifest of {manifest_size} bytes is over {MOST_MANIFEST_BYTES}")
    return flags, manifest_size, stream_size, count, checksum


def damaged(reason: str) -> CorruptError:
    return CorruptError(f"the payload is damaged: {reason}")


def checked_key(key: object) -> bytes | None:
    if key is None:
        return None
    if not isinstance(key, bytes | bytearray | memoryview | str):
        raise TypeError(f"key must be bytes or str, not {type(key).__name__}")
    if not key:
        raise ValueError("key is empty, so anyone could sign with it")
    return key.encode() if isinstance(key, str) else bytes(key)


def _foreign(start: bytes) -> CorruptError:
    has_protocol = start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5")
    # Protocols 0 and 1 have no mark: these are the opcodes that they can start with.
    is_old_pickle = start[:1] in b"(c]})NIJKMLFGVX" and MAGIC[1:] not in start
    if has_protocol or is_old_pickle:
        verb = "is" if has_protocol else "may be"
        return CorruptError(
            f"this {verb} a plain pickle, not a sealed payload: read it with funcser.loads "
            "or funcser.load, if you trust it"
        )
    return CorruptError(
        f"this is not a sealed funcser payload, or its start is damaged: it begins {start[:8]!r}"
    )
