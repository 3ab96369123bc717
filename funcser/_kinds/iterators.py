"""The iterators of built-in containers, in a save that holds a paused generator.

Pickle gives a dict's iterator a list of the items that are left, and puts a list's iterator back
to the start if the list is still loading. A loop that is under way must see its own container.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from itertools import product
from typing import Any

from .._python import referents
from .._rebuild.iterators import LateIterator, iterator_at, opened
from .kind import Graft, Kind, Reduction, Session
from .storage import Role, same_objects

Place = tuple[Any, tuple[str, str, bool], int, int]

_VIEWS = ("keys", "values", "items")
# By type: the base of its container, the view, and whether it goes backwards.
_WAYS: dict[type, tuple[Any, str, bool]] = {
    type(start(getattr(base(), view)() if view else base())): (base, view, start is reversed)
    for base, views in ((list, [""]), (deque, [""]), (dict, _VIEWS))
    for view in views
    for start in (iter, reversed)
}


class InGenerators:
    """In a session's memory once it has met a paused generator."""


def _place(iterator: Any) -> Place | None:
    """The arguments of `iterator_at`, unless it has come to its end."""
    if type(iterator) is LateIterator:
        return iterator.arguments if iterator.real is None else _place(iterator.real)
    if type(iterator) not in _WAYS:
        return _place_in_ordered_dict(iterator)
    base, view, is_reversed = _WAYS[type(iterator)]
    held = [part for part in referents(iterator) if isinstance(part, base)]
    if not held:
        return None
    size, left = base.__len__(held[0]), iterator.__length_hint__()
    position = iterator.__reduce__()[2:] if base is list else [size - left] * bool(left)
    return (held[0], (base.__name__, view, is_reversed), position[0], size) if position else None


def _place_in_ordered_dict(iterator: Any) -> Place | None:
    """One type serves every view and both directions, so the items that are left must tell."""
    (left,) = iterator.__reduce__()[1]
    mappings = [part for part in referents(iterator) if isinstance(part, OrderedDict)]
    for is_reversed, view in product((False, True), _VIEWS) if mappings and left else ():
        size = dict.__len__(mappings[0])
        place = mappings[0], ("OrderedDict", view, is_reversed), size - len(left), size
        ours, theirs = list(iterator_at(*place)), left
        if view == "items" and all(type(each) is tuple for each in left):
            ours, theirs = ([part for pair in pairs for part in pair] for pairs in (ours, left))
        if same_objects(ours, theirs):
            return place
    return None


def _iterator_reduce(session: Session, iterator: Any) -> Reduction:
    if InGenerators in session.memory and (place := _place(iterator)):
        return iterator_at, place
    if type(iterator) is LateIterator:
        return (iterator.real or opened(*iterator.arguments[:3])).__reduce__()
    return NotImplemented


def _rejoin(iterator: Any, graft: Graft) -> Any:
    """The restore is yet to write the container, which a real iterator would notice."""
    if (place := _place(iterator)) is None:
        return iterator
    container = graft(place[0])
    is_as_good = container is place[0] and place[1][0] == "list"
    return iterator if is_as_good else LateIterator(container, *place[1:])


def _range_reduce(session: Session, iterator: Any) -> Reduction:
    """The numbers that are left. Versions differ on whether those that have gone are kept."""
    if InGenerators not in session.memory:
        return NotImplemented
    _, (numbers,), position = iterator.__reduce__()
    left = numbers[position:]
    return iter, (range(left.start, left[-1] + left.step, left.step) if left else range(0),)


_OVER_CONTAINER = Kind(_iterator_reduce, rejoin=_rejoin, role=Role.OPAQUE)
_KINDS: dict[type, Kind] = {
    **dict.fromkeys((*_WAYS, type(iter(OrderedDict())), LateIterator), _OVER_CONTAINER),
    type(iter(range(0))): Kind(_range_reduce),
}


def kind_for(cls: type) -> Kind | None:
    return _KINDS.get(cls) if type(cls) is type else None
