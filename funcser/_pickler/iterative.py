"""The second writer: the same opcodes from the same reducers, with a stack of its own.

It also sees exact dicts, lists and sets, which the C pickler never shows to a hook.
"""

from __future__ import annotations

import builtins
import gc
import pickle
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, islice
from types import FunctionType

from .._errors import SerializeError
from .._kinds.lookup import copyreg_entry
from .._kinds.steps import Step
from .._kinds.storage import ATOMS, has_own_hash
from .._policy.engine import is_definition
from .._python.runtime import PurePickler
from .._rebuild.modules import fill_namespace, importer_of
from .._rebuild.steps import check_keys, drop_attributes, insert, last, set_attributes
from .._types import Any
from . import hash_cycles
from .depth import DepthGuard, EndlessError
from .session import Session

# A piece of writing in progress. It yields each object that must be written before it goes on.
Task = Iterator[Any]

_BATCH, _DEEP = 1000, 4000
_MOST_REENTRIES = 100
_DONE = object()
_SCALARS = {
    id(kind): getattr(PurePickler, f"save_{name}")
    for kind, name in {
        type(None): "none",
        bool: "bool",
        int: "long",
        float: "float",
        str: "str",
        bytes: "bytes",
        bytearray: "bytearray",
        pickle.PickleBuffer: "picklebuffer",
    }.items()
}


