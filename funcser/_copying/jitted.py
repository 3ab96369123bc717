"""numba dispatchers, whose own reduce value leads back to the same object."""

from __future__ import annotations

from functools import partial
from typing import Any

from .engine import Copier, Handler, Task
from .functions import is_importable


def handler_for(cls: type) -> Handler | None:
    names = {(base.__module__, base.__name__) for base in cls.__mro__}
    return copy_dispatcher if ("numba.core.dispatcher", "Dispatcher") in names else None


def copy_dispatcher(copier: Copier, obj: Any) -> Task:
    if is_importable(copier, obj) or not copier.begin(obj):
        return
    yield obj.py_func
    if id(obj) not in copier.memo:
        function = copier.memo.get(id(obj.py_func), obj.py_func)
        made = type(obj)(function, locals=dict(obj.locals), targetoptions=dict(obj.targetoptions))
        copier.memo[id(obj)] = made
        if not obj._can_compile:
            copier.at_end(partial(_compile, made, obj.nopython_signatures or obj.signatures))
    copier.finish(obj)


def _compile(dispatcher: Any, signatures: list[Any]) -> None:
    for signature in signatures:
        dispatcher.compile(signature)
    dispatcher.disable_compile()
