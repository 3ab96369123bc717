"""Zstandard, from the standard library on 3.14 and later, else from the zstandard package."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .._errors import DeserializeError, SerializeError
from .layout import damaged

_DEFAULT_LEVEL, _HIGHEST_LEVEL = 3, 22
_REMEDY = "pip install 'funcser[zstd]'"


def level_of(compress: object) -> int | None:
    """The level that a `compress` argument asks for, or None for no compression."""
    if compress is None or compress is False:
        return None
    if compress is True or compress == "zstd":
        return _DEFAULT_LEVEL
    if isinstance(compress, int) and 0 <= compress <= _HIGHEST_LEVEL:
        return compress or None
    raise ValueError(
        f'compress must be True, False, "zstd" or a level up to {_HIGHEST_LEVEL}, not {compress!r}'
    )


def compressor(level: int) -> Callable[[Any], bytes]:
    library = _library()
    if library is None:
        raise SerializeError("compression needs the zstandard package.", remedy=_REMEDY)
    if library.__name__ == "zstandard":
        return library.ZstdCompressor(level).compress  # type: ignore[no-any-return]
    return lambda block: library.compress(block, level)


def decompressor() -> Callable[[bytes, int], bytes]:
    """A function of a frame and its known size, which never makes more than that size."""
    library = _library()
    if library is None:
        raise DeserializeError(f"the payload is compressed, and needs zstandard: {_REMEDY}")
    context = library.ZstdDecompressor() if library.__name__ == "zstandard" else None

    def decompress(frame: bytes, size: int) -> bytes:
        try:
            if context is not None:
                block: bytes = context.stream_reader(frame).read(size + 1)
            else:
                block = library.ZstdDecompressor().decompress(frame, size + 1)
        except library.ZstdError as error:
            raise damaged(f"a block does not decompress ({error})") from None
        if len(block) != size:
            raise damaged("a block decompresses to the wrong size")
        return block

    return decompress


def _library() -> Any:
    for name in ("compression.zstd", "zstandard"):
        try:
            return import_module(name)
        except ImportError:
            continue
    return None
