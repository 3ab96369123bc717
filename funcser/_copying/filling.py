"""Make a copy from a reduce value, and fill it with copied parts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from .._kinds.kind import Task, on_demand
from .._kinds.steps import Step
from .._kinds.storage import ATOM_TYPES, are_atom_types
from .._pickler.hash_cycles import early_attributes, unfinished_reached
from .._python.frames import raise_if_interruption
from .._rebuild.instances import native_owner
from .._rebuild.steps import set_attributes
from .engine import Engine, Job
from .errors import CopyError


class Filler(Engine):
    job = Job
    # By id, each instance that has its own hash and lacks its state so far, with that state.
    unfinished: dict[int, tuple[Any, Any]] = on_demand(dict)

    def rebuild(self, obj: Any, value: Any, copies_function: bool = False) -> Task | None:
        """A function that a hook gave is called as it is; one in a step of ours may hold parts."""
        if type(value) is not tuple:
            if isinstance(value, str):
                return None
            value = tuple(value)
        if not 2 <= len(value) <= 6:
            raise CopyError("its __reduce__ must return a string, or a tuple of two to six items.")
        make, arguments = value[0], value[1]
        if copies_function or type(make) is Step:
            return self._build_from_parts(obj, True, *value)
        for part in arguments:
            if type(part) not in ATOM_TYPES and type(part) is not type:
                return self._build_from_parts(obj, False, *value)
        made = self.memo[id(obj)] = make(*arguments)
        # Filling a singleton would change the original.
        return None if len(value) == 2 or made is obj else self._complete(obj, made, *value[2:])

    def _build_from_parts(
        self, obj: Any, copies_function: bool, make: Any, arguments: Any, *rest: Any
    ) -> Task:
        if not self.begin(obj):
            return
        memo, parts = self.memo, []
        for part in arguments:
            if type(part) not in ATOM_TYPES:
                yield part
                part = memo.get(id(part), part)
            parts.append(part)
        if copies_function:
            yield make
            make = memo.get(id(make), make)
        made = obj
        if id(obj) not in memo:  # A cycle through the arguments may have made it.
            made = memo[id(obj)] = make(*parts)
        self.finish(obj)
        if rest and made is not obj:
            yield from self._complete(obj, made, *rest)

    def _complete(
        self,
        obj: Any,
        made: Any,
        state: Any,
        items: Any = None,
        pairs: Any = None,
        setter: Any = None,
    ) -> Task:
        if state is not None:
            yield from self.set_state(obj, made, state, setter)
        for item in () if items is None else items:
            if type(item) not in ATOM_TYPES:
                yield item
                item = self.memo.get(id(item), item)
            made.append(item)
        if pairs is not None:
            yield from self.fill_pairs(made, pairs, made.__setitem__)

    def set_state(self, obj: Any, made: Any, state: Any, setter: Any = None) -> Task:
        unfinished = None
        cls: Any = type(obj)
        if cls.__hash__ is not object.__hash__:
            unfinished = self.unfinished
            unfinished[id(obj)] = obj, state
        if setter is None and not hasattr(made, "__setstate__"):
            slots = None
            if isinstance(state, tuple) and len(state) == 2:
                state, slots = state
            if state is not None:
                yield from self.copy_names(dict(state), made.__dict__)
            for name, value in slots.items() if slots is not None else ():
                if type(value) not in ATOM_TYPES:
                    yield value
                    value = self.memo.get(id(value), value)
                setattr(made, name, value)
        else:
            if type(state) is dict and id(state) not in self.memo:
                # Not by way of the engine: share=[dict] is about the user's dicts.
                self.kept.append(state)
                self.memo[id(state)] = {}
                yield from self.copy_items(state, self.memo[id(state)])
            else:
                yield state
            state = self.memo.get(id(state), state)
            made.__setstate__(state) if setter is None else setter(made, state)
        if unfinished:
            unfinished.pop(id(obj), None)

    def assign_later(self, setter: Callable[[Any, Any], object], key: Any, value: Any) -> Job:
        """Call `setter` with `key` and the copy of `value`, as soon as that can be made."""
        return Job(_assign(self.memo, setter, key, value))

    def copy_each(self, items: Any, copies: list[Any]) -> Task:
        found = self.memo.get
        for item in items:
            if type(item) not in ATOM_TYPES:
                yield item
                item = found(id(item), item)
            copies.append(item)

    def copy_values(self, source: dict[Any, Any], target: dict[Any, Any]) -> Task:
        """Fill `target` with the same keys and copied values."""
        found = self.memo.get
        for key, value in source.items():
            if type(value) not in ATOM_TYPES:
                yield value
                value = found(id(value), value)
            target[key] = value

    def copy_attributes(self, source: dict[str, Any], made: Any) -> Task:
        """Give `made` copies of these attributes, past its own `__setattr__`."""
        attributes: dict[str, Any] = {}
        yield from self.copy_values(source, attributes)
        set_attributes(made, attributes)

    def copy_names(self, state: dict[Any, Any], target: dict[Any, Any]) -> Task:
        """Like `copy_values`, for an instance's dict, whose keys are nearly always strings."""
        memo = self.memo
        for key, value in state.items():
            if type(value) not in ATOM_TYPES:
                yield value
                value = memo.get(id(value), value)
            if type(key) is not str:
                yield key
                key = memo.get(id(key), key)
            target[key] = value

    def copy_items(self, state: dict[Any, Any], made: dict[Any, Any]) -> Task:
        if are_atom_types(map(type, state)):
            return self.copy_values(state, made)
        return self.fill_pairs(made, state.items(), made.__setitem__)

    def fill_pairs(self, target: Any, pairs: Any, insert: Any) -> Task:
        found, done, is_risky, is_whole = self.memo.get, [], False, True
        for key, value in pairs:
            if type(value) not in ATOM_TYPES:
                yield value
                value = found(id(value), value)
            if type(key) not in ATOM_TYPES:
                yield key
                made = found(id(key), key)
                if made is not key:
                    key, is_risky = made, True
            done.append((key, value))
            try:
                insert(key, value)
            except Exception as error:
                raise_if_interruption(error)
                if not is_risky:
                    raise
                is_whole = False
        if is_risky:
            self._recheck_later(target, done, insert, is_whole)

    def fill_set(self, obj: set[Any], target: set[Any]) -> Task:
        items: list[Any] = []
        yield from self.copy_each(list(set.__iter__(obj)), items)
        is_whole = True
        try:
            set.update(target, items)
        except Exception as error:
            raise_if_interruption(error)
            is_whole = False
        self._recheck_later(target, items, None, is_whole)

    def _recheck_later(self, target: Any, items: Any, insert: Any, is_whole: bool) -> None:
        """In a cycle, a key is hashed before it has all its attributes."""
        if isinstance(target, dict | set):
            is_whole = is_whole and len(target) >= len(items)
        self.at_end(partial(_recheck, target, items, insert, is_whole))

    def lend_attributes(self, keys: list[Any]) -> None:
        """A frozen container cannot be filled again, so its keys get their plain attributes now."""
        unfinished = self.unfinished
        for key in unfinished_reached(keys, unfinished) if unfinished else ():
            original, state = unfinished[key]
            set_attributes(self.memo[key], early_attributes(original, state))

    def check_keys_later(self, made: Any, size: int) -> None:
        self.at_end(partial(_check_frozen, made, size))


def _recheck(target: Any, items: list[Any], insert: Any, is_whole: bool) -> None:
    if isinstance(target, set):
        if not is_whole or not all(map(partial(set.__contains__, target), set.__iter__(target))):
            set.clear(target)
            set.update(target, items)
        return
    if isinstance(target, dict):
        if is_whole and all(map(partial(dict.__contains__, target), dict.__iter__(target))):
            return
        native_owner(type(target), "clear").clear(target)
    elif is_whole:
        return
    for key, value in items:
        insert(key, value)


def _check_frozen(made: Any, size: int) -> None:
    if len(made) != size or not all(map(made.__contains__, made)):
        raise CopyError(
            f"a {type(made).__name__} holds objects whose hashes depend on its own copy.",
            remedy="Use a set or dict, or hash them by plain attributes.",
        )


def _assign(memo: dict[Any, Any], setter: Any, key: Any, value: Any) -> Task:
    yield value
    setter(key, memo.get(id(value), value))
