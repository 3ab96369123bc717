"""An unpickler whose calls and changes a subclass can see. The C one hides them.

It reads in Python, unless the stream is in memory and `rerouting` can rewrite it for the C one.
"""

from __future__ import annotations

import _compat_pickle
import copyreg
import pickle
import struct
import sys
from collections.abc import Callable, Sequence
from typing import Any

from .._python.runtime import PureUnpickler
from .rerouting import ASSIGN, BUILD, CALL, EXTEND, NEW, NEW_WITH_KEYWORDS, rerouted

_EXTENSIONS: dict[int, tuple[str, str]] = vars(copyreg)["_inverted_registry"]
_ABSENT: Any = object()
_SIGNS_OF_DAMAGE = (KeyError, IndexError, struct.error, AssertionError)


class _Compiled(pickle.Unpickler):
    __slots__ = ("find_class", "persistent_load")

    def __init__(self, file: Any, find: Any, step: Any, buffers: Any) -> None:
        # Before 3.13, the second is looked up only once, by the constructor.
        self.find_class, self.persistent_load = find, step  # type: ignore[method-assign]
        super().__init__(file, buffers=buffers)


class Engine(PureUnpickler):  # type: ignore[misc]
    # All of the stream, if it is in memory and this engine is to read no other.
    data = b""

    def __init__(self, file: Any, find: Callable[[str, str], Any], **options: Any) -> None:
        super().__init__(file, **options)
        self.find = find

    def load(self) -> Any:
        try:
            file = self._rerouted()
            return super().load() if file is None else self._load_compiled(file)
        except _SIGNS_OF_DAMAGE as error:
            if _raised_by(error) not in ("pickle", __name__):
                raise
            raise pickle.UnpicklingError(f"the pickle stream is damaged ({error!r})") from error

    def _rerouted(self) -> Any:
        return rerouted(self.data)

    def _load_compiled(self, file: Any) -> Any:
        call, new, build = self.call, self.new, self.build

        def step(request: tuple[Any, Any, int]) -> Any:
            target, operand, number = request
            if number == CALL:
                return call(target, operand if type(operand) is tuple else _as(tuple, operand))
            if number == BUILD:
                build(target, operand)
            elif number == NEW:
                return new(target, operand if type(operand) is tuple else _as(tuple, operand), {})
            elif number == NEW_WITH_KEYWORDS:
                return new(target, _as(tuple, operand[0]), _as(dict, operand[1]))
            elif number == ASSIGN:
                self.assign(target, operand)
            else:
                (self.extend if number == EXTEND else self.add)(target, list(operand))
            return target

        self.stack: list[Any] = []
        self.proto = self.data[1]
        return _Compiled(file, self.find_class, step, self._buffers).load()

    def find_class(self, module: str, name: str) -> Any:
        if self.proto < 3 and self.fix_imports:
            usual = _compat_pickle.IMPORT_MAPPING.get(module, module), name
            module, name = _compat_pickle.NAME_MAPPING.get((module, name), usual)
        return self.find(module, name)

    def get_extension(self, code: int) -> None:
        # Pickle's cache of these is process-wide: it would skip `find`, and keep what that gave.
        if code not in _EXTENSIONS:
            raise ValueError(f"unregistered extension code {code}")
        self.append(self.find_class(*_EXTENSIONS[code]))

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        return function(*arguments)

    def new(self, cls: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return cls.__new__(cls, *arguments, **keywords)

    def build(self, target: Any, state: Any) -> None:
        setstate = getattr(target, "__setstate__", _ABSENT)
        if setstate is not _ABSENT:
            setstate(state)
            return
        state, slots = state if isinstance(state, tuple) and len(state) == 2 else (state, None)
        if state:
            attributes = target.__dict__
            for name, value in state.items():
                attributes[sys.intern(name) if type(name) is str else name] = value
        for name, value in slots.items() if slots else ():
            setattr(target, name, value)

    def extend(self, target: Any, items: list[Any]) -> None:
        if hasattr(target, "extend"):
            target.extend(items)
        else:
            for item in items:
                target.append(item)

    def assign(self, target: Any, flat: Sequence[Any]) -> None:
        for position in range(0, len(flat), 2):
            target[flat[position]] = flat[position + 1]

    def add(self, target: Any, items: list[Any]) -> None:
        for item in items:
            target.add(item)

    def _instantiate(self, cls: Any, arguments: list[Any]) -> None:
        is_bare = not arguments and isinstance(cls, type) and not hasattr(cls, "__getinitargs__")
        self.append(self.new(cls, (), {}) if is_bare else self.call(cls, tuple(arguments)))

    def _pop(self, kind: type) -> Any:
        return _as(kind, self.stack.pop())

    def _reduce(self) -> None:
        arguments = self._pop(tuple)
        self.stack[-1] = self.call(self.stack[-1], arguments)

    def _new(self) -> None:
        arguments = self._pop(tuple)
        self.stack[-1] = self.new(self.stack[-1], arguments, {})

    def _new_with_keywords(self) -> None:
        keywords, arguments = self._pop(dict), self._pop(tuple)
        self.stack[-1] = self.new(self.stack[-1], arguments, keywords)

    def _build(self) -> None:
        state = self.stack.pop()
        self.build(self.stack[-1], state)

    def _append(self) -> None:
        item = self.stack.pop()
        self.extend(self.stack[-1], [item])

    def _appends(self) -> None:
        items = self.pop_mark()
        self.extend(self.stack[-1], items)

    def _set_item(self) -> None:
        value, key = self.stack.pop(), self.stack.pop()
        self.assign(self.stack[-1], [key, value])

    def _set_items(self) -> None:
        flat = self.pop_mark()
        self.assign(self.stack[-1], flat)

    def _add_items(self) -> None:
        items = self.pop_mark()
        self.add(self.stack[-1], items)

    dispatch = {
        **PureUnpickler.dispatch,
        pickle.REDUCE[0]: _reduce,
        pickle.NEWOBJ[0]: _new,
        pickle.NEWOBJ_EX[0]: _new_with_keywords,
        pickle.BUILD[0]: _build,
        pickle.APPEND[0]: _append,
        pickle.APPENDS[0]: _appends,
        pickle.SETITEM[0]: _set_item,
        pickle.SETITEMS[0]: _set_items,
        pickle.ADDITEMS[0]: _add_items,
    }


def _as(kind: type, value: Any) -> Any:
    if not isinstance(value, kind):
        raise pickle.UnpicklingError(f"the arguments of a call must be a {kind.__name__}")
    return value


def _raised_by(error: BaseException) -> Any:
    traceback: Any = error.__traceback__
    while traceback.tb_next is not None:
        traceback = traceback.tb_next
    return traceback.tb_frame.f_globals.get("__name__")
