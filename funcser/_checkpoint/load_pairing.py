"""Pair the objects that have savers: the state that each is given, and what stays its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._kinds.savers import ABSENT, USERS
from .._rebuild.checkpoints import StateOnly
from . import extras, graph, states
from .definitions import label
from .paths import Path
from .renaming import renamed
from .states import Load

if TYPE_CHECKING:
    from .pairing import Pairing


class LoadPairing:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._matching, self._changes = pairing, pairing.matching, pairing.changes
        # An optimizer must wait until its model has been paired.
        self._unchecked: list[Load] = []
        self._unmade: list[tuple[Any, Path]] = []
        self._made: set[int] = set()
        self._places: dict[int, dict[str, Any]] = {}

    def _new(self, saved: Any, live: Any, path: Path) -> Load:
        matching = self._matching
        links: Any = matching.ties.get(id(saved))
        saver: Any = (
            matching.savers(live) if live is not None else matching.savers.of_class(links["class"])
        )
        _, state, _, *of_all_ranks = matching.states[id(saved)]
        if of_all_ranks and saver.takes_all_ranks(live):
            (state,) = of_all_ranks
        load = Load(live, saver, state, path)
        load.links, load.find = links, self._find
        load.starts_alike = id(live) in self._made or matching.merge.starts_alike(live)
        load.renamed = matching.renamed.get(id(saved), {})
        return load

    def suits(self, saved: Any, live: Any, path: Path) -> bool:
        """False where a new object of the saved class will do better than the live one."""
        links = self._matching.ties.get(id(saved))
        if links is None or links["class"].__name__ == type(live).__name__:
            return True
        load = self._new(saved, live, path)
        return not self._matching.merge.is_rebound(saved, live) and load.saver.suits(load)

    def pair(self, saved: Any, live: Any, path: Path) -> None:
        pairing, matching = self._pairing, self._matching
        load = matching.loads[id(saved)] = self._new(saved, live, path)
        self._changes.loads.append(load)
        self._unchecked.append(load)
        load.put_in = self.pair_extras(saved, live, path)
        inner = load.saver.unwrapped(live)
        if type(saved) is StateOnly:
            pairing.code.unstored_classes.update(map(label, type(inner).__mro__))
        else:
            pairing.code.instance(load.saver.unwrapped(saved), inner, path, is_filled=True)
        for route, held in matching.states[id(saved)][2]:
            for start in (inner, live):
                if (found := graph.follow(start, route, matching.roles)) is not None:
                    matching.aliases.setdefault(id(held), found)
                    if load.saver.stage == USERS:
                        self._changes.held_by_savers.add(id(held))
                    pairing.later(pairing.code.within, held, load, start, route)
                    break

    def pair_extras(self, saved: Any, live: Any, path: Path) -> dict[str, Any]:
        entries = self._matching.extras.get(id(saved))
        if not entries or graph.extras_of(live, self._matching.savers) is None:
            return {}
        table = self._matching.renamed.get(id(saved), {})
        entries = [(renamed(name, table), *rest) for name, *rest in entries]
        is_new = self._matching.merge.is_rebound(saved, live) or id(live) in self._made
        return extras.pair(self._pairing, entries, live, path, is_new)

    def adopt(self, saved: Any, path: Path) -> bool:
        """`saved` has no live counterpart. Returns whether one will be made for it."""
        if id(saved) in self._matching.ties:
            self._unmade.append((saved, path))
            return True
        found = graph.extras_of(saved, self._matching.savers)
        for name, _, _, value in self._matching.extras.get(id(saved), ()) if found else ():
            if value:
                self._pairing.adopt(value[0], path.attribute(name))
                put = lambda new, name=name: found.write(saved, name, new)  # noqa: E731
                self._changes.settings.append((put, ABSENT, value[0]))
        return False

    def make_one(self) -> bool:
        """Make a live object for a state that has none, if any is waiting."""
        if not self._unmade:
            return False
        saved, path = self._unmade.pop()
        if id(saved) not in self._matching.live:
            load = self._new(saved, None, path)
            if (made := load.saver.make(load)) is None:
                self._pairing.search_within(saved, path)
            else:
                self._matching.assign(saved, made)
                self._made.add(id(made))
                self.pair(saved, made, path)
        return True

    def _find(self, located: Any) -> Any:
        """The live object that `Survey` located, or None."""
        matching = self._matching
        if located is None:
            return None
        owner, *name = located
        is_adopted = self._pairing.is_adopted(owner) and type(owner) is not StateOnly
        if not name:
            return matching.live.get(id(owner), owner if is_adopted else None)
        load = matching.loads.get(id(owner))
        if load is None:
            return self._part(owner, name[0]) if is_adopted else None
        wanted = renamed(name[0], load.renamed)
        for key, value in load.put_in.items():
            if wanted == key:
                return value
            if wanted.startswith(f"{key}."):
                return self._part(matching.live.get(id(value), value), wanted[len(key) + 1 :])
        return self._part(load.live, wanted)

    def _part(self, obj: Any, name: str) -> Any:
        if id(obj) not in self._places:
            self._places[id(obj)] = extras.places_of(obj, self._matching.sketch)
        place = self._places[id(obj)].get(name)
        return place and place.value

    def finish(self) -> None:
        changes = self._changes
        for load in self._unchecked:
            if load.renamed and isinstance(load.state, dict):
                items = [(renamed(key, load.renamed), v) for key, v in load.state.items()]
                load.state.clear()
                load.state.update(items)
            load.saver.adapt(load)
            self._merge_state(load)
            changes.problems += load.saver.problems(load)
            changes.matched += load.matched
            changes.unused += load.unused
            changes.missing += load.missing
            del load.find

    def _merge_state(self, load: Load) -> None:
        """Put into the state the live values that are to stay."""
        merge, kept = self._matching.merge, self._pairing.kept
        edits, paths = merge.edits_within.get(id(load.live), {}), kept.paths.get(id(load.live), ())
        by_name = {name.replace("._", ".").lstrip("_"): edit for name, edit in edits.items()}
        by_values = {edit[:2]: edit for edit in edits.values()}
        for name, ours, key, theirs in (
            states.entries(load.state, load.current) if edits or paths else ()
        ):
            if key not in theirs:
                continue
            saved = ours.get(key, ABSENT) if isinstance(ours, dict) else ours[key]
            stays = any(states.is_covered(kept.patterns, path, name) for path in paths)
            if stays:
                self._changes.kept.append(load.path.attribute(name))
            elif edits and saved is not ABSENT:
                edit = by_name.get(name.replace("._", ".").lstrip("_"))
                edit = edit or by_values.get((merge.text(saved), merge.text(theirs[key])))
                path = states.path_in(load.path, name)
                stays = edit is not None and self._pairing.edit_wins(edit, saved, theirs[key], path)
            if stays:
                load.overruled[name] = saved
                ours[key] = self._matching.keep(theirs[key])
