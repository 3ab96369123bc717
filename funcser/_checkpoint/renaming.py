"""Move parts of the loaded copy to the places where the live program now has them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._kinds.savers import unwrapped_name
from .._kinds.storage import ATTRIBUTE, Role, native_base
from .._rebuild.checkpoints import Roots
from . import graph
from .graph import Roles
from .paths import dotted

# A path as its keys, before and after.
Move = tuple[list[str], list[str]]


def moves_of(rename: Mapping[str, str] | None) -> list[Move]:
    if rename is None:
        return []
    is_mapping = isinstance(rename, Mapping)
    if not is_mapping or any(type(each) is not str for each in (*rename, *rename.values())):
        raise TypeError(f"rename takes a dict of old paths to new ones, not {rename!r}")
    if len(set(map(dotted, rename.values()))) < len(rename):
        raise ValueError(f"rename gives two paths one new name: {rename!r}")
    return [(dotted(old).split("."), dotted(new).split(".")) for old, new in rename.items()]


class Renaming:
    """All are taken out before any is put back, so two names may be swapped."""

    def __init__(self, saved: Roots, live: dict[str, Any], moves: list[Move]) -> None:
        self._saved, self._live, self._roles = saved, live, Roles()
        self._states = {id(note[0]): note[2] for note in saved.notes["states"]}
        # By the id of a saved object that has a saver: names in its state, old and new.
        self.within: dict[int, dict[str, str]] = {}
        taken = []
        for old, new in sorted(moves, key=lambda move: -len(move[0])):
            holder, rest = self._walk(old)
            if id(holder) in self._states:
                taken.append((holder, ".".join(rest), old, new))
            else:
                taken.append((None, self._take(holder, rest, old), old, new))
        for owner, value, old, new in sorted(taken, key=lambda each: len(each[3])):
            holder, rest = self._walk(new, makes=owner is None)
            if owner is not None and holder is owner:
                self._rename_within(owner, value, ".".join(rest), old)
            elif owner is not None or id(holder) in self._states:
                raise _refusal(old, "a state_dict's entries can be renamed only within it")
            else:
                self._put(holder, rest, value, old, new)

    def _walk(self, keys: list[str], makes: bool = False) -> tuple[Any, list[str]]:
        """The last holder on the way, and the keys that are left."""
        holder: Any = self._saved
        for done, key in enumerate(keys[:-1]):
            if id(holder) in self._states:
                return holder, keys[done:]
            if makes and self._find(holder, key) is None:
                self._make_holder(holder, keys[: done + 1])
            if (found := self._find(holder, key)) is None:
                return holder, keys[done:]
            holder = found[2]
        return holder, keys[-1:]

    def _find(self, holder: Any, key: str) -> Any:
        places = graph.places(holder) if self._roles(holder) in Role.READABLE else ()
        return next((edge for edge in places if str(edge[1]) == key), None)

    def _live_edge(self, keys: list[str]) -> Any:
        edge = (None, None, self._live)
        for key in keys:
            edge = edge and self._find(edge[2], key)
        return edge

    def _make_holder(self, holder: Any, keys: list[str]) -> None:
        """What was saved by itself may now lie within a new object."""
        edge = self._live_edge(keys)
        if edge and self._roles(edge[2]) in (Role.INSTANCE, Role.DICT):
            cls = type(edge[2])
            self._put(holder, keys[-1:], native_base(cls).__new__(cls), keys, keys)

    def _take(self, holder: Any, rest: list[str], old: list[str]) -> Any:
        edge = self._find(holder, rest[0]) if len(rest) == 1 else None
        if edge is None:
            raise _refusal(old, "the checkpoint has no such path")
        if edge[0] == ATTRIBUTE:
            held = graph.read(holder)
            del held.attributes[edge[1]]
            graph.write(holder, held)
        elif isinstance(holder, dict):
            del holder[edge[1]]
        else:
            raise _refusal(old, "only a root, an attribute or a dict's key can be renamed")
        return edge[2]

    def _put(
        self, holder: Any, rest: list[str], value: Any, old: list[str], new: list[str]
    ) -> None:
        edge = self._live_edge(new)
        if len(rest) > 1 or self._roles(holder) not in (Role.INSTANCE, Role.FROZEN, Role.DICT):
            raise _refusal(old, f"nothing could hold {'.'.join(new)}")
        if self._find(holder, rest[0]) is not None:
            raise _refusal(old, f"the checkpoint already has {'.'.join(new)}")
        if isinstance(holder, dict) and not (edge and edge[0] == ATTRIBUTE):
            holder[edge[1] if edge else rest[0]] = value
        else:
            held = graph.read(holder)
            held.attributes[rest[0]] = value
            graph.write(holder, held)

    def _rename_within(self, owner: Any, old: str, new: str, keys: list[str]) -> None:
        state = self._states[id(owner)]
        names = [unwrapped_name(str(key)) for key in state] if isinstance(state, dict) else []
        names += [str(key) for key in state] if names else []
        names += [e[0] for h, es in self._saved.notes.get("extras", ()) if h is owner for e in es]
        if not any(renamed(name, {old: new}) != name for name in names):
            raise _refusal(keys, "the checkpoint has no such path")
        self.within.setdefault(id(owner), {})[old] = new


def renamed(name: Any, table: dict[str, str]) -> Any:
    """A dotted name, with its longest renamed beginning replaced."""
    if type(name) is str:
        for each in (name, unwrapped_name(name)) if table else ():
            for old in sorted(table, key=len, reverse=True):
                if each == old or each.startswith(f"{old}."):
                    return table[old] + each[len(old) :]
    return name


def _refusal(old: list[str], why: str) -> ValueError:
    return ValueError(f"cannot rename {'.'.join(old)}: {why}. Nothing was changed.")
