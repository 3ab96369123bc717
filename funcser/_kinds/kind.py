"""The questions that every operation asks about an object, and their usual answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copyreg import dispatch_table

from .._types import Any
from . import storage
from .storage import Edge

# The walkers, whose methods a kind may call. They import the kinds, and never the other way.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._checkpoint.grafting import Graft as Graft
    from .._copying.copier import Copier as Copier
    from .._hashing.describer import Describer as Describer
    from .._pickler.session import Session as Session
    from .savers import Saver
    from .shapes import Shape
    from .windows import Window
else:
    Copier = Describer = Graft = Session = object

# A reduce value, or NotImplemented for the object's own way of pickling.
Reduction = Any
Reduce = Callable[[Session, Any], Reduction]
# A generator that yields each object that it needs copied, and then finds it in the memo.
Task = Iterator[Any]
Copy = Callable[[Copier, Any], Task | None]


class Kind:
    """How a family of types is saved. Copying, hashing and restoring follow from that.

    A small kind is made from functions, which stand for the methods of the same names, as in
    `Kind(_lock_reduce, role=Role.RESOURCE)`. A larger one is a subclass.
    """

    # What a restore in place does with it. None means that its storage decides.
    role: str | None = None
    # Whether `copy` comes before `__deepcopy__` and copyreg, or else sees to them itself.
    copies_first = False
    # The package whose own copyreg entry for the type this kind improves on.
    supersedes = ""
    # Whether only its library knows which of its attributes are shared, or derived from others.
    is_filled_whole = False
    # Whether it is a script's options, which a restore compares and leaves alone.
    is_setting = False
    # Whether it never changes, so that a copy has no need of its own.
    is_value = False
    # Whether it only leads to another object, as a weak reference does.
    is_link = False
    # Whether the collector would lead from it to what a copy leaves behind, as a view's base.
    misleads_collector = False

    def __init__(self, reduce: Reduce | None = None, **answers: Any) -> None:
        assert all(hasattr(self, name) for name in answers), answers
        vars(self).update(answers, **({"reduce": reduce} if reduce else {}))

    def covers(self, cls: Any) -> bool:
        """False for a subclass whose own pickling hooks must be followed instead."""
        return True

    # Saving

    def reduce(self, session: Session, obj: Any) -> Reduction:
        return NotImplemented

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        """`reduce`, or something quicker for this class. A save asks once for each class."""
        return self.reduce

    def children(self, session: Session, obj: Any) -> Iterator[Edge] | None:
        """What `reduce` saves, with the names that paths use, if no attributes hold it."""
        return None

    # Copying

    def copy(self, copier: Copier, obj: Any) -> Task | None:
        """Leave the copy in the memo, or nothing to share `obj`. A task may finish the work."""
        return copier.rebuild(obj, copier.reduction(obj))

    def copier(self, cls: Any) -> Copy:
        """`copy`, or something quicker. The answer is kept, so it must not hold `cls`."""
        return self.copy if self.copies_first else after_hooks(cls, self.copy)

    def is_shared(self, copier: Copier, obj: Any) -> bool:
        """Whether a copy leaves `obj` as it is, and so reaches nothing through it."""
        return self.copy is share

    # Fingerprints and differences

    def shape(self, describer: Describer, obj: Any) -> Shape:
        return describer.reduced(obj)

    def contrast(self, a: Any, b: Any) -> str:
        """How two that differ in themselves do so, where their reprs would not show it."""
        return ""

    # Paths, and restoring in place

    def role_of(self, cls: Any) -> str:
        return self.role or storage.role_of(cls)

    def parts(self, obj: Any) -> Iterator[Edge]:
        """What it holds, by name wherever there is one. Numbers and strings may be left out."""
        if self.role_of(type(obj)) in storage.Role.READABLE:
            return self.read(obj).edges()
        return storage.hidden_edges(obj)

    # Give its contents; make a mutable one hold exactly those; make an immutable one of them.
    read, write, make = (
        staticmethod(storage.read),
        staticmethod(storage.write),
        staticmethod(storage.make),
    )

    def fits(self, saved: Any, live: Any) -> bool:
        """Whether `live`, which has the same role as `saved`, can take its state."""
        if self.role_of(type(live)) != storage.Role.RESOURCE:
            return True
        names = [getattr(each, "name", None) for each in (saved, live)]
        return type(saved) is type(live) and names[0] == names[1]

    def convert_items(self, obj: Any, convert: Callable[[Any], Any]) -> None:
        """In a loaded array, replace each object that it refers to."""

    def rejoin(self, obj: Any, graft: Graft) -> Any:
        """A loaded opaque one, made again around live objects. By default, it is pickled again."""
        return NotImplemented

    def running_code(self, obj: Any) -> Any:
        """A function that has the code which it is in the middle of, and that code's globals."""
        return None

    def discard(self, saved: Any) -> None:
        """Let go of what a load opened, as the live program keeps its own."""

    def saver(self, obj: Any) -> Saver | None:
        """For an object that gives and takes its state through methods."""
        return None

    def window(self, obj: Any) -> Window | None:
        """The memory that it shows, if others may show it too."""
        return None


def by_base(kinds: dict[Any, Kind]) -> Callable[[type], Kind | None]:
    """A family's `kind_for`: that of the nearest base, listed as a class or as "module.Name"."""

    def kind_for(cls: type) -> Kind | None:
        for base in cls.__mro__:
            listed = kinds.get(base) if type(base).__hash__ is not None else None
            if kind := listed or kinds.get(f"{base.__module__}.{base.__qualname__}"):
                return kind
        return None

    return kind_for


def share(copier: Copier, obj: object) -> None:
    return None


def after_hooks(cls: type, copy: Copy) -> Copy:
    """`copy`, unless `__deepcopy__` or copyreg has its own way. Either may be added at any time."""
    # A `__getattr__` would answer for the object that it wraps, or raise KeyError.
    asks_class = hasattr(cls, "__getattr__")

    def guarded(copier: Copier, obj: Any) -> Task | None:
        if getattr(type(obj) if asks_class else obj, "__deepcopy__", None) is not None:
            return copier.call_hook(obj, obj.__deepcopy__)
        if type(obj) in dispatch_table:
            return copier.rebuild(obj, copier.reduction(obj))
        return copy(copier, obj)

    return guarded


def on_demand(make: Callable[[], Any]) -> Any:
    """An attribute that is made at its first use. Most saves and copies never need theirs."""
    return _OnDemand(make)


class _OnDemand:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, obj: object, owner: type) -> Any:
        setattr(obj, self._name, value := self._make())
        return value


class InGenerators:
    """In an operation's memory once it has met a paused generator."""


class Memory(dict):  # type: ignore[type-arg]
    """What kinds remember while one operation lasts. `memory[Class]` is its one instance."""

    def __missing__(self, make: Callable[[], Any]) -> Any:
        made = self[make] = make()
        return made
