"""Walk the saved and the live graph side by side, and decide what becomes of each object.

Nothing live is changed here. The walk is breadth first, so that an object which is reached by
several paths is matched by its shortest.
"""

from __future__ import annotations

import functools
from collections import deque
from collections.abc import Callable
from typing import Any

from .._kinds.arrays import array_kind
from .._kinds.storage import Contents, Role, all_atoms, is_users
from .._policy.engine import describe
from .._python.frames import raise_if_interruption
from .._rebuild.checkpoints import StateOnly
from .._rebuild.options import warn_at_load
from .._registry import registrations
from . import graph
from .code_pairing import CodePairing
from .definitions import label
from .matching import Changes, Matching
from .paths import Path
from .states import Load

_LISTED_ITEMS = 1000
_NEVER_FILLED = (Role.OPAQUE, Role.MEMBER, Role.MODULE, Role.FIXED_ARRAY)
_COLLECTIONS = (Role.LIST, Role.DICT, Role.SET)


class Pairing:
    def __init__(self, matching: Matching) -> None:
        self.matching, self.changes, self.roles = matching, Changes(), matching.roles
        self.code = CodePairing(self)
        self._work: deque[Callable[[], object]] = deque()
        self._orphans: list[tuple[Any, Path]] = []
        self._searched: dict[int, Any] = {}
        self._opened: dict[int, Any] = {}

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
        matching, role = self.matching, self.roles(live)
        if saved is None or not (role in Role.FILLABLE or matching.savers(live)):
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
            return saved if role is Role.PLAN else live
        elif role is Role.ARRAY and self.roles(saved) is role:
            why = array_kind(live).misfit(saved, live) or "the live array cannot be written to"
            self.changes.problems.append((path, why))
        else:
            why = f"a {describe(saved)} was saved, and the live root is a {describe(live)}"
            self.changes.problems.append((path, why))
        return self.adopt(saved, path)

    def place(self, saved: Any, live: Any, path: Path) -> Any:
        """What a place is to hold, that held `saved` and now holds `live`."""
        matching, role = self.matching, self.roles(saved)
        self.changes.matched.append(path)
        if role is Role.ATOM:
            return saved
        if role in Role.CODE and self.roles(live) in Role.CODE:
            return self.code.place(saved, live, path)
        if role is Role.FIXED_ARRAY and graph.kind(saved) is graph.kind(live):
            return self._fixed_array(saved, live, path)
        if id(saved) in matching.live or id(saved) in matching.twins:
            return saved
        if id(saved) in matching.links and graph.kind(live).is_link:
            matching.assign(saved, live)
            return saved
        if matching.keeps_live_code and {role, self.roles(live)} == {Role.FUNCTION, Role.PARTIAL}:
            self.changes.code_changed[str(path)] = None
            return matching.keep(live)
        if saved is live and id(saved) not in matching.states:
            return matching.keep(live)
        # A place that starts out holding DEFAULTS must not overwrite them with what came later.
        is_free = id(live) not in matching.claimed and matching.named.get(id(live), saved) is saved
        if is_free and self._fits(saved, live, path):
            self._claim(saved, live, path)
            return saved
        if role is Role.OPAQUE:
            self.later(self._pair_fixed_arrays, saved, live, path)
        return self.adopt(saved, path)

    def _pair_fixed_arrays(self, saved: Any, live: Any, path: Path) -> None:
        """Those inside an object that is replaced whole are checked and placed all the same."""
        role = self.roles(saved)
        if id(saved) in self._opened or not _is_alike(saved, live):
            return
        self._opened[id(saved)] = saved
        if role is Role.FIXED_ARRAY:
            self._fixed_array(saved, live, path)
        elif role is Role.OPAQUE or role in Role.READABLE:
            present = graph.named_edges(live, self.roles(live))
            for key, edge in graph.named_edges(saved, role).items():
                if key in present:
                    step = graph.step(path, edge)
                    self.later(self._pair_fixed_arrays, edge[2], present[key][2], step)

    def _fixed_array(self, saved: Any, live: Any, path: Path) -> Any:
        kind = array_kind(live)
        if (why := kind.misfit(saved, live)) and not kind.is_placeholder(live):
            self.changes.problems.append((path, why))
        elif id(saved) not in self.matching.live:
            self.matching.assign(saved, kind.placed_like(saved, live))
        return saved

    def adopt(self, saved: Any, path: Path) -> Any:
        """`saved` has no live counterpart here, though what it holds may have."""
        if self.roles(saved) is not Role.ATOM:
            self._orphans.append((saved, path))
        return saved

    def _fits(self, saved: Any, live: Any, path: Path, is_root: bool = False) -> bool:
        role, state = self.roles(saved), self.matching.states.get(id(saved))
        if state is not None:
            saver = self.matching.savers(live)
            if saver is not None and saver.name == state[0]:
                return is_root or type(saved) is StateOnly or _is_alike(saved, live)
            if type(saved) is StateOnly or role is not Role.INSTANCE:
                return False
        if role is not self.roles(live):
            return False
        if role is Role.ARRAY:
            return self._array_fits(saved, live, path, is_root)
        if role in _NEVER_FILLED or not graph.kind(live).fits(saved, live):
            return False
        if role in (Role.BUFFER, Role.METHOD, Role.RESOURCE):
            return True
        if is_root:
            are_users = is_users(type(saved)) and is_users(type(live))
            return role in _COLLECTIONS or are_users or _is_alike(saved, live)
        return _is_alike(saved, live)

    def _array_fits(self, saved: Any, live: Any, path: Path, is_root: bool) -> bool:
        kind = array_kind(live)
        why = kind.misfit(saved, live)
        if why is None:
            return not kind.is_lazy(saved) and (kind.is_writable(live) or kind.equal(saved, live))
        if not (is_root or kind.is_placeholder(live)):
            self.changes.problems.append((path, why))
        return False

    def _claim(self, saved: Any, live: Any, path: Path) -> None:
        matching, changes, role = self.matching, self.changes, self.roles(live)
        state, saver = matching.states.get(id(saved)), matching.savers(live)
        if role in Role.IMMUTABLE and not (state and saver):
            matching.twins[id(saved)] = live, graph.read(saved)
            matching.kept.append(saved)
            self.code.instance(saved, live, path, is_filled=False)
            self.later(self._pair_twins, saved, live, role, path)
            return
        matching.assign(saved, live)
        matching.claimed.add(id(live))
        if state and saver:
            self._load(saved, Load(live, saver, state[1], path), state[2])
        elif role is Role.ARRAY:
            changes.arrays.append((saved, live, path))
            for edge in graph.edges(saved, role):
                self.adopt(edge[2], path)
        elif role is Role.BUFFER:
            changes.buffers.append((saved, live))
        elif role is Role.RESOURCE and saved is not live and id(saved) not in registrations:
            changes.spares.append(saved)
        elif role is Role.PLAN:
            changes.plans.append((saved, live))
            self.later(self._pair_ends, saved, live, path)
        elif role in Role.MUTABLE:
            self.code.instance(saved, live, path, is_filled=True)
            self.later(self._fill, saved, live, role, path)

    def _load(self, saved: Any, load: Load, routes: list[Any]) -> None:
        changes = self.changes
        changes.loads.append(load)
        changes.problems += load.saver.problems(load)
        changes.matched += load.matched
        changes.unused += load.unused
        changes.missing += load.missing
        if type(saved) is not StateOnly:
            self.code.instance(saved, load.live, load.path, is_filled=True)
        else:
            self.code.unstored_classes.update(map(label, type(load.live).__mro__))
        for route, held in routes:
            live = graph.follow(load.live, route, self.roles)
            if live is not None:
                self.matching.aliases.setdefault(id(held), live)
                self.later(self.code.within, held, load, route)

    def _pair_ends(self, saved: Any, live: Any, path: Path) -> None:
        for old, new in zip(*(graph.edges(each, Role.PLAN) for each in (saved, live)), strict=True):
            # The program's own names for the arrays say better which is which.
            self.matching.aliases.setdefault(id(old[2]), new[2])
            self.adopt(old[2], graph.step(path, old))

    def _pair_twins(self, saved: Any, live: Any, role: str, path: Path) -> None:
        self.matching.twins[id(saved)] = live, self._paired_contents(saved, live, role, path)

    def _fill(self, saved: Any, live: Any, role: str, path: Path) -> None:
        if role is Role.INSTANCE and graph.kind(live).is_filled_whole:
            contents = graph.read(saved)
            for name, value in contents.attributes.items():
                self.adopt(value, path.attribute(name))
        else:
            contents = self._paired_contents(saved, live, role, path)
        self.changes.fills.append((live, contents))

    def _paired_contents(self, saved: Any, live: Any, role: str, path: Path) -> Contents:
        old, new = graph.read(saved), graph.read(live)
        attributes = self._paired_attributes(old.attributes, new.attributes, type(live), path)
        for key in () if all_atoms(old.keys) else old.keys:
            self.adopt(key, path)
        if role is Role.DICT:
            items = self._paired_values(old, new, path)
        else:
            items = self._paired_items(old.items, new.items, path)
        return Contents(old.keys, items, attributes)

    def _paired_attributes(
        self, old: dict[str, Any], new: dict[str, Any], cls: type, path: Path
    ) -> dict[str, Any]:
        drops_some = bool(new) and graph.has_pickle_hooks(cls)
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
        if self.roles(live) in (Role.RESOURCE, Role.PLAN, Role.FUNCTION):
            return True
        try:
            return self.roles(live) is Role.OPAQUE and not live.__reduce_ex__(5)
        except Exception as error:
            raise_if_interruption(error)
            return True

    def _paired_items(self, old: list[Any], new: list[Any], path: Path) -> list[Any]:
        if not all_atoms(new[len(old) :]):
            for index in range(len(old), len(new)):
                self._note_dropped(new[index], path.item(index))
        if all_atoms(old):
            return old
        items = list(old)
        for index, value in enumerate(old):
            if self.roles(value) is not Role.ATOM:
                live = new[index] if index < len(new) else None
                items[index] = self.place(value, live, path.item(index))
        return items

    def _paired_values(self, old: Contents, new: Contents, path: Path) -> list[Any]:
        is_plain = all_atoms(old.items) and all_atoms(new.items)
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
        if self.roles(live) is Role.ARRAY or self.matching.savers(live):
            self.changes.missing.append(path)

    def _search_orphan(self, saved: Any, path: Path) -> None:
        matching, role = self.matching, self.roles(saved)
        if any(id(saved) in each for each in (matching.live, matching.twins, self._searched)):
            return
        self._searched[id(saved)] = saved
        alias = matching.aliases.get(id(saved))
        if role is Role.MODULE and id(saved) in matching.states:
            alias = saved
        is_free = alias is not None and role not in Role.CODE and id(alias) not in matching.claimed
        if is_free and self._fits(saved, alias, path):
            self._claim(saved, alias, path)
        elif id(saved) in registrations:
            matching.keep(saved)
        elif id(saved) in matching.links:
            cause = "this weak reference led to an object outside the checkpoint, and is now dead."
            warn_at_load(str(path), cause, "Make that object a root of the checkpoint too.")
        elif type(saved) is StateOnly:
            self.changes.unused.append(path)
        elif role in (Role.FUNCTION, Role.CLASS):
            self.code.orphan(saved, path)
        else:
            self._orphans += [(e[2], graph.step(path, e)) for e in graph.edges(saved, role)]
            self._orphans.append((type(saved), path))


def _is_alike(saved: object, live: object) -> bool:
    return type(saved).__name__ == type(live).__name__
