"""A light record of objects: small values, and which object each place holds.

It calls none of their hooks, copies no array, and is the same in any process that starts alike.
"""

from __future__ import annotations

import functools
from collections.abc import Container, Iterable, Iterator
from itertools import count, islice
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from .._code.names import globals_read, nested_codes
from .._kinds import equipment
from .._kinds.arrays import array_kind
from .._kinds.savers import GENERATORS, STRUCTURE
from .._kinds.storage import ATOMS, ATTRIBUTE, ITEM, Role, all_atoms, is_users, is_value_type
from .._kinds.variables import closure_of, defaults_of
from .._python import holders_of
from .._python.frames import Tolerate
from . import graph
from .definitions import label, written_in
from .graph import Roles
from .savers import Savers

# What it is, and by the name of each step either a small value's text or a node's number.
Node = tuple[str, dict[str, int | str]]
Steps = Iterable[tuple[str, Any]]

CLOSURE, DEFAULT = " -> closure {!r}", " -> default {!r}"
# Steps that stand for all of an array's values or of a long container's, and for items not listed.
VALUES, MORE = "values", "more"
# Starts the text of a float with more digits than anyone types, which may be a random one.
COMPUTED = "~"

_MOST_NODES, _MOST_MARKED = 20_000, 200
_MOST_ITEMS, _MOST_NAMED_ATOMS, _MOST_DIGESTED_ATOMS = 1000, 64, 20_000
_TYPED_DIGITS = 16
_SMALL_ARRAY, _MARKED_ARRAY = 4 << 10, 1 << 20
_COLLECTIONS = (Role.LIST, Role.DICT, Role.SET, Role.TUPLE)


def text_of(value: Any, role: str) -> str | None:
    """What stands for a small value; None for any other. A string may be secret, so is hashed."""
    cls = type(value)
    if cls is float:
        text = repr(value)
        return COMPUTED + text if len(text) > _TYPED_DIGITS else text
    if cls is int:
        return repr(value) if value.bit_length() < 64 else _hashed(hex(value))
    if role is Role.ATOM:
        return _hashed(repr(value)) if cls is str or cls is bytes else repr(value)
    if role is Role.MEMBER:
        return f"{cls.__name__}.{value._name_}"
    is_plain = cls is tuple and len(value) <= _MOST_ITEMS and graph.is_plain(value)
    if is_plain or (role is Role.OPAQUE and (graph.kind(value).is_value or is_value_type(cls))):
        with Tolerate():
            if " at 0x" not in (text := repr(value)):
                return COMPUTED * isinstance(value, float) * (len(text) > 28) + _hashed(text)
    return None


def _hashed(text: str) -> str:
    return "#" + xxh3_64_hexdigest(text.encode(errors="backslashreplace"))


def step_name(form: str, key: Any, position: int = 0) -> str:
    """A key that is an object goes by its position, unless it is an enum's member."""
    if form != ITEM or id(type(key)) in ATOMS:
        return form.format(repr(key) if form == ITEM else key)
    text = text_of(key, graph.kind(key).role_of(type(key)))
    return f"[#{position}]" if text is None else f"[{text}]"


