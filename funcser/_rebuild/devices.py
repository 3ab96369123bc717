"""Where `map_location` sends what was saved on a device."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .options import WHEREVER_POSSIBLE, current_options

# A sort of device, as torch spells it, and which of them if that is said.
Device = tuple[str, int | None]


def mapped(name: str) -> Any:
    """The user's own value for the device that torch would call `name`; None to leave it be."""
    wanted = current_options().get("map_location")
    if isinstance(wanted, Mapping):
        table = {str(saved): new for saved, new in wanted.items()}
        return table.get(name, table.get(name.partition(":")[0]))
    if wanted is WHEREVER_POSSIBLE:
        return None
    return wanted(name) if callable(wanted) else wanted


def mapped_device(name: str) -> Device:
    wanted = mapped(name)
    return parsed(name if wanted is None else wanted)


def parsed(device: Any) -> Device:
    """From a name, a number, or a device of torch, cupy or JAX."""
    if hasattr(device, "id"):
        device = f"{getattr(device, 'platform', 'cuda')}:{device.id}"
    kind, _, number = (f"cuda:{device}" if type(device) is int else str(device)).partition(":")
    if number and not number.isdecimal():
        return str(device), None
    return "cuda" if kind == "gpu" else kind, int(number) if number else None
