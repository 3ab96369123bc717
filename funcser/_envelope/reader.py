"""Take a sealed payload apart, checking every byte. Nothing in it is run or imported."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from xxhash import xxh3_64_digest

from .._errors import CorruptError, DeserializeError
from .._types import Any
from . import layout, manifest
from .digests import Digests
from .layout import BLOCK_PREFIX, BLOCK_SIZE, CHECKSUM_SIZE, ENTRY, SIGNATURE_SIZE, damaged

Keep = Callable[[int, Iterator[bytes]], Any]

_LARGEST_FRAME = 2 * BLOCK_SIZE


class MemoryFile:
    """Unlike `BytesIO`, it does not copy a bytearray or a memoryview."""

    def __init__(self, data: Any) -> None:
        try:
            view = memoryview(data)
        except TypeError:
            hint = ": funcser.restore reads files" if hasattr(data, "read") else ""
            raise TypeError(f"a payload is bytes, not {type(data).__name__}{hint}") from None
        is_flat = view.c_contiguous and view.nbytes
        self._view, self._position = view.cast("B") if is_flat else memoryview(bytes(view)), 0

    def tell(self) -> int:
        return self._position

    def seek(self, position: int, whence: int = 0) -> None:
        self._position = position + (len(self._view) if whence == 2 else 0)

    def read(self, size: int) -> bytes:
        return bytes(self._take(size))

    def readinto(self, target: memoryview) -> int:
        piece = self._take(len(target))
        target[: len(piece)] = piece
        return len(piece)

    def _take(self, size: int) -> memoryview:
        piece = self._view[self._position : self._position + size]
        self._position += len(piece)
        return piece


class Reader:
    """Reads a seekable file from its position to its end. Making one checks the index only."""

    def __init__(self, file: Any, key: bytes | None = None) -> None:
        self._file, self._key, self._start = file, key, file.tell()
        file.seek(0, 2)
        self.size: int = file.tell() - self._start
        self.advance: Callable[[int], object] | None = None
        self._rewind(b"")
        header = self._read(min(self.size, layout.HEADER_SIZE))
        flags, manifest_size, self.stream_size, count, checksum = layout.unpack_header(header)
        self.version: int = layout.FIELDS.unpack_from(header)[1]
        self.is_signed, self.is_compressed = bool(flags & layout.SIGNED), bool(flags & layout.ZSTD)
        index = self._read(manifest_size + count * ENTRY.size)
        if xxh3_64_digest(index) != checksum:
            raise damaged("its manifest's checksum does not match")
        self._head = header + index
        self.manifest, self.shares = index[:manifest_size], bool(flags & layout.SHARES)
        self.fields = manifest.decode(self.manifest)
        self.entries: list[tuple[int, int]] = list(ENTRY.iter_unpack(index[manifest_size:]))
        last_kind = layout.SHARED if self.shares else layout.BYTEARRAY
        if any(kind > last_kind or not size for size, kind in self.entries):
            raise damaged("its table of buffers is malformed")
        self._check_size()
        if key is not None and not self.is_signed:
            raise layout.SignatureError("a key was given, but the payload is not signed")

    @property
    def content_size(self) -> int:
        return self.stream_size + sum(size for size, _ in self.entries)

    def verify(self) -> None:
        """Check every byte, in constant memory."""
        self._scan(None)

    def stream_and_bytes(self) -> list[bytes]:
        """Check every byte, and keep only the stream and then the large bytes objects."""
        if self.is_compressed:
            self.verify()
        return self._scan(layout.BYTES)

    def load(self, mapped: memoryview | None = None, check: bool = True) -> tuple[Any, list[Any]]:
        """The stream and its buffers, which are slices of `mapped` if that is the whole file.

        Without `check`, the buffers are taken on trust.
        """
        if self.shares:
            raise DeserializeError(
                "this is one rank's part of a checkpoint, and some of its arrays are in another "
                "file. Give Checkpoint.restore the path without its '.rank-' ending."
            )
        return self.parts(mapped, check)

    def parts(
        self, mapped: memoryview | None = None, check: bool = True, keep: Keep | None = None
    ) -> tuple[Any, list[Any]]:
        """Like `load`. What `keep` makes of an array's position and blocks stands for it."""
        try:
            if self.is_compressed:
                # The decompressor sees only bytes that are known to be intact.
                advance, self.advance = self.advance, None
                self.verify()
                self.advance = advance
            self._rewind(self._head)
            stream = self._value(self.stream_size, layout.BYTES)
            self._end_stream()
            buffers = [self._buffer(*entry, mapped, check, keep) for entry in self.entries]
        except MemoryError:
            raise DeserializeError(
                f"there is not enough memory for the payload's {self.content_size:,} bytes. "
                "funcser.restore(path, mmap=True) maps arrays instead of reading them."
            ) from None
        if check or mapped is None or not buffers:
            self._end()
        return stream, buffers

    def _check_size(self) -> None:
        end = len(self._head) + self._least_stored(self.stream_size)
        end += CHECKSUM_SIZE if self.entries else 0
        for size, _ in self.entries:
            end += self._padding(end) + self._least_stored(size)
        end += SIGNATURE_SIZE * self.is_signed + CHECKSUM_SIZE
        if end > self.size:
            raise self._cut_short(end)
        if end < self.size and not self.is_compressed:
            raise damaged(f"{self.size - end:,} bytes follow its end")

    def _least_stored(self, size: int) -> int:
        return -(-size // BLOCK_SIZE) * (BLOCK_PREFIX.size + 1) if self.is_compressed else size

    def _padding(self, position: int) -> int:
        return 0 if self.is_compressed else -position % layout.ALIGNMENT

    def _cut_short(self, needed: int) -> CorruptError:
        return CorruptError(
            f"the payload is cut short: it has {self.size:,} bytes, and needs at least {needed:,}"
        )

    # Sections

    def _scan(self, wanted: int | None) -> list[Any]:
        self._rewind(self._head)
        kept = []
        for index, (size, kind) in enumerate([(self.stream_size, layout.BYTES), *self.entries]):
            if index:
                self._align()
            if kind == wanted:
                kept.append(self._value(size, kind))
            else:
                self._skim(size)
            if not index:
                self._end_stream()
        self._end()
        return kept

    def _buffer(
        self, size: int, kind: int, mapped: memoryview | None, check: bool, keep: Keep | None
    ) -> Any:
        self._align()
        if keep is not None and kind == layout.MEMORY:
            stored = (block for block, _ in self._blocks(size))
            blocks = self._decompressed(size) if self.is_compressed else stored
            return keep(self._start + self._position, blocks)
        if mapped is None or kind != layout.MEMORY:
            return self._value(size, kind)
        start = self._start + self._position
        if check:
            self._skim(size)  # Reading through the map would count against the process's memory.
        else:
            self._position += size
            self._file.seek(start + size)
            self._report(size)
        return mapped[start : start + size]

    def _value(self, size: int, kind: int) -> Any:
        if kind == layout.BYTES and not self.is_compressed:
            data = self._read(size)
            self._report(size)
            return data
        if kind == layout.BYTES:
            from io import BytesIO

            collected = BytesIO()
            collected.writelines(self._decompressed(size))
            return collected.getvalue()
        from .allocation import allocate

        value = allocate(size) if kind == layout.MEMORY else bytearray(size)
        view, starts = memoryview(value), range(0, size, BLOCK_SIZE)
        if self.is_compressed:
            for start, block in zip(starts, self._decompressed(size), strict=True):
                view[start : start + BLOCK_SIZE] = block
        else:
            for start in starts:
                self._fill(view[start : start + BLOCK_SIZE])
        return value

    def _skim(self, size: int) -> None:
        for _ in self._blocks(size):
            pass

    def _decompressed(self, size: int) -> Iterator[bytes]:
        from .compression import decompressor

        decompress = decompressor()
        return (decompress(frame, expected) for frame, expected in self._blocks(size))

    def _blocks(self, size: int) -> Iterator[tuple[bytes, int]]:
        """Each block as it is stored, and the size of its content."""
        for start in range(0, size, BLOCK_SIZE):
            stored = expected = min(BLOCK_SIZE, size - start)
            if self.is_compressed:
                (stored,) = BLOCK_PREFIX.unpack(self._read(BLOCK_PREFIX.size))
                if not 0 < stored <= _LARGEST_FRAME:
                    raise damaged("a compressed block has an impossible length")
            yield self._read(stored), expected
            self._report(expected)

    def _align(self) -> None:
        self._read(self._padding(self._position))

    def _end_stream(self) -> None:
        if self.entries:
            self._expect_checksum()

    def _end(self) -> None:
        expected = self._digests.signature()
        signature = self._read(SIGNATURE_SIZE * self.is_signed)
        self._expect_checksum()
        if self._position != self.size:
            raise damaged(f"{self.size - self._position:,} bytes follow its end")
        if self._key is not None:
            from hmac import compare_digest

            if not compare_digest(signature, expected):
                raise layout.SignatureError(
                    "the payload's signature does not match: the key is wrong, "
                    "or the payload was altered after it was signed"
                )

    def _expect_checksum(self) -> None:
        if self._digests.checksum() != self._read(CHECKSUM_SIZE):
            raise damaged("its checksum does not match")

    # Bytes

    def _rewind(self, head: bytes) -> None:
        self._digests, self._position = Digests(self._key), len(head)
        self._digests.update(head)
        self._file.seek(self._start + len(head))

    def _read(self, size: int) -> bytes:
        if self._position + size > self.size:
            raise self._cut_short(self._position + size)
        pieces, missing = [], size
        while missing:
            pieces.append(self._file.read(missing))
            if not pieces[-1]:
                raise damaged("it shrank while it was being read")
            missing -= len(pieces[-1])
        data = b"".join(pieces)
        self._digests.update(data)
        self._position += size
        return data

    def _fill(self, block: memoryview) -> None:
        count = self._file.readinto(block) or 0 if hasattr(self._file, "readinto") else 0
        self._digests.update(block[:count])
        self._position += count
        if count < len(block):
            block[count:] = self._read(len(block) - count)
        self._report(len(block))

    def _report(self, size: int) -> None:
        if self.advance is not None:
            self.advance(size)