class Sketch:
    """`nodes` and `objects` go together, and grow breadth first with each `add`."""

    budget, array_bytes, follows_code = _MOST_NODES, _SMALL_ARRAY, True
    has_texts = True  # False for a sketch that is only to find the objects.

    def __init__(self, known: dict[int, int] | None = None, start: int = 0) -> None:
        self.nodes: list[Node] = []
        self.objects: list[Any] = []
        # By id, the number of each object's node. A negative one leaves the object out.
        self.numbers = known or {}
        self.is_whole = True
        self._unopened: set[int] = set()
        self.roles, self.savers, self._start = Roles(), Savers(), start

    def add(self, value: Any) -> int | str:
        """What stands for `value` in a node."""
        entry, objects = self._entry(value), self.objects
        while len(self.nodes) < len(objects):
            obj = objects[len(self.nodes)]
            role = self.roles(obj)
            steps: dict[str, int | str] = {}
            is_opened = id(obj) not in self._unopened
            for name, part in self._steps(obj, role) if is_opened else [(MORE, "")]:
                steps[name] = part if name in (VALUES, MORE) else self._entry(part)
            self.is_whole = self.is_whole and MORE not in steps
            self.nodes.append((self.label_of(obj, role), steps))
        return entry

    def _entry(self, value: Any) -> int | str:
        if not self.has_texts and id(type(value)) in ATOMS:
            return ""
        number = self.numbers.get(id(value))
        if number is None:
            if (text := text_of(value, self.roles(value))) is not None:
                return text
            if len(self.objects) >= self.budget:
                self.is_whole = False
                return MORE
            number = self.numbers[id(value)] = self._start + len(self.objects)
            self.objects.append(value)
        return MORE if number < 0 else number

    def steps_of(self, obj: Any) -> Steps:
        return self._steps(obj, self.roles(obj))

    def is_running(self, obj: Any) -> bool:
        """Whether it is an iterator or a random generator, whose position no sketch shows."""
        role = self.roles(obj)
        if role is not Role.MODULE and (saver := self.savers(obj)):
            return saver.stage == GENERATORS
        return role is Role.OPAQUE and hasattr(type(obj), "__next__")

    def label_of(self, obj: Any, role: str) -> str:
        if role in Role.CODE or role is Role.MODULE:
            return label(obj)
        if role in (Role.ARRAY, Role.FIXED_ARRAY):
            return array_kind(obj).outline(obj)  # type: ignore[no-any-return]
        saver = None if role in _COLLECTIONS else self.savers(obj)
        return type(obj).__name__ if saver is None else saver.outline(obj)

    def _steps(self, obj: Any, role: str) -> Steps:
        if role in (Role.ARRAY, Role.FIXED_ARRAY):
            return self._array_steps(obj)
        if role in Role.CODE:
            return self._code_steps(obj, role)
        if role not in Role.READABLE or graph.kind(obj).is_filled_whole:
            return ()
        saver = self.savers(obj)
        if saver is not None and saver.extras is not None and saver.extras.shows_all:
            places = saver.extras.read(obj).items()
            found = [(f".{k}", v.value) for k, v in places if v.sort != STRUCTURE]
            found = [each for each in found if text_of(each[1], self.roles(each[1])) is None]
        else:
            found = list(self._held(obj, role))
        if self.follows_code and role not in _COLLECTIONS and self.roles.is_users(type(obj)):
            found.append(("class", type(obj)))
        return found

    def _array_steps(self, obj: Any) -> Steps:
        kind = array_kind(obj)
        return [(VALUES, digest)] if (digest := kind.digest(obj, self.array_bytes)) else ()

    def _held(self, obj: Any, role: str) -> Iterator[tuple[str, Any]]:
        held = graph.read(obj)
        yield from ((f".{name}", value) for name, value in held.attributes.items())
        keys, items = held.keys, held.items or held.keys
        is_set = items is keys
        is_flat = is_set or len(items) > _MOST_NAMED_ATOMS
        if items and is_flat and graph.is_plain(items) and graph.is_plain(keys):
            yield self._flat(keys, held.items)
            return
        chosen: Iterable[int] = range(len(items))
        if len(items) > _MOST_ITEMS:
            chosen = self._chosen(items)
            yield MORE, ""
        names: dict[str, int] = {}
        for at in chosen:
            if is_set:
                name = self._signature(items[at])
                names[name] = names.get(name, 0) + 1
                yield f"member {name} {names[name]}", items[at]
            else:
                yield (name := step_name(ITEM, keys[at] if keys else at, at)), items[at]
                if name[1] == "#" and keys:
                    yield f"key {at}", keys[at]

    def _chosen(self, items: list[Any]) -> list[int]:
        """Of many items, the first and those that others hold. The next are only known again."""
        counts = holders_of(items)
        held = [at for at, count in enumerate(counts) if at < _MOST_ITEMS or count > 1]
        rest = [
            at for at in range(_MOST_ITEMS, min(len(items), self.budget // 2)) if counts[at] < 2
        ]
        rest = [at for at in rest if self.roles(items[at]) in Role.FILLABLE]
        self._unopened.update(id(items[at]) for at in rest)
        return (held + rest)[: self.budget]

    def _flat(self, keys: list[Any], items: list[Any]) -> tuple[str, str]:
        if len(keys or items) > _MOST_DIGESTED_ATOMS:
            return MORE, _hashed(f"{len(keys or items)} {items[:8]} {items[-8:]}")
        texts = [repr(keys), repr(items)] if items else sorted(map(repr, keys))
        return VALUES, _hashed(" ".join(texts))

    def _signature(self, member: Any) -> str:
        """A set's own order depends on addresses and on the hash seed."""
        role = self.roles(member)
        held = graph.read(member) if role in Role.READABLE else None
        parts = [member] if held is None else [*held.items, *held.attributes.values()]
        texts = [text_of(part, self.roles(part)) for part in islice(parts, _MOST_NAMED_ATOMS)]
        return _hashed(f"{self.label_of(member, role)} {texts}")

    def _code_steps(self, obj: Any, role: str) -> Steps:
        if role is Role.CLASS:
            if not (self.follows_code and self.roles.is_users(obj)):
                return ()
            bases = [(f"base {base.__name__}", base) for base in obj.__bases__]
            return _objects(ATTRIBUTE, written_in(obj)) + bases
        function = equipment.function_in(obj)
        if function is None or function is not obj:
            inner = function or equipment.wrapped_by(obj)
            return [] if inner is None else [(".__wrapped__", inner)]
        is_own = equipment.is_users_code(obj)
        if not (is_own or is_users(obj) or "<locals>" in obj.__qualname__):
            return ()
        steps = [(CLOSURE.format(name), value) for name, value in closure_of(obj).items()]
        steps += [(f".{name}", value) for name, value in vars(obj).items() if name[:2] != "__"]
        steps += [(DEFAULT.format(name), value) for name, value in defaults_of(obj).items()]
        if is_own and self.follows_code:
            steps += _objects(" -> global {!r}", globals_used(obj))
        return steps


def _objects(form: str, named: dict[str, Any]) -> list[tuple[str, Any]]:
    """An edit to a number or a string that code uses is an edit to that code."""
    return [(form.format(k), v) for k, v in named.items() if not all_atoms((v,)) and k[:1] != "."]


def globals_used(function: FunctionType) -> dict[str, Any]:
    space = function.__globals__
    return {name: space[name] for name in _reads(function.__code__) if name in space}


@functools.lru_cache(maxsize=4096)
def _reads(code: CodeType) -> tuple[str, ...]:
    return tuple(name for name in globals_read(nested_codes(code)) if name[:2] != "__")


class Mark(NamedTuple):
    """Tells whether one value has changed."""

    outline: str  # Only of what a person would have typed.
    digest: str
    is_whole: bool = True  # False if the digest covers only some of its objects.
    is_sampled: bool = False  # The digest covers only part of some array.
    is_running: bool = False  # It holds an iterator or a random generator, which reading changes.
    identity: int = 0


class _Marking(Sketch):
    budget, array_bytes, follows_code = _MOST_MARKED, _MARKED_ARRAY, False
    is_sampled = has_running = False

    def _steps(self, obj: Any, role: str) -> Steps:
        saver = None if role is Role.MODULE else self.savers(obj)
        if self.is_running(obj):
            self.has_running = True
            if type(obj) is count:
                return [(VALUES, repr(obj))]
        elif role in (Role.OPAQUE, Role.BUFFER) or graph.kind(obj).is_filled_whole:
            self.is_whole = False
        elif saver is not None and saver.extras is not None and saver.extras.shows_all:
            return [(name, place.value) for name, place in saver.extras.read(obj).items()]
        return super()._steps(obj, role)

    def _array_steps(self, obj: Any) -> Steps:
        if steps := super()._array_steps(obj):
            return steps
        self.is_sampled = True
        return [(VALUES, array_kind(obj).sample(obj))]


def mark_of(value: Any, roles: Roles, without: Container[int] = ()) -> Mark:
    """`without` has the ids of objects whose changes are not this value's."""
    if (text := text_of(value, roles(value))) is not None:
        return Mark(COMPUTED if text[:1] == COMPUTED else text, text)
    marking = _Marking(_Skipping(without))
    marking.roles = roles
    marking.add(value)
    typed = [
        (
            name,
            [each for each in steps.items() if each[0] != VALUES and str(each[1])[:1] != COMPUTED],
        )
        for name, steps in marking.nodes
    ]
    flags = marking.is_whole, marking.is_sampled, marking.has_running
    return Mark(_hashed(repr(typed)), _hashed(repr(marking.nodes)), *flags, id(value))


class _Skipping(dict[int, int]):
    def __init__(self, skipped: Container[int]) -> None:
        super().__init__({0: -1})
        self._skipped = skipped

    def get(self, key: int, default: Any = None) -> Any:
        return -1 if key in self._skipped else super().get(key, default)
