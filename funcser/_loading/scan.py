"""Read a stream without importing or calling anything, and learn what it names and for whom."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

from .._code.received import Fields
from .._errors import DeserializeError
from .._wire import HOMES
from .._wire import MODULE as WIRE
from .engine import Engine

GLOBAL, MODULE, REGISTRY, HIDDEN = "global", "module", "registry", "hidden type"
_CONTAINERS = (list, tuple, set, frozenset)
_KINDS = {"module": MODULE, "registered": REGISTRY, "hidden_type": HIDDEN}
_LIBRARIES = {"arrays": "numpy", "tensors": "torch", "jax": "jax"}
_FILLERS = ("fill", "fill_class", "commit_class")


def _is_filler(function: Any, step: str) -> bool:
    return step in _FILLERS or (
        type(function) is Call and wire_name(function.function) == "arrival"
    )


class Name:
    """Something that the reader must supply, and the functions and classes that hold it."""

    def __init__(self, kind: str, module: str, qualname: str) -> None:
        self.kind, self.module, self.qualname = kind, module, qualname
        self.needed_by: dict[str, None] = {}
        self.is_attribute = False
        # Whether only a wire function asks for it, which no policy sees.
        self.is_implied = False

    def __str__(self) -> str:
        if self.kind == MODULE:
            return self.module
        home = {REGISTRY: "registry", HIDDEN: "types"}.get(self.kind, self.module)
        return f"{home}:{self.qualname}"


class Call:
    """What a call would have made. `label` is set if that is a function or class by value."""

    __slots__ = ("arguments", "function", "label", "parts")

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments
        self.parts: list[Any] = []
        self.label = ""


class Scan(Engine):
    def __init__(self, file: Any) -> None:
        super().__init__(file, self._global, encoding="latin1", buffers=repeat(b""))
        self.names: dict[tuple[str, str, str], Name] = {}
        self.calls: list[Call] = []
        self.definitions: list[Call] = []
        self.pythons: dict[str, None] = {}

    def run(self) -> Scan:
        """Read as far as the stream makes sense."""
        with suppress(Exception):
            self.load()
        self.memo.clear()
        del self.find
        self._note_who_needs_what()
        return self

    def persistent_load(self, identifier: object) -> Call:
        return Call(None, ())

    def _global(self, module: str, name: str) -> Name:
        return self._name(GLOBAL, module, name)

    def _name(self, kind: str, module: str, qualname: str) -> Name:
        key = kind, module, qualname
        return self.names.get(key) or self.names.setdefault(key, Name(*key))

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        step = wire_name(function)
        named = self._named_by(function, step, arguments)
        if named is not None:
            return named
        made = Call(function, arguments)
        self.calls.append(made)
        if step in ("function", "code") and arguments:
            made.label = f"function {self._read_record(arguments[0])}"
        elif step == "new_class" and len(arguments) > 2 and type(arguments[2]) is str:
            made.label = f"class {arguments[2]}"
        elif step == "last" and arguments:
            return arguments[-1]
        elif _is_filler(function, step) and arguments and type(arguments[0]) is Call:
            arguments[0].parts.append(arguments[1:])
        elif (key := _implied_by(step, arguments)) is not None:
            is_new = key not in self.names
            made.parts.append(self._name(*key))
            self.names[key].is_implied |= is_new
        if made.label:
            self.definitions.append(made)
        return made

    def _named_by(self, function: Any, step: str, arguments: tuple[Any, ...]) -> Name | None:
        kinds = tuple(map(type, arguments))
        if step == "lookup" and kinds == (str, str):
            return self._global(*arguments)
        if step == "module" and kinds == (str,):
            return self._name(MODULE, arguments[0], "")
        if step in _KINDS and kinds == (str,):
            return self._name(_KINDS[step], "", arguments[0])
        is_getattr = type(function) is Name and str(function) == "builtins:getattr"
        if is_getattr and kinds == (Name, str) and arguments[0].kind == GLOBAL:
            found = self._global(arguments[0].module, f"{arguments[0].qualname}.{arguments[1]}")
            found.is_attribute = True
            return found
        return None

    def _read_record(self, record: Any) -> str:
        try:
            fields = Fields.decode(record)
        except DeserializeError:
            return "of unknown name"
        self.pythons[str(fields.python)] = None
        return str(fields.qualname)

    def _stand_in(self, target: Any, parts: Any) -> bool:
        if type(target) is Call:
            target.parts.append(parts)
        return type(target) in (Call, Name)

    def new(self, cls: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return Call(cls, (*arguments, keywords))

    def build(self, target: Any, state: Any) -> None:
        self._stand_in(target, state)

    def extend(self, target: Any, items: list[Any]) -> None:
        if not self._stand_in(target, items):
            super().extend(target, items)

    def assign(self, target: Any, flat: Sequence[Any]) -> None:
        if not self._stand_in(target, flat):
            super().assign(target, flat)

    def add(self, target: Any, items: list[Any]) -> None:
        if not self._stand_in(target, items):
            super().add(target, items)

    def _note_who_needs_what(self) -> None:
        seen: set[int] = set()
        for definition in self.definitions:
            pending = [definition.arguments, definition.parts]
            while pending:
                each: Any = pending.pop()
                if type(each) is Name:
                    each.needed_by[definition.label] = None
                elif (parts := _parts(each)) and id(each) not in seen:
                    seen.add(id(each))
                    pending += parts

    def _recall(self) -> None:
        # A stream may refer to what an earlier one left in the same unpickler's memo.
        index = self.read(1)[0]
        self.append(self.memo[index] if index in self.memo else Call(None, ()))

    dispatch = {**Engine.dispatch, pickle.BINGET[0]: _recall}


def wire_name(function: Any) -> str:
    return function.qualname if type(function) is Name and function.module == WIRE else ""


def _implied_by(step: str, arguments: tuple[Any, ...]) -> tuple[str, str, str] | None:
    if step in ("type_alias", "recursive_alias"):
        return GLOBAL, "typing", "TypeAliasType"
    if step == "type_variable" and len(arguments) > 1 and type(arguments[1]) is str:
        return GLOBAL, "typing", arguments[1]
    if step == "delegated" and arguments and arguments[0] in ("cloudpickle", "dill"):
        return MODULE, arguments[0], ""
    library = _LIBRARIES.get(HOMES.get(step, ""))
    return None if library is None else (MODULE, library, "")


def _parts(value: Any) -> Any:
    if type(value) is Call:
        return () if value.label else (value.function, value.arguments, value.parts)
    if type(value) is dict:
        return (*value, *value.values())
    return value if type(value) in _CONTAINERS else ()
