"""An object taken apart for sealing: manifest, stream and buffers, none of them copied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pickle import NEXT_BUFFER, PickleBuffer

from .._kinds.devices import DeviceMemory
from .._pickler.unchanged import unless_unchanged
from .._pickler.writing import write
from .._policy.policy import DEFAULT, Policy, checked
from .._types import Any
from . import manifest
from .layout import BYTEARRAY, BYTES, MEMORY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._pickler.written import Written

Memory = memoryview | DeviceMemory

_SMALLEST_BUFFER = 1024
# Memory for smaller buffers is quick to get, and not worth keeping.
_SMALLEST_KEPT = 64 << 10

_FRAME = 0x95
# Opcodes that a length follows, and the width of that length.
_COUNTED = {_FRAME: 8, 0x42: 4, 0x8E: 8, 0x96: 8, 0x58: 4, 0x8D: 8, 0x43: 1, 0x8C: 1, 0x8A: 1}
_KINDS = {0x42: BYTES, 0x8E: BYTES, 0x96: BYTEARRAY}
# Picklers frame all else but runs of under four bytes, where only these take an argument.
_ARGUMENT_SIZES = {0x80: 1, 0x4B: 1, 0x68: 1, 0x71: 1, 0x82: 1, 0x4D: 2, 0x83: 2}


class Contents:
    """Its buffers are the live objects' own memory, until `snapshot` is called."""

    __slots__ = ("buffers", "chunks", "manifest")

    def __init__(self, stream: Written) -> None:
        self.manifest = manifest.encode(stream)
        self.chunks: list[Any] = list(stream)
        placed = [
            (stream.buffer_places[number], MEMORY, _memory_of(buffer))
            for number, buffer in enumerate(stream.buffers)
        ]
        # The pickler offers no hook for bytes, but it hands large ones over as they are.
        for index, width, kind in _large_values(stream):
            self.chunks[index - 1] = stream[index - 1][: -1 - width]
            self.chunks[index] = NEXT_BUFFER
            placed.append((index, kind, PickleBuffer(stream[index]).raw()))
        placed.sort(key=lambda each: each[0])
        self.buffers: list[tuple[int, Memory]] = [each[1:] for each in placed]

    @property
    def not_portable(self) -> tuple[str, ...]:
        return manifest.decode(self.manifest)["not_portable"]  # type: ignore[no-any-return]

    def snapshot(self, kept: Kept | None = None) -> Contents:
        """Copy what can still change, so that it may be written later or by another thread.

        kept: the memory of the last snapshot, which is used again and must be done with.
        """
        kept = Kept() if kept is None else kept
        copies = iter(kept.copy([memory for kind, memory in self.buffers if kind != BYTES]))
        self.buffers = [(k, each if k == BYTES else next(copies)) for k, each in self.buffers]
        return self


class Kept:
    """Memory that serves one snapshot after another. Getting it costs more than filling it."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[type, int], list[memoryview]] = {}

    def copy(self, sources: list[Memory]) -> list[memoryview]:
        old, self._blocks = self._blocks, {}
        keys = [(type(each), each.nbytes) for each in sources]
        reused = [old[key].pop() if old.get(key) else None for key in keys]
        del old  # Before new memory is taken for arrays that have grown.
        return list(map(self._copy, sources, reused))

    def _copy(self, source: Memory, block: memoryview | None) -> memoryview:
        if isinstance(source, DeviceMemory):
            block = block or source.host_memory(source.nbytes)
            source.copy_out(0, block)
        elif source.nbytes < _SMALLEST_KEPT:
            return memoryview(bytes(source))
        else:
            from .allocation import allocate

            block = block or allocate(source.nbytes)
            block[:] = source
        self._blocks.setdefault((type(source), source.nbytes), []).append(block)
        return block


def pickled(obj: object, policy: Policy | None) -> Written:
    return unless_unchanged(_write, obj, DEFAULT if policy is None else checked(policy), 5)


def _write(obj: object, policy: Policy, protocol: int, answers: Any) -> Written:
    return write(obj, policy, protocol=protocol, out_of_band=is_large, answers=answers)


def take_apart(obj: object, policy: Policy | None = None) -> Contents:
    """Raises `SerializeError` now, if it ever will: all that remains is to write bytes."""
    return Contents(pickled(obj, policy))


def is_large(buffer: PickleBuffer) -> bool:
    return _memory_of(buffer).nbytes >= _SMALLEST_BUFFER


is_large.streams_devices = True  # type: ignore[attr-defined]


def _memory_of(buffer: PickleBuffer) -> Memory:
    view = buffer.raw()
    return view.obj if isinstance(view.obj, DeviceMemory) else view


def pieces_of(memory: Memory) -> Iterable[memoryview]:
    return memory.pieces() if isinstance(memory, DeviceMemory) else [memory]


def _large_values(chunks: list[Any]) -> Iterator[tuple[int, int, int]]:
    """For each chunk that is one whole bytes or bytearray: its index, length's width and kind."""
    position = 0
    for index, chunk in enumerate(chunks):
        while position < len(chunk):
            opcode = chunk[position]
            width = _COUNTED.get(opcode, 0)
            start = position + 1 + width
            size = int.from_bytes(chunk[position + 1 : start], "little")
            if opcode in _KINDS and start == len(chunk) and len(chunks[index + 1]) == size:
                yield index + 1, width, _KINDS[opcode]
            position = start + size + _ARGUMENT_SIZES.get(opcode, 0)
        position -= len(chunk)
