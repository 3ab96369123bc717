"""Every fact that depends on Python's version, and every reach into CPython's private parts."""

import gc

# For walks that only need to reach everything, in any order.
referents = gc.get_referents
all_objects = gc.get_objects
