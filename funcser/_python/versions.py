"""What differs between the supported Pythons. Other modules ask here, and compare no versions."""

from __future__ import annotations

import builtins
import sys
import types

from .._types import Any

MINORS = range(10, 16)
SUPPORTED = [(3, minor) for minor in MINORS]
VERSION_INFO = sys.version_info
MINOR = VERSION_INFO[1]
PYTHON = "{}.{}.{}".format(*sys.version_info)

# The minor version that brought each change. A reader compares these with a payload's writer too.
SINCE = {
    "qualified code": 11,  # co_qualname, co_positions, co_exceptiontable and RESUME
    "flagged globals": 11,  # LOAD_GLOBAL keeps a flag in its lowest bit
    "imports change method calls": 11,
    "sorted marshal sets": 11,
    "enum boundaries": 11,
    "flagged attributes": 12,  # LOAD_ATTR does the work of LOAD_METHOD
    "inlined comprehensions": 12,
    # 3.11 has them, but its first releases match them wrongly.
    "possessive patterns": 12,
    "type parameters": 12,
    "guarded C stack": 12,  # Before, only the recursion limit keeps C code from overflowing it.
    "dataclasses compare by field": 13,
    "dedented docstrings": 13,
    "static attributes": 13,  # Older typing takes __static_attributes__ for a protocol's member.
    "type parameter defaults": 13,
    "lazy annotations": 14,
    "slice constants": 14,
    "deepcopy skips the memo": 14,  # for functions, properties and weak references
    "variadic variance": 15,  # A TypeVarTuple takes a TypeVar's options.
}
HAS = {change: minor <= MINOR for change, minor in SINCE.items()}

# Built-in types that only some versions have, each in a tuple that is empty on the others.
FROZEN_DICT: tuple[Any, ...] = (vars(builtins)["frozendict"],) if MINOR >= 15 else ()
LAZY_IMPORT: tuple[Any, ...] = (vars(types)["LazyImportType"],) if MINOR >= 15 else ()

# Attributes that a later Python's methods read, with the values that its constructor gives.
GAINED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "argparse.Action": {"deprecated": False},
    "argparse.ArgumentParser": {"suggest_on_error": False, "color": False},
    "asyncio.queues.Queue": {"_is_shutdown": False},
    "asyncio.mixins._LoopBoundMixin": {},
    "logging.LogRecord": {"taskName": None},
    "logging.LoggerAdapter": {"merge_extra": False},
    "queue.Queue": {"is_shutdown": False},
    "unittest.mock._patch": {"is_started": False},
}
