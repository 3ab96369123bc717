"""Load some variables of a saved namespace: only what they need, and past any that fail.

They share one stream, so that what they have in common is still one object. A function needs no
global in order to load, so one that fails is only left unbound.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from io import BytesIO
from typing import Any

from .._errors import DeserializeError
from .._policy.policy import Policy
from .._python.frames import raise_if_interruption
from .operations import Operation, Program, operations_among
from .resolver import Resolver
from .steering import engine_for

_CONTAINERS = {"tuple": tuple, "frozenset": frozenset, "list": list, "dict": dict, "set": set}
_NO_VARIABLE = "something that the script did besides"


class Variables:
    """`names` are those that the stream binds."""

    def __init__(self, stream: bytes, buffers: list[Any]) -> None:
        self._program = program = Program(stream, buffers)
        self._space = program.root
        if not (type(self._space) is Operation and self._space.calls("script_namespace")):
            raise DeserializeError("save_namespace did not write this file: use funcser.restore")
        # The operations that put globals into a dict from which a call will bind them.
        self._binders: dict[Operation, dict[str, Any]] = {}
        self._values: dict[str, Any] = {}
        # The namespace is there from the start, whatever becomes of what is put into it.
        effects, self._space.effects = self._space.effects, []
        self._updates = {each for each in effects if self._is_space(_target(each))}
        # In a cycle, pickle makes a function twice and drops one.
        others = [each for each in effects if not (each in self._updates or each.calls("function"))]
        self._loose = [*program.loose, *others]
        for call in program.operations:
            if self._binds(call):
                for each in call.arguments[1].effects:
                    self._note_binder(each, call.calls("fill"))
        self._of_updates = {
            x for call in self._updates if self._binds(call) for x in call.arguments[1].effects
        }
        self.names = list(self._values)
        self._errors: dict[Operation, Exception] = {}
        self._users: dict[Operation, list[Operation]] = {}

    def join_closures(self) -> None:
        """Release 0.1 sent the globals of a factory's closures with the first of them alone."""
        firsts: dict[tuple[int, int], Operation] = {}
        for each in self._program.operations:
            if each.calls("function"):
                key = id(each.arguments[0]), id(each.arguments[1])
                each.effects.append(firsts.setdefault(key, each))

    def _is_space(self, part: Any) -> bool:
        is_step = type(part) is Operation and part.calls("own_builtins")
        return (_target(part) if is_step else part) is self._space

    def _binds(self, call: Operation) -> bool:
        if len(call.arguments) != 2 or getattr(call.arguments[1], "kind", None) != "dict":
            return False
        target = call.arguments[0]
        if call.calls("fill"):
            return type(target) is Operation and any(map(self._is_space, target.arguments))
        return call in self._updates

    def _note_binder(self, operation: Operation, is_of_function: bool) -> None:
        """Its globals stop being inputs, which it could not do without."""
        if operation.kind != "assign" or operation in self._binders:
            return
        target, *flat = operation.inputs
        operation.inputs, bound = [target], {}
        for key, value in zip(flat[::2], flat[1::2], strict=True):
            if type(key) is str and not (is_of_function and key[0] in ".^"):
                bound[key] = self._values[key] = value
            else:
                operation.inputs += key, value
        self._binders[operation] = bound

    def load(
        self, wanted: list[str], kept: Container[str], policy: Policy
    ) -> tuple[list[str], dict[str, Exception]]:
        """The names that were bound, and the errors of the others. It binds none of `kept`."""
        chosen, needed = self._needed_by(wanted, kept)
        runner = _Runner(policy)
        for each in self._program.operations:
            if each in needed and each not in self._errors:
                inputs = each.inputs
                for name, value in self._binders.get(each, {}).items():
                    if name in chosen and self._error_of(value) is None:
                        inputs = [*inputs, name, value]
                try:
                    each.value = runner.run(each.kind, [*map(_value_of, inputs)])
                except Exception as error:
                    raise_if_interruption(error)
                    self._fail(each, error)
        for each in (self._space, *self._updates):
            if each in self._errors:
                raise self._errors[each]
        errors = {name: self._error_of(self._values[name]) for name in self.names if name in chosen}
        bound = [name for name, error in errors.items() if error is None]
        errors[_NO_VARIABLE] = next(filter(None, map(self._error_of, self._loose)), None)
        return bound, {name: error for name, error in errors.items() if error is not None}

    def _needed_by(self, wanted: list[str], kept: Container[str]) -> tuple[set[str], set[Any]]:
        """The names to bind, and the operations to run."""
        chosen, needed = set(wanted), set()
        pending = [self._space, *self._updates, *self._loose]
        pending += operations_among(self._values[name] for name in wanted)
        for each in pending:
            if each in needed:
                continue
            needed.add(each)
            for part in _parts(each):
                self._users.setdefault(part, []).append(each)
                pending.append(part)
            if each not in self._of_updates:
                used = {k: v for k, v in self._binders.get(each, {}).items() if k not in kept}
                chosen.update(used)
                pending += operations_among(used.values())
        return chosen, needed

    def _error_of(self, value: object) -> Exception | None:
        return self._errors.get(value) if type(value) is Operation else None

    def _fail(self, operation: Operation, error: Exception) -> None:
        pending = [operation]
        for each in pending:
            if each not in self._errors:
                self._errors[each] = error
                pending += self._users.get(each, ())


def _target(call: Operation) -> Any:
    return next(iter(call.arguments), None)


def _parts(operation: Operation) -> Iterator[Operation]:
    yield from operations_among(operation.inputs)
    yield from operation.effects


def _value_of(part: Any) -> Any:
    return part.value if type(part) is Operation else part


class _Runner:
    """Does one operation at a time, under the policy's renames and its list of what is allowed."""

    def __init__(self, policy: Policy) -> None:
        resolver = Resolver(policy)
        self.find_class = resolver.find
        self._engine = engine_for(self, BytesIO(), resolver, False, {})

    def run(self, kind: str, inputs: list[Any]) -> Any:
        engine = self._engine
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](inputs)
        first, *rest = inputs
        engine.stack = [first]
        engine.append = engine.stack.append
        if kind == "global":
            return self.find_class(*inputs)
        if kind == "call":
            return engine.call(*inputs)
        if kind == "new":
            return engine.new(first, rest[0], rest[1] if rest[1:] else {})
        if kind == "readonly":
            return first if memoryview(first).readonly else memoryview(first).toreadonly()
        if kind == "extension":
            engine.proto = 5
            engine.get_extension(first)
            return engine.stack.pop()
        return getattr(engine, kind)(first, rest[0] if kind == "build" else rest)
