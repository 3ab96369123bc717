"""What objects' own hooks said, so that a save asks each once, however many passes it takes."""

from __future__ import annotations

from collections.abc import Callable

from .._types import Any


class Answers(dict[Any, tuple[object, Any, Exception | None]]):
    """By an object's id: that object, and its reduce value or the error that it raised.

    A cycle through a reduce value's arguments makes pickle ask again within one pass. Such an
    answer is kept apart, under the id and a count: its containers must be new ones.
    """

    def __init__(self) -> None:
        # The arguments of each call of `once` that ran a hook.
        self.questions: list[tuple[object, object, Callable[..., Any], tuple[Any, ...]]] = []

    def clear(self) -> None:
        super().clear()
        self.questions.clear()

    def once(self, key: object, obj: object, ask: Callable[..., Any], *arguments: Any) -> Any:
        known = self.get(key)
        if known is None:
            self.questions.append((key, obj, ask, arguments))
            try:
                value = ask(*arguments)
                if type(value) is tuple and len(value) > 3:
                    value = _with_items(value, _listed)
            except RecursionError:
                raise  # The next pass has more room.
            except Exception as error:
                self[key] = obj, None, error
                raise
            self[key] = obj, value, None
        elif known[2] is not None:
            raise known[2]
        else:
            value = known[1]
        return _with_items(value, _replayed) if type(value) is tuple and len(value) > 3 else value


class Items(list[Any]):
    """What an iterator in a reduce value gave."""


def _listed(items: Any) -> Any:
    return Items(items) if hasattr(type(items), "__next__") else items


def _replayed(items: Any) -> Any:
    return iter(items) if type(items) is Items else items


def _with_items(value: tuple[Any, ...], convert: Callable[[Any], Any]) -> tuple[Any, ...]:
    if value[3] is None and (len(value) == 4 or value[4] is None):
        return value
    return (*value[:3], *map(convert, value[3:5]), *value[5:])
