"""Take a checkpoint's roots apart, ready to be written."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from .._envelope.contents import Contents, is_large
from .._kinds.savers import GENERATORS
from .._kinds.steps import Step
from .._pickler.reducer import strategy_plans
from .._pickler.writing import try_write, write
from .._policy.by_value import ValuePlan
from .._policy.policy import Policy
from .._rebuild.checkpoints import checkpoint, state_only
from .definitions import label, methods_of
from .survey import Survey


def take_apart(roots: dict[str, Any], policy: Policy) -> Contents:
    """Raises `SerializeError`, with the path from a root, if they cannot be saved."""
    plan_of = strategy_plans(policy)
    survey = Survey(roots, lambda definition: type(plan_of(definition)) is ValuePlan)
    written = try_write(
        _whole(roots, survey), policy, intercept=_stand_ins(survey), out_of_band=is_large
    )
    if written is None:
        _leave_out_unsavable(survey, policy)
        states = [(f"{each.path} -> state", each.state) for each in survey.stateful]
        written = write(
            _whole(roots, survey),
            policy,
            intercept=_stand_ins(survey),
            out_of_band=is_large,
            roots=[*roots.items(), *states],
        )
    return Contents(written)


def _whole(roots: dict[str, Any], survey: Survey) -> Step:
    notes = {
        "states": [each.note() for each in survey.stateful],
        # A class that the reader knows is not loaded again, and nor is what its methods use.
        "methods": [(cls, methods_of(cls)) for cls in survey.classes],
        "digests": survey.digests(),
        "constants": survey.constants(),
        "siblings": survey.siblings(),
    }
    return Step(checkpoint, (roots, notes))


def _stand_ins(survey: Survey) -> Callable[[Any], Any]:
    return partial(_stand_in, {id(each.obj) for each in survey.stateful if not each.is_whole})


def _stand_in(left_out: set[int], obj: object) -> Any:
    return (state_only, (label(type(obj)),)) if id(obj) in left_out else None


def _leave_out_unsavable(survey: Survey, policy: Policy) -> None:
    others = {id(each.obj) for each in survey.stateful}
    intercept = partial(_stand_in, others)
    for each in survey.stateful:
        if each.is_whole and each.saver.stage != GENERATORS:
            others.remove(id(each.obj))
            alone = try_write((each.obj, each.code), policy, intercept=intercept, out_of_band=bool)
            each.is_whole = alone is not None
            others.add(id(each.obj))
