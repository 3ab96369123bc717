"""A dataset's options, and the checks on them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from ._callbacks import Callback, bind

# What each function may ask for by name, after its first argument.
_OFFERED = {
    "read_chunk": (),
    "collate": (),
    "transform": ("rng", "epoch"),
    "chunk_sampler": ("rng", "epoch"),
    "example_sampler": ("rng", "epoch", "chunk"),
}


@dataclass(frozen=True)
class Options:
    """The arguments of ChunkDataset. Saved datasets hold these names, so they are frozen."""

    read_chunk: Callable[[int], Iterable[Any]]
    chunk_count: int
    batch_size: int
    shuffle: bool
    seed: int
    preloaders: int
    rank: int
    world_size: int
    drop_last: bool
    batches_per_epoch: int | None
    transform: Callable[..., Any] | None
    collate: Callable[[list[Any]], Any] | None
    chunk_sampler: Callable[..., Iterable[int]] | None
    example_sampler: Callable[..., Iterable[int]] | None
    cache_chunks: int | None
    split_workers: bool
    shuffle_chunks: int = 1

    def callback(self, name: str) -> Callback | None:
        function = getattr(self, name)
        if function is None and name != "read_chunk":
            return None
        return bind(name, function, _OFFERED[name])


def checked(options: Options) -> Options:
    """`options` with plain ints, or an error that names the bad one."""
    for name in _OFFERED:
        options.callback(name)
    for name in ("shuffle", "drop_last", "split_workers"):
        if not isinstance(value := getattr(options, name), bool):
            raise TypeError(f"{name} must be True or False, not {value!r}")
    least = {"chunk_count": 0, "batch_size": 1, "preloaders": 1, "world_size": 1, "rank": 0}
    least["shuffle_chunks"] = 1
    for name in ("batches_per_epoch", "cache_chunks"):
        if getattr(options, name) is not None:
            least[name] = 1
    numbers: dict[str, Any] = {
        name: integer(name, getattr(options, name), bound) for name, bound in least.items()
    }
    options = replace(options, seed=integer("seed", options.seed), **numbers)
    _check_together(options)
    return options


def _check_together(options: Options) -> None:
    if options.rank >= options.world_size:
        raise ValueError(f"rank must be below world_size={options.world_size}, not {options.rank}")
    if options.cache_chunks is not None and options.cache_chunks < options.preloaders:
        raise ValueError(
            f"cache_chunks={options.cache_chunks} leaves no room "
            f"for preloaders={options.preloaders} to read a chunk each"
        )
    if options.shuffle_chunks > 1 and not options.shuffle:
        raise ValueError(f"shuffle_chunks={options.shuffle_chunks} needs shuffle=True")
    if options.batches_per_epoch is not None and options.chunk_count == 0:
        raise ValueError("batches_per_epoch cannot be met with chunk_count=0")


def integer(name: str, value: Any, least: int | None = None) -> int:
    try:
        if isinstance(value, bool):
            raise TypeError
        number = int(operator.index(value))
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number
