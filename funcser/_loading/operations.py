"""Read a stream as a list of operations, and run none of them.

Each knows what it is made from, and which other operations complete it. That says what an object
needs in order to load, and what is lost if an operation fails.
"""

from __future__ import annotations

from collections.abc import Iterable
from pickletools import genops
from typing import Any

from .._errors import DeserializeError
from .._wire import MODULE as WIRE

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LITERALS = frozenset(
    "BININT BININT1 BININT2 LONG1 LONG4 BINFLOAT BYTEARRAY8 SHORT_BINBYTES BINBYTES "  # noqa: SIM905
    "BINBYTES8 SHORT_BINUNICODE BINUNICODE BINUNICODE8".split()
)
# By opcode: the operation, and how many items it takes from the stack; None for all since a mark.
_MAKERS: dict[str, tuple[str, int | None]] = {
    **{f"EMPTY_{name.upper()}": (name, 0) for name in ("list", "dict", "set")},
    **{f"TUPLE{count}": ("tuple", count) for count in (1, 2, 3)},
    "TUPLE": ("tuple", None),
    "FROZENSET": ("frozenset", None),
    "STACK_GLOBAL": ("global", 2),
    "READONLY_BUFFER": ("readonly", 1),
    "REDUCE": ("call", 2),
    "NEWOBJ": ("new", 2),
    "NEWOBJ_EX": ("new", 3),
}
# These change the item that lies below those that they take.
_CHANGERS: dict[str, tuple[str, int | None]] = {
    "APPEND": ("extend", 1),
    "APPENDS": ("extend", None),
    "SETITEM": ("assign", 2),
    "SETITEMS": ("assign", None),
    "ADDITEMS": ("add", None),
    "BUILD": ("build", 1),
}


class Operation:
    """`inputs` are operations and plain values. It is whole once its `effects` have run too."""

    __slots__ = ("effects", "inputs", "kind", "value")

    def __init__(self, kind: str, inputs: list[Any]) -> None:
        self.kind, self.inputs = kind, inputs
        self.effects: list[Operation] = []
        self.value: Any = None

    @property
    def arguments(self) -> list[Any]:
        """Those of a call."""
        given = self.inputs[1] if self.kind == "call" else None
        return given.inputs if type(given) is Operation and given.kind == "tuple" else []

    def calls(self, *steps: str) -> bool:
        """Whether it is a call of one of these wire functions."""
        function = self.inputs[0] if self.kind == "call" else None
        is_named = type(function) is Operation and function.kind == "global"
        return is_named and function.inputs[0] == WIRE and function.inputs[1] in steps  # type: ignore[union-attr]


def operations_among(values: Iterable[Any]) -> list[Operation]:
    return [each for each in values if type(each) is Operation]


class Program:
    """`operations` are in the stream's order. `loose` are the calls that complete no object."""

    def __init__(self, stream: bytes, buffers: Iterable[Any]) -> None:
        self.operations: list[Operation] = []
        self.loose: list[Operation] = []
        # The argument tuples of `last`, which only put steps in order.
        self._orders: set[Operation] = set()
        # The steps that fill a group of definitions, each of which serves only its own.
        self._postponed: set[Operation] = set()
        self._stack: list[Any] = []
        self._marks: list[int] = []
        try:
            self.root = self._read(stream, iter(buffers))
        except (LookupError, ValueError, StopIteration, AttributeError) as error:
            raise DeserializeError(
                f"the stream is not one that funcser wrote ({error!r})"
            ) from None
        self._place_unused_calls()

    def _read(self, stream: bytes, buffers: Any) -> Any:
        stack, memo = self._stack, []
        for opcode, argument, _ in genops(stream):
            name = opcode.name
            if name in _LITERALS:
                stack.append(argument)
            elif name == "MEMOIZE":
                memo.append(stack[-1])
            elif name in ("BINGET", "LONG_BINGET"):
                stack.append(memo[argument])  # type: ignore[index]
            elif name in _MAKERS:
                stack.append(self._make(*_MAKERS[name]))
            elif name in _CHANGERS:
                self._change(*_CHANGERS[name])
            elif name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            elif name == "MARK":
                self._marks.append(len(stack))
            elif name == "NEXT_BUFFER":
                stack.append(next(buffers))
            elif name in ("POP", "POP_MARK"):
                self._take(1 if name == "POP" else None)
            elif name.startswith("EXT"):
                stack.append(self._add("extension", [argument]))
            elif name not in ("PROTO", "FRAME", "STOP"):
                raise ValueError(name)
        return stack.pop()

    def _take(self, count: int | None) -> list[Any]:
        start = self._marks.pop() if count is None else len(self._stack) - count
        taken = self._stack[start:]
        del self._stack[start:]
        return taken

    def _add(self, kind: str, inputs: list[Any]) -> Operation:
        self.operations.append(made := Operation(kind, inputs))
        return made

    def _make(self, kind: str, count: int | None) -> Any:
        made = self._add(kind, self._take(count))
        if not made.calls("last"):
            return made
        self.operations.pop()
        self._orders.add(made.inputs[1])
        *before, result = made.arguments
        if before and before[0] is None:
            self._postponed.update(operations_among(made.arguments))
        elif type(result) is Operation:
            result.effects += [x for x in operations_among(before) if x not in self._postponed]
        return result

    def _change(self, kind: str, count: int | None) -> None:
        given = self._take(count)
        target = self._stack[-1]
        target.effects.append(self._add(kind, [target, *given]))

    def _place_unused_calls(self) -> None:
        """A call whose result is dropped is there to change an object, its first argument."""
        uses: dict[Operation, int] = dict.fromkeys(operations_among([self.root]), 1)
        placed: set[Operation] = set()
        changes = {kind for kind, _ in _CHANGERS.values()}  # Being changed is not being used.
        for each in reversed(self.operations):
            placed.update(each.effects)
            if each in uses or each not in self._orders:
                for part in operations_among(each.inputs[each.kind in changes :]):
                    uses[part] = uses.get(part, 0) + 1
        for each in self.operations:
            if each.kind == "call" and each not in uses:
                made = [x for x in operations_among(each.arguments) if x.kind != "global"]
                target = next((x for x in made if uses[x] > 1), None)
                if target is not None:
                    target.effects.append(each)
                elif each not in placed:
                    self.loose.append(each)
