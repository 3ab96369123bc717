"""The functions that streams call. `_wire` has their frozen names."""

from _thread import _local

# The load in progress. Its `options` has "map_location", "placeholders" and "strict", or is None.
# While a checkpoint is restored, it also has a `stage`.
current = _local()
