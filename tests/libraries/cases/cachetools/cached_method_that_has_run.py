"""An instance whose `cachedmethod` has been used."""

import cachetools

NEEDS = ["cachetools"]
REPORT = "https://github.com/tkem/cachetools/pull/418"


class Squares:
    def __init__(self):
        self.cache, self.calls = cachetools.LRUCache(4), 0

    @cachetools.cachedmethod(lambda self: self.cache)
    def of(self, n):
        self.calls += 1
        return n * n


value = Squares()
value.of(2)
PROBE = "result = v.of(2), v.of(3), v.calls"
