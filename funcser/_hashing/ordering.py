"""Write a graph out in an order that owes nothing to addresses or hash seeds.

Only the members of sets lack an order. Colour refinement tells them apart by all that they
hold and all that holds them. Those that stay alike are probed, one at a time, for how the rest
look from there; any that still cannot be told apart are taken to be interchangeable.
The whole graph is written in the end, so a poor order could never make two graphs agree.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter

from .._code.digests import digest_of
from .graph import Node

# How many edges the probes of one colour may follow between them, and each at the least.
_PROBE_BUDGET, _SMALLEST_PROBE = 200_000, 32

# Each split that a refinement made: the old colour, what its nodes heard, and those nodes.
Splits = list[tuple[int, tuple[tuple[int, int], ...], list[Node]]]


def digest_graph(root: Node, nodes: list[Node]) -> str:
    colouring = None
    order, numbers = [root], {root: 0}
    written: list[bytes | int] = []
    for node in order:
        edges = node.edges
        is_set = not node.ordered and len(edges) > 1
        if is_set:
            colouring = colouring or _Colouring(nodes)
            edges = colouring.arrange(edges)
        written.append(node.label)
        for target in edges:
            if target not in numbers:
                numbers[target] = len(order)
                order.append(target)
            written.append(numbers[target])
    return digest_of(written).hex()


class _Colouring:
    """Gives two nodes one colour for as long as nothing tells them apart."""

    def __init__(self, nodes: list[Node]) -> None:
        ranks = {label: rank for rank, label in enumerate(sorted({node.label for node in nodes}))}
        self._colours = {node: ranks[node.label] for node in nodes}
        counts = Counter(self._colours.values())
        self._sizes = [counts[rank] for rank in range(len(ranks))]
        self._neighbours: dict[Node, list[tuple[Node, int]]] = {node: [] for node in nodes}
        for node in nodes:
            for position, target in enumerate(node.edges, 1):
                role = position if node.ordered else 1
                self._neighbours[node].append((target, role))
                self._neighbours[target].append((node, -role))
        self._refine(nodes)

    def arrange(self, members: list[Node]) -> list[Node]:
        colours, arranged, probed = self._colours, [], set()
        heap = [(colours[node], position) for position, node in enumerate(members)]
        heapq.heapify(heap)
        while heap:
            colour, position = heap[0]
            node = members[position]
            if colours[node] != colour:  # A new colour is always higher than all the old ones.
                heapq.heapreplace(heap, (colours[node], position))
            elif self._sizes[colour] > 1 and colour not in probed:
                probed.add(colour)
                tied = []
                while heap and heap[0][0] == colour:
                    tied.append(heapq.heappop(heap))
                self._probe({members[p] for _, p in tied if colours[members[p]] == colour})
                for entry in tied:
                    heapq.heappush(heap, entry)
            else:
                if self._sizes[colour] > 1:
                    self._recolour([node])
                    self._refine([node])
                arranged.append(members[heapq.heappop(heap)[1]])
        return arranged

    def _probe(self, alike: set[Node]) -> None:
        """Part nodes that refinement cannot, such as those on cycles of different lengths."""
        budget = max(_PROBE_BUDGET // len(alike), _SMALLEST_PROBE)
        views: dict[bytes, list[Node]] = {}
        for node in alike if len(alike) > 1 else ():
            splits: Splits = [(self._colours[node], (), [node])]
            self._recolour([node])
            splits += self._refine([node], budget)
            view = digest_of([(old, heard, len(group)) for old, heard, group in splits])
            views.setdefault(view, []).append(node)
            for old, _, group in reversed(splits):
                self._colours.update(dict.fromkeys(group, old))
                self._sizes[old] += len(group)
                self._sizes.pop()
        parted = [views[view] for view in sorted(views)[1:]]
        for group in parted:
            self._recolour(group)
        self._refine([node for group in parted for node in group])

    def _recolour(self, group: list[Node]) -> None:
        self._sizes[self._colours[group[0]]] -= len(group)
        self._colours.update(dict.fromkeys(group, len(self._sizes)))
        self._sizes.append(len(group))

    def _refine(self, changed: list[Node], budget: float = math.inf) -> Splits:
        colours, sizes = self._colours, self._sizes
        splits: Splits = []
        while changed and budget > 0:
            news: dict[Node, list[tuple[int, int]]] = {}
            for node in changed:
                budget -= len(self._neighbours[node])
                for neighbour, role in self._neighbours[node]:
                    if sizes[colours[neighbour]] > 1:
                        news.setdefault(neighbour, []).append((colours[node], role))
            groups: dict[tuple[int, tuple[tuple[int, int], ...]], list[Node]] = {}
            for node, heard in news.items():
                groups.setdefault((colours[node], tuple(sorted(heard))), []).append(node)
            changed = []
            # Smallest first, so that the largest part of a colour keeps it and costs nothing.
            for key in sorted(groups, key=lambda key: (len(groups[key]), key)):
                if len(groups[key]) < sizes[key[0]]:
                    self._recolour(groups[key])
                    changed += groups[key]
                    splits.append((*key, groups[key]))
        return splits
