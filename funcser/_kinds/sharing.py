"""Find the arrays and tensors of one save that share memory.

The first attempt writes each by itself, as nearly all should be, and only notes it. If any turn
out to overlap, the save is written again with each such group as windows on one region. Going
by address finds them whatever their order, and whoever owns the memory.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from .._rebuild.steps import last
from .kind import Session
from .steps import Step
from .windows import MOST_COMPARED, Span, Window, borrow, carried, overlapping, sharing_groups

_WIDEST_ITEM = 16


class Member(NamedTuple):
    window: Window
    owner: Any
    is_tensor: bool = False
    writeable: bool = True
    holds_objects: bool = False
    # Gives the `DeviceMemory` of a whole region, if its library can read a device by address.
    device_memory: Callable[[Region], Any] | None = None


class Region:
    """The stretch of memory that some members span."""

    def __init__(self, members: list[Member]) -> None:
        self.members = members
        bounds = [member.window.bounds() for member in members]
        low, self.high = min(each[0] for each in bounds), max(each[1] for each in bounds)
        self.low: int = low - low % max(_alignment(member.window) for member in members)
        # What stands for it in the stream, by the reducer that asked.
        self.forms: dict[str, Any] = {}
        self.keeps_alignment = False

    def is_sparse(self) -> bool:
        return self.high - self.low > 2 * sum(member.window.size() for member in self.members)

    def has_arrays(self) -> bool:
        return not all(member.is_tensor for member in self.members)

    def memory(self, protocol: int) -> Step:
        """Pickle remembers no out-of-band buffer, so a step stands for the one that all share."""
        if "memory" not in self.forms:
            if self.is_sparse() and self.has_arrays():
                self.forms["memory"] = self._scattered(protocol)
            else:
                raw = borrow(self.low, self.high, self.members)
                writeable = any(member.writeable for member in self.members)
                self.forms["memory"] = Step(last, (carried(raw, protocol, writeable),))
            if self.keeps_alignment:
                from .._rebuild.arrays import ALIGNMENT, aligned_memory

                arguments = self.forms["memory"], self.low % ALIGNMENT
                self.forms["memory"] = Step(aligned_memory, arguments)
        return self.forms["memory"]  # type: ignore[no-any-return]

    def _scattered(self, protocol: int) -> Step:
        from .._rebuild.arrays import scattered

        pieces = []
        for window in dict.fromkeys(member.window for member in self.members):
            data = carried(window.as_items().tobytes(), protocol, False)
            place = window.distinct_shape(), window.strides, window.address - self.low
            pieces.append((data, window.itemsize, *place))
        return Step(scattered, (self.high - self.low, pieces))


class Sharing:
    """`seen` keeps each array alive, so that no other can be given its address.

    With it are two ways to describe it, as few ever need the slower, full one.
    """

    def __init__(self) -> None:
        self.seen: dict[int, tuple[Any, Callable[[Any], Span], Callable[[Any], Member]]] = {}
        # Whether any of them may be using memory that is not its own.
        self.has_views = False
        self.regions: dict[Window, Region] = {}
        # Arrays that must come back with memory of their own, by id.
        self.apart: dict[int, Any] = {}
        # Those that compiled code relies on being aligned as they are.
        self.aligned: list[Member] = []

    def needs_rewrite(self) -> bool:
        """Call it when an attempt ends. It is true at most once."""
        if self.regions:
            return False
        if self.has_views and len(self.seen) > 1:
            seen = [entry for key, entry in self.seen.items() if key not in self.apart]
            for numbers in overlapping([span(each) for each, span, _ in seen]):
                for region in _regions([seen[n][2](seen[n][0]) for n in numbers]):
                    self.regions.update({member.window: region for member in region.members})
        for member in self.aligned:
            self.regions.setdefault(member.window, Region([member])).keeps_alignment = True
        return bool(self.regions)


def _alignment(window: Window) -> int:
    """A region starts where its windows keep the alignment that they have."""
    bits = window.address | window.itemsize | _WIDEST_ITEM
    return bits & -bits


def _regions(group: list[Member]) -> list[Region]:
    whole = Region(group)
    if not whole.is_sparse() or len(group) > MOST_COMPARED:
        return [whole]
    parts = sharing_groups([member.window for member in group])
    return [Region([group[number] for number in part]) for part in parts]


def sharing_of(session: Session) -> Sharing:
    if session.sharing is None:
        sharing = Sharing()
        if not session.remembers:
            return sharing  # There will be no second attempt, and no end at which to let go.
        session.sharing = sharing
    return session.sharing
