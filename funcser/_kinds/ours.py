"""Objects of funcser's own."""

from __future__ import annotations

from types import ModuleType

from .._policy.by_value import ValuePlan
from .._rebuild.functions import fill
from .._rebuild.scripts import script_namespace
from .._rebuild.steps import last
from .._types import Any
from .functions import submodules
from .instances import InstanceKind
from .kind import Copier, Kind, Reduction, Session, Task
from .steps import Step
from .storage import Role


class SomeGlobals:
    """Some variables of a namespace, which stays the globals of the functions among them."""

    def __init__(self, space: dict[str, Any], variables: dict[str, Any]) -> None:
        self.space, self.variables = space, variables


def _globals_reduce(session: Session, obj: SomeGlobals) -> Reduction:
    token = Step(script_namespace, (obj.space.get("__name__", "__main__"),))
    session.namespaces[id(obj.space)] = obj.space, token, None
    slots = {name: _with_submodules(session, value) for name, value in obj.variables.items()}
    return session.assemble(obj, last, (token,), dict.update, slots)


def _with_submodules(session: Session, value: Any) -> Any:
    """`import xml.dom` binds only `xml`, and the next cell may use any that was imported."""
    is_package = type(value) is ModuleType and "__path__" in vars(value)
    if not is_package or type(session.choose(value).plan) is ValuePlan:
        return value
    names = tuple(sorted(each.__name__ for each in submodules([value], None)))
    # That key of `fill` only imports, so any function serves as its target.
    imports = Step(fill, (last, {".possible_submodules": names}))
    return Step(last, (value, imports, value)) if names else value


def _wrapper_reduce(session: Session, obj: Any) -> Reduction:
    if session.is_sent:  # It may then save its object on the side, which runs that one's hooks.
        return session.once(obj, obj._funcser_reduce, session.policy, True)
    return obj._funcser_reduce(session.policy, False)


def _step_copy(copier: Copier, step: Step) -> Task | None:
    return copier.rebuild(step, step.value, copies_function=True)


_STEP = Kind(lambda session, step: step.value, copy=_step_copy, copies_first=True)
_GLOBALS = Kind(_globals_reduce)
_WRAPPER = InstanceKind(_wrapper_reduce)
_RESOURCE = InstanceKind(role=Role.RESOURCE)


def kind_for(cls: type) -> Kind | None:
    if issubclass(cls, (Step, SomeGlobals)):
        return _STEP if issubclass(cls, Step) else _GLOBALS
    if hasattr(cls, "_funcser_reduce"):
        return _WRAPPER
    return _RESOURCE if hasattr(cls, "_funcser_is_resource") else None
