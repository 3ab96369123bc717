"""A cache that keeps nothing alive for longer than a reference cycle would."""

from __future__ import annotations

from _weakref import ref

from .._types import Any


class _Garbage(dict):  # type: ignore[type-arg]
    """It holds itself, and so lasts until the collector next looks at it."""

    __slots__ = ("__weakref__", "itself")
    itself: object


class UntilCollected:
    def __init__(self, most: int) -> None:
        self._most, self._table = most, ref(_Garbage())

    def table(self) -> dict[Any, Any]:
        """The present entries. There are none after a collection, or once there were too many."""
        table = self._table()
        if table is None or len(table) > self._most:
            if table is not None:
                table.clear()
            table = _Garbage()
            table.itself, self._table = table, ref(table)
        return table
