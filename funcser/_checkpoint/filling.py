"""What a live object is to hold, once it has been paired with a saved one."""

from __future__ import annotations

import functools
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .._kinds.arrays import array_kind
from .._kinds.savers import ABSENT
from .._kinds.storage import ATOMS, ATTRIBUTE, ITEM, Contents, Role, all_atoms, own_dict
from .._python.frames import raise_if_interruption
from .._registry import registrations
from . import extras, graph
from .merging import aligned
from .paths import Path, Steps

if TYPE_CHECKING:
    from .pairing import Pairing

_LISTED_ITEMS = 1000
_TREES = (dict, list, tuple)


class Filling:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._matching, self._changes = pairing, pairing.matching, pairing.changes
        self._merge, self._roles = pairing.merge, pairing.roles
        self._has_hooks = graph.by_class(graph.has_pickle_hooks)
        self._opened: dict[int, Any] = {}

    def fill(self, saved: Any, live: Any, role: str, path: Path) -> None:
        if role is Role.INSTANCE and graph.kind(live).is_filled_whole:
            contents = graph.read(saved)
            for name, value in contents.attributes.items():
                self._pairing.adopt(value, path.attribute(name))
        else:
            contents = self._contents(saved, live, role, path)
        self._changes.fills.append((live, contents))

    def twins(self, saved: Any, live: Any, role: str, path: Path) -> None:
        self._matching.twins[id(saved)] = live, self._contents(saved, live, role, path)

    def _contents(self, saved: Any, live: Any, role: str, path: Path) -> Contents:
        old, new = graph.read(saved), graph.read(live)
        # Most objects have nothing that was edited or is to be kept.
        is_watched = id(live) in self._merge.edits or id(live) in self._pairing.kept.places
        holder = live if is_watched else None
        if old.attributes or new.attributes:
            old.attributes = self._attributes(old.attributes, live, new.attributes, holder, path)
        if old.keys and not graph.is_plain(old.keys):
            for key in old.keys:
                self._pairing.adopt(key, path)
        if role is Role.DICT:
            old.keys, old.items = self._values(old, new, holder, path)
        elif old.items or new.items:
            old.items = self._items(old.items, new.items, holder, path)
        return old

    def _attributes(
        self, old: dict[str, Any], live: Any, new: dict[str, Any], holder: Any, path: Path
    ) -> dict[str, Any]:
        pairing, cls, paired = self._pairing, type(live), {}
        drops_some, is_frozen = self._has_hooks(cls), self._roles(live) is Role.FROZEN
        is_usual = holder is None and not (drops_some or is_frozen) and old.keys() == new.keys()
        if is_usual and all_atoms(old.values()):
            self._changes.matched.append(Steps(tuple(old), path, ATTRIBUTE))
            return old
        for name, value in old.items():
            step, now = path.attribute(name), new.get(name)
            if name not in new and not graph.can_hold(live, name):
                self._changes.unused.append(step)
            elif (
                holder is not None
                and name in new
                and pairing.stays(holder, ATTRIBUTE, name, value, now, step)
            ):
                paired[name] = now
            elif value is None and drops_some and self._is_handle(now):
                paired[name] = self._matching.keep(now)
            elif is_frozen and self._is_tree_of_values(now) and not self._merge.is_same(value, now):
                pairing.later(self.beside, value, now, step)
                paired[name] = pairing.adopt(value, step)
            else:
                paired[name] = pairing.place(value, now, step)
        for name in () if old.keys() == new.keys() else [name for name in new if name not in old]:
            if isinstance(getattr(cls, name, None), functools.cached_property):
                continue
            is_kept = pairing.kept.has_place(live, ATTRIBUTE, name)
            if drops_some or is_kept or not self._merge.was_deleted(live, name):
                paired[name] = self._matching.keep(new[name])
                if not (drops_some or is_kept):
                    self._changes.missing.append(path.attribute(name))
        return paired

    def _is_handle(self, live: Any) -> bool:
        """Whether `__getstate__` would have put None for it because it cannot be pickled."""
        if self._roles(live) in (Role.RESOURCE, Role.PLAN, Role.FUNCTION):
            return True
        try:
            return self._roles(live) is Role.OPAQUE and not live.__reduce_ex__(5)
        except Exception as error:
            raise_if_interruption(error)
            return True

    def _is_tree_of_values(self, live: Any) -> bool:
        """As JAX's parameters are. Others may share it, trusting that it never changes."""
        pending, seen, has_arrays = [live], set(), False
        for each in pending:
            if type(each) in _TREES and id(each) not in seen:
                seen.add(id(each))
                pending += each.values() if type(each) is dict else each
            elif self._roles(each) is Role.FIXED_ARRAY:
                has_arrays = True
            elif id(type(each)) not in ATOMS and id(each) not in seen:
                return False
        return has_arrays and type(live) in _TREES

    def _items(self, old: list[Any], new: list[Any], holder: Any, path: Path) -> list[Any]:
        pairing, is_known = self._pairing, self._merge.is_known
        if len(new) > len(old) and not graph.is_plain(new[len(old) :]):
            for index in range(len(old), len(new)):
                self._note_dropped(new[index], path.item(index))
        if holder is None and (not old or graph.is_plain(old)):
            self._matching.plain[id(old)] = old
            return old
        if (
            (is_known or not new)
            and holder is None
            and len(old) > max(len(new), _LISTED_ITEMS)
            and self._adopt_as_data(old[len(new) :], path)
        ):
            items = self._items(old[: len(new)], new, holder, path)
            self._changes.matched.append(Steps(range(len(new), len(old)), path, ITEM))
            return items + old[len(new) :]
        partners = None if is_known else aligned(old, new, self._roles)
        is_shifted = not is_known and partners is None and len(old) != len(new)
        items = []
        for index in range(len(old) if holder is None else max(len(old), len(new))):
            value = old[index] if index < len(old) else ABSENT
            live = new[index] if index < len(new) else ABSENT
            if holder is not None and pairing.stays(
                holder, ITEM, index, value, live, path.item(index)
            ):
                items += [live] * (live is not ABSENT)
            elif id(type(value)) in ATOMS:
                items.append(value)
            elif value is not ABSENT:
                live = None if live is ABSENT else live
                if partners is not None or (is_shifted and self._holds_named_function(value)):
                    live = partners and partners[index]
                items.append(pairing.place(value, live, path.item(index)))
        return items

    def _adopt_as_data(self, items: list[Any], path: Path) -> bool:
        """Adopt them all at once, if they are only data and none has a live counterpart."""
        matching = self._matching
        data = graph.data_in(items, matching.savers)
        notes = matching.states, matching.ties, matching.extras, matching.omitted, registrations
        if data is None or not graph.are_apart(data, self._merge.origins, matching.aliases, *notes):
            return False
        for cls in data:
            self._pairing.adopt(cls, path)
        return True

    def _holds_named_function(self, value: Any) -> bool:
        """As an event in a queue does. Its position there says nothing of which it is."""
        parts = value if self._roles(value) is Role.TUPLE else [value]
        namespaces = self._matching.namespaces
        return any(type(each) is FunctionType and namespaces.counterpart(each) for each in parts)

    def _values(
        self, old: Contents, new: Contents, holder: Any, path: Path
    ) -> tuple[list[Any], list[Any]]:
        pairing = self._pairing
        if holder is None and all_atoms(new.items):
            if len(old.items) > _LISTED_ITEMS and graph.is_plain(old.items):
                return old.keys, old.items
            if all_atoms(old.items + old.keys):
                self._changes.matched.append(Steps(tuple(old.keys), path, ITEM))
                return old.keys, old.items
        left = dict(zip(new.keys, new.items, strict=True))
        positions = {} if holder is None else {key: at for at, key in enumerate(new.keys)}
        keys, items = [], []
        for key, value in zip(old.keys, old.items, strict=True):
            own = key if id(type(key)) in ATOMS else pairing.code.live_key(key)
            live, step = left.pop(own, ABSENT) if left else ABSENT, path.item(key)
            if holder is None or not pairing.stays(
                holder, ITEM, own, value, live, step, positions.get(own, -1)
            ):
                live = pairing.place(value, None if live is ABSENT else live, step)
            if live is not ABSENT:
                keys.append(key)
                items.append(live)
        for key, live in left.items():
            step = path.item(key)
            if holder is not None and pairing.stays(
                holder, ITEM, key, ABSENT, live, step, positions[key]
            ):
                keys.append(self._matching.keep(key))
                items.append(live)
            else:
                self._note_dropped(live, step)
        return keys, items

    def _note_dropped(self, live: Any, path: Path) -> None:
        """The checkpoint lacks it. That is no news if the saved run started with it too."""
        has_state = self._roles(live) is Role.ARRAY or self._matching.savers(live)
        if has_state and not self._merge.starts_alike(live):
            self._changes.missing.append(path)

    def resource(self, saved: Any, live: Any, path: Path) -> None:
        """A handler, stream or thread stays, but takes what the user's subclass adds to it."""
        cls = type(live)
        if not self._roles.is_users(cls) or own_dict(saved) is None:
            return
        bases = [base for base in cls.__mro__ if not self._roles.is_users(base)]
        methods = [
            each for base in bases for each in vars(base).values() if type(each) is FunctionType
        ]
        theirs = {
            name
            for each in methods
            for name in each.__code__.co_names
            if each.__name__ == "__init__"
        }
        space = vars(live)
        for name, value in vars(saved).items():
            step = path.attribute(name)
            if name in theirs or self._roles(now := space.get(name)) is Role.RESOURCE:
                continue
            if not self._pairing.stays(live, ATTRIBUTE, name, value, now, step):
                put = functools.partial(extras.set_variable, space, name)
                new = self._pairing.place(value, now, step)
                self._changes.settings.append((put, space.get(name, ABSENT), new))

    def beside(self, saved: Any, live: Any, path: Path) -> None:
        """`saved` replaces `live` whole. Arrays in it are checked and placed all the same."""
        role, matching = self._roles(saved), self._matching
        if id(saved) in self._opened or id(saved) in matching.live or id(saved) in matching.twins:
            return
        if type(saved).__name__ != type(live).__name__:
            return
        self._opened[id(saved)] = saved
        if role is Role.FIXED_ARRAY:
            self.fixed_array(saved, live, path)
        elif role is Role.OPAQUE or (role in Role.READABLE and id(saved) not in matching.states):
            if (
                role in Role.MUTABLE
                and id(live) in self._merge.edits
                and self._merge.is_outside(live)
            ):
                self._carry_edits(saved, live, path)
            present = graph.named_edges(live, self._roles(live))
            for key, edge in graph.named_edges(saved, role).items() if present else ():
                if key in present:
                    self._pairing.later(
                        self.beside, edge[2], present[key][2], graph.step(path, edge)
                    )

    def _carry_edits(self, saved: Any, live: Any, path: Path) -> None:
        """The run had put a changed copy in the place of an object that has since been edited."""
        now = {edge[:2]: edge[2] for edge in graph.places(live) if all_atoms(edge[1:2])}
        held = graph.read(saved)
        for edge in [
            edge for edge in graph.places(saved) if all_atoms(edge[1:2]) and edge[:2] in now
        ]:
            (form, key, value), new = edge, now[edge[:2]]
            if self._pairing.stays(live, form, key, value, new, graph.step(path, edge)):
                if form == ATTRIBUTE:
                    held.attributes[key] = new
                else:
                    held.items[held.keys.index(key) if held.keys else key] = new
        graph.write(saved, held)

    def fixed_array(self, saved: Any, live: Any, path: Path, may_differ: bool = False) -> Any:
        kind, merge = array_kind(live), self._merge
        if id(saved) in self._matching.live:
            return saved
        edit = merge.edits.get(id(live), {}).get("values") if merge.is_same(saved, live) else None
        if id(live) in self._pairing.kept.objects or (
            edit and self._pairing.edit_wins(edit, saved, live, path)
        ):
            self._matching.assign(saved, live)
            return saved
        why = None if kind.is_placeholder(live) else kind.misfit(saved, live)
        if why and merge.is_reshaped(live):
            self._changes.problems.append((path, why))
        elif why and not (may_differ or merge.starts_alike(live)):
            remedy = (
                "Make the Checkpoint when the run starts, so that growth can be told from an edit."
            )
            self._changes.doubts.append(
                (str(path), f"{why}. The saved array takes its place.", remedy)
            )
        self._matching.assign(saved, kind.placed_like(saved, live))
        return saved
