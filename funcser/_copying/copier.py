"""One call of `deepcopy`: how it finds each class's kind, and all that a kind may ask of it."""

from __future__ import annotations

import gc
import weakref
from functools import partial
from types import FrameType
from typing import Any

from .._kinds.instances import INSTANCE
from .._kinds.kind import Copy, Kind, Reduction, Task, on_demand, share
from .._kinds.lookup import family_of
from .._kinds.owned import sharing_wrappers
from .._kinds.steps import Step
from .._kinds.storage import ATOM_TYPES, Role, is_users, own_dict
from .._pickler.session import Session
from .._policy.policy import DEFAULT
from .._python import referents
from .._python.classes import is_heap_type
from .._registry import class_caches, recipe_for, recipes
from . import hooks
from .engine import Job
from .filling import Filler

_PROTOCOL = 4
# Built-in classes live for ever. The others go by id, so that none is kept alive.
_EXACT: dict[type, Copy] = {}
_HANDLERS: dict[int, Copy] = {}
_watches: dict[int, Any] = {}
class_caches.extend((_EXACT, _HANDLERS))


class _CopySession(Session):
    """Reduces an object as a save would that ships all of the user's own code."""

    leaves_the_process = False

    def is_by_value(self, cls: type) -> bool:
        return is_users(cls) or "<" in cls.__qualname__

    def own_name(self, obj: object) -> None:
        return None  # What can be imported is shared, and so is never reduced.


class Copier(Filler):
    exact, handlers = _EXACT, _HANDLERS
    session: Session = on_demand(partial(_CopySession, DEFAULT, _PROTOCOL))
    hook_memo: hooks.HookMemo | None = None
    _reached: dict[int, Any] | None = None

    call_hook = hooks.call_hook

    def classify(self, cls: type) -> Copy:
        key = id(cls)
        handler = _HANDLERS.get(key)
        if handler is None:
            handler = _HANDLERS[key] = _handler_for(cls)
            _watches[key] = weakref.ref(cls, partial(_forget, _HANDLERS, _watches, key))
            if not is_heap_type(cls) or cls is Job:
                _EXACT[cls] = handler
        if self.handlers is not _HANDLERS:
            if cls is not Job and cls is not Step and issubclass(cls, self.options.types):
                handler = share
            self.kept.append(cls)
            self.handlers[key] = handler
        return handler

    def reduction(self, obj: object) -> Reduction:
        """What a save would write for it."""
        value = self.session.reducer_for(type(obj))(self.session, obj)
        return self.session.own_reduction(obj) if value is NotImplemented else value

    def reached(self) -> dict[int, Any]:
        """By id, what the root holds strongly. Weak references and views need that in advance."""
        if self._reached is None:
            self._reached = self._survey()
        return self._reached

    def _survey(self) -> dict[int, Any]:
        seen: dict[int, Any] = {}
        level: list[Any] = [self.root]
        while level:
            followed, hidden = [], []
            for obj in level:
                cls = type(obj)
                if cls in ATOM_TYPES or id(obj) in seen:
                    continue
                seen[id(obj)], kind = obj, family_of(cls)
                if cls is list or cls is tuple or not self._leaves_alone(kind, obj):
                    followed.append(own_dict(obj) if kind.misleads_collector else obj)
                    if kind.role == Role.ARRAY:  # The collector does not see an array's items.
                        hidden += [part for _, _, part in kind.parts(obj)]
            level = referents(*followed) + hidden
        return seen

    def _leaves_alone(self, kind: Kind, obj: Any) -> bool:
        cls = type(obj)
        if cls is FrameType or kind.is_shared(self, obj):
            return True
        is_listed = self.memo.get(id(obj)) is obj or issubclass(cls, self.options.types)
        return is_listed and cls is not dict

    def is_held(self, obj: object) -> bool:
        """Whether the copy is going to hold a copy of `obj`, or `obj` itself."""
        return id(obj) in self.memo or id(obj) in self.reached()

    def close(self) -> None:
        if self.hook_memo is not None:
            hooks.release(self, self.hook_memo)
        if self.has_paused_collector:
            gc.enable()
        # Tasks refer to the copier, and a cycle would keep the copy alive.
        self.last_actions = self.unmade = None


def _forget(handlers: dict[int, Any], watches: dict[int, Any], key: int, watch: object) -> None:
    handlers.pop(key, None)
    watches.pop(key, None)


def _handler_for(cls: Any) -> Copy:
    if cls is Job:
        return lambda copier, job: job.task
    if recipe_for(cls) is not None:
        return _by_recipe
    family = family_of(cls)
    if family.copies_first:
        return family.copier(cls)
    return sharing_wrappers((family if family.covers(cls) else INSTANCE).copier(cls), cls)


def _by_recipe(copier: Copier, obj: Any) -> Task | None:
    """A `__deepcopy__` outranks a recipe only if the user wrote it, at or below that class."""
    bases = type(obj).__mro__
    owner = next((b for b in bases if id(b) in recipes or "__deepcopy__" in vars(b)), object)
    if vars(owner).get("__deepcopy__") is not None and is_users(owner):
        return copier.call_hook(obj, obj.__deepcopy__)
    return copier.rebuild(obj, copier.reduction(obj))
