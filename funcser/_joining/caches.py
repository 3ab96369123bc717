"""A result in a kept `lru_cache` may hold a global of the task that computed it.

The next task gets that very object in place of its copy. If the two differ, the cache is emptied.
"""

from __future__ import annotations

from typing import Any

from .._rebuild.arrival import Arrival
from .._rebuild.caches import Kept, objects_in
from .graph import Graph
from .pairing import Pairing


def join_caches(root: Any, caches: list[tuple[Kept, Any, Any]]) -> Any:
    """Each cache comes with its function from this load, and from the one before."""
    pairing, graph = Pairing(compares_globals=True), Graph(Arrival((), 0))
    own = {}
    for kept, function, earlier in caches:
        pairing.add(function, earlier)
        for key, (copy, theirs) in pairing.pairs.items():
            if id(theirs) in kept.shared and pairing.own(copy) is theirs:
                own[key] = theirs
    if own:
        root = graph.replace(graph.reach([root], bool), own).get(id(root), root)
    for kept, function, _ in caches:
        if not kept.shared.keys() <= objects_in(function).keys():
            kept.wrapper.cache_clear()
            kept.shared.clear()
    return root
