"""One module for each host that needs more than `funcser.portable`."""

from __future__ import annotations

from importlib import import_module as _import_module

from .._types import Any


def __getattr__(name: str) -> Any:
    if name not in ("cloudpickle", "dask", "joblib", "spark"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _import_module(f"{__name__}.{name}")
