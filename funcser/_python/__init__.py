"""Every fact that depends on Python's version, and every reach into CPython's private parts."""

import gc
import sys

# For walks that only need to reach everything, in any order.
referents = gc.get_referents
all_objects = gc.get_objects
_OWN_REFERENCES = next(map(sys.getrefcount, [object()]))


def holders_of(objects: list[object]) -> list[int]:
    """For each, how many references to it there are, beside the one in this list."""
    return [count - _OWN_REFERENCES for count in map(sys.getrefcount, objects)]
