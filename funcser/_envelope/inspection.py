"""Look at a sealed payload without running or importing anything that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._errors import CorruptError
from .layout import checked_key, damaged
from .packages import public, versions_in
from .places import Place, reading
from .reader import Reader

if TYPE_CHECKING:
    from .._code.received import Fields

Payload = bytes | bytearray | memoryview | Place


@dataclass(frozen=True)
class Manifest:
    """What a sealed payload says of itself. Sizes are in bytes, before any compression.

    python, funcser: the writer's versions.
    imports: the modules that a reader needs.
    distributions: for their top-level modules, the writer's "name version".
    not_portable: what only the writer's Python can load; the first hundred.
    recovered: functions whose source was worked out from bytecode; the first hundred.
    size: of the whole payload, as stored.
    signed: whether it has a signature. Only a load with the key shows that it is genuine.
    variables: for a namespace, each name's type and the size that it would take alone.
    left_out: for a namespace, why each of these names could not be saved.
    minimum_python: the oldest Python that has the syntax and the standard library that it needs;
        None if its writer did not say.
    has_check: whether it was saved with a `check`, which `funcser verify --run` runs again.
    roots: for a checkpoint, each root's type, and by path the shapes and dtypes of its arrays.
    """

    __module__ = "funcser"

    format_version: int
    python: str
    funcser: str
    strategies: tuple[str, ...]
    imports: tuple[str, ...]
    distributions: dict[str, str]
    not_portable: tuple[str, ...]
    recovered: tuple[str, ...]
    size: int
    stream_size: int
    buffer_sizes: tuple[int, ...]
    compression: str | None
    signed: bool
    variables: dict[str, tuple[str, int]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    minimum_python: tuple[int, int] | None = None
    has_check: bool = False
    roots: dict[str, str] = field(default_factory=dict)

    @property
    def requirements(self) -> tuple[str, ...]:
        """The writer's packages as pip takes them, such as "numpy==2.1.0"."""
        pins = versions_in(v for top, v in self.distributions.items() if top != "funcser").items()
        lines = (f"{name}=={public(version)}" for name, version in sorted(pins))
        # A line of any other form could be an option to pip.
        return tuple(line for line in lines if re.fullmatch(r"\w[\w.-]*==\w[\w.!-]*", line))

    @property
    def portable(self) -> bool:
        """Whether another version of Python can load it."""
        return not self.not_portable


def inspect(data_or_path: Payload) -> Manifest:
    """Read the manifest of sealed bytes, or of a path, binary file or URL.

    It checks the header, the manifest and the length, and reads no further. A file that can
    seek is left where it was.
    """
    with reading(data_or_path, or_data=True) as file:
        start = file.tell()
        try:
            return _manifest(Reader(file))
        finally:
            file.seek(start)


def verify(data_or_path: Payload, *, key: bytes | str | None = None) -> Manifest:
    """Check every byte, and the signature if a key is given, in constant memory."""
    with reading(data_or_path, or_data=True) as file:
        reader = Reader(file, checked_key(key))
        reader.verify()
    return _manifest(reader)


def verified_stream(data_or_path: Payload, *, key: bytes | str | None = None) -> bytes:
    """The pickle inside, once every byte has been checked. Buffers are not kept."""
    with reading(data_or_path, or_data=True) as file:
        return Reader(file, checked_key(key)).stream_and_bytes()[0]


def code_records(data_or_path: Payload, *, key: bytes | str | None = None) -> Iterator[Fields]:
    """Each distinct code record: `.qualname`, `.python`, and `.source` or else `.note`."""
    from .._code.received import Fields

    with reading(data_or_path, or_data=True) as file:
        stream, *large = Reader(file, checked_key(key)).stream_and_bytes()
    for value in dict.fromkeys([*_bytes_in(stream), *large]):
        try:
            yield Fields.decode(value)
        except CorruptError:
            continue  # A record is known by its checksum, so these are someone's data.


def _bytes_in(stream: bytes) -> list[bytes]:
    from pickletools import genops

    try:
        return [value for _, value, _ in genops(stream) if type(value) is bytes]
    except (ValueError, OverflowError, MemoryError) as error:
        raise damaged(f"its stream is not a pickle ({error})") from None


def _manifest(reader: Reader) -> Manifest:
    fields = {name: copy(value) for name, value in reader.fields.items() if name != "stateful"}
    oldest = fields.pop("oldest")
    return Manifest(
        format_version=reader.version,
        **fields,
        minimum_python=(3, oldest) if oldest else None,
        size=reader.size,
        stream_size=reader.stream_size,
        buffer_sizes=tuple(size for size, _ in reader.entries),
        compression="zstd" if reader.is_compressed else None,
        signed=reader.is_signed,
    )
