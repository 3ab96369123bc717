"""Run a copy on a stack of generators, so that its depth costs no Python frames.

A handler takes the copier and `obj`, and leaves the copy in the memo; leaving nothing there
means that `obj` is shared. One that needs other objects copied returns a task: a generator
that yields each of them, and finds its copy in the memo when it is resumed.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from .endless import EndlessGuard
from .errors import CopyError, Trail
from .options import NO_OPTIONS

Task = Iterator[Any]
Handler = Callable[["Copier", Any], Task | None]

ATOMS = frozenset((type(None), bool, int, float, complex, str, bytes, CodeType, range))
are_atoms = ATOMS.issuperset

_SHALLOW, _UNCHECKED_DEPTH = 2_000, 250_000
_MOST_REENTRIES = 100


class Job:
    """Yielded by a task to run another, which may wait for an object that is being made."""

    __slots__ = ("task",)

    def __init__(self, task: Task) -> None:
        self.task = task


class Copier:
    """The state of one call. All but the essentials is made on demand: most copies are small."""

    options = NO_OPTIONS
    has_outer_memo = False
    nesting = 0
    trail: Trail | None = None
    tables: dict[str, Any] | None = None
    unmade: dict[int, list[Any]] | None = None
    last_actions: list[Callable[[], object]] | None = None
    stack: list[Task]
    # Built-in classes have their handlers here, and the others theirs by id.
    exact: dict[type, Handler]
    handlers: dict[int, Handler]

    def __init__(self, root: object, memo: dict[Any, Any], kept: list[Any]) -> None:
        self.root, self.memo, self.kept = root, memo, kept

    def classify(self, cls: type) -> Handler:
        raise NotImplementedError

    def table(self, name: str) -> dict[Any, Any]:
        """Memory that lasts for this call."""
        if self.tables is None:
            self.tables = {}
        found: dict[Any, Any] | None = self.tables.get(name)
        if found is None:
            found = self.tables[name] = {}
        return found

    def at_end(self, action: Callable[[], object]) -> None:
        """Run `action` once every object has all its parts."""
        if self.last_actions is None:
            self.last_actions = []
        self.last_actions.append(action)

    def run(self, start: object) -> Any:
        memo, exact, kept = self.memo, self.exact, self.kept
        stack: list[Task] = []
        self.stack, limit = stack, _SHALLOW
        task: Task = iter((start,))
        try:
            while True:
                for obj in task:
                    if id(obj) not in memo:
                        kept.append(obj)  # Its id must not pass to another object.
                        cls = type(obj)
                        handler = exact.get(cls) or self.handlers.get(id(cls)) or self.classify(cls)
                        inner = handler(self, obj)
                        if inner is not None:
                            stack.append(task)
                            task = inner
                            if len(stack) > limit:
                                limit = self._go_deeper(obj)
                            break
                else:
                    if not stack:
                        return memo.get(id(start), start)
                    task = stack.pop()
        except Exception as error:
            self.trail = Trail.extend(self.trail, error, [*stack, task])
            raise

    def _go_deeper(self, obj: object) -> int:
        # The collector would walk all the suspended tasks again and again, and free none.
        if gc.isenabled():
            self.table("paused")[gc] = True
            gc.disable()
        if len(self.stack) > _UNCHECKED_DEPTH:
            self.check_depth("tasks", len(self.stack), obj)
        return _UNCHECKED_DEPTH

    def close(self) -> None:
        if self.table("paused"):
            gc.enable()
        # Tasks refer to the copier, and a cycle would keep the copy alive.
        self.tables = self.last_actions = None

    def check_depth(self, measure: str, depth: int, obj: object) -> None:
        guards = self.table("guards")
        if measure not in guards:
            guards[measure] = EndlessGuard()
        guards[measure].check(depth, obj)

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
        stack, jobs = self.stack, self.table("jobs")
        for height in range(len(stack) - 1, entry[1] - 1 if entry[0] is stack else -1, -1):
            if id(stack[height]) in jobs:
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


def run_job(copier: Copier, job: Job) -> Task:
    copier.table("jobs")[id(job.task)] = job
    return job.task


def share(copier: Copier, obj: object) -> None:
    return None


def assign(copier: Copier, setter: Callable[[Any, Any], object], key: Any, value: Any) -> Task:
    """Call `setter` with `key` and the copy of `value`."""
    yield value
    setter(key, copier.memo.get(id(value), value))


def copy_each(copier: Copier, items: Any, copies: list[Any]) -> Task:
    found = copier.memo.get
    for item in items:
        if type(item) not in ATOMS:
            yield item
            item = found(id(item), item)
        copies.append(item)


def copy_values(copier: Copier, source: dict[Any, Any], target: dict[Any, Any]) -> Task:
    """Fill `target` with the same keys and copied values."""
    found = copier.memo.get
    for key, value in source.items():
        if type(value) not in ATOMS:
            yield value
            value = found(id(value), value)
        target[key] = value
