"""What built-in objects hold and show only to the garbage collector.

The order and number of those parts are private to CPython. So each reader is first tried on a
known object, and one that gets the wrong answer refuses rather than guesses.
"""

from __future__ import annotations

import functools
import itertools
from _thread import _local
from collections.abc import Callable

from .._errors import SerializeError
from . import referents
from .versions import PYTHON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    F = TypeVar("F", bound=Callable[..., Any])


def _tried_on(probe: Callable[[Any], bool]) -> Callable[[F], F]:
    """`probe` gives the reader a known object, and says whether the answer was right."""

    def decorate(read: Any) -> Any:
        @functools.cache
        def is_right() -> bool:
            try:
                return probe(read)
            except (IndexError, TypeError, ValueError):
                return False

        @functools.wraps(read)
        def checked(obj: object) -> Any:
            if not is_right():
                raise SerializeError(
                    f"Python {PYTHON} hides the inside of a {type(obj).__name__} from funcser.",
                    remedy="Upgrade funcser, or make the object again after loading.",
                )
            return read(obj)

        checked.is_right = is_right  # type: ignore[attr-defined]
        return checked

    return decorate


def _held(obj: object) -> list[Any]:
    return [part for part in referents(obj) if part is not type(obj)]


@_tried_on(lambda read: read({1: 2}.keys()) == {1: 2})
def shown_mapping(view: object) -> Any:
    """The mapping behind a dict view or a mapping proxy."""
    (mapping,) = _held(view)
    return mapping


@_tried_on(lambda read: read(functools.cmp_to_key(max)(5)) == [max, 5])
def comparison_parts(key: object) -> list[Any]:
    """The function of a `cmp_to_key` object, then the value that it wraps, if any."""
    return _held(key)


@_tried_on(lambda read: read(itertools.repeat(5)) == 5)
def repeated_item(repeat: object) -> Any:
    return referents(repeat)[-1]


def _probe_chain(read: Any) -> bool:
    next(chain := itertools.chain([1, 2], [3]))
    return list(map(list, read(chain))) == [[[3]], [2]]


@_tried_on(_probe_chain)
def chain_parts(chain: object) -> list[Any]:
    """What gives the iterables, then the one in progress. A finished chain has neither."""
    return _held(chain)


def _probe_cycle(read: Any) -> bool:
    next(cycle := itertools.cycle([1, 2]))
    return list(map(list, read(cycle))) == [[2], [1]]


@_tried_on(_probe_cycle)
def cycle_parts(cycle: object) -> list[Any]:
    """The source, until its first turn is over, then the list of items seen."""
    return _held(cycle)


def _probe_local(read: Any) -> bool:
    used = _local()
    used.value = 1
    return read(used) == [{"value": 1}] and not any(read(_local()))


@_tried_on(_probe_local)
def thread_values(local: object) -> list[dict[str, Any]]:
    # Among what it holds is a dict with each thread's own dict.
    tables = [part for part in referents(local) if type(part) is dict]
    return [values for table in tables for values in table.values()]
