"""A save of an object in which nothing has changed gives the stream of the last one.

A `Reading` is taken only once two saves have given equal streams. It is trusted only once a third
has too, with the reading good before and after: a hook may change what was already written.
"""

from __future__ import annotations

from collections.abc import Callable

from .._python.garbage import UntilCollected
from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._policy.policy import Policy
    from .answers import Answers
    from .readings import Reading
    from .written import Written

    Write = Callable[[Any, Policy, int, Answers | None], Written]

_LARGEST = 1 << 20
# By a stream's hash, how often it was written; by a save's arguments, what it gave.
_recent = UntilCollected(256)


class _Kept:
    __slots__ = ("is_trusted", "reading", "written")

    def __init__(self, written: Written, reading: Reading) -> None:
        self.written, self.reading, self.is_trusted = written, reading, False


def unless_unchanged(write: Write, obj: object, policy: Policy, protocol: int) -> Written:
    """`write(obj, policy, protocol, answers)`, or an earlier result of it. Do not change that."""
    recent, key = _recent.table(), (id(obj), id(policy), protocol, write)
    kept, answers = recent.get(key), None
    if kept is not None:
        is_same = kept.reading.is_unchanged()
        if is_same and kept.is_trusted:
            if not kept.reading.questions:
                return kept.written  # type: ignore[no-any-return]
            is_same, answers = kept.reading.ask_hooks()
            if is_same:
                return kept.written  # type: ignore[no-any-return]
        recent.pop(key, None)
        kept = kept if is_same else None
    written = write(obj, policy, protocol, answers)
    if kept is not None and written == kept.written and kept.reading.is_unchanged():
        kept.is_trusted, recent[key] = not written.session.doubts, kept
    elif written.session.has_reduced and _is_small(written):
        digest = hash(tuple(written))
        count = recent[digest] = recent.get(digest, 0) + 1
        # Ever more seldom, for an object that cannot be read or is made anew each time.
        if count > 1 and not count & (count - 1):
            from .reading_walk import reading_of

            if reading := reading_of(written.session):
                recent[key] = _Kept(written, reading)
    return written


def _is_small(written: Written) -> bool:
    if getattr(written, "buffers", None):
        return False
    size = 0
    for chunk in written:
        size += len(chunk) if type(chunk) is bytes else _LARGEST
    return size < _LARGEST