class IterativeWriter(PurePickler):  # type: ignore[misc]
    """`globals_as_data` are the ids of dicts that are known to be some function's globals."""

    def __init__(
        self,
        file: Any,
        session: Session,
        globals_as_data: Container[int],
        hook: Callable[[Any], Any],
        persistent_id: Callable[[Any], Any] | None = None,
        memo: dict[int, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(file, session.protocol, **options)
        self.memo = {} if memo is None else memo
        # The framer lends out views of its own buffer, and our file keeps what it is given.
        self.framer.file_write = lambda data: file.write(
            bytes(data) if type(data) is memoryview else data
        )
        self._session, self._hook, self._persistent_id = session, hook, persistent_id
        self._globals_as_data, self._markers = globals_as_data, session.markers
        self._containers: dict[int, Callable[[Any], Task]] = {
            id(tuple): self._tuple,
            id(list): self._list,
            id(dict): self._dict,
            id(set): self._set,
            id(frozenset): self._frozenset,
        }
        self.plain_dicts: set[int] = set()
        self._guard, self._depth = DepthGuard(), 0
        self._has_paused_collector = False
        self._entries: dict[int, int] = {}
        # Instances that exist in the stream but lack their state, by id: their depths, and the
        # steps that wait for them.
        self._unfinished: dict[int, int] = {}
        self._waiting: dict[int, list[Step]] = {}

    def dump(self, obj: object) -> None:
        try:
            super().dump(obj)
        finally:
            if self._has_paused_collector:
                gc.enable()
            self._containers.clear()  # A cycle, which would keep all that was saved alive.

    def save(self, obj: object, save_persistent_id: bool = True) -> None:
        task = self._begin(obj, save_persistent_id)
        stack = [] if task is None else [task]
        while stack:
            child = next(stack[-1], _DONE)
            if child is _DONE:
                stack.pop()
            elif (task := self._begin(child, True)) is not None:
                stack.append(task)
                if len(stack) == _DEEP and gc.isenabled():
                    # The collector would walk all the suspended tasks again and again.
                    self._has_paused_collector = True
                    gc.disable()

    def _begin(self, obj: Any, ask_for_id: bool) -> Task | None:
        self.framer.commit_frame()
        if ask_for_id and self._persistent_id and (name := self._persistent_id(obj)) is not None:
            self.save_pers(name)
            return None
        if id(obj) in self.memo:
            self.write(self.get(self.memo[id(obj)][0]))
            return None
        kind = type(obj)
        if id(obj) in self._markers:
            return self._marker(obj)
        scalar, container = _SCALARS.get(id(kind)), self._containers.get(id(kind))
        is_named = (container or kind is bytearray) and id(obj) in self._session.named_containers
        value = self._session.reduce(obj) if is_named else NotImplemented
        if value is NotImplemented:
            if scalar is not None:
                scalar(self, obj)
                return None
            if container is not None:
                return container(obj)
            try:
                value = reduce_value(obj, self._hook, self._session)
            except RecursionError as error:
                raise EndlessError(obj) from error
        if value is None or isinstance(value, str):
            self.save_global(obj, value)
            return None
        return self._reduced(obj, value)

    def _remember(self, obj: object) -> None:
        """Memoize what was just built, unless a cycle through its parts has built it already."""
        if id(obj) in self.memo:
            self.write(pickle.POP + self.get(self.memo[id(obj)][0]))
        else:
            self.memoize(obj)

    def _marker(self, obj: object) -> Task:
        step = self._markers[id(obj)][1]
        if step is None:
            _SCALARS[id(type(obj))](self, obj)
        else:
            yield step
        self._remember(obj)

    def _run(self, obj: object) -> Task:
        yield obj
        self.write(pickle.POP)

    def _tuple(self, items: tuple[Any, ...]) -> Task:
        if not items:
            self.write(pickle.EMPTY_TUPLE if self.bin else pickle.MARK + pickle.TUPLE)
            return
        is_short = len(items) <= 3 and self.proto >= 2
        if not is_short:
            self.write(pickle.MARK)
        yield from items
        short = (pickle.TUPLE1, pickle.TUPLE2, pickle.TUPLE3)
        self.write(short[len(items) - 1] if is_short else pickle.TUPLE)
        self._remember(items)

    def _list(self, items: list[Any]) -> Task:
        self.write(pickle.EMPTY_LIST if self.bin else pickle.MARK + pickle.LIST)
        self.memoize(items)
        for start in range(0, len(items), _BATCH):
            self.write(pickle.MARK)
            yield from items[start : start + _BATCH]
            self.write(pickle.APPENDS)

    def _batches(self, groups: Iterable[tuple[Any, ...]], opcode: bytes) -> Task:
        remaining = iter(groups)
        while batch := list(islice(remaining, _BATCH)):
            self.write(pickle.MARK)
            for group in batch:
                yield from group
            self.write(opcode)

    def _dict(self, mapping: dict[Any, Any]) -> Task:
        session = self._session
        if mapping is vars(builtins) or importer_of(mapping):
            yield Step(vars, (builtins,))
            self.memoize(mapping)
        elif id(mapping) in session.namespaces or id(mapping) in self._globals_as_data:
            yield session.namespace(mapping)
            self.memoize(mapping)
            leaves_out = session.leaves_out or (lambda space, name: False)
            items = {k: v for k, v in dict(mapping).items() if not leaves_out(mapping, k)}
            yield from self._run(Step(fill_namespace, (mapping, items)))
        else:
            self.plain_dicts.add(id(mapping))
            self.write(pickle.EMPTY_DICT if self.bin else pickle.MARK + pickle.DICT)
            self.memoize(mapping)
            if len(mapping) > _BATCH or not ATOMS.issuperset(map(id, map(type, mapping))):
                yield from self._pairs(mapping, list(mapping.items()))
            elif mapping:
                # A deep graph holds a task for every level, so the usual dict takes just one.
                self.write(pickle.MARK)
                yield from tuple(chain.from_iterable(mapping.items()))
                self.write(pickle.SETITEMS)

    def _pairs(self, mapping: object, pairs: list[tuple[Any, Any]]) -> Task:
        keys = [key for key, _ in pairs]
        if (waiting := self._awaited(keys)) is not None:
            yield from self._insert_twice(waiting, mapping, keys, [value for _, value in pairs])
        else:
            yield from self._batches(pairs, pickle.SETITEMS)

    def _set(self, items: set[Any]) -> Task:
        if self.proto >= 4:
            self.write(pickle.EMPTY_SET)
        else:
            yield Step(set, ())
        self.memoize(items)
        keys = list(items)
        if (waiting := self._awaited(keys)) is not None:
            yield from self._insert_twice(waiting, items, keys, None)
        elif self.proto >= 4:
            yield from self._batches(((key,) for key in keys), pickle.ADDITEMS)
        else:
            yield from self._run(Step(set.update, (items, keys)))

    def _frozenset(self, items: frozenset[Any]) -> Task:
        keys = list(items)
        if self.proto >= 4:
            self.write(pickle.MARK)
            yield from keys
            self.write(pickle.FROZENSET)
        else:
            yield Step(frozenset, (keys,))
        self._remember(items)
        if (waiting := self._awaited(keys)) is not None:
            waiting.append(Step(check_keys, (items, len(keys))))

    def _awaited(self, keys: list[Any]) -> list[Step] | None:
        """The steps that wait on the outermost unfinished instance that hashing may need."""
        risky = [key for key in keys if hash_cycles.is_risky(key)] if self._unfinished else []
        reached = hash_cycles.unfinished_reached(risky, self._unfinished)
        if not reached:
            return None
        return self._waiting.setdefault(min(reached, key=self._unfinished.__getitem__), [])

    def _insert_twice(self, waiting: list[Step], container: object, keys: Any, values: Any) -> Task:
        # Now, for whoever copies the container on the way; and again when the hashes are sure.
        yield from self._run(Step(insert, (container, keys, values, False)))
        waiting.append(Step(insert, (container, keys, values, True)))

    def _reduced(self, obj: Any, value: tuple[Any, ...]) -> Task:
        make, arguments, state, items, pairs, setter = (*value, None, None, None, None)[:6]
        self._depth += 1
        self._guard.check(self._depth, obj)
        entries = self._entries[id(obj)] = self._entries.get(id(obj), 0) + 1
        if entries > _MOST_REENTRIES:
            raise EndlessError(obj)
        yield from self._construct(make, arguments)
        self._entries.pop(id(obj), None)
        # If a cycle built it, that filled it too; but a definition's visits share the work.
        is_repeat = id(obj) in self.memo and not is_definition(obj)
        self._remember(obj)
        if is_repeat or (state is None and items is None and pairs is None):
            pass
        elif items is None and pairs is None and setter is None and not has_own_hash(type(obj)):
            self._unfinished[id(obj)] = self._depth
            yield state
            self.write(pickle.BUILD)
            yield from self._finish(obj)
        else:
            yield from self._complete(obj, state, items, pairs, setter)
        self._depth -= 1

    def _construct(self, make: Any, arguments: Any) -> Task:
        name = getattr(make, "__name__", "")
        if name == "__newobj__" and self.proto >= 2:
            yield from (arguments[0], arguments[1:])
            self.write(pickle.NEWOBJ)
        elif name == "__newobj_ex__" and self.proto >= 4:
            yield from arguments
            self.write(pickle.NEWOBJ_EX)
        else:
            yield from (make, arguments)
            self.write(pickle.REDUCE)

    def _complete(self, obj: Any, state: Any, items: Any, pairs: Any, setter: Any) -> Task:
        if not is_definition(obj):
            self._unfinished[id(obj)] = self._depth
        early = hash_cycles.early_attributes(obj, state) if has_own_hash(type(obj)) else {}
        if early:
            yield from self._run(Step(set_attributes, (obj, early)))
        if items is not None:
            yield from self._batches(((item,) for item in items), pickle.APPENDS)
        if pairs is not None:
            yield from self._pairs(obj, list(pairs))
        if early:
            state = Step(last, (state, Step(drop_attributes, (obj, tuple(early))), state))
        if state is not None and setter is not None:
            yield from self._run(Step(setter, (obj, state)))
        elif state is not None:
            yield state
            self.write(pickle.BUILD)
        yield from self._finish(obj)

    def _finish(self, obj: object) -> Task:
        self._unfinished.pop(id(obj), None)
        for step in self._waiting.pop(id(obj), ()):
            yield from self._run(step)


def reduce_value(obj: Any, hook: Callable[[Any], Any], session: Session) -> Any:
    """What pickle would save `obj` as: a tuple, a global's name, or None for its own name."""
    value = hook(obj)
    kind = type(obj)
    if value is NotImplemented:
        if kind is FunctionType or kind is type:
            return None
        if issubclass(kind, type) and copyreg_entry(kind, session.dispatch_table) is None:
            return None
        value = session.own_reduction(obj)
    if isinstance(value, str):
        return value
    if not (isinstance(value, tuple) and 2 <= len(value) <= 6):
        raise SerializeError(f"{kind.__qualname__}.__reduce__ must give a string or 2 to 6 items.")
    if not callable(value[0]) or not isinstance(value[1], tuple):
        raise SerializeError(f"{kind.__qualname__}.__reduce__ must give a callable and a tuple.")
    return value
