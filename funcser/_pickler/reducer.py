"""Our reducers as the `reducer_override` of someone else's pickler."""

from __future__ import annotations

import operator
import threading
import weakref
from collections.abc import Callable
from typing import Any

from .._errors import SerializeError
from .._kinds.steps import EARLY_TRAITS, FIRST_DATA, FLAT, LINK, Step, weigh
from .._kinds.storage import own_dict
from .._policy.engine import is_definition
from .._policy.policy import Policy, checked
from .._policy.protocol import Plan
from .._rebuild.steps import last
from .session import Session
from .writing import WritingSession

_PROTOCOL = 4
_DEFAULTS = (".__defaults__", ".__kwdefaults__")


class Reducer:
    """A callable for any `Pickler.reducer_override`: `obj -> reduce value | NotImplemented`.

    The host's pickler does the writing, so its limits on depth and on cycles through hashed
    objects apply, and it decides about exact dicts, lists and sets.
    """

    __module__ = "funcser"

    def __init__(self, policy: Policy | None = None) -> None:
        self._policy = checked(policy)
        self._local = threading.local()

    def __call__(self, obj: Any) -> Any:
        session = getattr(self._local, "session", _none)()
        if session is None:
            session = _GuestSession(self._policy, _PROTOCOL)
            self._local.session = weakref.ref(session)
        return session.reduce(obj)

    def __reduce__(self) -> tuple[Any, ...]:
        return Reducer, (self._policy,)


def _none() -> None:
    return None


class _Token(Step):
    """A step that keeps its session alive for as long as a pickler's memo keeps the step."""

    __slots__ = ("__weakref__", "session", "space")

    session: Session
    space: object


class _GuestSession(WritingSession):
    """Nothing says when a dump begins or fails, so it remembers nothing that could go stale."""

    remembers = False
    has_host_hooks = True

    def __init__(self, policy: Policy, protocol: int) -> None:
        super().__init__(policy, protocol)
        self._tokens: weakref.WeakValueDictionary[Any, _Token] = weakref.WeakValueDictionary()

    def reduce(self, obj: Any) -> Any:
        if type(obj) is _Token:
            return obj.value
        try:
            value = super().reduce(obj)
            if self.markers:
                value = self._with_markers(obj, value)
            if self.policy.target:
                self._hold_to_target()
            return value
        finally:
            self.names.clear()
            self.functions.clear()
            self.classes.clear()
            self.hashed.clear()
            self.owners.clear()
            self.prepared.clear()
            self.sent.clear()
            self.stamps = None
            self.choices.clear()
            self.answers.clear()
            self._contents.clear()

    def _with_markers(self, obj: Any, value: Any) -> Any:
        """The host shows us no number or string, so a library's markers are replaced in a state."""
        if value is NotImplemented:
            own = own_dict(obj)
            if type(own) is not dict or is_definition(obj) or self._marked(own) is own:
                return value
            value = self.own_reduction(obj)
        if type(value) is not tuple or len(value) < 3:
            return value
        return (*value[:2], self._marked(value[2]), *value[3:])

    def _marked(self, parts: Any) -> Any:
        """A dict or a tuple, or a copy with a step for each marker in it."""
        if type(parts) is not dict and type(parts) is not tuple:
            return parts
        old = list(parts.values() if type(parts) is dict else parts)
        new = [self.markers.get(id(part), (None, None))[1] or part for part in old]
        if all(map(operator.is_, old, new)):
            return parts
        return dict(zip(parts, new, strict=True)) if type(parts) is dict else tuple(new)

    def _hold_to_target(self) -> None:
        from .blame import target_refusals

        for _, refusal in target_refusals(self, ()):
            raise refusal

    def once(self, obj: object, ask: Callable[..., Any], *arguments: Any) -> Any:
        return ask(*arguments)

    def holds(self, obj: object) -> bool:
        return True  # Only the host knows what else it is saving.

    def warn(self, obj: object, cause: str, remedy: str) -> None:
        from .blame import give_warnings

        alone = self.beside(WritingSession, obj)
        alone.warn(obj, cause, remedy)
        give_warnings(alone)

    def _token(self, *value: Any) -> _Token:
        token = _Token(*value)
        token.session = self
        return token

    def introduce(self, obj: object) -> Any:
        return last, (self._token(last, (type(obj),)), obj)

    def namespace(self, space: dict[str, Any]) -> Any:
        token = self._tokens.get(id(space))
        if token is None:
            made = self._new_namespace(space, True)[1]
            self.namespaces.clear()
            token = self._tokens[id(space)] = self._token(*made.value)
            token.space = space
        return token

    def module_shell(self, space: dict[str, Any]) -> Any:
        token = self.namespace(space)
        return Step(last, (token, *token.value[1]))

    def assemble(
        self,
        obj: object,
        make: Any,
        arguments: tuple[Any, ...],
        setter: Any,
        slots: dict[str, Any],
        final: tuple[Any, Any] | None = None,
    ) -> Any:
        """Each part is set as soon as it is loaded: plain ones, special methods, links, data."""

        if self.markers:
            slots = {k: self._marked(v) if k in _DEFAULTS else v for k, v in slots.items()}
            slots = self._marked(slots)

        def order(key: str) -> tuple[int, int, bool]:
            weight = FLAT if key in EARLY_TRAITS else weigh(slots[key])
            return weight, FIRST_DATA.get(key, 0), not key.startswith("__")

        if final is None and all(weigh(value) <= LINK for value in slots.values()):
            return make, arguments, slots, None, None, setter
        steps = [Step(setter, (obj, {key: slots[key]})) for key in sorted(slots, key=order)]
        return make, arguments, steps + ([Step(*final)] if final else []), None, None, last


class _AloneSession(WritingSession):
    joins = False

    def holds(self, obj: object) -> bool:
        return True

    def introduce(self, obj: object) -> Any:
        return self.reduce(obj)


def reduce_alone(obj: object, policy: Policy) -> Any:
    """The reduce value of one instance, for a host that will write its parts itself."""
    session = _AloneSession(policy, _PROTOCOL)
    value = session.reduce(obj)
    return session.own_reduction(obj) if value is NotImplemented else value


def strategy_plans(policy: Policy) -> Callable[[object], Plan | None]:
    """Tells how a save would take each definition; None if it cannot."""
    session = WritingSession(policy, _PROTOCOL)

    def plan(definition: object) -> Plan | None:
        try:
            return session.choose(definition).plan
        except SerializeError:
            return None

    return plan
