"""Take a checkpoint's roots apart, ready to be written."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from .._envelope.contents import Contents, _is_large
from .._errors import SerializeError
from .._pickler.blame import as_refusal
from .._pickler.walk import walk
from .._pickler.writing import Stream, WritingSession, write_stream
from .._policy.by_value import ValuePlan
from .._policy.policy import Policy
from .._rebuild.checkpoints import checkpoint, state_only
from .._reducers.steps import Step
from .definitions import label, methods_of
from .savers import GENERATORS
from .survey import Survey


class _Session(WritingSession):
    """Writes a stand-in wherever it meets one of the objects that are `left_out`."""

    left_out: Container[int] = ()

    def reduce(self, obj: Any) -> Any:
        if id(obj) in self.left_out:
            return state_only, (label(type(obj)),)
        return super().reduce(obj)


def _written(obj: object, policy: Policy, left_out: Container[int]) -> Stream:
    def new_session(policy: Policy, protocol: int, root: object) -> _Session:
        session = _Session(policy, protocol, root)
        session.left_out = left_out
        return session

    return write_stream(obj, policy, 5, _is_large, new_session=new_session)


def take_apart(roots: dict[str, Any], policy: Policy) -> Contents:
    """Raises `SerializeError`, with the path from a root, if they cannot be saved."""
    chooser = WritingSession(policy, 5)

    def is_by_value(definition: object) -> bool:
        try:
            return type(chooser.choose(definition).plan) is ValuePlan
        except SerializeError:
            return False  # The save will report it.

    survey = Survey(roots, is_by_value)
    try:
        return _contents(roots, survey, policy)
    except MemoryError:
        raise
    except Exception:
        _leave_out_unsavable(survey, policy)
    try:
        return _contents(roots, survey, policy)
    except MemoryError:
        raise
    except Exception as error:
        refusal = _refusal(error, roots, survey, policy)
    raise refusal


def _contents(roots: dict[str, Any], survey: Survey, policy: Policy) -> Contents:
    notes = {
        "states": [each.note() for each in survey.stateful],
        # A class that the reader knows is not loaded again, and nor is what its methods use.
        "methods": [(cls, methods_of(cls)) for cls in survey.classes],
        "digests": survey.digests(),
        "constants": survey.constants(),
        "siblings": survey.siblings(),
    }
    left_out = {id(each.obj) for each in survey.stateful if not each.is_whole}
    return Contents(_written(Step(checkpoint, (roots, notes)), policy, left_out))


def _leave_out_unsavable(survey: Survey, policy: Policy) -> None:
    others = {id(each.obj) for each in survey.stateful}
    for each in survey.stateful:
        if each.is_whole and each.saver.turn != GENERATORS:
            others.remove(id(each.obj))
            try:
                _written((each.obj, each.code), policy, others)
            except Exception:
                each.is_whole = False
            others.add(id(each.obj))


def _refusal(
    error: Exception, roots: dict[str, Any], survey: Survey, policy: Policy
) -> SerializeError:
    left_out = {id(each.obj) for each in survey.stateful if not each.is_whole}
    starts = [*roots.items(), *((f"{each.path} -> state", each.state) for each in survey.stateful)]
    for name, start in starts:
        for visit in walk(start, policy, skip=lambda obj: id(obj) in left_out):
            if visit.parent is None:
                visit.label = name
            if visit.error is not None:
                return as_refusal(visit)
    if isinstance(error, SerializeError):
        return error
    refusal = SerializeError(f"{type(error).__name__}: {error}", path="the checkpoint")
    refusal.__cause__ = error
    return refusal
