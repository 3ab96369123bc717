"""The options of the load in progress, for the few rebuild functions that need them."""

from __future__ import annotations

import warnings

from .._errors import FidelityWarning, StrictLoadError
from .._python.frames import user_stacklevel
from .._types import Any
from . import current

# A `map_location` for a restore in place, in which a live array keeps its own device.
WHEREVER_POSSIBLE = object()


def current_options() -> dict[str, Any]:
    options: dict[str, Any] | None = getattr(current, "options", None)
    return {} if options is None else options


def warn_at_load(path: str, cause: str, remedy: str) -> None:
    """What is being loaded may differ from the original, for a reason that only a reader knows."""
    options = current_options()
    if options.get("strict"):
        raise StrictLoadError(cause, path=path, remedy=remedy)
    given = options.setdefault("warned", set())
    if (path, cause) not in given:
        given.add((path, cause))
        warning = FidelityWarning(cause, path=path, remedy=remedy)
        warnings.warn(warning, stacklevel=user_stacklevel())
