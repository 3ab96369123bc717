"""Walk the saved and the live graph side by side, and decide what becomes of each object.

Nothing live is changed here. The walk is breadth first, so that an object which is reached by
several paths is matched by its shortest.
"""

from __future__ import annotations

import functools
import io
import os
from collections import deque
from collections.abc import Callable
from typing import Any

from .._policy.engine import describe
from .._rebuild.checkpoints import StateOnly
from .._registry import registrations
from . import arrays, graph, plans, shapes
from .code_pairing import CODE, CodePairing
from .definitions import label
from .matching import Changes, Matching
from .paths import Path
from .shapes import Contents, Kind
from .states import Load

_FILLED_WHOLESALE = ("pandas", "polars", "scipy", "xarray")
_LISTED_ITEMS = 1000
_COLLECTIONS = (Kind.LIST, Kind.DICT, Kind.SET)


class Pairing:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.changes, self.kinds = matching, Changes(), matching.kinds
        self.code = CodePairing(self)
        self._work: deque[Callable[[], object]] = deque()
        self._orphans: list[tuple[Any, Path]] = []
        self._searched: dict[int, Any] = {}

    def later(self, work: Callable[..., object], *arguments: object) -> None:
        self._work.append(functools.partial(work, *arguments))

    def finish(self) -> None:
        while self._work or self._orphans:
            if self._work:
                self._work.popleft()()
            else:
                self._search_orphan(*self._orphans.pop())

    def root(self, saved: Any, live: Any, path: Path) -> Any:
        """Like `place`, but the program holds a root itself, so a mutable one must be filled."""
        matching, kind = self.matching, self.kinds(live)
        if saved is None or not (kind in shapes.FILLABLE or matching.savers(live)):
            return self.place(saved, live, path)
        self.changes.matched.append(path)
        if matching.live.get(id(saved)) is live and id(live) in matching.claimed:
            return live
        if id(live) in matching.claimed:
            why = "it is the same live object as another root, but the two were saved apart"
            self.changes.problems.append((path, why))
        elif self._fits(saved, live, path, is_root=True):
            first = matching.live.get(id(saved))
            self._claim(saved, live, path)
            if first is not None:
                matching.live[id(saved)] = first
            return saved if kind is Kind.PLAN else live
        elif kind is Kind.ARRAY and self.kinds(saved) is kind:
            why = arrays.misfit(saved, live) or "the live array cannot be written to"
            self.changes.problems.append((path, why))
        else:
            why = f"a {describe(saved)} was saved, and the live root is a {describe(live)}"
            self.changes.problems.append((path, why))
        return self.adopt(saved, path)

    def place(self, saved: Any, live: Any, path: Path) -> Any:
        """What a place is to hold, that held `saved` and now holds `live`."""
        matching, kind = self.matching, self.kinds(saved)
        self.changes.matched.append(path)
        if kind is Kind.ATOM:
            return saved
        if kind in CODE and self.kinds(live) in CODE:
            return self.code.place(saved, live, path)
        if id(saved) in matching.live or id(saved) in matching.twins:
            return saved
        if matching.keeps_live_code and {kind, self.kinds(live)} == {Kind.FUNCTION, Kind.PARTIAL}:
            self.changes.code_changed[str(path)] = None
            return matching.keep(live)
        if saved is live and id(saved) not in matching.states:
            return matching.keep(live)
        # A place that starts out holding DEFAULTS must not overwrite them with what came later.
        is_free = id(live) not in matching.claimed and matching.named.get(id(live), saved) is saved
        if is_free and self._fits(saved, live, path):
            self._claim(saved, live, path)
            return saved
        return self.adopt(saved, path)

    def adopt(self, saved: Any, path: Path) -> Any:
        """`saved` has no live counterpart here, though what it holds may have."""
        if self.kinds(saved) is not Kind.ATOM:
            self._orphans.append((saved, path))
        return saved

    def _fits(self, saved: Any, live: Any, path: Path, is_root: bool = False) -> bool:
        kind, state = self.kinds(saved), self.matching.states.get(id(saved))
        if state is not None:
            saver = self.matching.savers(live)
            if saver is not None and saver.name == state[0]:
                return is_root or type(saved) is StateOnly or _is_alike(saved, live)
            if type(saved) is StateOnly or kind is not Kind.INSTANCE:
                return False
        if kind is not self.kinds(live):
            return False
        if kind is Kind.ARRAY:
            return self._array_fits(saved, live, path, is_root)
        if isinstance(saved, deque) and len(saved) > (getattr(live, "maxlen", None) or len(saved)):
            return False
        if kind is Kind.BYTES:
            return getattr(saved, "typecode", None) == getattr(live, "typecode", None)
        if kind is Kind.METHOD:
            return bool(saved.__func__.__name__ == live.__func__.__name__)
        if kind in (Kind.OPAQUE, Kind.MEMBER, Kind.MODULE):
            return False
        if kind is Kind.RESOURCE:
            return type(saved) is type(live) and _name(saved) == _name(live)
        if is_root:
            is_users = shapes.is_users(type(saved)) and shapes.is_users(type(live))
            return kind in _COLLECTIONS or is_users or _is_alike(saved, live)
        return _is_alike(saved, live)

    def _array_fits(self, saved: Any, live: Any, path: Path, is_root: bool) -> bool:
        why = arrays.misfit(saved, live)
        if why is None:
            return not arrays.is_lazy(saved) and (
                arrays.is_writable(live) or (not arrays.is_lazy(live) and arrays.equal(saved, live))
            )
        if not (is_root or arrays.is_placeholder(live)):
            self.changes.problems.append((path, why))
        return False

    def _claim(self, saved: Any, live: Any, path: Path) -> None:
        matching, changes, kind = self.matching, self.changes, self.kinds(live)
        state, saver = matching.states.get(id(saved)), matching.savers(live)
        if kind in shapes.IMMUTABLE and not (state and saver):
            matching.twins[id(saved)] = live, shapes.read(saved, kind)
            matching.kept.append(saved)
            self.code.instance(saved, live, path, is_filled=False)
            self.later(self._pair_twins, saved, live, kind, path)
            return
        matching.assign(saved, live)
        matching.claimed.add(id(live))
        if state and saver:
            self._load(saved, Load(live, saver, state[1], path), state[2])
        elif kind is Kind.ARRAY:
            changes.arrays.append((saved, live, path))
            for edge in graph.edges(saved, kind):
                self.adopt(edge[2], path)
        elif kind is Kind.BYTES:
            changes.buffers.append((saved, live))
        elif kind is Kind.RESOURCE and _is_reopened_log(saved, live):
            changes.spare_files.append(saved)
        elif kind is Kind.PLAN:
            changes.plans.append((saved, live))
            self.later(self._pair_ends, saved, live, path)
        elif kind in shapes.MUTABLE:
            self.code.instance(saved, live, path, is_filled=True)
            self.later(self._fill, saved, live, kind, path)

    def _load(self, saved: Any, load: Load, routes: list[Any]) -> None:
        changes = self.changes
        changes.loads.append(load)
        changes.problems += load.problems()
        changes.matched += load.matched
        changes.unused += load.unused
        changes.missing += load.missing
        if type(saved) is not StateOnly:
            self.code.instance(saved, load.live, load.path, is_filled=True)
        else:
            self.code.unstored_classes.update(map(label, type(load.live).__mro__))
        for route, held in routes:
            live = graph.follow(load.live, route, self.kinds)
            if live is not None:
                self.matching.aliases.setdefault(id(held), live)
                self.later(self.code.within, held, load, route)

    def _pair_ends(self, saved: Any, live: Any, path: Path) -> None:
        names = ("input_array", "output_array")
        for name, old, new in zip(names, plans.ends(saved), plans.ends(live), strict=True):
            # The program's own names for the arrays say better which is which.
            self.matching.aliases.setdefault(id(old), new)
            self.adopt(old, path.attribute(name))

    def _pair_twins(self, saved: Any, live: Any, kind: Kind, path: Path) -> None:
        self.matching.twins[id(saved)] = live, self._paired_contents(saved, live, kind, path)

    def _fill(self, saved: Any, live: Any, kind: Kind, path: Path) -> None:
        if kind is Kind.INSTANCE and str(type(live).__module__).startswith(_FILLED_WHOLESALE):
            # Only the library knows which of its parts are shared, or derived from others.
            contents = shapes.read(saved, kind)
            for name, value in contents.attributes.items():
                self.adopt(value, path.attribute(name))
        else:
            contents = self._paired_contents(saved, live, kind, path)
        self.changes.fills.append((live, kind, contents))

    def _paired_contents(self, saved: Any, live: Any, kind: Kind, path: Path) -> Contents:
        old, new = shapes.read(saved, kind), shapes.read(live, kind)
        attributes = self._paired_attributes(old.attributes, new.attributes, type(live), path)
        for key in () if shapes.all_atoms(old.keys) else old.keys:
            self.adopt(key, path)
        if kind is Kind.DICT:
            items = self._paired_values(old, new, path)
        else:
            items = self._paired_items(old.items, new.items, path)
        return Contents(old.keys, items, attributes)

    def _paired_attributes(
        self, old: dict[str, Any], new: dict[str, Any], cls: type, path: Path
    ) -> dict[str, Any]:
        drops_some = bool(new) and shapes.has_pickle_hooks(cls)
        paired = {}
        for name, value in old.items():
            live = new.get(name)
            if value is None and drops_some and self._is_handle(live):
                paired[name] = self.matching.keep(live)
            else:
                paired[name] = self.place(value, live, path.attribute(name))
        for name, live in new.items():
            is_cache = isinstance(getattr(cls, name, None), functools.cached_property)
            if name not in old and not is_cache:
                paired[name] = self.matching.keep(live)
                if not drops_some:
                    self.changes.missing.append(path.attribute(name))
        return paired

    def _is_handle(self, live: Any) -> bool:
        """Whether `__getstate__` would have put None for it because it cannot be pickled."""
        if self.kinds(live) in (Kind.RESOURCE, Kind.PLAN, Kind.FUNCTION):
            return True
        try:
            return self.kinds(live) is Kind.OPAQUE and not live.__reduce_ex__(5)
        except Exception:
            return True

    def _paired_items(self, old: list[Any], new: list[Any], path: Path) -> list[Any]:
        if not shapes.all_atoms(new[len(old) :]):
            for index in range(len(old), len(new)):
                self._note_dropped(new[index], path.item(index))
        if shapes.all_atoms(old):
            return old
        items = list(old)
        for index, value in enumerate(old):
            if self.kinds(value) is not Kind.ATOM:
                live = new[index] if index < len(new) else None
                items[index] = self.place(value, live, path.item(index))
        return items

    def _paired_values(self, old: Contents, new: Contents, path: Path) -> list[Any]:
        is_plain = shapes.all_atoms(old.items) and shapes.all_atoms(new.items)
        if is_plain and len(old.items) > _LISTED_ITEMS:
            return old.items
        left = dict(zip(new.keys, new.items, strict=True))
        items = []
        for key, value in zip(old.keys, old.items, strict=True):
            live = left.pop(self.code.live_key(key), None) if left else None
            items.append(self.place(value, live, path.item(key)))
        for key, live in left.items():
            self._note_dropped(live, path.item(key))
        return items

    def _note_dropped(self, live: Any, path: Path) -> None:
        if self.kinds(live) is Kind.ARRAY or self.matching.savers(live):
            self.changes.missing.append(path)

    def _search_orphan(self, saved: Any, path: Path) -> None:
        matching, kind = self.matching, self.kinds(saved)
        if any(id(saved) in each for each in (matching.live, matching.twins, self._searched)):
            return
        self._searched[id(saved)] = saved
        alias = matching.aliases.get(id(saved))
        if kind is Kind.MODULE and id(saved) in matching.states:
            alias = saved
        is_free = alias is not None and kind not in CODE and id(alias) not in matching.claimed
        if is_free and self._fits(saved, alias, path):
            self._claim(saved, alias, path)
        elif id(saved) in registrations:
            matching.keep(saved)
        elif type(saved) is StateOnly:
            self.changes.unused.append(path)
        elif kind in (Kind.FUNCTION, Kind.CLASS):
            self.code.orphan(saved, path)
        else:
            self._orphans += [(e[2], graph.step(path, e)) for e in graph.edges(saved, kind)]
            self._orphans.append((type(saved), path))


def _is_alike(saved: object, live: object) -> bool:
    return type(saved).__name__ == type(live).__name__


def _is_reopened_log(saved: Any, live: Any) -> bool:
    is_file = isinstance(saved, io.IOBase) and str(getattr(saved, "mode", "")).startswith("a")
    return is_file and saved is not live and id(saved) not in registrations


def _name(resource: object) -> object:
    name = getattr(resource, "name", None)
    is_path = isinstance(resource, io.IOBase) and isinstance(name, str | os.PathLike)
    return os.path.abspath(name) if is_path else name  # type: ignore[arg-type]
