"""Built-in iterators, in a save that holds a paused generator.

Pickle gives a dict's iterator a list of the items that are left, and puts a list's iterator back
to the start if the list is still loading. A loop that is under way must see its own container.
"""

from __future__ import annotations

import _csv
import operator
from collections import OrderedDict, deque
from functools import partial
from itertools import chain, islice, product
from typing import Any

from .._python import referents
from .._python.classes import is_python_class
from .._python.generators import EMPTY, tool_fields
from .._rebuild.iterators import LateIterator, iterable_of, iterator_at, opened
from .._rebuild.steps import last
from .kind import Graft, InGenerators, Kind, Reduction, Session
from .steps import Step
from .storage import Role, same_objects

Place = tuple[Any, tuple[str, str, bool], int, int]

_VIEWS = ("keys", "values", "items")
_DIALECT = (
    *("delimiter", "doublequote", "escapechar", "lineterminator"),
    *("quotechar", "quoting", "skipinitialspace", "strict"),
)
# By type: the base of its container, the view, and whether it goes backwards.
_WAYS: dict[type, tuple[Any, str, bool]] = {
    type(start(getattr(base(), view)() if view else base())): (base, view, start is reversed)
    for base, views in ((list, [""]), (deque, [""]), (dict, _VIEWS))
    for view in views
    for start in (iter, reversed)
}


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


def _source(iterator: Any) -> Any:
    """A constructor calls `iter` on its source, and a class's own `__iter__` may start it again."""
    is_own = is_python_class(type(iterator)) and hasattr(type(iterator), "__next__")
    return Step(iterable_of, (iterator,)) if is_own else iterator


def _wrapper_reduce(session: Session, wrapper: Any) -> Reduction:
    if InGenerators not in session.memory:
        return NotImplemented
    make, arguments, *rest = wrapper.__reduce__()
    first = make in (map, filter)  # That is a function.
    return make, (*arguments[:first], *map(_source, arguments[first:])), *rest


def _rows_reduce(session: Session, reader: Any) -> Reduction:
    """Between rows, a CSV reader has only its source and `line_num`, which blank lines set."""
    if InGenerators not in session.memory:
        return NotImplemented
    source = next(each for each in referents(reader) if hasattr(type(each), "__next__"))
    make = partial(_csv.reader, **{name: getattr(reader.dialect, name) for name in _DIALECT})
    lines = Step(chain, (Step(operator.mul, ("\n", reader.line_num)), _source(source)))
    skip = Step(deque, (Step(islice, (reader, reader.line_num)), 0))
    return make, (lines,), [skip], None, None, last


def tool_reduce(session: Session, tool: Any) -> Reduction | None:
    """From 3.14 the iterators of itertools cannot be pickled, so these are made from parts."""
    fields = tool_fields(tool) if InGenerators in session.memory else None
    if fields is None:
        return None
    make: Any = type(tool)
    name = make.__name__
    at = 0 if name in ("batched", "compress", "islice", "pairwise") else 1
    source = () if fields[at] is EMPTY else _source(fields[at])
    parts: list[Any] = [name, *fields]
    match parts:
        case "islice", _, start, stop, step, done:
            return make, (source, start - done, None if stop < 0 else max(stop - done, 0), step)
        case "batched", _, size, is_strict:
            return partial(make, strict=True) if is_strict else make, (source, size)
        case "compress", _, selectors:
            return make, (source, _source(selectors))
        case "pairwise", _, old:
            return make, (source if old is EMPTY else Step(chain, ([old], source)),)
        case "accumulate", total, _, function, initial:
            function = None if function is EMPTY else function
            first = [total] if total is not EMPTY else [] if initial is None else [initial]
            whole = Step(make, (Step(chain, (first, source)), function))
            return islice, (whole, int(total is not EMPTY), None)
        case "dropwhile", _, _, True:
            return chain, (source,)
        case "takewhile", function, _, True:
            return make, (function, ())
    return make, (fields[0], source)


_OVER_CONTAINER = Kind(_iterator_reduce, rejoin=_rejoin, role=Role.OPAQUE)
_KINDS: dict[type, Kind] = {
    **dict.fromkeys((*_WAYS, type(iter(OrderedDict())), LateIterator), _OVER_CONTAINER),
    **dict.fromkeys((enumerate, filter, map, zip), Kind(_wrapper_reduce)),
    type(iter(range(0))): Kind(_range_reduce),
    type(_csv.reader(())): Kind(_rows_reduce, role=Role.OPAQUE),
}


def kind_for(cls: type) -> Kind | None:
    return _KINDS.get(cls) if type(cls) is type else None
