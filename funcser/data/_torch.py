"""What is needed of torch, taken only if the program has imported it."""

from __future__ import annotations

import sys


def is_imported() -> bool:
    return "torch.utils.data" in sys.modules


def worker_share() -> tuple[int, int] | None:
    """In a DataLoader worker, its id and how many there are."""
    get_worker_info = getattr(sys.modules.get("torch.utils.data"), "get_worker_info", None)
    info = get_worker_info() if get_worker_info else None
    return None if info is None else (info.id, info.num_workers)


def register_iterable_dataset(cls: type) -> None:
    base = getattr(sys.modules.get("torch.utils.data"), "IterableDataset", None)
    if base is not None:
        base.register(cls)
