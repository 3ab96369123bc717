"""The state that a saver gives: copy it, check it against a live object, and load it."""

from __future__ import annotations

import copy
import functools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._kinds.arrays import array_kind
from .._kinds.savers import Saver, unwrapped_name
from .._kinds.storage import Role, all_atoms
from .._python.frames import raise_if_interruption
from .paths import Path, Patterns

_NO_STATE = object()
_MAPPINGS = (dict, OrderedDict, defaultdict)
_SEQUENCES = (list, deque)


def copied(state: Any, convert: Callable[[Any], Any], memo: dict[int, Any]) -> Any:
    """New containers, around what `convert` makes of everything else."""
    pending: list[Any] = []

    def visit(value: Any) -> Any:
        kind = type(value)
        if kind is tuple:
            return value if all_atoms(value) else tuple(map(visit, value))
        if kind not in (*_MAPPINGS, *_SEQUENCES, set):
            return convert(value)
        if id(value) not in memo:
            memo[id(value)] = copy.copy(value)
            pending.append(memo[id(value)])
        return memo[id(value)]

    result = visit(state)
    for container in pending:
        if isinstance(container, dict):
            items = [(visit(key), visit(value)) for key, value in container.items()]
            container.clear()
            for key, value in items:
                container[key] = value
        elif not all_atoms(container):
            items = list(map(visit, container))
            container.clear()
            (container.update if type(container) is set else container.extend)(items)
    return result


def leaves(state: Any) -> list[Any]:
    found: list[Any] = []
    copied(state, lambda value: found.append(value) or value, {})  # type: ignore[func-returns-value]
    return found


def entries(state: Any, other: Any = None) -> Iterator[tuple[str, Any, Any, Any]]:
    """Each item at any depth: its dotted name, its container, its key, and `other`'s container."""
    pending, seen = [("", state, other)], set()
    for prefix, ours, theirs in pending:
        if id(ours) in seen or not issubclass(type(ours), dict | list):
            continue
        seen.add(id(ours))
        is_alike = issubclass(type(theirs), dict if isinstance(ours, dict) else list)
        keys, others = (
            each if isinstance(each, dict) else dict(enumerate(each))
            for each in (ours, theirs if is_alike else {})
        )
        for key in list({**keys, **others} if isinstance(ours, dict) else keys):
            yield f"{prefix}{key}", ours, key, others
            pending.append((f"{prefix}{key}.", keys.get(key), others.get(key)))


def path_in(path: Path, name: str) -> Path:
    for key in name.split("."):
        path = _keyed(path, int(key) if key.isdecimal() else key)
    return path


def is_covered(patterns: Patterns, path: Path, name: str) -> bool:
    return any(patterns.covers(path.attribute(n), None) for n in {name, unwrapped_name(name)})


def without(state: Any, path: Path, patterns: Patterns) -> Any:
    """The state less the entries that the patterns cover; the same object if there are none."""
    rest, is_less = copied(state, lambda leaf: leaf, {}), False
    for name, container, key, _ in entries(rest):
        if isinstance(container, dict) and is_covered(patterns, path, name):
            del container[key]
            is_less = True
    return rest if is_less else state


class Load:
    """One saved state, and the live object that is to take it."""

    def __init__(self, live: Any, saver: Saver, state: Any, path: Path) -> None:
        self.live, self.saver, self.state, self.path = live, saver, state, path
        self.matched: list[Path] = []
        self.unused: list[Path] = []
        self.missing: list[Path] = []
        # What `Saver.links` gave, and a way to find the live object for each that it located.
        self.links: Any = None
        self.find: Callable[[Any], Any] = lambda located: None
        # Whether both runs started it in one shape, so that any other is the run's own doing.
        self.starts_alike = False
        self.renamed: dict[str, str] = {}
        # By name: the extras that are put in whole or taken away, and the saved values that give
        # way to live ones.
        self.put_in: dict[str, Any] = {}
        self.overruled: dict[str, Any] = {}
        self.plan: Any = None  # The saver's own.

    def array_problems(self) -> Iterable[tuple[Path, str]]:
        """The arrays in the state that do not fit those in the same places of the live one."""
        return () if self.starts_alike else _array_problems(self.state, self.current, self.path)

    @functools.cached_property
    def current(self) -> Any:
        try:
            return self.saver.save(self.live)
        except Exception as error:
            raise_if_interruption(error)
            return _NO_STATE  # An object that has not been used yet may have none to give.

    def undoer(self) -> Callable[[], object]:
        """What puts the live object back as it is now."""
        if own := self.saver.undoer(self):
            return own
        if self.current is _NO_STATE:
            return lambda: None
        return functools.partial(self.saver.restore, self.live, copied(self.current, _detached, {}))


def _detached(value: Any) -> Any:
    if kind := array_kind(value):
        return kind.clone(value)
    return bytearray(value) if type(value) is bytearray else value


def _array_problems(state: Any, current: Any, path: Path) -> Iterator[tuple[Path, str]]:
    pending, seen = [(state, current, path)], set()
    for saved, live, place in pending:
        if id(saved) in seen:
            continue
        seen.add(id(saved))
        if (
            (old := array_kind(saved))
            and (kind := array_kind(live))
            and old.role is kind.role is Role.ARRAY
        ):
            if not kind.is_placeholder(live) and (why := kind.misfit(saved, live)):
                yield place, why
        elif isinstance(saved, dict) and isinstance(live, dict):
            pending += [(v, live[k], _keyed(place, k)) for k, v in saved.items() if k in live]
        elif all(isinstance(each, list | tuple) and not all_atoms(each) for each in (saved, live)):
            pairs = enumerate(zip(saved, live, strict=False)) if len(saved) == len(live) else ()
            pending += [(old, new, place.item(index)) for index, (old, new) in pairs]


def _keyed(path: Path, key: object) -> Path:
    return path.attribute(key) if isinstance(key, str) and key.isidentifier() else path.item(key)


def in_order(loads: list[Load]) -> list[Load]:
    """An object goes before those that it holds, in case loading it resets them."""
    by_id = {id(load.live): load for load in loads}
    holders: dict[int, list[Load]] = {}
    for load in loads:
        for value in getattr(load.live, "__dict__", {}).values():
            if id(value) in by_id:
                holders.setdefault(id(value), []).append(load)
    ordered, started = [], set()
    stack = [(load, False) for load in reversed(loads)]
    while stack:
        load, is_ready = stack.pop()
        if is_ready:
            ordered.append(load)
        elif id(load) not in started:
            started.add(id(load))
            stack += [(load, True), *((each, False) for each in holders.get(id(load.live), ()))]
    return sorted(ordered, key=lambda load: load.saver.stage)
