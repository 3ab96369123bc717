"""The bytes of a code record, and the live code that a reader makes of them."""

from __future__ import annotations

import marshal
import sys
from _frozen_importlib_external import MAGIC_NUMBER
from _weakref import ref
from collections.abc import Callable
from functools import cache
from types import CodeType

import msgpack
from xxhash import xxh3_64_digest

from .._errors import CorruptError, DeserializeError
from .._python.garbage import UntilCollected
from .._python.versions import MINOR, PYTHON
from .._types import Any
from . import bytecode
from .source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._python.changes import Doubt

MAGIC: bytes = MAGIC_NUMBER
_FORMAT = 1
_CHECKSUM_SIZE = 8
_KEPT_BYTES, _RECORD_OVERHEAD, _KEPT_UNTIL_COLLECTION = 2 << 20, 2048, 256


class Fields:
    """What a record says. `bytecode` is for readers whose magic number is `magic`."""

    __slots__ = (
        *("bytecode", "doubts", "free", "magic", "name", "note", "python", "qualname", "source"),
    )

    def __init__(
        self,
        python: str,
        magic: bytes,
        name: str,
        qualname: str,
        free: tuple[str, ...],
        bytecode: bytes | None,
        source: Source | None,
        note: str,
        doubts: tuple[Doubt, ...] = (),
    ) -> None:
        self.python, self.magic, self.name, self.qualname = python, magic, name, qualname
        self.free, self.bytecode, self.source, self.note = free, bytecode, source, note
        self.doubts = doubts

    def all_doubts(self, reader: int) -> list[Doubt]:
        """Those that the writer noted, and those that the source shows to another Python."""
        if self.source is None or self.source.minor == reader:
            return [*self.doubts]
        from .dependence import doubts_in

        return [*self.doubts, *doubts_in(self.source)]

    def encode(self) -> bytes:
        head = [_FORMAT, self.python, self.magic, self.name, self.qualname, self.free]
        tail = [self.bytecode, self.source and self.source.pack(), self.note]
        tail += [self.doubts] if self.doubts else []
        body: bytes = msgpack.packb(head + tail, unicode_errors="surrogatepass")
        return xxh3_64_digest(body) + body

    @classmethod
    def decode(cls, record: bytes) -> Fields:
        """Check and parse a record. Nothing is compiled, unmarshalled or run."""
        body = record[_CHECKSUM_SIZE:] if type(record) is bytes else b""
        if not body or xxh3_64_digest(body) != record[:_CHECKSUM_SIZE]:
            raise CorruptError("a function's code is damaged: its checksum does not match")
        try:
            version, *rest = msgpack.unpackb(body, use_list=False, unicode_errors="surrogatepass")
            if version != _FORMAT:
                raise DeserializeError(f"code record format {version} is newer: upgrade funcser")
            python, magic, name, qualname, free, code, source, note = rest[:8]
            doubts = tuple((tuple(a), b, c, d) for a, b, c, d in rest[8]) if rest[8:] else ()
            source = source and Source.unpack(source)
            return cls(python, magic, name, qualname, free, code, source, note, doubts)
        except (ValueError, TypeError) as error:
            raise CorruptError(f"a function's code record is malformed: {error}") from None


class Received:
    """A record that this process has read. It holds its code weakly, and can make it again."""

    __slots__ = ("cells", "code", "doubts", "fields", "prepared", "qualname", "record")

    code: Callable[[], CodeType | None]

    def __init__(self, record: bytes) -> None:
        self.record = record
        self.fields = fields = Fields.decode(record)
        code = _make_code(fields)
        self.prepared = marshal.dumps(code)
        # The path, cause and remedy of each warning that a load gives on this Python.
        self.doubts = [doubt[1:] for doubt in fields.all_doubts(MINOR) if MINOR in doubt[0]]
        # For each of our free variables, its position among the writer's; None if they agree.
        self.cells = None
        if code.co_freevars != fields.free:
            free = fields.free
            self.cells = [free.index(name) if name in free else None for name in code.co_freevars]
        right = getattr(code, "co_qualname", code.co_name) == fields.qualname
        self.qualname = None if right else fields.qualname

    def revive(self) -> CodeType:
        code: CodeType = marshal.loads(self.prepared)
        lease = None
        if self.fields.source is not None:
            lease = _Lease(self.fields.source)
            if lease.filename != code.co_filename:
                code = bytecode.relocate(code, lease.filename)
        _watch(code, self, lease)
        self.code = ref(code)
        _recent.table()[id(code)] = code
        return code


def _make_code(fields: Fields) -> CodeType:
    if fields.bytecode is not None and fields.magic == MAGIC:
        return bytecode.unpack(fields.bytecode)
    heading = f"cannot load {fields.qualname}, saved on Python {fields.python}, on Python {PYTHON}"
    if fields.source is None:
        raise DeserializeError(
            f"{heading}: it has no source ({fields.note}), and bytecode runs only on the Python "
            "that made it.\n  Load it on that Python, or define it in a file and save it again."
        )
    from .scaffold import compile_source

    try:
        code = compile_source(fields.source)
    except (SyntaxError, ValueError) as error:
        raise DeserializeError(
            f"{heading}: its source uses syntax that this Python lacks "
            f"({type(error).__name__}: {error})"
        ) from error
    return code if code.co_name == fields.name else code.replace(co_name=fields.name)


@cache
def _lines() -> Any:
    from . import lines  # It imports linecache, which a process that only saves does not need.

    return lines


class _Lease:
    """Keeps source visible to tracebacks while any code made from it lives."""

    __slots__ = ("filename", "held")

    def __init__(self, source: Source) -> None:
        self.held = _lines().publish(source)
        self.filename: str = self.held.filename

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            self.held.release()


class _Watch(ref):  # type: ignore[type-arg]
    __slots__ = ("key", "lease", "received")

    key: int
    lease: _Lease | None
    received: Received | None


_watches: dict[int, _Watch] = {}


def _forget(watch: _Watch, watches: dict[int, _Watch] = _watches) -> None:
    watches.pop(watch.key, None)


def _watch(code: CodeType, received: Received | None, lease: _Lease | None) -> None:
    watch = _watches[id(code)] = _Watch(code, _forget)
    watch.key, watch.received, watch.lease = id(code), received, lease
    if lease is not None:
        # An inner function may outlive the one that made it.
        for const in code.co_consts:
            if type(const) is CodeType:
                _watch(const, None, lease)


def origin_of(code: CodeType) -> Received | None:
    """The record that `code` came from, if it was received."""
    watch = _watches.get(id(code))
    return None if watch is None else watch.received


# A worker loads one function for task after task, and drops it in between.
_recent = UntilCollected(_KEPT_UNTIL_COLLECTION)
known: dict[bytes, Received] = {}
_room = _KEPT_BYTES


def receive(record: bytes) -> tuple[Received, CodeType]:
    global _room
    received = known.get(record) if type(record) is bytes else None
    if received is not None:
        return received, received.code() or received.revive()
    received = Received(record)
    code = received.revive()
    _room -= len(record) + _RECORD_OVERHEAD
    if _room < 0:
        _room = max(_KEPT_BYTES, _forget_unused())
    known[record] = received
    return received, code


def _forget_unused() -> int:
    """Drop the records whose code is dead, and return the size of the rest."""
    size = 0
    for record, received in known.copy().items():
        if received.code() is None:
            known.pop(record, None)
        else:
            size += len(record) + _RECORD_OVERHEAD
    return size


def was_received(code: CodeType) -> bool:
    return id(code) in _watches
