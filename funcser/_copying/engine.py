"""Run a copy on a stack of generators, so that its depth costs no Python frames.

A kind's `copy` takes the copier and `obj`, and leaves the copy in the memo; leaving nothing there
means that `obj` is shared. One that needs other objects copied returns a task: a generator
that yields each of them, and finds its copy in the memo when it is resumed.
"""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from .._kinds.kind import Copy, Memory, Task, on_demand
from .._python import all_objects
from .errors import CopyError, Trail
from .options import NO_OPTIONS

_SHALLOW, _UNCHECKED_DEPTH = 2_000, 250_000
_MOST_REENTRIES = 100


class Job:
    """Yielded by a task to run another, which may wait for an object that is being made."""

    __slots__ = ("task",)

    def __init__(self, task: Task) -> None:
        self.task = task


_LONGEST_RUN = 10_000
_CONTAINERS = (tuple, list, dict, set, frozenset)


class EndlessGuard:
    """A real path keeps meeting objects that existed before the guard did."""

    def __init__(self) -> None:
        self._existing = set(map(id, all_objects()))
        self._limit = _LONGEST_RUN + gc.get_freeze_count()
        # For each object on the path: its depth, and how many new ones end with it.
        self._path = [(-1, 0)]

    def check(self, depth: int, obj: object) -> None:
        if type(obj) in _CONTAINERS:
            return  # The collector does not list them all.
        path = self._path
        while path[-1][0] >= depth:
            path.pop()
        run = 0 if id(obj) in self._existing else path[-1][1] + 1
        path.append((depth, run))
        if run > self._limit:
            raise CopyError(
                "copying it keeps leading to new objects.",
                remedy="Check its __deepcopy__, __reduce__, __getstate__ and __getattr__.",
            )


class Engine:
    """The state of one call. All but the essentials is made on demand: most copies are small."""

    options = NO_OPTIONS
    has_outer_memo = False
    nesting = 0
    trail: Trail | None = None
    unmade: dict[int, list[Any]] | None = None
    last_actions: list[Callable[[], object]] | None = None
    has_paused_collector = False
    # What the kinds remember, each under a class of its own.
    memory: Memory = on_demand(Memory)
    guards: dict[str, EndlessGuard] = on_demand(lambda: defaultdict(EndlessGuard))
    # Each task that is waiting, with the object that it copies.
    stack: list[tuple[Task, object]]
    # Built-in classes have their handlers here, and the others theirs by id.
    exact: dict[type, Copy]
    handlers: dict[int, Copy]

    def __init__(self, root: object, memo: dict[Any, Any], kept: list[Any]) -> None:
        self.root, self.memo, self.kept = root, memo, kept

    def classify(self, cls: type) -> Copy:
        raise NotImplementedError

    def at_end(self, action: Callable[[], object]) -> None:
        """Run `action` once every object has all its parts."""
        if self.last_actions is None:
            self.last_actions = []
        self.last_actions.append(action)

    def run(self: Any, start: object) -> Any:
        memo, exact, kept = self.memo, self.exact, self.kept
        stack: list[tuple[Task, object]] = []
        self.stack, limit = stack, _SHALLOW
        task: Task = iter((start,))
        owner: object = start
        try:
            while True:
                for obj in task:
                    if id(obj) not in memo:
                        kept.append(obj)  # Its id must not pass to another object.
                        cls = type(obj)
                        handler = exact.get(cls) or self.handlers.get(id(cls)) or self.classify(cls)
                        try:
                            inner = handler(self, obj)
                        except Exception:
                            stack.append((task, owner))
                            owner = obj
                            raise
                        if inner is not None:
                            stack.append((task, owner))
                            task, owner = inner, obj
                            if len(stack) > limit:
                                limit = self._go_deeper(obj)
                            break
                else:
                    if not stack:
                        return memo.get(id(start), start)
                    task, owner = stack.pop()
        except Exception as error:
            owners = [*(each for _, each in stack), owner]
            self.trail = Trail.extend(self.trail, error, [o for o in owners if type(o) is not Job])
            raise

    def _go_deeper(self, obj: object) -> int:
        # The collector would walk all the suspended tasks again and again, and free none.
        if gc.isenabled():
            self.has_paused_collector = True
            gc.disable()
        if len(self.stack) > _UNCHECKED_DEPTH:
            self.guards["tasks"].check(len(self.stack), obj)
        return _UNCHECKED_DEPTH

    def begin(self, obj: object) -> bool:
        """Note that the copy of `obj` will exist only after those of its parts.

        If one of these parts has led back to `obj` through a function, the work on that function
        is set aside until `finish`, and the answer is False: the calling task must return.
        """
        unmade = self.unmade
        if unmade is None:
            unmade = self.unmade = {}
        entry = unmade.get(id(obj))
        if entry is None:
            # Where it began, how often it has begun again, and the tasks that wait for it.
            unmade[id(obj)] = [self.stack, len(self.stack), 0, ()]
            return True
        stack = self.stack
        for height in range(len(stack) - 1, entry[1] - 1 if entry[0] is stack else -1, -1):
            if type(stack[height][1]) is Job:
                entry[3] += tuple(stack[height:])
                del stack[height:]
                return False
        entry[2] += 1
        if entry[2] > _MOST_REENTRIES:
            raise CopyError(
                "its copy is made from parts that need that same copy.",
                remedy="Have __deepcopy__ put the copy in the memo first, or __reduce__ pass "
                "these parts as state.",
            )
        return True

    def finish(self, obj: object) -> None:
        entry = self.unmade.pop(id(obj), None) if self.unmade else None
        if entry is not None and entry[3]:
            self.stack += entry[3]

    def is_unmade(self, obj: object) -> bool:
        return self.unmade is not None and id(obj) in self.unmade and id(obj) not in self.memo
