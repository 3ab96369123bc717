"""Call a `__deepcopy__`, so that the parts it hands to copy.deepcopy follow our rules.

copy.deepcopy first asks the memo for its argument's id. The memo that a hook gets answers
that question by making the copy.
"""

from __future__ import annotations

import contextvars
import sys
import threading
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

from .._kinds.kind import Task
from .._kinds.storage import ATOM_TYPES, are_atom_types
from .._python import referents
from .._python.copy_calls import Boxed, SkipWatch, object_asked_about
from .._python.frames import is_stack_deeper_than

if TYPE_CHECKING:
    from .copier import Copier

_PLAIN = ATOM_TYPES | {list, tuple, dict, set, frozenset, bytearray}
_LONGEST_LOOK, _DEEPEST_LOOK = 64, 4
_SAFE_NESTING, _UNCHECKED_NESTING = 8, 1000


def call_hook(copier: Copier, obj: Any, hook: Any) -> Task | None:
    # Compiled hooks may insist on an exact dict.
    function = hook.__func__ if type(hook) is MethodType else hook
    if type(function) is not FunctionType or (_holds_only_data(obj) and not copier.options.types):
        copier.memo[id(obj)] = hook(copier.memo)
        return None
    return _call_with_our_memo(copier, obj, hook)


def _holds_only_data(obj: object) -> bool:
    """Whether copy.deepcopy surely treats the parts of `obj` as we would."""
    level, cls, depth = referents(obj), type(obj), _DEEPEST_LOOK
    while depth:
        inner = []
        for part in level:
            if type(part) not in ATOM_TYPES and part is not cls:
                if type(part) not in _PLAIN or len(part) > _LONGEST_LOOK:
                    return False
                inner += referents(part)
        if are_atom_types(map(type, inner)):
            return True
        level, depth = inner, depth - 1
    return False


def _call_with_our_memo(copier: Copier, obj: Any, hook: Any) -> Task:
    if copier.begin(obj):
        if copier.hook_memo is None:
            _watch.start()
            copier.hook_memo = HookMemo(copier)
        if copier.nesting > _UNCHECKED_NESTING:
            copier.guards["hooks"].check(copier.nesting, obj)
        try:
            copier.memo[id(obj)] = hook(copier.hook_memo)
        finally:
            copier.finish(obj)
    yield from ()


def release(copier: Copier, memo: HookMemo) -> None:
    """The copy is over; a hook that kept its memo now has an ordinary one."""
    memo.copier = None
    copier.kept += copier.memo.pop(id(memo), ())
    _watch.stop()


def copy_within(copier: Copier, obj: Any) -> Any:
    """Copy `obj` for a hook that is running."""
    if type(obj) in ATOM_TYPES:
        return obj
    stack = copier.stack
    copier.nesting += 1
    try:
        # Calls from C count against the limit too, and against one of their own on some versions.
        if copier.nesting > _SAFE_NESTING and is_stack_deeper_than(
            min(sys.getrecursionlimit(), 1000) * 2 // 3
        ):
            return _on_new_stack(copier, obj)
        return copier.run(obj)
    finally:
        copier.stack = stack
        copier.nesting -= 1


def _on_new_stack(copier: Copier, obj: Any) -> Any:
    """Hooks that call hooks have to recurse, and only a new thread has a new allowance."""
    results, errors = [], []

    def work() -> None:
        try:
            results.append(copier.run(obj))
        except BaseException as error:
            errors.append(_short(error))

    thread = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]


def _short(error: BaseException) -> BaseException:
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    return error.with_traceback(last)


class HookMemo(dict[Any, Any]):
    """A front for the real memo, which may be the caller's own dict."""

    __slots__ = ("copier", "real")

    def __init__(self, copier: Copier) -> None:
        self.copier: Copier | None = copier
        self.real = copier.memo

    def get(self, key: Any, default: Any = None) -> Any:
        if key not in self.real:
            self._answer(key, object_asked_about())
        return self.real.get(key, default)

    def __contains__(self, key: object) -> bool:
        if key not in self.real:
            self._answer(key, object_asked_about())
        return key in self.real

    def _answer(self, key: object, asked: Any) -> None:
        if type(asked) not in ATOM_TYPES and self.copier is not None:
            self.copier.kept.append(asked)
            part = asked.content if type(asked) is Boxed else asked
            self.real[key] = copy_within(self.copier, part)


def _forward(name: str) -> Any:
    return lambda self, *arguments, **named: getattr(self.real, name)(*arguments, **named)


for _name in (
    *("__getitem__", "__setitem__", "__delitem__", "__iter__", "__len__", "__eq__", "__ne__"),
    *("__repr__", "__or__", "__ror__", "__reversed__", "keys", "values", "items", "setdefault"),
    *("pop", "popitem", "update", "clear", "copy"),
):
    setattr(HookMemo, _name, _forward(_name))


_watch = SkipWatch(lambda memo: type(memo) is HookMemo and memo.copier is not None)
