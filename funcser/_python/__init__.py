"""Every fact that depends on Python's version, and every reach into CPython's private parts."""

import gc
import sys
from collections.abc import Callable

from .._types import Any


def _referents_past_asyncio(*objects: object) -> list[Any]:
    """`_asyncio` shows freed objects. Touching one frees it twice, and the collector then hangs."""
    module = sys.modules.get("_asyncio")
    if module is None or id(module) not in map(id, objects):
        return gc.get_referents(*objects)
    return [*gc.get_referents(*(each for each in objects if each is not module)), vars(module)]


# For walks that only need to reach everything, in any order.
referents = (
    _referents_past_asyncio if (3, 12) <= sys.version_info < (3, 12, 6) else gc.get_referents
)
all_objects = gc.get_objects
_OWN_REFERENCES = next(map(sys.getrefcount, [object()]))


def holders_of(objects: list[object]) -> list[int]:
    """For each, how many references to it there are, beside the one in this list."""
    return [count - _OWN_REFERENCES for count in map(sys.getrefcount, objects)]


def reachable(
    roots: list[Any], keeps: Callable[[Any], object] = id, most: int = sys.maxsize
) -> dict[int, Any]:
    """By id, the roots and what they hold, if `keeps` accepts them. It stops after about `most`."""
    found: dict[int, Any] = {}
    level = roots
    while level and len(found) < most:
        new = {id(each): each for each in level if id(each) not in found and keeps(each)}
        found.update(new)
        level = referents(*new.values())
    return found
