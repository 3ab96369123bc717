"""A stream as it was written, and the buffers that were left out of it."""

from __future__ import annotations

import pickle
from collections.abc import Iterable

from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session, Summary

    Roots = Iterable[tuple[str, object]]


class Written(list):  # type: ignore[type-arg]
    """The chunks of a pickle. A large bytes object is a chunk of its own, not a copy."""

    __slots__ = ("buffer_places", "buffers", "is_stale", "session")

    # Those left out of band, and for each, how many chunks had been written when it was met.
    buffers: list[pickle.PickleBuffer]
    buffer_places: dict[int, int]
    session: Session
    # Whether this pass learnt something too late, so that another must follow.
    is_stale: bool

    write = list.append

    def pieces(self) -> list[Any]:
        # A buffer in Fortran order is contiguous, but only as raw bytes.
        return [chunk.raw() if type(chunk) is pickle.PickleBuffer else chunk for chunk in self]

    def joined(self) -> bytes:
        return self[0] if len(self) == 1 else b"".join(self.pieces())

    def give_warnings(self, roots: Roots = ()) -> None:
        """It raises for what the policy's target could not run."""
        if self.session.doubts or self.session.policy.target:
            from .blame import give_warnings

            give_warnings(self.session, roots)

    @property
    def has_definitions(self) -> bool:
        """Whether any function or class went by value."""
        return bool(self.session.sent or self.session.stamps)

    @property
    def loose_links(self) -> dict[int, object]:
        """By id, the weak references and proxies to objects that were not saved."""
        return self.session.loose_links

    def summary(self) -> Summary:
        return self.session.summary()


class Replay:
    """Says of each buffer what the caller said of it in an earlier write of the same objects."""

    def __init__(self, answers: Iterable[bool]) -> None:
        self._answers = list(answers)
        self._session: Session | None = None
        self._met: dict[int, tuple[int, object]] = {}

    def answer(self, buffer: object, session: Session) -> bool:
        if session is not self._session:  # Each pass meets the buffers from the first.
            self._session, self._met = session, {}
        position = self._met.setdefault(id(buffer), (len(self._met), buffer))[0]
        return position < len(self._answers) and self._answers[position]


def buffer_collector(stream: Written, out_of_band: list[Any] | None) -> Any:
    """`out_of_band` holds a `Replay` or a function, which its owner may change between passes."""
    buffers = stream.buffers = []
    if out_of_band is None:
        return None
    places = stream.buffer_places = {}

    def collect(buffer: pickle.PickleBuffer) -> bool:
        ask = out_of_band[0]
        if not (ask.answer(buffer, stream.session) if type(ask) is Replay else ask(buffer)):
            return True
        places[len(buffers)] = len(stream)
        buffers.append(buffer)
        return False

    return collect
