"""What a restore asks of an array, whichever library it is from."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

from xxhash import xxh3_64_hexdigest

from .._python.frames import Tolerate
from .kind import Kind
from .lookup import family_of
from .savers import Extras
from .storage import Edge, Role
from .windows import CPU, Window, borrow

_SAMPLED_BYTES = 128


class ArrayKind(Kind):
    role = Role.ARRAY
    copies_first = True
    # What a live array must have in common with the saved one.
    traits: tuple[str, ...] = ("shape", "dtype")
    # What it holds beside its values, as a tensor does a gradient.
    extras: Extras | None = None
    # Whether programs put one where another library's array was, to move that to a device.
    is_moved_to = False

    def fill(self, live: Any, saved: Any) -> None:
        raise NotImplementedError

    def clone(self, obj: Any) -> Any:
        raise NotImplementedError

    def equal(self, left: Any, right: Any) -> bool:
        """Bit for bit, for arrays that fit one another."""
        raise NotImplementedError

    def values(self, obj: Any) -> Any:
        """Its items, as something that compares item by item."""
        return obj

    def contrast(self, a: Any, b: Any) -> str:
        for name in ("shape", "dtype"):
            if getattr(a, name) != getattr(b, name):
                return f"{name} {getattr(a, name)} != {getattr(b, name)}"
        with Tolerate():  # Not every array compares its items.
            left, right = self.values(a), self.values(b)
            count = int(((left != right) & ((left == left) | (right == right))).sum())
            return f"{count} of {prod(left.shape)} items differ" if count else ""
        return ""

    def outline(self, obj: Any) -> str:
        """Equal for two arrays that differ only in their values."""
        with Tolerate():  # A ragged or lazy one has no shape.
            return " ".join(
                [str(tuple(obj.shape)), *(str(getattr(obj, n)) for n in self.traits[1:])]
            )
        return type(obj).__name__

    def digest(self, obj: Any, most_bytes: int) -> str:
        """Of its values; empty if they take more bytes than that, or are not at hand."""
        memory = self._memory(obj, most_bytes)
        return "" if memory is None else xxh3_64_hexdigest(memory)

    def sample(self, obj: Any) -> str:
        """A digest of a few bytes from all over it; empty if they are not at hand."""
        memory = self._memory(obj, 1 << 62)
        step = 1 if memory is None else len(memory) // _SAMPLED_BYTES | 1
        return "" if memory is None else xxh3_64_hexdigest(bytes(memory[::step]))

    def _memory(self, obj: Any, most_bytes: int) -> memoryview | None:
        window = self.window(obj) if self.is_at_hand(obj) else None
        if not window or window.device != CPU or window.size() > most_bytes:
            return None
        if window.has_gaps() or getattr(obj.dtype, "hasobject", False):
            return None
        return memoryview(borrow(*window.bounds(), obj)).cast("B")

    def is_at_hand(self, obj: Any) -> bool:
        """Whether its memory is surely there. Another's, such as a map's, may have been closed."""
        return family_of(type(self.memory_owner(obj))) is self

    def memory_owner(self, obj: Any) -> object:
        """What lives for as long as anything shows its memory. None if that is not known."""
        while (base := getattr(obj, "base", None)) is not None:
            obj = base
        return obj

    def can_take(self, live: Any, saved: Any) -> bool:
        """Whether `fill` can be used, given that the two fit."""
        return self.is_writable(live)

    def is_read_only(self, obj: Any) -> bool:
        return False

    def is_lazy(self, obj: Any) -> bool:
        """Whether it has no shape yet."""
        return False

    def view(self, live: Any, base: Any, view: Any, offset: int) -> Any:
        """What is to `live` as `view`, `offset` bytes in, is to `base`. None if there is none."""
        return None

    def parts(self, obj: Any) -> Iterator[Edge]:
        return iter(())

    def size(self, obj: Any) -> int:
        window = self.window(obj)
        return 0 if window is None else prod(window.shape) * window.itemsize

    def is_placeholder(self, obj: Any) -> bool:
        """Whether it has no elements yet, and so says nothing of the shape to come."""
        return self.is_lazy(obj) or 0 in obj.shape

    def gives_way(self, live: Any, saved: Any) -> bool:
        """Whether it is no error that `live` does not fit, as the saved array may replace it."""
        return self.is_placeholder(live) or (
            array_kind(saved).is_moved_to and not self.takes(saved)
        )

    def is_writable(self, obj: Any) -> bool:
        window = self.window(obj)
        is_broadcast = window is not None and window.distinct_shape() != window.shape
        return not (self.is_read_only(obj) or is_broadcast)

    def takes(self, saved: Any) -> bool:
        """Whether `fill` knows that sort of array."""
        return family_of(type(saved)) is self

    def misfit(self, saved: Any, live: Any) -> str | None:
        """Why `live`, which is of this kind, cannot take the values of `saved`."""
        if not self.takes(saved):
            names = [type(each).__name__ for each in (saved, live)]
            if names[0] == names[1]:
                names = [f"{type(each).__module__}.{names[0]}" for each in (saved, live)]
            return f"a {names[0]} was saved, and the live one is a {names[1]}"
        for name in () if self.is_lazy(saved) or self.is_lazy(live) else self.traits:
            old, new = getattr(saved, name), getattr(live, name)
            if old != new:
                old, new = (tuple(old), tuple(new)) if name == "shape" else (old, new)
                return f"the saved {name} is {old}, and the live {name} is {new}"
        return None

    def view_of(self, live: Any, base: Any, view: Any) -> Any:
        """What is to `live` as `view` is to `base`; None if `view` is no part of `base`."""
        if family_of(type(base)) is not self:
            return None
        outer, inner, target = map(window_of, (base, view, live))
        if not (outer and inner and target and outer.holds(inner)):
            return None
        low, high = outer.bounds()
        if outer.strides != target.strides or high - low != self.size(base):
            return None
        return array_kind(live).view(live, base, view, inner.address - outer.address)


def array_kind(obj: object) -> Any:
    """The `ArrayKind` of `obj`, or None if it is no array."""
    kind = family_of(type(obj))
    return kind if isinstance(kind, ArrayKind) else None


def window_of(obj: object) -> Window | None:
    return family_of(type(obj)).window(obj)
