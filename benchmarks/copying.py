"""funcser.deepcopy against copy.deepcopy, and its time against depth.

python benchmarks/copying.py
"""

import copy
import dataclasses
import datetime
import platform
import time
from collections import OrderedDict, defaultdict, deque, namedtuple

import funcser

Pair = namedtuple("Pair", "left right")


class Node:
    def __init__(self, value, following=None):
        self.value, self.following = value, following


@dataclasses.dataclass(slots=True)
class Slotted:
    name: str
    items: list


@dataclasses.dataclass(frozen=True)
class Key:
    name: str
    number: int


class Stateful(Node):
    def __getstate__(self):
        return dict(vars(self))

    def __setstate__(self, state):
        vars(self).update(state)


class Hooked(Node):
    def __deepcopy__(self, memo):
        return Hooked(copy.deepcopy(self.value, memo), copy.deepcopy(self.following, memo))


def tree(depth):
    return Node([tree(depth - 1), tree(depth - 1)] if depth else 1.5)


def workloads(count=1000):
    numbers = range(count)
    return {
        "three numbers": [1, 2, 3],
        "one small dict": {"name": "a", "sizes": [1, 2], "options": {"fast": True}},
        "one instance": Node(1, [2]),
        "floats": [float(i) for i in numbers],
        "records": [{"id": i, "tags": ["a", "b"], "at": (i, 2.0)} for i in numbers],
        "nested lists": [[[i], []] for i in numbers],
        "sets": [{i, str(i)} for i in numbers],
        "instances": [Node(i, [i]) for i in numbers],
        "tree of instances": tree(9),
        "slots": [Slotted("a", [i]) for i in numbers],
        "instances as keys": {Key("a", i): i for i in numbers},
        "namedtuples": [Pair(i, [i]) for i in numbers],
        "OrderedDicts": [OrderedDict(a=i, b=[i]) for i in numbers],
        "deques and defaultdicts": [deque([defaultdict(list, a=[i])]) for i in numbers],
        "dates": [datetime.date.fromordinal(i + 1) for i in numbers],
        "__setstate__": [Stateful(i, [i]) for i in numbers],
        "__deepcopy__, of data": [Hooked(i, [i]) for i in numbers],
        "__deepcopy__, of instances": [Hooked(i, Node(i)) for i in numbers],
    }


def seconds(function, value, repeats):
    start = time.process_time()
    for _ in range(repeats):
        function(value)
    return (time.process_time() - start) / repeats


def compare(value):
    """The best of several rounds, taken in turn so that both meet the same noise."""
    repeats = max(1, int(0.004 / max(seconds(copy.deepcopy, value, 2), 1e-6)))
    rounds = [
        (seconds(funcser.deepcopy, value, repeats), seconds(copy.deepcopy, value, repeats))
        for _ in range(9)
    ]
    return map(min, zip(*rounds, strict=True))


def chain(link, depth):
    head = None
    for _ in range(depth):
        head = link(head)
    return head


def main():
    print(f"Python {platform.python_version()}, {platform.machine()}; CPU time")
    print(f"{'':28}{'funcser µs':>12}{'copy µs':>12}{'ratio':>8}")
    for name, value in workloads().items():
        ours, theirs = compare(value)
        print(f"{name:28}{ours * 1e6:12.1f}{theirs * 1e6:12.1f}{ours / theirs:8.2f}")
    links = {
        "linked instances": (lambda rest: Node(0, rest), (1_000, 10_000, 100_000)),
        "nested lists": (lambda rest: [rest], (1_000, 10_000, 100_000)),
        "chained closures": (lambda rest: lambda: rest, (100, 1_000, 10_000)),
    }
    print("\nµs for each level, by depth")
    for name, (link, depths) in links.items():
        cells = []
        for depth in depths:
            head = chain(link, depth)
            best = min(seconds(funcser.deepcopy, head, 1) for _ in range(3))
            cells.append(f"{depth:>9,}: {best / depth * 1e6:5.2f}")
        print(f"{name:20}", *cells)


if __name__ == "__main__":
    main()
