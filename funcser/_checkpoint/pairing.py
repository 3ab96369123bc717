"""Walk the saved and the live graph side by side, and decide what becomes of each object.

Nothing live is changed here. The walk is breadth first, so that an object which is reached by
several paths is matched by its shortest.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from .._kinds import equipment, positions
from .._kinds.arrays import array_kind
from .._kinds.savers import ABSENT
from .._kinds.storage import ATOMS, UNNAMED, Role, is_users
from .._policy.engine import describe
from .._rebuild.checkpoints import StateOnly
from .._registry import registrations
from . import graph
from .code_pairing import CodePairing
from .definitions import origin, same_code
from .filling import Filling
from .load_pairing import LoadPairing
from .matching import Changes, Matching
from .merging import ROOTS, Edit
from .paths import Path
from .selecting import Selection
from .sketch import VALUES
from .survey import STRAY

_NEVER_FILLED = (Role.OPAQUE, Role.MEMBER, Role.MODULE, Role.FIXED_ARRAY)
_COLLECTIONS = (Role.LIST, Role.DICT, Role.SET)
_GROWN = "If the run itself reshapes it, make the Checkpoint when the run starts"
_REPLACED = (
    "it could not be filled, so it was replaced. The script still holds the old object, "
    "which has not been restored."
)
_OVERWRITTEN = (
    "the saved run had rebound it, and still held the object that it started as. "
    "That object now has the saved values."
)


class Pairing:
    def __init__(self, matching: Matching, kept: Selection) -> None:
        self.matching, self.changes, self.roles = matching, Changes(), matching.roles
        self.merge, self.kept = matching.merge, kept
        self.code, self.loads, self.filling = CodePairing(self), LoadPairing(self), Filling(self)
        self._work: deque[tuple[Callable[..., object], tuple[object, ...]]] = deque()
        self._orphans: list[tuple[Any, Path]] = []
        self._searched: dict[int, Any] = {}
        self._iterators: list[tuple[Any, Path]] = []  # Live ones that are replaced.

    def later(self, work: Callable[..., object], *arguments: object) -> None:
        self._work.append((work, arguments))

    def pair_roots(self, roots: dict[str, tuple[Any, Any]]) -> dict[str, Any]:
        """Takes each name's saved and live root, and returns what it is to hold."""
        values = {name: self._root(*both, Path(name)) for name, both in roots.items()}
        self._drain()
        self.code.pair_variables()
        for stray in self.merge.strays:
            if self.merge.own(stray) is not None:
                self.adopt(stray, Path(STRAY))
        self._drain()
        while self.loads.make_one():
            self._drain()
        self.loads.finish()
        self.code.finish()
        # They refer back to this, and so would keep alive what the run goes on to drop.
        del self.code, self.loads, self.filling
        return values

    def _drain(self) -> None:
        while self._work or self._orphans:
            if self._work:
                work, arguments = self._work.popleft()
                work(*arguments)
            else:
                self._search_orphan(*self._orphans.pop())

    # What stays as it is

    def is_kept(self, path: Path, live: Any) -> bool:
        """Whether `keep` names it, or `exclude` did."""
        patterns = self.kept.patterns
        if not patterns or not (id(live) in self.kept.objects or patterns.covers(path, live)):
            return False
        self.changes.kept.append(path)
        return True

    def stays(
        self, holder: Any, form: str, key: Any, saved: Any, live: Any, path: Path, position: int = 0
    ) -> bool:
        """Whether a place of a live holder keeps its value. Either value may be `ABSENT`."""
        if self.kept.has_place(holder, form, key):
            self.changes.kept.append(path)
        else:
            edit = self.merge.edit_at(id(holder), form, key, position)
            if edit is None or not self.edit_wins(edit, saved, live, path):
                return False
        self._stand_for(saved, live)
        return True

    def _stand_for(self, saved: Any, live: Any) -> None:
        """Whatever else held `saved` gets `live`, unless that is a value or has its own partner."""
        is_own = (own := self.merge.own(saved)) is None or own is live
        if (
            is_own
            and live is not ABSENT
            and self.roles(saved) in Role.FILLABLE
            and id(saved) not in self.matching.live
        ):
            self.matching.assign(saved, live)
        self.matching.keep(live)

    def edit_wins(self, edit: Edit, saved: Any, live: Any, path: Path) -> bool:
        """Report an edit, unless it comes to nothing."""
        merge = self.merge
        if saved is live or not merge.differ(saved, live) or edit.is_chance(merge.text(saved)):
            return False
        self.changes.edited[str(path)] = wins = self.matching.edits_win
        if not wins:
            self.changes.afterwards.append(edit.overrule)
        return wins

    def _stays_whole(self, saved: Any, live: Any, path: Path) -> bool:
        if id(live) in self.kept.objects:
            self.changes.kept.append(path)
            return True
        edit = self.merge.edits.get(id(live), {}).get(VALUES) if self.merge.edits else None
        return (
            edit is not None
            and self.merge.is_same(saved, live)
            and self.edit_wins(edit, saved, live, path)
        )

    # Places

    def _root(self, saved: Any, live: Any, path: Path) -> Any:
        """Like `place`, but the program holds a root itself, so a mutable one must be filled."""
        matching, merge, role, name = self.matching, self.merge, self.roles(live), str(path.key)
        edit = merge.edit_at(ROOTS, "{}", name)
        if name in self.kept.roots or (edit and self.edit_wins(edit, saved, live, path)):
            self.changes.kept += [path] * (name in self.kept.roots)
            self._stand_for(saved, live)
            return live
        # An older file has no state for a module that has since been given a saver.
        is_bare = role is Role.MODULE and saved is live and id(saved) not in matching.states
        is_fillable = role in Role.FILLABLE or (matching.savers(live) and not is_bare)
        if saved is None or not is_fillable or id(saved) in matching.omitted:
            return self.place(saved, live, path)
        is_rebound = merge.is_rebound(saved, live)
        is_shared = id(live) in matching.claimed or (is_rebound and id(saved) in matching.live)
        if is_shared or not self.loads.suits(saved, live, path):
            return self.place(saved, live, path)
        if (
            is_rebound
            and type(saved) is not StateOnly
            and not merge.may_fill_root(saved, live, name)
        ):
            return self.place(saved, live, path)
        self.changes.matched.append(path)
        if self._stays_whole(saved, live, path):
            matching.assign(saved, live)
            return live
        if self._fits(saved, live, path, is_root=not is_rebound or bool(matching.savers(live))):
            if is_rebound and merge.is_outside(live) and type(saved) is not StateOnly:
                self.changes.doubts.append((name, _OVERWRITTEN, "Start the root from a copy."))
            first = matching.live.get(id(saved))
            self._claim(saved, live, path)
            if first is not None:
                matching.live[id(saved)] = first
            return saved if role in (Role.PLAN, Role.ARRAY) and first is None else live
        is_array = role is Role.ARRAY and self.roles(saved) is role
        if not (is_rebound or is_array) and self.code.can_take_class(saved, live):
            why = f"a {describe(saved)} was saved, and the live root is a {describe(live)}"
            self.changes.problems.append((path, why))
        return self.adopt(saved, path)

    def place(self, saved: Any, live: Any, path: Path, may_differ: bool = False) -> Any:
        """What a place is to hold, that held `saved` and now holds `live`.

        may_differ: the run is known to have changed it, so another shape is no mismatch.
        """
        matching = self.matching
        self.changes.matched.append(path)
        if id(type(saved)) in ATOMS:
            return saved
        role = self.roles(saved)
        if id(saved) in matching.omitted:
            return self._omitted(saved, live, path)
        if role in Role.CODE and self.roles(live) in Role.CODE:
            return self._code(saved, live, path)
        if role is Role.FIXED_ARRAY and graph.kind(saved) is graph.kind(live):
            return self.filling.fixed_array(saved, live, path, may_differ)
        if id(saved) in matching.live or id(saved) in matching.twins:
            return saved
        if id(saved) in matching.links and graph.kind(live).is_link:
            matching.assign(saved, live)
            return saved
        if saved is live and id(saved) not in matching.states:
            return matching.keep(live)
        is_call = {role, self.roles(live)} == {Role.FUNCTION, Role.PARTIAL}
        if is_call and matching.keeps_live_code and not self.merge.is_rebound(saved, live):
            self.changes.code_changed[str(path)] = None
            return matching.keep(live)
        if role in Role.CODE or not self._take(
            saved, self._partner(saved, live, role), path, may_differ
        ):
            self.later(self.filling.beside, saved, live, path)
            self.adopt(saved, path)
        return saved

    def _partner(self, saved: Any, live: Any, role: str) -> Any:
        partner = self.merge.partner(saved, live)
        # A value is never written to, and a state is lost unless some live object takes it.
        is_needed = type(saved) is StateOnly and id(saved) not in self.matching.ties
        return live if partner is None and (role in Role.IMMUTABLE or is_needed) else partner

    def _take(self, saved: Any, live: Any, path: Path, may_differ: bool = False) -> bool:
        """Whether `live` stands for `saved` from now on."""
        matching = self.matching
        if live is None or id(live) in matching.claimed:
            return False
        if self._stays_whole(saved, live, path):
            matching.assign(saved, live)
            return True
        if self.roles(saved) is Role.OPAQUE and id(saved) not in matching.states:
            return self._opaque(saved, live, path)
        # A place that starts out holding DEFAULTS must not overwrite them with what came later.
        if matching.named.get(id(live), saved) is not saved and not self.merge.is_same(saved, live):
            return False
        if self._fits(saved, live, path, may_differ=may_differ) and self.loads.suits(
            saved, live, path
        ):
            self._claim(saved, live, path)
            return True
        return False

    def _opaque(self, saved: Any, live: Any, path: Path) -> bool:
        """An equal value stays, and an iterator is moved on if it can be."""
        matching = self.matching
        if type(saved) is not type(live):
            return False
        if type(live) is object and self.merge.is_same(saved, live):
            matching.assign(saved, live)  # A sentinel.
        elif not self.merge.differ(saved, live) and saved == live:
            matching.assign(saved, live)
        elif hasattr(type(live), "__next__"):

            def is_restored_in(old: Any, new: Any) -> bool:
                self.place(old, new, path)
                return matching.live.get(id(old)) is new

            if move := positions.move_to(saved, live, is_restored_in):
                matching.assign(saved, live)
                matching.claimed.add(id(live))
                self.changes.afterwards.append(move)
            elif self.merge.is_same(saved, live) and path.parent is not None:
                self._iterators.append((live, path))
        return id(saved) in matching.live

    def _code(self, saved: Any, live: Any, path: Path) -> Any:
        """An edit to a function stays in force. One that the run chose comes back."""
        if saved is live or not self.merge.is_rebound(saved, live):
            return self.code.place(saved, live, path)
        old, new = map(equipment.function_in, (saved, live))
        is_made_again = old and new and origin(old) == origin(new) and same_code(old, new)
        is_free = self.merge.own(saved) is None and not self.merge.is_taken(live)
        if is_made_again and is_free and (path.parent is None or old is not saved):
            return self.code.place(saved, live, path)
        return self.adopt(saved, path)

    def _omitted(self, saved: Any, live: Any, path: Path) -> Any:
        """The file has only a stand-in, so the live object stays."""
        matching, (function, is_optional) = self.matching, self.matching.omitted[id(saved)]
        own = self.merge.own(saved)
        if id(saved) in matching.live:
            return saved
        if (live := live if own is None else own) is None:
            self.changes.unused += [path] * (not is_optional)
            return None
        matching.assign(saved, live)
        if function is not None and (inner := equipment.function_within(live)) is not None:
            self.code.functions(function, inner, path)
        return saved

    def adopt(self, saved: Any, path: Path) -> Any:
        """`saved` has no live counterpart here, though what it holds may have."""
        if id(type(saved)) not in ATOMS:
            self._orphans.append((saved, path))
        return saved

    def is_adopted(self, saved: Any) -> bool:
        return id(saved) in self._searched and id(saved) not in self.matching.live

    def _fits(
        self, saved: Any, live: Any, path: Path, is_root: bool = False, may_differ: bool = False
    ) -> bool:
        role, state = self.roles(saved), self.matching.states.get(id(saved))
        if state is not None:
            saver = self.matching.savers(live)
            if saver is not None and saver.name == state[0]:
                if is_root or type(saved) is StateOnly:
                    return True
                return saver.outline(saved) == saver.outline(live)
            if type(saved) is StateOnly or role is not Role.INSTANCE:
                return False
        if role is not self.roles(live):
            return False
        if role is Role.ARRAY:
            return self._array_fits(saved, live, path, is_root, may_differ)
        if role in _NEVER_FILLED or not graph.fits(saved, live, role):
            return False
        if role in (Role.BUFFER, Role.METHOD, Role.RESOURCE):
            return True
        is_alike = type(saved).__name__ == type(live).__name__
        if not is_alike and (is_root or self.merge.has_changed_class(saved, live)):
            is_alike = role in _COLLECTIONS or (is_users(type(saved)) and is_users(type(live)))
        return is_alike and (role in Role.IMMUTABLE or self.code.can_take_class(saved, live))

    def _array_fits(
        self, saved: Any, live: Any, path: Path, is_root: bool, may_differ: bool
    ) -> bool:
        kind = array_kind(live)
        why = kind.misfit(saved, live)
        if why is None:
            return not kind.is_lazy(saved) and (
                kind.can_take(live, saved) or kind.equal(saved, live)
            )
        is_reshaped = (may_differ and not self.merge.is_sketched(live)) or self.merge.starts_alike(
            live
        )
        if not (is_reshaped or (kind.gives_way(live, saved) and not is_root)):
            self.changes.problems.append((path, why if self.merge.is_known else f"{why}. {_GROWN}"))
        return False

    def _claim(self, saved: Any, live: Any, path: Path) -> None:
        matching, changes, role = self.matching, self.changes, self.roles(live)
        has_state = id(saved) in matching.states and matching.savers(live)
        if role in Role.IMMUTABLE and not has_state:
            matching.twins[id(saved)] = live, graph.read(saved)
            matching.kept.append(saved)
            self.code.instance(saved, live, path, is_filled=False)
            self.later(self.filling.twins, saved, live, role, path)
            return
        matching.assign(saved, live)
        matching.claimed.add(id(live))
        if role is Role.RESOURCE and saved is not live and id(saved) not in registrations:
            changes.spares.append(saved)
            self.filling.resource(saved, live, path)
        if has_state:
            self.loads.pair(saved, live, path)
        elif role is Role.ARRAY:
            changes.arrays.append((saved, live, path))
            self.loads.pair_extras(saved, live, path)
            for edge in graph.edges(saved, role):
                self.adopt(edge[2], path)
        elif role is Role.BUFFER:
            changes.buffers.append((saved, live))
        elif role is Role.PLAN:
            changes.plans.append((saved, live))
            self.later(self._pair_ends, saved, live, path)
        elif role in Role.MUTABLE:
            self.code.instance(saved, live, path, is_filled=True)
            self.later(self.filling.fill, saved, live, role, path)

    def _pair_ends(self, saved: Any, live: Any, path: Path) -> None:
        for old, new in zip(*(graph.edges(each, Role.PLAN) for each in (saved, live)), strict=True):
            # The program's own names for the arrays say better which is which.
            self.matching.aliases.setdefault(id(old[2]), new[2])
            self.adopt(old[2], graph.step(path, old))

    # Saved objects that no live place holds

    def _search_orphan(self, saved: Any, path: Path) -> None:
        matching, key = self.matching, id(saved)
        if key in matching.live or key in matching.twins or key in self._searched:
            return
        self._searched[key], role = saved, self.roles(saved)
        own = self.merge.own(saved)
        if role is Role.MODULE and key in matching.states:
            own = saved
        if role in Role.CODE:
            old, new = map(equipment.function_in, (saved, own))
            if old and new and old is not new and origin(old) == origin(new):
                self.code.place(saved, own, path)
        elif key not in matching.omitted:
            if (
                own is not None
                and (own is not saved or key in matching.states)
                and self._take(saved, own, path)
            ):
                return
            # A saver checks the shapes of what it holds.
            alias = matching.aliases.get(key)
            if alias is not None and self._take(
                saved, self.merge.partner(saved, alias), path, True
            ):
                return
        if key in matching.live:
            return
        if key in registrations:
            matching.keep(saved)
        elif key in matching.links:
            cause = "this weak reference led to an object outside the checkpoint, and is now dead."
            remedy = "Make that object a root of the checkpoint too."
            self.changes.doubts.append((str(path), cause, remedy))
        elif key in matching.omitted and own is not None:
            self._omitted(saved, own, path)
        elif not self.loads.adopt(saved, path):
            self.search_within(saved, path)

    def search_within(self, saved: Any, path: Path) -> None:
        role = self.roles(saved)
        if type(saved) is StateOnly:
            self.changes.unused.append(path)
        elif role in (Role.FUNCTION, Role.CLASS):
            self.code.orphan(saved, path)
        else:
            edges = list(graph.edges(saved, role))
            if function := graph.kind(saved).running_code(saved):
                self.code.running(function, path)
                edges = [edge for edge in edges if edge[:2] != (UNNAMED, "code")]
            self._orphans += [(edge[2], graph.step(path, edge)) for edge in edges]
            if id(type(saved)) not in self._searched:
                self._orphans.append((type(saved), path))

    def note_replaced(self, roots: dict[str, Any], values: dict[str, Any], held: set[int]) -> None:
        """Warn where the script holds an object that another has taken the place of."""
        for name, live in roots.items():
            is_constant = self.merge.text(live) is not None or type(live) is object
            is_named = self.roles(live) in Role.CODE and "<" not in getattr(
                live, "__qualname__", ""
            )
            if values[name] is not live and id(live) in held and not (is_constant or is_named):
                remedy = f"Read it back as checkpoint.{name}, and hold it nowhere else till then."
                self.changes.doubts.append((name, _REPLACED, remedy))
        for live, path in self._iterators:
            if id(live) in held:
                self.changes.doubts.append((str(path), _REPLACED, f"Use it only as {path}."))
