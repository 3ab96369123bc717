"""What a restore knows: the loaded copy, and which live object each part of it stands for."""

from __future__ import annotations

import copy
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from types import CodeType
from typing import Any

from .._kinds.arrays import window_of
from .._kinds.storage import Contents, Role
from .._rebuild import identity
from .._rebuild.checkpoints import Roots
from .definitions import Namespaces, methods_of
from .graph import Roles
from .merging import Merge
from .paths import Path, Steps
from .savers import Savers
from .sketch import Sketch
from .states import Load


class Matching:
    """Lasts for as long as a root may still be attached. Its tables go by a saved object's id."""

    def __init__(self, saved: Roots, merge: Merge, keeps_live_code: bool, edits_win: bool) -> None:
        self.merge, self.keeps_live_code, self.edits_win = merge, keeps_live_code, edits_win
        self.sketch = Sketch()
        self.roles, self.savers, self.namespaces = Roles(), Savers(), Namespaces()
        self.states = {id(note[0]): note[1:] for note in saved.notes["states"]}
        self.methods = {id(cls): methods for cls, methods in saved.notes["methods"]}
        self.digests = saved.notes["digests"]
        self.siblings: dict[tuple[str, str], list[str]] = saved.notes.get("siblings", {})
        self.links = set(map(id, saved.notes.get("links", ())))
        self.ties = {id(obj): links for obj, links in saved.notes.get("ties", ())}
        self.extras = {id(obj): entries for obj, entries in saved.notes.get("extras", ())}
        self.variables = saved.notes.get("variables", [])
        # For a stand-in: the function within, and whether an empty place is as good.
        self.omitted = {id(note[0]): note[1:] for note in saved.notes.get("omitted", ())}
        # For an object that has a saver: names within it, old and new; and the load that took it.
        self.renamed: dict[int, dict[str, str]] = {}
        self.loads: dict[int, Load] = {}
        self._new_classes = {
            id(cls) for cls, methods in saved.notes["methods"] if _take(cls, methods)
        }
        # What takes each one's place. A live object that is here stands for itself.
        self.live: dict[int, Any] = {}
        # The ids of the live objects that some saved object has claimed.
        self.claimed: set[int] = set()
        # The live twin of an immutable object, and what the saved one is to hold.
        self.twins: dict[int, tuple[Any, Contents]] = {}
        # What a saver's object holds. Only if it turns up elsewhere is it filled in place.
        self.aliases: dict[int, Any] = {}
        # For a saved function that has no live one: the code and the globals that it gets.
        self.codes: dict[int, CodeType] = {}
        self.homes: dict[int, dict[str, Any]] = {}
        # What grafting has made in its place, for a root that is attached later to share.
        self.made: dict[int, Any] = {}
        # Settings, as those of `Changes`, that wait for an optimizer to be restored.
        self.for_training: list[tuple[Callable[[Any], object], Any, Any]] = []
        self.filled_arrays: list[tuple[Any, Any]] = []
        self._spans: list[tuple[int, int, tuple[Any, Any]]] | None = None
        # By its own id, each list of items that is known to hold only atoms and tuples of them.
        self.plain: dict[int, list[Any]] = {}
        # An id means nothing once its object is gone.
        self.kept: list[Any] = [saved]
        # For a live object that a constant names, the saved object that went by that name.
        self.named: dict[int, Any] = {}
        for (module, name), old in saved.notes.get("constants", {}).items():
            self._meet_constant(old, self.namespaces.named(module).get(name))
        for name in () if merge.is_known else saved.notes.get("arrays outside", ()):
            self._meet_constant(None, self.namespaces.named("__main__").get(name))

    def _meet_constant(self, saved: Any, live: Any) -> None:
        if type(saved) is type(live) is object:
            self.assign(saved, live)  # A sentinel.
        elif self.roles(live) in Role.FILLABLE:
            self.named[id(live)] = saved
            self.kept.append(live)
            if saved is not None:
                self.aliases[id(saved)] = live

    def fork(self) -> Matching:
        """A copy to go on with, which is dropped if what is attached does not fit."""
        made = copy.copy(self)
        for name in ("live", "claimed", "twins", "aliases", "codes", "homes", "filled_arrays"):
            setattr(made, name, copy.copy(getattr(self, name)))
        made.savers, made._spans, made.loads, made.plain = Savers(), None, dict(self.loads), {}
        made.sketch, made.for_training = Sketch(), list(self.for_training)
        return made

    def assign(self, saved: object, live: object) -> None:
        self.live[id(saved)] = live
        self.kept.append(saved)
        self.keep(live)

    def is_loaded(self, cls: type) -> bool:
        """Whether a load made this class, rather than this process's own code."""
        return id(cls) in self._new_classes or _is_received(cls)

    def is_home(self, space: dict[str, Any]) -> bool:
        return id(space) in self.live

    def bases_of(self, view: Any) -> list[tuple[Any, Any]]:
        """The filled arrays, saved and live, within whose saved memory `view` may lie."""
        window = window_of(view)
        if window is None:
            return []
        if self._spans is None:
            found = [(window_of(pair[0]), pair) for pair in self.filled_arrays]
            spans = [(*each.bounds(), pair) for each, pair in found if each and not each.has_gaps()]
            self._spans = []
            # One that lies within another adds nothing, so the rest are in order at both ends.
            for span in sorted(spans, key=lambda each: (each[0], -each[1])):
                if (
                    not self._spans
                    or span[1] > self._spans[-1][1]
                    or span[:2] == self._spans[-1][:2]
                ):
                    self._spans.append(span)
        start, end = window.bounds()
        low = bisect_left(self._spans, end, key=lambda each: each[1])
        high = bisect_right(self._spans, start, key=lambda each: each[0])
        return [pair for _, _, pair in self._spans[low:high]]

    def keep(self, live: Any) -> Any:
        self.live.setdefault(id(live), live)
        return live


def _is_received(cls: type) -> bool:
    found = identity.identity_of(cls)
    return found is not None and found.home is None


def _take(cls: type, methods: dict[str, Any]) -> bool:
    """Keep a class that this load made from the next: its methods will see this restore's roots."""
    if not (methods and _is_received(cls)) or methods_of(cls) != methods:
        return False
    identity.forget(cls)
    return True


class Changes:
    """What one restore will do, and its report. Saved values in it are yet to be grafted."""

    def __init__(self) -> None:
        self.fills: list[tuple[Any, Contents]] = []
        self.arrays: list[tuple[Any, Any, Path]] = []  # saved, live
        self.buffers: list[tuple[Any, Any]] = []  # saved, live
        self.plans: list[tuple[Any, Any]] = []  # saved, live
        self.spares: list[Any] = []  # Resources that the load made, though the live ones stay.
        self.loads: list[Load] = []
        self.classes: list[tuple[Any, type]] = []
        # A way to set one variable or item, its value now, and the saved one.
        self.settings: list[tuple[Callable[[Any], object], Any, Any]] = []
        self.problems: list[tuple[Path, str]] = []
        self.matched: list[Path | Steps] = []
        self.unused: list[Path] = []
        self.missing: list[Path] = []
        self.code_changed: dict[str, None] = {}
        self.edited: dict[str, bool] = {}  # Whether the live value stays.
        self.kept: list[Path] = []
        self.doubts: list[tuple[str, str, str]] = []  # A path, a cause and a remedy.
        self.afterwards: list[Callable[[], object]] = []  # Steps that cannot fail.
        self.held_by_savers: set[int] = set()  # Saved objects that a `load_state_dict` may read.
        self.caches: dict[int, tuple[Any, bool]] = {}  # Each with whether it is a method's.
