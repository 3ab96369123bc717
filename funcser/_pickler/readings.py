"""All that a save has read, in a form that is quick to read again.

Nothing has changed if each mutable object still holds the very same objects, each name still leads
where it did, and each hook gives a like answer. A save that read anything else has no reading.
"""

from __future__ import annotations

import copyreg
import sys
from abc import get_cache_token
from collections.abc import Callable
from gc import get_referents
from itertools import chain, repeat
from operator import attrgetter, is_

from .._kinds.storage import ATOMS, same_atom
from .._python.frames import Tolerate
from .._rebuild import identity as identities
from .._registry import by_value_modules, recipes, registrations
from .._types import Any
from .answers import Answers, Items
from .session import Session

# It is asked again of the same object, with a new session, and must give an equal answer.
Probe = Callable[[Session, Any], object]

TABLES: tuple[dict[Any, Any], ...] = (
    registrations,
    recipes,
    copyreg.dispatch_table,
    vars(copyreg)["_extension_registry"],
)
# What stands between two objects' parts, so that a part cannot pass from one to the next unseen.
_ABSENT = object()
_GAP = {_ABSENT: _ABSENT}
_name, _qualname = (vars(type)[each].__get__ for each in ("__name__", "__qualname__"))
_entry_state = attrgetter("distance", "run", "is_signed")
_history_state = attrgetter("version", "first", "saved")


class Reading:
    def __init__(self, session: Session) -> None:
        self._session = session
        # Those whose referents count, and the dicts, whose keys the collector may not be shown.
        self.objects: list[Any] = [sys.path, by_value_modules]
        self.dicts: list[dict[Any, Any]] = []
        # Single entries of dicts; and the dicts to which no name may be added.
        self.spaces: list[dict[Any, Any]] = []
        self.names: list[Any] = []
        self.closed: list[dict[Any, Any]] = [sys.modules]
        self.classes: list[type] = []
        self.entries: list[identities.Entry] = []
        self.histories: list[identities.History] = []
        self.probes: list[tuple[Probe, Any]] = []
        self.questions = session.answers.questions
        # By id: what the root reaches; and that, with what hooks gave.
        self.reached: set[int] = set()
        self.known: dict[int, object] = {}

    def take(self) -> None:
        self.objects = list(chain.from_iterable(zip(self.objects, repeat(_GAP))))
        self.dicts = list(chain.from_iterable(zip(self.dicts, repeat(_GAP))))
        self._held, self._facts = self._parts(), self._present_facts()

    def _parts(self) -> list[Any]:
        found = get_referents(*self.objects)
        found += chain.from_iterable(self.dicts)
        found += chain.from_iterable(map(dict.values, self.dicts))
        found += map(dict.get, self.spaces, self.names, repeat(_ABSENT))
        found += map(next, map(reversed, self.closed))
        return found

    def _present_facts(self) -> list[Any]:
        facts: list[Any] = [get_cache_token(), *map(len, self.closed), *map(len, TABLES)]
        if self.entries:
            facts += chain(map(_name, self.classes), map(_qualname, self.classes))
            facts += chain(map(_entry_state, self.entries), map(_history_state, self.histories))
        if self.probes:
            side = type(self._session)(self._session.policy, self._session.protocol)
            facts += [ask(side, obj) for ask, obj in self.probes], side.doubts
        return facts

    def is_unchanged(self) -> bool:
        try:
            parts = self._parts()
            is_same = len(parts) == len(self._held) and all(map(is_, parts, self._held))
            return is_same and self._present_facts() == self._facts
        except RuntimeError:  # Another thread is changing a dict, or the stack is nearly full.
            return False

    def ask_hooks(self) -> tuple[bool, Answers]:
        """Whether they answer as they did. If not, the save that follows takes their answers."""
        answers, pairs = Answers(), _Pairs(self)
        for key, obj, ask, arguments in self.questions:
            with Tolerate():  # The save meets the error among the answers.
                answers.once(key, obj, ask, *arguments)
            is_like = key in answers and pairs.add(self._session.answers[key][1], answers[key][1])
            if not is_like:
                return False, answers
        return self.is_unchanged(), answers


class _Pairs:
    """A hook makes new containers each time. Each must stand for one old one, that it made too."""

    def __init__(self, reading: Reading) -> None:
        self._reached, self._known = reading.reached, reading.known
        self._partners: dict[int, object] = {}

    def add(self, old: Any, new: Any) -> bool:
        kind, partners = type(old), self._partners
        if id(kind) in ATOMS:
            return old is new or same_atom(old, new)
        if id(old) in partners or id(new) in partners:
            return partners.get(id(old)) is new
        partners[id(old)], partners[id(new)] = new, old
        if old is new:
            return True
        is_container = kind is type(new) and (kind is tuple or kind is dict or _is_list(kind))
        if not is_container or id(old) in self._reached or id(new) in self._known:
            return False
        if kind is dict:
            old, new = [*old, *old.values()], [*new, *new.values()]
        return len(old) == len(new) and all(map(self.add, old, new))


def _is_list(kind: type) -> bool:
    return kind is list or kind is Items
